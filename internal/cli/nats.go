package cli

import (
	"context"
	"errors"
	"iter"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/malgrain/malgrain/internal/fleet"
)

func addNATSFlags(cmd *cobra.Command, config *fleet.Config, usage string) {
	flags := cmd.Flags()
	flags.StringVar(&config.URL, "nats", "", usage+" at `URL`, such as nats://[USER:PASSWORD@]HOST:4222")
	flags.StringVar(&config.Credentials, "nats-creds", "", "the NATS credentials `FILE`")
	flags.StringVar(&config.CA, "nats-ca", "", "require TLS, and trust the CA whose certificate is in `FILE`")
	flags.StringVar(&config.Certificate, "nats-cert", "", "the `FILE` of a client certificate for TLS")
	flags.StringVar(&config.Key, "nats-key", "", "the `FILE` of that certificate's key")
	cmd.MarkFlagsRequiredTogether("nats-cert", "nats-key")
}

// fleetFlags is what the commands that can hand their work to workers take.
type fleetFlags struct {
	fleet.Config
	send string
}

func (f *fleetFlags) add(cmd *cobra.Command) {
	addNATSFlags(cmd, &f.Config, "hand the work to the workers of the NATS server")
	cmd.Flags().DurationVar(&f.StallTimeout, "nats-timeout", 0, "fail when nothing has moved for this long (default 2m, or 1h while no worker is connected)")
	f.send = string(fleet.Auto)
	addChoice(cmd, &f.send, "send", "what workers get: paths where they can read them and bytes otherwise, or only one of these",
		string(fleet.Auto), string(fleet.Paths), string(fleet.Bytes))
}

// connect returns nil without --nats. The connection is closed as the process ends.
func (a *app) connect(ctx context.Context, config fleet.Config) (*fleet.Client, error) {
	switch {
	case config.URL != "":
		config.Note = a.note
		return fleet.Connect(ctx, config)
	case config.Credentials+config.CA+config.Certificate != "":
		return nil, errors.New("--nats-creds, --nats-ca and --nats-cert need --nats URL")
	}
	return nil, nil
}

// submitter is connect for a command that hands out work.
func (a *app) submitter(ctx context.Context, f fleetFlags) (*fleet.Client, error) {
	switch {
	case f.StallTimeout < 0:
		return nil, errors.New("--nats-timeout must be positive, such as 10m")
	case f.URL != "":
		signal.Ignore(syscall.SIGPIPE) // a closed pipe must end the run by an error, so that it cleans up
	case f.send != string(fleet.Auto):
		return nil, errors.New("--send needs --nats URL")
	case f.StallTimeout != 0:
		return nil, errors.New("--nats-timeout needs --nats URL")
	}
	return a.connect(ctx, f.Config)
}

// infallible gives a local run's results the shape of a fleet's.
func infallible[T any](results iter.Seq[T]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		results(func(result T) bool { return yield(result, nil) })
	}
}
