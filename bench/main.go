// Command bench builds malgrain, times it through every interface, and prints tables in Markdown.
// Its flags add real files and counterparts; -h lists them.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"time"

	"golang.org/x/sys/cpu"
)

type options struct {
	wanted                func(row string) bool
	quick                 bool
	data                  []string
	files, documents      string
	ember, clamAV         string
	peer, python, network string
}

// A bench is one run. Its inputs are made in dir, when a row first needs them.
type bench struct {
	options
	ctx     context.Context
	dir     string
	made    map[string]string // the inputs' paths, by name
	making  time.Duration     // spent on inputs so far
	cleanUp []func()

	trainings    map[string]timing // by the name of the data
	counterparts *python
}

func main() {
	launchIfAsked()
	o := options{wanted: func(string) bool { return true }}
	flag.Func("run", "measure only the rows for which \"TABLE: ROW\" matches `REGEXP`", func(pattern string) error {
		filter, err := regexp.Compile(pattern)
		o.wanted = filter.MatchString
		return err
	})
	flag.BoolVar(&o.quick, "quick", false, "use tiny inputs, only to see that every row works")
	flag.Func("data", "a `DIR` of class folders of real plots; may be repeated", func(dir string) error {
		o.data = append(o.data, dir)
		_, err := os.ReadDir(dir)
		return err
	})
	flag.StringVar(&o.files, "files", "", "a `DIR` of real Windows programs (default: generated files)")
	flag.StringVar(&o.documents, "documents", "", "a `DIR` of real documents")
	flag.StringVar(&o.ember, "ember", "", "the `DIR` of EMBER2024's models")
	flag.StringVar(&o.clamAV, "clamav", "", "the `DIR` of ClamAV's database (default: one of a single hash)")
	flag.StringVar(&o.peer, "peer", "", "the peer's `COMMAND`, split at spaces, with the verbs plots, features and stages")
	flag.StringVar(&o.python, "python", "", "the `PATH` of a Python that can run counterparts.py")
	flag.StringVar(&o.network, "network", "", "the peer's PyTorch network: a `FILE` that defines fit(x, y), for -python to run")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, o, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// run fails if a row could not be measured.
func run(ctx context.Context, o options, out io.Writer) error {
	dir, err := os.MkdirTemp("", "malgrain-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	b := &bench{options: o, ctx: ctx, dir: dir, made: map[string]string{}, trainings: map[string]timing{}}
	defer func() {
		for _, clean := range b.cleanUp {
			clean()
		}
	}()

	fmt.Fprintf(out, "%s, assembly: %s, %d cores, %s/%s, %s\n", processor(), tier(), runtime.GOMAXPROCS(0), runtime.GOOS, runtime.GOARCH, runtime.Version())
	var failures []error
	for _, t := range []table{
		b.commandTable(), b.toolTable(), b.wrapperTable(), b.scalingTable(), b.serviceTable(),
		b.peerTable(), b.descriptorTable(), b.classifierTable(), b.networkTable(),
	} {
		failures = append(failures, b.printTable(t, out)...)
	}
	return cmp.Or(ctx.Err(), errors.Join(failures...))
}

func processor() string {
	info, _ := os.ReadFile("/proc/cpuinfo") // only Linux has it
	if name := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); name != nil {
		return string(name[1])
	}
	return "unnamed processor"
}

// tier names the widest assembly that malgrain uses here. GODEBUG=cpu.avx512f=off lowers it for this program and for malgrain alike.
func tier() string {
	switch {
	case os.Getenv("MALGRAIN_NOASM") != "":
		return "none"
	case cpu.X86.HasAVX512F && cpu.X86.HasAVX2:
		return "AVX-512"
	case cpu.X86.HasAVX2:
		return "AVX2"
	case runtime.GOARCH == "arm64":
		return "NEON"
	}
	return "none"
}

// sized returns full, or quick in a quick run.
func (b *bench) sized(full, quick int) int {
	if b.quick {
		return quick
	}
	return full
}

// once returns the path of the input called name, which create makes the first time.
func (b *bench) once(name string, create func(path string)) string {
	if b.made[name] == "" {
		start, before := time.Now(), b.making
		path := filepath.Join(must(os.MkdirTemp(b.dir, "")), "input")
		create(path)
		b.made[name], b.making = path, before+time.Since(start)
	}
	return b.made[name]
}

// A failure ends one row. Any step of a row can fail, and none can go on, so it travels as a panic.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
