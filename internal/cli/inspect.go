package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/present/report"
)

func (a *app) inspectCommand() *cobra.Command {
	var passwords []string
	var formats formatFlags
	cmd := &cobra.Command{
		Use:   "inspect PATH...",
		Short: "Show what a ticket needs of files: hashes, findings, signature, URLs and more; needs no model",
		Long: "Show the type, hashes, findings and URLs of each file, and of every file inside it. A Windows program also has its\n" +
			"signature, version, imports and sections, a shortcut its command, and a mail its sender and subject.\n" +
			"URLs are defanged, except in JSON. Folders are read recursively, and - is standard input.\n\n" +
			"Exits 2 if anything could not be read, else 0.",
		Args: somePaths,
		RunE: func(cmd *cobra.Command, paths []string) error {
			return a.inspect(cmd.Context(), paths, passwords, formats.format(""))
		},
	}
	addPasswordFlag(cmd, &passwords)
	formats.add(cmd)
	return cmd
}

func (a *app) inspect(ctx context.Context, paths, passwords []string, format report.Format) error {
	items := a.samplesAmong(malgrain.Walk(ctx, paths...), func(string) bool { return false })
	a.streamResults()
	text := format.InspectionHeader()
	_, err := os.Stdout.Write(text)
	if err != nil {
		return err
	}
	done, failed := 0, 0
	for in := range malgrain.Inspect(ctx, items, malgrain.InspectOptions{Threads: a.threads, Passwords: passwords}) {
		text, err = format.AppendInspection(text[:0], in)
		if err != nil {
			return err
		}
		if _, err := os.Stdout.Write(text); err != nil {
			return err
		}
		done++
		if in.Error != "" {
			failed++
		}
		a.progress("inspecting", done, 0)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if failed > 0 {
		a.say("inspected %s; %s", report.Count(done, "file"), report.Count(failed, "error"))
	}
	return failedIf(failed)
}
