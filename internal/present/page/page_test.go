package page

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"fmt"
	"html"
	"image/png"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/plot"
	"github.com/malgrain/malgrain/result"
)

const hostile = "\"'><script>\u202e\x1b\xff"

const hostileAddress = "https://example.com/" + hostile

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func writeDataset(t *testing.T, classes ...string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "private")
	if err := specimen.WriteDataset(dir, classes, 6, 1); err != nil {
		t.Fatal(err)
	}
	return dir
}

var (
	forbidden = regexp.MustCompile(`(?i)<(script|link|iframe|object|form|a)\b|href=|url\(|@import|https?:|private|ZgotmplZ|NaN\b|Inf\b|%!`)
	// ownLinks lead within a page, or to a list that it holds.
	ownLinks = regexp.MustCompile(`<a (href="#\w+"|download="\w+\.txt" href="data:text/plain;base64,[^"]*")>`)
	sources  = regexp.MustCompile(` src="([^"]*)"`)
)

// checked returns a page's text without its pictures, and their number, after the checks that every page must pass.
func checked[T any](t *testing.T, write func(io.Writer, T) error, data T, wanted ...string) (page string, pictures int) {
	t.Helper()
	var out strings.Builder
	if err := write(&out, data); err != nil {
		t.Fatal(err)
	}
	for _, source := range sources.FindAllStringSubmatch(out.String(), -1) {
		pictures++
		encoded := strings.TrimPrefix(html.UnescapeString(source[1]), "data:image/png;base64,")
		picture := must(png.Decode(bytes.NewReader(must(base64.StdEncoding.DecodeString(encoded)))))
		for i, width := 0, picture.Bounds().Dx(); i < width*picture.Bounds().Dy(); i++ {
			if r, g, b, _ := picture.At(i%width, i/width).RGBA(); r%0x1111+g%0x1111+b%0x1111 != 0 {
				t.Fatalf("picture %d has more than four bits a sample", pictures)
			}
		}
	}
	page = ownLinks.ReplaceAllString(sources.ReplaceAllString(out.String(), ""), "")
	if found := forbidden.FindString(page); found != "" {
		t.Errorf("the page holds %q", found)
	}
	if !utf8.ValidString(page) || strings.ContainsFunc(page, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
		t.Error("the page holds a control character, or is not UTF-8")
	}
	for _, text := range append(wanted, "default-src 'none'") {
		if !strings.Contains(html.UnescapeString(page), text) {
			t.Errorf("the page does not say %q", text)
		}
	}
	return page, pictures
}

func TestExplain(t *testing.T) {
	options := malgrain.TrainOptions{Recipe: "sfta-gda"}
	options.Layout = &plot.Layout{Channels: 3, MaxBytes: 20_000}
	model := must(malgrain.Train(t.Context(), writeDataset(t, "Alpha", specimen.Benign), options))
	scanner := must(malgrain.NewScanner(model, malgrain.ScanOptions{}))
	explain := func(data []byte) *malgrain.Explanation {
		return must(scanner.Explain(t.Context(), malgrain.Item{Path: hostile, Data: data}, ""))
	}
	const shown = `"'><script>\u202e\x1b\xff`

	e := explain(specimen.New("Alpha", 1))
	e.Result.Family, e.Result.Reason, e.Result.Candidates[0].Label, e.Model.Recipe = hostile, hostile, hostile, hostile
	e.Result.Warnings = append(e.Result.Warnings, hostile+": "+hostile)
	e.Survey.Sections[1].Name, e.Nearest[0].Label, e.Nearest[0].Path = hostile, hostile, `C:\private\`+hostile
	e.Regions, e.Occlusion.Supports, e.Result.DecidedBy = []result.Region{{End: 1, Weight: 1, Sections: []string{hostile}}}, hostile, hostile
	e.Facts = &result.Facts{Signer: hostileAddress, Packer: hostile, VersionInfo: map[string]string{hostile: hostileAddress}}
	e.LeftOut = []result.Gap{{Start: 4096, End: 8192}}
	e.Reasons = []result.FeatureWeight{{Feature: "sections", Text: hostileAddress, Weight: 1}}
	e.Result.Findings = []result.Finding{{Name: result.RemoteTemplate, Detail: hostileAddress}}
	if _, pictures := checked(t, Explain, e, shown, "Not read: ", "0x400", "Regions that speak for"); pictures != 1+1+len(e.Nearest)+7 {
		t.Errorf("got %d pictures", pictures)
	}
	for i := range e.Nearest {
		e.Nearest[i].Thumbnail = plot.Picture{}
	}
	checked(t, Explain, e, "keeps no pictures")
	checked(t, Explain, explain([]byte{}), "the file is empty")
	checked(t, Explain, explain([]byte{7}), "1 byte", "No PE headers")
	checked(t, Explain, must(scanner.Explain(t.Context(), malgrain.Item{Path: "missing"}, "")), "could not be scanned")

	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for i := range 3 * maxMembersShown {
		must(w.Create(fmt.Sprint(i, strings.Repeat(hostile, 100))))
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	if page, _ := checked(t, Explain, explain(archive.Bytes()), "Files inside", "And 200 more"); len(page) > 200_000 {
		t.Errorf("an archive's page has %d bytes", len(page))
	}
}

func TestExplainShowsASuspiciousScoreAgainstItsThresholds(t *testing.T) {
	ember := result.ModelInfo{Hash: "e", Pretrained: true, Types: []result.FileType{result.PE}}
	e := &result.Explanation{
		Result:     result.Result{Path: "a.exe", Verdict: result.Suspicious, Judge: "EMBER2024", Reason: "score 0.97", MalwareProbability: new(0.971)},
		Model:      ember,
		Models:     []result.ModelInfo{ember},
		Thresholds: &result.Thresholds{Kind: "library", BenignBelow: 0.1, SuspiciousAbove: 0.9, MaliciousAbove: 0.9995},
	}
	page, _ := checked(t, Explain, e, "EMBER2024: score 0.97", "Score 0.97", "suspicious above 0.90", "malicious above 0.9995", "library")
	if strings.Contains(page, "97.1%") || strings.Contains(page, "robability of malware") {
		t.Error("the page calls the score a probability")
	}
}
