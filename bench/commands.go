package main

import (
	"os"
	"path/filepath"
	"strings"
)

const (
	scanLine     = "scan --jsonl -m MODEL"
	emberLine    = "scan --jsonl" // with the folder of models that -ember names
	featuresLine = "features --features sfta+gabor"
)

// A command is a line of malgrain, to which its input is added.
// In line, MODEL stands for the model, and a word that starts with OUT for a fresh path.
type command struct {
	line   string
	input  folder
	model  func() string // nil for one trained on the labelled specimens
	benign folder        // if set, it is given with --benign
	tags   string        // to build malgrain with
}

func (b *bench) command(c command) side {
	if c.model == nil {
		c.model = b.model(b.labelled())
	}
	return func() timing {
		out := must(os.MkdirTemp(b.dir, "out"))
		defer os.RemoveAll(out)
		args := strings.Fields(c.line)
		for i, arg := range args {
			if arg == "MODEL" {
				args[i] = c.model()
			} else if strings.HasPrefix(arg, "OUT") {
				args[i] = filepath.Join(out, arg)
			}
		}
		if c.benign.path != nil {
			args = append(args, "--benign", c.benign.path())
		}
		return b.process(b.binary(c.tags), append(args, c.input.path())...)
	}
}

// on is a command with the usual model and build.
func (b *bench) on(line string, input folder) side {
	return b.command(command{line: line, input: input})
}

// family is the members of one invented family.
func (b *bench) family(count, size int) folder {
	return b.generated(commas(count)+" members of "+sizeName(size), count, 1, ".bin", func(_ string, seed uint64) ([]byte, error) {
		return b.sizedSpecimen("Ruled", seed, size), nil
	})
}

// model returns the path of the default recipe trained on data.
func (b *bench) model(data folder) func() string {
	return func() string {
		return b.once(data.name+".model", func(path string) {
			b.trainings[data.name] = b.process(b.binary(""), "train", data.path(), "-o", path)
		})
	}
}

// training is the run that made data's model. A large one is too slow to make twice.
func (b *bench) training(data folder) side {
	return func() timing {
		b.model(data)()
		return b.trainings[data.name]
	}
}

func (b *bench) commandTable() table {
	t := table{name: "Commands", header: "command | input | time | peak memory"}
	add := func(name string, c command) {
		t.rows = append(t.rows, row{name + " | " + c.input.name, func() []string {
			run, _ := b.best(b.command(c), nil)
			return []string{duration(run.Seconds), run.memory()}
		}})
	}
	one, programs := b.specimen(200*kB), b.programs(500)
	for _, input := range []folder{one, b.specimens(1000, 200*kB), programs} {
		add("`scan`", command{line: scanLine, input: input})
	}
	if b.ember != "" {
		for _, input := range []folder{one, programs} {
			add("`scan` with EMBER2024", command{line: emberLine, input: input})
		}
	}
	if b.documents != "" {
		add("`scan` with the models of `-ember`, if any", command{line: emberLine, input: b.realDocuments()})
	}
	if b.files != "" {
		add("`scan` with the models of `-ember`, if any", command{line: emberLine, input: b.signedPrograms()})
	}
	add("`explain`", command{line: "explain -m MODEL -o OUT.html", input: one})
	add("`inspect`", command{line: "inspect --jsonl", input: programs})
	add("`similar`", command{line: "similar --jsonl -m MODEL", input: programs})
	add("`rule`, with "+programs.name+" as `--benign`", command{line: "rule --name Toy", input: b.family(100, 200*kB), benign: programs})
	add("`render`", command{line: "render -o OUT", input: programs})
	add("`features` to CSV", command{line: "features", input: programs})
	add("`features` to Parquet", command{line: "features -o OUT.parquet", input: programs})
	for _, data := range b.realPlots() {
		add("`evaluate --quick --folds 5`", command{line: "evaluate --quick --folds 5", input: data})
	}
	for _, data := range append(b.realPlots(), b.rgbSpecimens(14_000, 26)) {
		add("`train`", command{line: "train -o OUT", input: data})
	}
	return t
}

// scalingTable sets malgrain beside itself.
func (b *bench) scalingTable() table {
	t := table{name: "Scaling", header: "task | baseline | time | peak memory | baseline's time | times as long"}
	add := func(task, baseline string, ours, base side) {
		t.rows = append(t.rows, row{task + " | " + baseline, func() []string {
			o, s := b.best(ours, base)
			return []string{duration(o.Seconds), o.memory(), duration(s.Seconds), ratio(o.Seconds, s.Seconds)}
		}})
	}
	const size = 8 * kB
	few := b.specimens(2000, size)
	many := b.specimens(10_000, size)
	most := b.specimens(100_000, size)
	large := b.specimen(250 * mB)
	programs := b.programs(500)
	ten := b.specimens(10, size)

	add("`scan`, "+large.name, "a tenth of the bytes", b.on(scanLine, large), b.on(scanLine, b.specimen(25*mB)))
	add("`scan`, "+most.name, "a tenth of the files", b.on(scanLine, most), b.on(scanLine, many))
	add("`cluster`, "+most.name, "a tenth of the files", b.on("cluster --jsonl", most), b.on("cluster --jsonl", many))
	add("`train`, "+most.name, "a tenth of the files", b.training(most), b.training(many))
	for _, input := range []folder{many, programs} {
		add("`scan` with a model of 100,000, "+input.name, "a model of 2,000",
			b.command(command{line: scanLine, input: input, model: b.model(most)}),
			b.command(command{line: scanLine, input: input, model: b.model(few)}))
	}
	add("`update` a model of 2,000 with "+ten.name, "`train` on the 2,000",
		b.command(command{line: "update -m MODEL -o OUT", input: ten, model: b.model(few)}), b.on("train -o OUT", few))
	add("`triage`, "+programs.name, "`scan`, then `cluster`", b.on("triage -m MODEL -o OUT.html", programs), func() timing {
		return timing{Seconds: b.on(scanLine, programs)().Seconds + b.on("cluster --jsonl", programs)().Seconds}
	})
	for _, c := range [][2]string{{"scan", scanLine}, {featuresLine, featuresLine}} {
		add("`"+c[0]+"` built with `noasm`, "+programs.name, "with assembly",
			b.command(command{line: c[1], input: programs, tags: "noasm"}), b.on(c[1], programs))
	}
	return t
}
