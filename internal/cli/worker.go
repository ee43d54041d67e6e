package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/malgrain/malgrain/internal/base/parallel"
	"github.com/malgrain/malgrain/internal/fleet"
	"github.com/malgrain/malgrain/internal/present/report"
)

func (a *app) workerCommand() *cobra.Command {
	var config fleet.Config
	var root string
	cmd := &cobra.Command{
		Use:   "worker --nats URL",
		Short: "Do the work of scan --nats and features --nats",
		Long: "Do the work of scan --nats and features --nats, until interrupted. Start the server with: nats-server -js\n" +
			"The model and the options come with each run. Without --root, a worker reads no path, and is sent the samples.",
		Args: takes(cobra.NoArgs, "no arguments"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if config.URL == "" {
				return usageError(cmd, errors.New("worker needs --nats URL"))
			}
			return a.work(cmd.Context(), config, root)
		},
	}
	addNATSFlags(cmd, &config, "take work from the NATS server")
	cmd.Flags().StringVar(&root, "root", "", "the folder `DIR` on shared storage whose files this worker may read")
	_ = cmd.MarkFlagDirname("root")
	return cmd
}

func (a *app) work(ctx context.Context, config fleet.Config, dir string) (err error) {
	var root *fleet.Root
	reads := "no paths"
	if dir != "" {
		root, err = fleet.OpenRoot(dir)
		if err != nil {
			return fmt.Errorf("--root: %w", err)
		}
		reads = "paths under " + dir
	}
	client, err := a.connect(ctx, config)
	if err != nil {
		return err
	}
	defer client.Close()
	a.say("ready for jobs on %s, reading %s", report.Count(parallel.Threads(a.threads), "thread"), reads)
	return client.Work(ctx, root, a.threads)
}
