package malgrain_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/source"
	"github.com/malgrain/malgrain/internal/specimen"
	"github.com/malgrain/malgrain/plot"
)

func explain(s *malgrain.Scanner, data []byte, member string) *malgrain.Explanation {
	return must(s.Explain(context.Background(), malgrain.Item{Path: "x", Data: data}, member))
}

func TestAnExplanationHasTheResultOfAScan(t *testing.T) {
	s := newScanner(malgrain.ScanOptions{})
	inner := zipped(member{"b", newFile(specimen.Benign)}, member{"empty", nil})
	archive := zipped(member{"a", newFile("Alpha")}, member{"inner", inner}, member{"inner2", newFile("Beta")})
	var check func(want malgrain.Result)
	check = func(want malgrain.Result) {
		e := explain(s, archive, want.Path)
		if !reflect.DeepEqual(e.Result, want) || e.Container != (want.Members != nil) || (e.Survey == nil) != (e.Container || want.Size == 0) || e.Sole != nil {
			t.Errorf("got %+v, want the result %+v", e, want)
		}
		for _, m := range want.Members {
			check(m)
		}
	}
	check(s.Scan(t.Context(), "x", archive))

	if _, err := s.Explain(t.Context(), malgrain.Item{Path: "x", Data: archive}, "x!/inn"); !errors.Is(err, malgrain.ErrNoMember) {
		t.Errorf("a missing member gives %v", err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.Explain(ended, malgrain.Item{Path: "x", Data: archive}, ""); !errors.Is(err, context.Canceled) {
		t.Errorf("an ended context gives %v", err)
	}
}

func TestExplainFindsTheSoleFileAndTheGravestNamesake(t *testing.T) {
	s := newScanner(malgrain.ScanOptions{})
	alpha, benign := member{"a", newFile("Alpha")}, member{"a", newFile(specimen.Benign)}
	if sole := explain(s, zipped(member{"inner", zipped(alpha)}), "").Sole; sole == nil || sole.Result.Path != "x!/inner!/a" || sole.Survey == nil {
		t.Errorf("the sole file is %+v", sole)
	}
	if sole := explain(s, zipped(member{"inner", zipped(alpha, benign)}), "").Sole; sole != nil {
		t.Errorf("of two files, %s is the sole one", sole.Result.Path)
	}
	if e := explain(s, zipped(benign, alpha, benign), "x!/a"); e.Result.Verdict != malgrain.Malicious || e.Nearest[0].Label != "Alpha" {
		t.Errorf("a benign namesake hides the malicious member: %+v", e.Result)
	}
}

func TestATrainingSampleIsItsOwnNearest(t *testing.T) {
	path := filepath.Join(dataset, "Gamma", "003.bin")
	e := explain(newScanner(malgrain.ScanOptions{}), must(os.ReadFile(path)), "")
	nearest := e.Nearest[0]
	if nearest.SHA256 != e.Result.SHA256 || nearest.Distance != 0 || len(e.Borders) != 7 || len(e.Responses) != 6 {
		t.Fatalf("got %+v, %d borders and %d responses", nearest.Neighbour, len(e.Borders), len(e.Responses))
	}
	own := samplesOf(e.Thumbnail)
	for i, level := range samplesOf(nearest.Thumbnail) {
		if gap := int(level) - int(own[i]); max(gap, -gap) > 17 {
			t.Fatalf("the thumbnails differ by %d at pixel %d", gap, i)
		}
	}
}

func samplesOf(p plot.Picture) []byte { return p.Bytes(new([]byte), 0, p.Len()) }

func picturesOf(e *malgrain.Explanation) [][]byte {
	pictures := [][]byte{samplesOf(e.Survey.Plot), samplesOf(e.Thumbnail)}
	for _, f := range e.Borders {
		pictures = append(pictures, samplesOf(f.Picture))
	}
	for _, f := range e.Responses {
		pictures = append(pictures, samplesOf(f.Picture))
	}
	return pictures
}

func TestExplanationsAreInertAndBoundedUnderEveryLayout(t *testing.T) {
	small := generate(t, map[string]int{"Alpha": 5, "Beta": 5})
	for _, layout := range []plot.Layout{
		{Channels: 1}, {Channels: 3, Width: 7}, {Channels: 1, Width: 5000, MaxBytes: 30_000}, must(plot.LoadLayout("rgb224")),
	} {
		s := trainScanner(t, small, malgrain.TrainOptions{Recipe: "sfta-gda", LearnOptions: malgrain.LearnOptions{Options: malgrain.Options{Layout: &layout}, Benign: malgrain.NoBenign}})
		for _, size := range []int{1, 100, 5000, 1 << 20} {
			data := randomBytes(size)
			twin := slices.Clone(data)
			for i := range twin {
				twin[i] &= 0xf0
			}
			e := explain(s, data, "")
			if !slices.EqualFunc(picturesOf(e), picturesOf(explain(s, twin, "")), bytes.Equal) {
				t.Errorf("%v, %d bytes: the pictures tell of the lower four bits", layout, size)
			}
			v := e.Survey
			if v.Read+v.Unread != int64(size) || v.Partial != (v.Unread > 0) || v.Span < v.Read || v.Plot.Width*v.Plot.Height > 512*768 || len(v.Entropy) > 512 {
				t.Errorf("%v, %d bytes: read %d and not %d, span %d, %d pixels, %d bands", layout, size, v.Read, v.Unread, v.Span, v.Plot.Len(), len(v.Entropy))
			}
		}
	}
}

func TestASurveyPlacesEntropyAndSections(t *testing.T) {
	data := newFile("Alpha")
	end := int64(len(data))
	data = slices.Concat(data, make([]byte, 20_000), randomBytes(20_000))
	var png bytes.Buffer
	if err := must(plot.Layout{Channels: 1}.Draw(data, int64(len(data)))).WritePNG(&png); err != nil {
		t.Fatal(err)
	}
	for input, sample := range map[malgrain.Input][]byte{malgrain.Bytes: data, malgrain.Plots: png.Bytes()} {
		v := explain(newScanner(malgrain.ScanOptions{Options: malgrain.Options{Input: input}}), sample, "").Survey
		zeros, noise := v.Entropy[(end+10_000)/v.EntropyStep], v.Entropy[(end+30_000)/v.EntropyStep]
		if zeros != 0 || noise < 7.5 || !v.Offsets || len(v.Sections) < 3 || v.Sections[len(v.Sections)-1].Name != "overlay" {
			t.Errorf("%s: zeros have %v bits and noise %v; sections %v", input, zeros, noise, v.Sections)
		}
	}
}

func TestExplainTellsAWatcherOfEachMemberOnce(t *testing.T) {
	var seen []string
	ctx := source.WatchMembers(t.Context(), func(path string) { seen = append(seen, path) })
	item := malgrain.Item{Path: "zip", Data: zipped(member{"a", newFile("Alpha")}, member{"b", newFile("Beta")})}
	must(newScanner(malgrain.ScanOptions{}).Explain(ctx, item, ""))
	if !slices.Equal(seen, []string{"zip!/a", "zip!/b"}) {
		t.Errorf("it heard of %q", seen)
	}
}
