package main

import (
	"fmt"
	"os"
	"sync"

	"github.com/malgrain/malgrain/plot"
	"github.com/malgrain/malgrain/texture"
)

// stagePictures is how many of a folder's pictures the peer's stages verb reads.
const stagePictures = 500

// peerTable times the paper's features beside the peer.
func (b *bench) peerTable() table {
	t := table{name: "The paper's features", header: "plots | step | malgrain | peer | speed-up"}
	sets := []folder{b.rgbSpecimens(700, 9)}
	if b.data != nil {
		sets = nil
	}
	for _, data := range b.realPlots() {
		sets = append(sets, data)
		if b.peer != "" {
			sets = append(sets, b.folder(data.name+" as RGB 224x224", func(dir string) { b.runPeer("plots", data.path(), dir) }))
		}
	}
	for _, set := range sets {
		t.rows = append(t.rows, b.versus(set.name+" | the whole command", b.on(featuresLine, set), given(b.peer, func() (t timing) {
			must(fmt.Sscanf(b.runPeer("features", set.path()), "%d pictures in %f s", new(int), &t.Seconds))
			return t
		})))
		t.rows = append(t.rows, b.stageRows(set)...)
	}
	return t
}

// stageRows divides the work as the peer does: decoding includes reading the file and turning it to grey.
func (b *bench) stageRows(plots folder) (rows []row) {
	paths := func() []string {
		all := filesIn(plots.path())
		return all[:min(len(all), stagePictures)]
	}
	for i, stage := range []struct {
		name string
		ours side
	}{
		{"decoding", func() timing { return b.decode(paths()) }},
		{"SFTA", func() timing { return b.describe("sfta", paths()) }},
		{"Gabor", func() timing { return b.describe("gabor", paths()) }},
	} {
		rows = append(rows, b.versus(plots.name+" | "+stage.name, stage.ours, given(b.peer, func() timing {
			var ms [3]float64
			must(fmt.Sscanf(b.runPeer("stages", plots.path()), "decode %f ms\nsfta %f ms\ngabor %f ms", &ms[0], &ms[1], &ms[2]))
			return timing{Seconds: ms[i] / 1000}
		})))
	}
	return rows
}

func (b *bench) decode(paths []string) timing {
	var decoder plot.Decoder
	var scratch []byte
	return b.clock(len(paths), func() {
		for _, path := range paths {
			picture := must(decoder.Decode(must(os.ReadFile(path))))
			picture.GreyRows(&scratch, 0, picture.Height)
		}
	})
}

func (b *bench) describe(descriptor string, paths []string) timing {
	var pictures []plot.Picture
	for _, file := range readAll(paths) {
		p := must(plot.Decode(file))
		pictures = append(pictures, must(plot.NewPicture(p.Width, p.Height, 1, p.GreyRows(new([]byte), 0, p.Height))))
	}
	set := must(texture.Parse(descriptor))
	values := make([]float64, set.Len())
	return b.clock(len(pictures), func() {
		for _, picture := range pictures {
			check(set.DescribeTo(b.ctx, values, picture))
		}
	})
}

// descriptorTable has the descriptors that have a usual counterpart.
func (b *bench) descriptorTable() table {
	t := table{name: "Other descriptors", header: "descriptor | counterpart | malgrain | its time | speed-up"}
	paths := sync.OnceValue(func() []string { return filesIn(b.rgbSpecimens(27, 9).path()) })
	for _, d := range []struct{ name, library string }{
		{"gabor40", "OpenCV"}, {"gist", "OpenCV"}, {"hog", "OpenCV"}, {"bytes", "OpenCV"},
		{"lbp", "scikit-image"}, {"glcm", "scikit-image"}, {"dwt", "PyWavelets"},
	} {
		t.rows = append(t.rows, b.versus("`"+d.name+"` | "+d.library,
			func() timing { return b.describe(d.name, paths()) },
			given(b.python, func() timing { return b.counterpart("descriptor", d.name, paths()) })))
	}
	programs := b.programs(200)
	t.rows = append(t.rows, b.versus("`ember`, "+programs.name+" | `pefile.PE`",
		b.on("features --features ember --threads 1", programs),
		given(b.python, func() timing { return b.counterpart("pefile", filesIn(programs.path())) })))
	return t
}
