package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/malgrain/malgrain/internal/file/facts"
	"github.com/malgrain/malgrain/result"
)

// toolTable sets whole commands beside a baseline: another tool, or a simpler command of malgrain's.
func (b *bench) toolTable() table {
	t := table{name: "Beside other tools", header: "task | baseline | time | baseline's time | times as long"}
	add := func(task, baseline string, ours, base side) {
		t.rows = append(t.rows, row{task + " | " + baseline, func() []string {
			o, s := b.best(ours, base)
			return []string{duration(o.Seconds), duration(s.Seconds), ratio(o.Seconds, s.Seconds)}
		}})
	}
	scan := func(input folder, flags string) side {
		if b.ember == "" {
			return b.on(scanLine+flags, input)
		}
		return b.on(emberLine+flags, input)
	}
	const oneCore = " --threads 1"
	programs, few := b.programs(500), b.programs(200)

	folders := []folder{programs}
	if b.documents != "" {
		folders = append(folders, b.realDocuments())
	}
	if b.files != "" {
		folders = append(folders, b.signedPrograms())
	}
	if isInstalled("clamscan") {
		for _, input := range folders {
			add("`scan`, "+input.name, "`clamscan`", scan(input, ""), b.tool("clamscan", input, func() []string {
				return []string{"-r", "-d", b.clamDatabase()}
			}))
		}
	}
	if isInstalled("7z") {
		archive := b.wrapped(wrapperNamed("7z"), few)
		add("`scan`, a 7z of "+few.name, "`7z t -mmt=1`", scan(archive, ""), b.tool("7z", archive, func() []string { return []string{"t", "-mmt=1"} }))
	}
	if isInstalled("zip") {
		add("`scan` on one core, a zip of "+few.name, "its files", scan(b.wrapped(wrapperNamed("zip"), few), oneCore), scan(few, oneCore))
	}
	add("`inspect`, "+programs.name, "`scan`", b.on("inspect --jsonl", programs), scan(programs, ""))
	return t
}

func isInstalled(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// tool times another program, with its input as the last argument.
func (b *bench) tool(program string, input folder, args func() []string) side {
	return func() timing { return b.process(program, append(args(), input.path())...) }
}

// clamDatabase returns that of -clamav, or else one of a single hash, with which clamscan only opens and hashes the files.
func (b *bench) clamDatabase() string {
	if b.clamAV != "" {
		return b.clamAV
	}
	return b.once("ClamAV's database", func(dir string) {
		check(os.Mkdir(dir, 0o755))
		check(os.WriteFile(filepath.Join(dir, "one.hdb"), []byte(strings.Repeat("0", 32)+":1:Nothing\n"), 0o644))
	})
}

// signedPrograms is those of -files that have a trusted signature.
func (b *bench) signedPrograms() folder {
	return b.folder("signed programs", func(dir string) {
		check(os.Mkdir(dir, 0o755))
		for _, path := range filesIn(b.files) {
			data := must(os.ReadFile(path))
			signature, _ := facts.Verify(data)
			if signature == result.Trusted {
				check(os.WriteFile(filepath.Join(dir, filepath.Base(path)), data, 0o644))
			}
		}
	})
}
