package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/malgrain/malgrain/internal/present/report"
)

// A console writes messages and, on a terminal, a progress bar to standard error. It is safe for concurrent use.
type console struct {
	mu      sync.Mutex
	showBar bool
	display *mpb.Progress // nil between bars
	bar     *mpb.Bar
	stage   string
	since   time.Time // when the stage began
}

// patience is how long a stage runs before it gets a bar.
const patience = 200 * time.Millisecond

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func newConsole() *console { return &console{showBar: isTerminal(os.Stderr)} }

// say writes one line.
func (c *console) say(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var w io.Writer = os.Stderr
	if c.display != nil {
		w = c.display // which keeps the bar below the line
	}
	fmt.Fprintln(w, report.Safe(fmt.Sprintf(format, args...)))
}

func (c *console) note(message string) { c.say("malgrain: %s", message) }

// streamResults is for commands that write results as they go. On a terminal, those show the progress themselves.
func (c *console) streamResults() { c.showBar = c.showBar && !isTerminal(os.Stdout) }

// progress moves the bar. A total of 0 is not known yet.
func (c *console) progress(stage string, done, total int) {
	if !c.showBar {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if stage != c.stage {
		c.removeBar()
		c.stage, c.since = stage, time.Now()
	}
	if c.display == nil && time.Since(c.since) > patience {
		c.display = mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(40))
		c.bar = c.display.AddBar(0,
			mpb.PrependDecorators(decor.Name(stage+" ")),
			mpb.AppendDecorators(decor.CountersNoUnit("%d/%d "), decor.Elapsed(decor.ET_STYLE_GO)))
	}
	if c.display != nil {
		c.bar.SetTotal(int64(max(total, done)), false)
		c.bar.SetCurrent(int64(done))
	}
}

// endProgress takes the bar away. Call it before writing to standard output.
func (c *console) endProgress() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.removeBar()
}

func (c *console) removeBar() {
	if c.display != nil {
		c.bar.Abort(true)
		c.display.Wait()
	}
	c.display, c.bar, c.stage = nil, nil, ""
}

// print writes a command's whole result to standard output.
func (c *console) print(text string) error {
	c.endProgress()
	_, err := io.WriteString(os.Stdout, text)
	return err
}

func printJSON[T any](c *console, value T) error {
	c.endProgress()
	return writeJSON(outputFlags{}, value)
}
