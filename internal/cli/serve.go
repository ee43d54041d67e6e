package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/server"
	"github.com/malgrain/malgrain/internal/server/clamd"
	"github.com/malgrain/malgrain/internal/server/engine"
)

const tokenVariable = "MALGRAIN_TOKEN"

type serveFlags struct {
	scannerFlags
	config                             server.Config
	found                              foundFlags
	tokenFile, socketMode, unscannable string
	readTimeout                        time.Duration
}

func (a *app) serveCommand() *cobra.Command {
	var f serveFlags
	c := &f.config
	c.Limits = engine.DefaultLimits()
	cmd := &cobra.Command{
		Use:   "serve [-m MODEL]..",
		Short: "Scan for others: an HTTP API, a web page and ClamAV's daemon protocol",
		Long: "Scan for others: an HTTP API, a web page and, with --clamd, ClamAV's daemon protocol. Uploads are never stored.\n" +
			"SIGHUP loads the models again. SIGINT and SIGTERM stop the service once the requests in flight are answered.",
		Args: takes(cobra.NoArgs, "no files"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := f.complete(cmd.Flags().Changed); err != nil {
				return err
			}
			f.maxMemberSize = c.Limits.MaxSize
			c.Load = func() (engine.Models, error) { return a.loadModels(f.scannerFlags) }
			return serve(cmd.Context(), *c)
		},
	}
	f.add(cmd)
	flags := cmd.Flags()
	flags.StringVar(&c.Listen, "listen", "127.0.0.1:8347", "the `HOST:PORT` for HTTP, or off; any but loopback needs a token")
	flags.StringVar(&c.Token, "token", "", "the `TOKEN` that HTTP clients must present; other users can see a flag, so prefer $"+tokenVariable)
	flags.StringVar(&f.tokenFile, "token-file", "", "read the token from `FILE`")
	cmd.MarkFlagsMutuallyExclusive("token", "token-file")
	flags.StringVar(&c.Clamd, "clamd", "", "also speak ClamAV's daemon protocol on `SOCKET|HOST:PORT`")
	flags.StringVar(&f.socketMode, "clamd-mode", "600", "the socket's permissions, in `OCTAL`; whoever can open it can have files read")
	flags.BoolVar(&c.ClamdPublic, "clamd-public", false, "allow a --clamd address other than loopback, with no authentication")
	f.found.add(cmd)
	f.unscannable = string(clamd.Fail)
	addChoice(cmd, &f.unscannable, "unscannable", "whether clamd answers ERROR, FOUND or OK for an encrypted, damaged or over-limit archive",
		string(clamd.Fail), string(clamd.Flag), string(clamd.Pass))
	flags.Var((*engine.Size)(&c.Limits.MaxSize), "max-size", "the largest upload, and the largest file unpacked from one")
	flags.Var((*engine.Size)(&c.Limits.MaxInFlight), "max-in-flight", "the most that all uploads and results may hold together; at least twice --max-size")
	flags.DurationVar(&f.readTimeout, "read-timeout", 0, "how long a client may stall (default 10s for HTTP; for clamd, 30s before the first command and 2m after it)")
	return cmd
}

// loadModels lists the user's folder of models once, so that the names are those of the files that it reads.
func (a *app) loadModels(f scannerFlags) (loaded engine.Models, err error) {
	f.models, err = f.modelPaths()
	if err != nil {
		return loaded, err
	}
	loaded.Files = slice.Map(f.models, filepath.Base)
	loaded.Scanner, err = a.newScanner(f)
	return loaded, err
}

// complete fills in the configuration from the flags that need more than parsing.
func (f *serveFlags) complete(given func(flag string) bool) error {
	c := &f.config
	c.ClamdPolicy = clamd.Policy{
		FlagSuspicious: f.found.countsSuspicious(),
		FlagUnknown:    f.found.countsUnknown(),
		Unscannable:    clamd.Action(f.unscannable),
	}
	if given("unscannable") && c.Clamd == "" {
		return errors.New("--unscannable needs --clamd")
	}
	if given("read-timeout") {
		c.Limits.ReadTimeout = f.readTimeout
		c.Limits.ClamdCommandTimeout = f.readTimeout
		c.Limits.ClamdReadTimeout = f.readTimeout
	}
	c.ListenIfFree = c.Clamd != "" && !given("listen")
	if c.Listen == "off" {
		c.Listen = ""
	}
	if !given("max-in-flight") {
		c.Limits.MaxInFlight = max(c.Limits.MaxInFlight, 2*c.Limits.MaxSize)
	} else if !given("max-size") {
		c.Limits.MaxSize = min(c.Limits.MaxSize, c.Limits.MaxInFlight/2)
	}
	mode, err := strconv.ParseUint(f.socketMode, 8, 9)
	if err != nil {
		return fmt.Errorf("--clamd-mode takes permissions in octal, such as 660, not %q", f.socketMode)
	}
	c.SocketMode = fs.FileMode(mode)

	switch {
	case given("token-file"):
		text, err := os.ReadFile(f.tokenFile)
		if err != nil {
			return fmt.Errorf("--token-file: %w", err)
		}
		c.Token = strings.TrimSpace(string(text))
	case !given("token"):
		c.Token = strings.TrimSpace(os.Getenv(tokenVariable))
		return nil
	}
	if c.Token == "" {
		return errors.New("the token is empty")
	}
	return nil
}

func serve(ctx context.Context, config server.Config) error {
	config.Version = currentVersion()
	config.Log = slog.New(slog.NewJSONHandler(os.Stderr, nil))
	if isTerminal(os.Stderr) {
		config.Log = slog.New(slog.NewTextHandler(os.Stderr, nil))
	}
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP) // before listening, or an early one would end the process
	signal.Ignore(syscall.SIGPIPE)         // the service outlives whatever reads its log
	service, err := server.Listen(config)
	if err != nil {
		return err
	}
	go func() {
		for range hangUps {
			service.Reload()
		}
	}()
	return service.Serve(ctx)
}
