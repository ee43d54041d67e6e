package page

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/scan/triage"
	"github.com/malgrain/malgrain/internal/testkit/testbrowser"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
	"github.com/malgrain/malgrain/result"
)

// hostileBatch has hostile text wherever a user's can be. File n of group g has the name gGGfNN.
func hostileBatch(groups, files int) Triage {
	data := specimen.New("Alpha", 1)
	thumbnail := describe.NewThumbnail(must(describe.DefaultLayout().Draw(data, int64(len(data)))))
	p := Triage{Batch: &malgrain.Batch{Updatable: 1}, Paths: []string{hostile}, Models: []string{hostile, "-m" + hostile}}
	for g := range groups {
		group := triage.Group{Alike: true}
		for n := range files {
			path := fmt.Sprintf("g%02df%02d  %s%s", g, n, hostile, strings.Repeat("w", 60))
			group.Files = append(group.Files, &triage.File{
				Source: path, Thumbnail: thumbnail, Facts: result.Facts{Signer: hostile},
				Result: result.Result{
					Path: path, SHA256: strings.Repeat("a", 64), Verdict: malgrain.Malicious, Family: fmt.Sprint(hostile, n%2),
					Reason: hostile, Warnings: []string{hostile}, Opinions: make([]result.Opinion, 2),
				},
			})
		}
		p.Groups = append(p.Groups, group)
	}
	return p
}

func TestTriageKeepsTextAsText(t *testing.T) {
	write := func(w io.Writer, p Triage) error { return p.Write(w) }
	if _, pictures := checked(t, write, hostileBatch(2, 5), "5 look-alikes", "families differ", "2 more files"); pictures != 10 {
		t.Errorf("it has %d pictures, want 10", pictures)
	}
}

func TestTriageInABrowser(t *testing.T) {
	const groups, files = 8, 5
	batch := hostileBatch(groups, files)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _ = batch.Write(w) }))
	defer server.Close()
	ctx := testbrowser.NewTab(t)
	must(0, chromedp.Do(ctx, chromedp.EmulateViewport(360, 740), chromedp.Navigate(server.URL)))
	list := func(script string) []string { return must(chromedp.Run(ctx, chromedp.Evaluate[[]string](script))) }

	t.Run("the PDF has every file, picture and command", func(t *testing.T) {
		pdf := must(chromedp.Run(ctx, chromedp.PrintToPDF()))
		read := func(program string, args ...string) string {
			cmd := exec.Command(testenv.Program(t, program), args...)
			cmd.Stdin = bytes.NewReader(pdf)
			return string(must(cmd.Output()))
		}
		printed := strings.Join(strings.Fields(read("pdftotext", "-", "-")), "")
		if got := len(regexp.MustCompile(`g\d\df\d\d`).FindAllString(printed, -1)); got != 2*groups*files {
			t.Errorf("%d names are printed, want each of %d in its row and its command", got, groups*files)
		}
		if got := strings.Count(read("pdfimages", "-list", "-"), " 48    48 "); got != groups*files {
			t.Errorf("%d pictures are printed, want %d", got, groups*files)
		}
	})

	t.Run("a shell reads the paths in a copied command", func(t *testing.T) {
		copied := list(`getSelection().selectAllChildren(document.querySelector("pre")); [getSelection().toString()]`)[0]
		out := must(exec.Command(testenv.Program(t, "sh"), "-c", `malgrain() { printf '%s\0' "$@"; }; `+copied).Output())
		want := []string{"update", "-m", "./-m" + hostile, "--label", "CLASS"}
		for _, f := range batch.Groups[0].Files {
			want = append(want, f.Path)
		}
		if got := strings.Split(string(out), "\x00"); !slices.Equal(got, append(want, "-o", want[2], "")) {
			t.Errorf("the arguments are %q", got)
		}
	})

	t.Run("nothing is wider than a phone", func(t *testing.T) {
		wide := list(`document.querySelector("details").open = true;
			[document.documentElement, ...document.querySelectorAll(".card, .file, pre")].filter(e => e.scrollWidth > e.clientWidth).map(e => e.tagName)`)
		if len(wide) > 0 {
			t.Error(wide)
		}
	})
}
