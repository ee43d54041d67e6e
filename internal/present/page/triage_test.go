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
	"time"

	"github.com/chromedp/chromedp"

	"github.com/malgrain/malgrain/internal/describe"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/testkit/testbrowser"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
	"github.com/malgrain/malgrain/result"
)

// paddedName hides its suffix behind spaces.
var paddedName = "invoice.pdf" + strings.Repeat(" ", 60) + ".exe"

// hostileBatch has hostile text wherever a user's can be. File n of group g has the name gGGfNN. A single file follows the groups.
func hostileBatch(groups, files int) Triage {
	data := specimen.New("Alpha", 1)
	thumbnail, _ := describe.NewThumbnail(must(describe.DefaultLayout().Draw(data, int64(len(data))))).Picture()
	p := Triage{Batch: &result.Batch{Updatable: 1}, Paths: []string{hostile}, Models: []string{hostile, hostile}, Taught: "-m" + hostile}
	p.Date = time.Date(2026, 3, 4, 5, 6, 0, 0, time.UTC)
	for g := range groups {
		var group result.Group
		for n := range files {
			r := result.Result{
				Path:     fmt.Sprintf("g%02df%02d  %s%s", g, n, hostile, strings.Repeat("w", 60)),
				SHA256:   strings.Repeat("a", 64),
				Verdict:  result.Malicious,
				Family:   fmt.Sprint(hostile, n%2),
				Reason:   hostileAddress,
				Findings: []result.Finding{{Name: result.RemoteObject, Detail: hostileAddress}},
				Warnings: []string{hostile},
				Opinions: make([]result.Opinion, 2),
			}
			p.Results = append(p.Results, r)
			group.Files = append(group.Files, &result.BatchFile{Result: r, Source: r.Path, Thumbnail: thumbnail, Facts: result.Facts{Signer: hostile + " www.signer.example"}})
		}
		p.Groups = append(p.Groups, group)
	}
	single := result.Result{Path: "a.zip!/" + paddedName, SHA256: strings.Repeat("b", 64), Verdict: result.Suspicious, Judge: "structure", Reason: "disguised name"}
	p.Results = append(p.Results, result.Result{Path: "a.zip", SHA256: strings.Repeat("c", 64), Verdict: result.Suspicious, Members: []result.Result{single}})
	p.Groups = append(p.Groups, result.Group{Files: []*result.BatchFile{{Result: single}}})
	return p
}

func TestTriageKeepsTextAsText(t *testing.T) {
	write := func(w io.Writer, p Triage) error { return p.Write(w) }
	_, pictures := checked(t, write, hostileBatch(2, 5),
		"2026-03-04 05:06 UTC", "5 look-alikes", "families differ", "2 more files", "1 single file", "structure: disguised name", "hxxps://example[.]com/",
		"www[.]signer[.]example")
	if pictures != 10 {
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
		if got := len(regexp.MustCompile(`g\d\df\d\d`).FindAllString(printed, -1)); got != 3*groups*files {
			t.Errorf("%d names are printed, want each of %d in the list, its row and its command", got, groups*files)
		}
		if got := strings.Count(read("pdfimages", "-list", "-"), " 48    48 "); got != groups*files {
			t.Errorf("%d pictures are printed, want %d", got, groups*files)
		}
	})

	t.Run("a shell reads the paths in a copied command", func(t *testing.T) {
		copied := copyOf(ctx, "pre.command")
		out := must(exec.Command(testenv.Program(t, "sh"), "-c", `malgrain() { printf '%s\0' "$@"; }; `+copied).Output())
		want := []string{"update", "-m", "./-m" + hostile, "--label", "CLASS"}
		for _, f := range batch.Groups[0].Files {
			want = append(want, f.Path)
		}
		if got := strings.Split(string(out), "\x00"); !slices.Equal(got, append(want, "-o", want[2], "")) {
			t.Errorf("the arguments are %q", got)
		}
	})

	t.Run("the copied list and the downloaded one have every flagged file", func(t *testing.T) {
		copied := strings.TrimSpace(copyOf(ctx, "pre.flagged"))
		wantedEnd := fmt.Sprintf("# suspicious\n%s  a.zip!/%s\n%s  a.zip", strings.Repeat("b", 64), paddedName, strings.Repeat("c", 64))
		if strings.Count(copied, strings.Repeat("a", 64)) != groups*files || !strings.HasSuffix(copied, wantedEnd) {
			t.Errorf("the copy is %q", copied)
		}
		saved := list(`[atob(document.querySelector("a[download]").href.split(",")[1])]`)[0]
		if strings.TrimSpace(saved) != copied {
			t.Errorf("the download is %q", saved)
		}
	})

	t.Run("a single file takes a line, and its name keeps its spaces", func(t *testing.T) {
		if copied := copyOf(ctx, ".single .path"); copied != "a.zip!/"+paddedName {
			t.Errorf("the name copies as %q", copied)
		}
		must(0, chromedp.Do(ctx, chromedp.EmulateViewport(1200, 740)))
		height := must(chromedp.Run(ctx, chromedp.Evaluate[int](`document.querySelector(".single").offsetHeight`)))
		if height > 40 {
			t.Errorf("it is %d pixels high", height)
		}
		must(0, chromedp.Do(ctx, chromedp.EmulateViewport(360, 740)))
	})

	t.Run("nothing is wider than a phone", func(t *testing.T) {
		requireWholeNames(ctx, t)
	})
}
