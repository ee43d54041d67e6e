package chart

import (
	"strings"
	"testing"

	"github.com/malgrain/malgrain/plot"
)

func TestAFileBringsItsOwnColours(t *testing.T) {
	file := Figure{Chart: Lines{}}.File()
	start, _, _ := strings.Cut(file, ">")
	if !strings.Contains(start, ` color="#`) || !strings.Contains(file, `<rect width="100%" height="100%" fill="#fff"/>`) {
		t.Error(file)
	}
}

func TestTheLowerBitsOfAPictureReachNoFigure(t *testing.T) {
	figureOf := func(pixels ...byte) string {
		picture, err := plot.NewPicture(2, 1, 1, pixels)
		if err != nil {
			t.Fatal(err)
		}
		return Figure{Chart: Gallery{Across: 1, Tiles: []Tile{{Picture: picture}}}}.File()
	}
	if figureOf(0x4d, 0x5a) != figureOf(0x41, 0x52) || figureOf(0x4d, 0x5a) == figureOf(0x3d, 0x5a) {
		t.Error("a figure must show the upper four bits, and only those")
	}
}
