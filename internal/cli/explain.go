package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/present/page"
	"github.com/malgrain/malgrain/internal/present/report"
)

func (a *app) explainCommand() *cobra.Command {
	var flags scannerFlags
	var output string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "explain [-m MODEL].. PATH (-o FILE.html | --json)",
		Short: "Show why a file has its verdict",
		Long: "Write one self-contained HTML page with a file's verdict, the regions or features that drove it, its plot, its facts\n" +
			"and the nearest training samples. With no model, it has the plot and the facts. No program can be rebuilt from\n" +
			"the page, so it is safe to pass on.\n\n" +
			"PATH is a file, - for standard input, or an archive's member such as 'outer.zip!/inner.exe'.\n" +
			"Exits 2 if the file could not be scanned, else 0 whatever the verdict.",
		Args: takes(cobra.ExactArgs(1), "one file"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.explain(cmd.Context(), args[0], output, asJSON, flags)
		},
	}
	flags.add(cmd)
	cmd.Flags().StringVarP(&output, "output", "o", "", "write to `FILE.html`; - is standard output")
	cmd.Flags().BoolVar(&asJSON, "json", false, "write the evidence as JSON, in place of the page")
	cmd.MarkFlagsOneRequired("output", "json")
	return cmd
}

func (a *app) explain(ctx context.Context, path, output string, asJSON bool, f scannerFlags) error {
	item := malgrain.Item{Path: outermost(path)}
	if item.Path == "-" {
		item.Stream = os.Stdin
	}
	target := outputFlags{path: output}
	if err := target.check([]string{item.Path}, "", f.layout); err != nil {
		return err
	}
	e, err := a.explanation(ctx, item, path, f)
	if err != nil {
		return err
	}
	if e.Sole != nil && e.Sole.Result.Verdict == e.Result.Verdict { // else the archive has a fault of its own to tell
		e = e.Sole
	}
	switch r := e.Result; {
	case e.Container && len(r.Members) > 0 && e.Sole == nil:
		return fmt.Errorf("%s holds several files: name one, such as '%s'; scan lists them all", path, example(r))
	case r.Verdict == malgrain.Error && e.Survey == nil && !asJSON:
		return fmt.Errorf("%s: %s", r.Path, r.Reason)
	}

	err = target.writeWhole(func(w io.Writer) error {
		if !asJSON {
			return page.Explain(w, e)
		}
		line, err := report.AppendJSON(nil, e)
		if err == nil {
			_, err = w.Write(line)
		}
		return err
	})
	if err != nil {
		return err
	}
	line, err := report.Text.Append(nil, e.Result)
	if a.say("%s", strings.TrimSpace(string(line))); target.path != "" {
		a.say("wrote %s", output)
	}
	if e.Result.Verdict == malgrain.Error {
		return exitFailed
	}
	return err
}

// explanation asks the models, if there are any.
func (a *app) explanation(ctx context.Context, item malgrain.Item, member string, f scannerFlags) (*malgrain.Explanation, error) {
	scanner, err := a.newScanner(f)
	if err != nil {
		return nil, err
	}
	return scanner.Explain(ctx, item, member)
}

// outermost returns the file on disk that a path such as outer.zip!/inner.exe starts in. A folder's name may end in ! too.
func outermost(path string) string {
	for end := range len(path) {
		if strings.HasPrefix(path[end:], "!/") {
			if info, err := os.Stat(path[:end]); path[:end] == "-" || err == nil && !info.IsDir() {
				if _, err := os.Stat(path); err != nil {
					return path[:end]
				}
			}
		}
	}
	return path
}

// example returns the path of the first member that has its archive's verdict.
func example(archive malgrain.Result) string {
	for member := range archive.All() {
		if member.Verdict == archive.Verdict && member.Path != archive.Path {
			return member.Path
		}
	}
	return archive.Members[0].Path
}
