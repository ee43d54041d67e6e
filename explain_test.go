package malgrain_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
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
	item := malgrain.Item{Path: "x", Data: zipped(alpha, benign)}
	for _, want := range s.ScanItem(t.Context(), item).Members {
		if e := must(s.ExplainBySum(t.Context(), item, want.Path, want.SHA256)); !reflect.DeepEqual(e.Result, want) || e.Survey == nil {
			t.Errorf("by its sum, %+v gives %+v", want, e.Result)
		}
	}
}

func TestATrainingSampleIsItsOwnNearest(t *testing.T) {
	path := filepath.Join(dataset, "Gamma", "003.bin")
	e := explain(newScanner(malgrain.ScanOptions{}), must(os.ReadFile(path)), "")
	nearest := e.Nearest[0]
	if nearest.SHA256 != e.Result.SHA256 || nearest.Distance != 0 || e.Borders != nil || e.Responses != nil {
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
	pictures := [][]byte{samplesOf(e.Survey.Plot)}
	for _, f := range e.Borders {
		pictures = append(pictures, samplesOf(f.Picture))
	}
	for _, f := range e.Responses {
		pictures = append(pictures, samplesOf(f.Picture))
	}
	return pictures
}

func TestExplanationsAreInertAndBoundedUnderEveryLayout(t *testing.T) {
	for _, layout := range []plot.Layout{
		{Channels: 1}, {Channels: 3, Width: 7}, {Channels: 1, Width: 5000, MaxBytes: 30_000}, must(plot.LoadLayout("rgb224")),
	} {
		bare := func(data []byte) *malgrain.Explanation {
			return explain(must(malgrain.NewScannerWithoutModel(malgrain.ScanOptions{Options: malgrain.Options{Layout: &layout}})), data, "")
		}
		for _, size := range []int{1, 100, 5000, 600_000} {
			data := randomBytes(size)
			twin := slices.Clone(data)
			for i := range twin {
				twin[i] &= 0xf0
			}
			e := bare(data)
			if len(e.Borders) != 7 || len(e.Responses) != 6 || !slices.EqualFunc(picturesOf(e), picturesOf(bare(twin)), bytes.Equal) {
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
	item := malgrain.Item{Path: "zip", Data: zipped(member{"a", newFile("Alpha")}, member{"b", newFile("Beta")})}
	item.OnMember = func(path string) { seen = append(seen, path) }
	must(newScanner(malgrain.ScanOptions{}).Explain(t.Context(), item, ""))
	if !slices.Equal(seen, []string{"zip!/a", "zip!/b"}) {
		t.Errorf("it heard of %q", seen)
	}
}

const plantedSize = 24 << 10

// planted returns a benign file with the block of a made-up family at an offset.
func planted(seed uint64, at int) []byte {
	file := specimen.Sized(specimen.Benign, seed, 160<<10)
	for i := range plantedSize {
		file[at+i] = 0x90 + byte(i*i%23)
	}
	return file
}

func TestTheTopRegionIsAPlantedBlock(t *testing.T) {
	dir := t.TempDir()
	for i := range 20 {
		writeFile(t, filepath.Join(dir, "benign", fmt.Sprint(i)), specimen.Sized(specimen.Benign, uint64(i), 160<<10))
		writeFile(t, filepath.Join(dir, "Planted", fmt.Sprint(i)), planted(uint64(100+i), 2000+6000*i))
	}
	model := must(malgrain.Train(t.Context(), dir, malgrain.TrainOptions{}))
	const at, padding = 110_000, 64 << 10
	file := planted(200, at)
	padded := slices.Clone(file)
	clear(padded[8192:][:padding/2])
	var png bytes.Buffer
	must(0, must(plot.Layout{Channels: 1}.Draw(file, int64(len(file)))).WritePNG(&png))
	for name, sample := range map[string]struct {
		input malgrain.Input
		data  []byte
	}{"a file": {malgrain.Bytes, file}, "a plot": {malgrain.Plots, png.Bytes()}, "a padded file": {malgrain.Bytes, append(padded, make([]byte, padding)...)}} {
		s := must(malgrain.NewScanner(model, malgrain.ScanOptions{Options: malgrain.Options{Input: sample.input}}))
		e := explain(s, sample.data, "")
		if len(e.Regions) == 0 || e.Occlusion.Supports != "malware" || e.Occlusion.InRows {
			t.Fatalf("%s gives %+v and %+v", name, e.Result, e.Occlusion)
		}
		top := e.Regions[0]
		if shared := min(top.End, at+plantedSize) - max(top.Start, at); shared < max(plantedSize/3, (top.End-top.Start)*9/10) || len(top.Sections) == 0 {
			t.Errorf("the regions of %s are %+v", name, e.Regions)
		}
		if name == "a padded file" && (len(e.LeftOut) < 2 || e.LeftOut[0].Start > 8192 || e.LeftOut[len(e.LeftOut)-1].End != e.Result.Size) {
			t.Errorf("left out: %v", e.LeftOut)
		}
	}
}

func TestARegionsProbabilityIsThatOfAScanWithItBlanked(t *testing.T) {
	s := trainScanner(t, dataset, malgrain.TrainOptions{LearnOptions: malgrain.LearnOptions{Options: malgrain.Options{WholeFiles: true}}})
	for class, supports := range map[string]string{"Alpha": "malware", specimen.Benign: "benign"} {
		e := explain(s, newFile(class), "")
		if len(e.Regions) == 0 || e.Occlusion.Supports != supports {
			t.Fatalf("%s gives %+v", class, e.Evidence)
		}
		for _, r := range e.Regions {
			blanked := newFile(class)
			clear(blanked[r.Start:r.End])
			want := *s.Scan(t.Context(), "x", blanked).Opinions[0].Score
			if supports == "benign" {
				want = 1 - want
			}
			if math.Abs(r.Without-want) > 1e-9 || r.Without >= e.Occlusion.Probability {
				t.Errorf("%s: a scan without %+v gives %v", class, r, want)
			}
		}
	}
}

func TestARashClassifierHasRegionsAndItsOwnFigures(t *testing.T) {
	e := explain(trainScanner(t, dataset, malgrain.TrainOptions{Recipe: "gabor-gda"}), newFile("Alpha"), "")
	if len(e.Regions) == 0 || e.Borders != nil || len(e.Responses) != 6 {
		t.Errorf("got %+v, %+v and %d borders", e.Result, e.Occlusion, len(e.Borders))
	}
}

func TestAResizedPlotHasRegionsOfRows(t *testing.T) {
	layout := plot.Layout{Channels: 3, Width: 100, Resize: [2]int{64, 64}}
	model := must(malgrain.Train(t.Context(), dataset, malgrain.TrainOptions{LearnOptions: malgrain.LearnOptions{Options: malgrain.Options{Layout: &layout}}}))
	var png bytes.Buffer
	file := newFile("Alpha")
	must(0, must(layout.Draw(file, int64(len(file)))).WritePNG(&png))
	e := explain(must(malgrain.NewScanner(model, malgrain.ScanOptions{Options: malgrain.Options{Input: malgrain.Plots}})), png.Bytes(), "")
	if len(e.Regions) == 0 || !e.Occlusion.InRows || e.Regions[0].End > 64 || e.Facts != nil {
		t.Errorf("got %+v and %+v", e.Result, e.Regions)
	}
}

func TestNoEvidenceContradictsTheVerdict(t *testing.T) {
	s := newScanner(malgrain.ScanOptions{})
	if e := explain(s, []byte("0123456789"), ""); e.Thresholds != nil || e.Regions != nil || e.Nearest != nil || e.Facts == nil {
		t.Errorf("ten bytes give %+v", e)
	}
	host := slices.Concat(newFile(specimen.Benign), zipped(member{"a", newFile("Alpha")}))
	if e := explain(s, host, ""); e.Result.Verdict != malgrain.Malicious || e.Result.DecidedBy != "x!/a" || e.Regions != nil || e.Nearest != nil || e.Survey == nil {
		t.Errorf("a benign program with malware attached gives %+v", e)
	}
}

func TestExplainWithNoModel(t *testing.T) {
	e := must(must(malgrain.NewScannerWithoutModel(malgrain.ScanOptions{})).Explain(t.Context(), malgrain.Item{Path: "x", Data: zipped(member{"a", newFile("Alpha")})}, "x!/a"))
	if r := e.Result; r.Verdict != malgrain.Unknown || r.Reason != "no model covers PE files" || r.Opinions != nil || e.Models != nil || e.Facts.TLSH == "" || e.Regions != nil {
		t.Errorf("got %+v", e)
	}
}

func TestExplainWithEMBER2024(t *testing.T) {
	ember := must(malgrain.LoadModel(testenv.Shared(t, "ember/EMBER2024_PE.model")))
	alone := explain(must(malgrain.NewScanner(ember, malgrain.ScanOptions{})), newFile("Alpha"), "")
	if len(alone.Reasons) == 0 || alone.Regions != nil || alone.Borders != nil || alone.Thresholds == nil {
		t.Errorf("alone, it gives %+v", alone)
	}
	own := must(malgrain.LoadModel(modelPath))
	e := explain(must(malgrain.NewMultiScanner([]*malgrain.Model{ember, own}, malgrain.ScanOptions{})), newFile("Alpha"), "")
	agrees := alone.Result.Verdict == malgrain.Malicious
	if e.Model.Hash != own.Info().Hash || len(e.Regions) == 0 || e.Nearest[0].Label != "Alpha" || (e.Reasons != nil) != agrees {
		t.Errorf("beside a trained model, it gives %+v", e)
	}
}
