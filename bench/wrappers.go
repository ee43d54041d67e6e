package main

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
)

// A wrapper's script packs the files of the working directory into $OUT. It needs the program.
type wrapper struct{ name, program, script string }

var wrappers = []wrapper{
	{"zip", "zip", `zip -q "$OUT.zip" * && mv "$OUT.zip" "$OUT"`},
	{"zip with ZipCrypto", "zip", `zip -q -P infected "$OUT.zip" * && mv "$OUT.zip" "$OUT"`},
	{"7z", "7z", `7z a "$OUT.7z" * && mv "$OUT.7z" "$OUT"`},
	{"tar.gz", "gzip", `tar -c * | gzip >"$OUT"`},
	{"tar.xz", "xz", `tar -c * | xz >"$OUT"`},
	{"tar.bz2", "bzip2", `tar -c * | bzip2 >"$OUT"`},
	{"tar.zst", "zstd", `tar -c * | zstd >"$OUT"`},
	{"ISO", "genisoimage", `genisoimage -quiet -R -o "$OUT" .`},
	{"CAB", "gcab", `gcab -cz "$OUT" *`},
	{"MSI", "msibuild", `gcab -cz "$OUT.cab" * && msibuild "$OUT" -a files.cab "$OUT.cab"`},
	{"NSIS", "makensis", `makensis -V1 -NOCD "-XOutFile \"$OUT\"" -XSection "-XFile *" -XSectionEnd`},
	{"mail with a zip", "mpack", `zip -q "$OUT.zip" * && mpack -s files -o "$OUT" "$OUT.zip"`},
}

func wrapperNamed(name string) wrapper {
	return wrappers[slices.IndexFunc(wrappers, func(w wrapper) bool { return w.name == name })]
}

// upx packs each program by itself, and refuses some, such as those for .NET, and every specimen.
var upx = wrapper{"UPX, each that it packs", "upx-ucl", `mkdir "$OUT" && for f in *; do upx-ucl -q --force -o "$OUT/$f" "$f" || true; done`}

func (b *bench) wrapperTable() table {
	t := table{name: "Archives and packers", header: "wrapper | one core | all cores | speed-up"}
	add := func(input folder) {
		t.rows = append(t.rows, row{input.name, func() []string {
			one, all := b.best(b.on(scanLine+" --threads 1", input), b.on(scanLine, input))
			return []string{duration(one.Seconds), duration(all.Seconds), ratio(one.Seconds, all.Seconds)}
		}})
	}
	programs, all := b.programs(200), wrappers
	add(folder{"none: " + programs.name, programs.path})
	if b.files != "" {
		all = append(all, upx)
	}
	for _, w := range all {
		if isInstalled(w.program) {
			add(b.wrapped(w, programs))
		}
	}
	return t
}

func (b *bench) wrapped(w wrapper, files folder) folder {
	return b.folder(w.name, func(path string) {
		cmd := exec.CommandContext(b.ctx, "sh", "-c", w.script)
		cmd.Dir = files.path()
		cmd.Env = append(cmd.Environ(), "OUT="+path)
		output(cmd)
		// A wrapper that stayed shut would look fast.
		members := strings.Count(output(exec.CommandContext(b.ctx, b.binary(""), "inspect", "--csv", path)), "!/")
		if members == 0 || w != upx && members < len(filesIn(files.path())) {
			check(fmt.Errorf("only %d members were found", members))
		}
	})
}
