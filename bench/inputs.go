package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/malgrain/malgrain/internal/base/parallel"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/plot"
)

const (
	kB = 1000
	mB = 1000 * kB
)

// A folder is an input of one or more files, made on demand.
type folder struct {
	name string
	path func() string
}

func (b *bench) folder(name string, create func(path string)) folder {
	return folder{name, func() string { return b.once(name, create) }}
}

// generated is a folder of count files in class folders, the first class being benign.
// Folders of different counts share no seed, so a model that is trained on one has not seen another.
func (b *bench) generated(name string, count, classes int, extension string, content func(class string, seed uint64) ([]byte, error)) folder {
	return b.folder(name, func(dir string) {
		names := append([]string{specimen.Benign}, specimen.Families(b.sized(classes, 2)-1)...)
		problems := make([]error, parallel.Threads(0))
		check(parallel.For(b.ctx, 0, b.sized(count, min(count, 12)), func(worker, i int) {
			class := names[i%len(names)]
			data, err := content(class, uint64(count)<<32+uint64(i))
			problems[worker] = cmp.Or(problems[worker], err, os.MkdirAll(filepath.Join(dir, class), 0o755),
				os.WriteFile(filepath.Join(dir, class, fmt.Sprintf("%06d%s", i, extension)), data, 0o644))
		}))
		check(errors.Join(problems...))
	})
}

func sizeName(size int) string {
	if size >= mB {
		return fmt.Sprint(size/mB, " MB")
	}
	return fmt.Sprint(size/kB, " KB")
}

func (b *bench) sizedSpecimen(class string, seed uint64, size int) []byte {
	return specimen.Sized(class, seed, b.sized(size, min(size, 20*kB)))
}

// specimen is a single file, of a family.
func (b *bench) specimen(size int) folder {
	return b.folder("one file of "+sizeName(size), func(path string) {
		check(os.WriteFile(path, b.sizedSpecimen(specimen.Families(1)[0], 1, size), 0o644))
	})
}

func (b *bench) specimens(count, size int) folder {
	return b.generated(commas(count)+" files of "+sizeName(size), count, 6, ".bin", func(class string, seed uint64) ([]byte, error) {
		return b.sizedSpecimen(class, seed, size), nil
	})
}

// labelled is a data set of specimens at their own sizes.
func (b *bench) labelled() folder {
	return b.generated("700 specimens", 700, 9, ".bin", func(class string, seed uint64) ([]byte, error) {
		return specimen.New(class, seed), nil
	})
}

// rgbSpecimens is a data set of plots in the form of MaleVis.
func (b *bench) rgbSpecimens(count, classes int) folder {
	layout := must(plot.LoadLayout("rgb224"))
	return b.generated(commas(count)+" RGB plots of 224x224", count, classes, ".png", func(class string, seed uint64) ([]byte, error) {
		return drawPNG(layout, specimen.New(class, seed))
	})
}

func drawPNG(layout plot.Layout, data []byte) ([]byte, error) {
	picture, err := layout.Draw(data, int64(len(data)))
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	err = picture.WritePNG(&file)
	return file.Bytes(), err
}

// programs is count of the files of 20 KB to 1 MB that -files gives, spread evenly over them, or else specimens.
func (b *bench) programs(count int) folder {
	name := fmt.Sprint(count, " programs")
	if b.files == "" {
		name = fmt.Sprint(count, " specimens")
	}
	return b.folder(name, func(dir string) {
		root := b.files
		if root == "" {
			root = b.labelled().path()
		}
		paths := slices.DeleteFunc(filesIn(root), func(path string) bool {
			size := must(os.Stat(path)).Size()
			return size < 20*kB || size > mB
		})
		taken := b.sized(count, 8)
		if len(paths) < taken {
			check(fmt.Errorf("%s has only %d files of 20 KB to 1 MB", root, len(paths)))
		}
		check(os.Mkdir(dir, 0o755))
		for i := range taken {
			check(os.WriteFile(filepath.Join(dir, fmt.Sprintf("%03d.bin", i)), must(os.ReadFile(paths[i*len(paths)/taken])), 0o644))
		}
	})
}

// realPlots returns the folders given with -data.
func (b *bench) realPlots() (folders []folder) {
	for _, dir := range b.data {
		folders = append(folders, folder{"`" + filepath.Base(dir) + "`", func() string { return dir }})
	}
	return folders
}

func (b *bench) realDocuments() folder {
	return folder{"documents", func() string { return b.documents }}
}

// filesIn lists the samples under dir.
func filesIn(dir string) (paths []string) {
	check(filepath.WalkDir(must(filepath.EvalSymlinks(dir)), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && !strings.HasSuffix(path, plot.LayoutFile) {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func readAll(paths []string) (files [][]byte) {
	for _, path := range paths {
		files = append(files, must(os.ReadFile(path)))
	}
	return files
}
