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
	"github.com/malgrain/malgrain/result"
)

type explainFlags struct {
	scannerFlags
	output outputFlags
	json   bool
}

func (a *app) explainCommand() *cobra.Command {
	var f explainFlags
	cmd := &cobra.Command{
		Use:   "explain [-m MODEL].. PATH [-o FILE.html | --json]",
		Short: "Show why a file has its verdict",
		Long: "Say in a few lines why a file has its verdict. With -o, write one self-contained HTML page with the verdict,\n" +
			"the findings, regions or features that drove it, the file's plot, its facts and the nearest training samples.\n" +
			"No program can be rebuilt from the page, so it is safe to pass on.\n\n" +
			"PATH is a file, - for standard input, or an archive's member such as 'outer.zip!/inner.exe'.\n" +
			"Exits 2 if the file could not be scanned, else 0 whatever the verdict.",
		Args: takes(cobra.ExactArgs(1), "one file"),
		RunE: func(cmd *cobra.Command, args []string) error { return a.explain(cmd.Context(), args[0], f) },
	}
	f.add(cmd)
	cmd.Flags().StringVarP(&f.output.path, "output", "o", "", "write to `FILE`: a page, or .json or .txt; - is standard output")
	cmd.Flags().BoolVar(&f.json, "json", false, "write the evidence as JSON")
	return cmd
}

func (a *app) explain(ctx context.Context, path string, f explainFlags) error {
	asJSON := f.json || f.output.extension() == ".json"
	asText := !asJSON && (f.output.path == "" || f.output.extension() == ".txt")
	item := malgrain.Item{Path: outermost(path)}
	if item.Path == "-" {
		item.Stream = os.Stdin
	}
	if err := f.output.check([]string{item.Path}, "", f.layout); err != nil {
		return err
	}
	scanner, err := a.newScanner(f.scannerFlags)
	if err != nil {
		return err
	}
	e, err := scanner.Explain(ctx, item, path)
	if err != nil {
		return err
	}
	if e.Sole != nil && e.Sole.Result.Verdict == e.Result.Verdict { // else the archive has a fault of its own to tell
		e = e.Sole
	}
	if holdsSeveralFiles(e) && !asText {
		return fmt.Errorf("%s holds several files: name one, such as '%s'; scan --members lists them all", path, example(e.Result))
	}
	hasFailed := e.Result.Verdict == malgrain.Error
	if hasFailed && e.Survey == nil && !asJSON {
		return fmt.Errorf("%s: %s", e.Result.Path, e.Result.Reason)
	}

	switch {
	case asText:
		err = f.output.writeBytes([]byte(report.Explanation(e)))
	case asJSON:
		err = writeJSON(f.output, e)
	default:
		err = f.output.writeWhole(func(w io.Writer) error { return page.Explain(w, e) })
	}
	if err != nil {
		return err
	}
	if !asText {
		a.say("%s", report.Outcome(e.Result))
	}
	if f.output.path != "" {
		a.say("wrote %s", f.output.path)
	}
	if hasFailed {
		return exitFailed
	}
	return nil
}

// holdsSeveralFiles reports an archive that has no evidence but its members'. A mail is a thing in itself.
func holdsSeveralFiles(e *malgrain.Explanation) bool {
	return e.Container && len(e.Result.Members) > 0 && e.Sole == nil && e.Result.Type != result.Mail
}

// outermost returns the file on disk that a path such as outer.zip!/inner.exe starts in. A folder's name may end in ! too.
func outermost(path string) string {
	if _, err := os.Stat(path); err == nil {
		return path
	}
	for end := range len(path) {
		if !strings.HasPrefix(path[end:], "!/") {
			continue
		}
		outer := path[:end]
		info, err := os.Stat(outer)
		isFile := err == nil && !info.IsDir()
		if isFile || outer == "-" {
			return outer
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
