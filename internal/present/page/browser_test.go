package page

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/chromedp/chromedp"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/testkit/testbrowser"
	"github.com/malgrain/malgrain/result"

	"os"
	"testing"
)

// copyOf returns what a user gets by selecting and copying the first element that matches.
func copyOf(ctx context.Context, selector string) string {
	script := fmt.Sprintf(`getSelection().selectAllChildren(document.querySelector(%q)); getSelection().toString()`, selector)
	return must(chromedp.Run(ctx, chromedp.Evaluate[string](script)))
}

// requireWholeNames unfolds the page, and fails if any of it is cut off or must be scrolled to.
func requireWholeNames(ctx context.Context, t *testing.T) {
	t.Helper()
	const script = `document.querySelectorAll("details").forEach(section => section.open = true);
		[document.documentElement, ...document.querySelectorAll(".card, .file, pre, .name")]
			.filter(e => e.scrollWidth > e.clientWidth || e.getBoundingClientRect().right > innerWidth)
			.map(e => e.outerHTML.slice(0, 80))`
	if wide := must(chromedp.Run(ctx, chromedp.Evaluate[[]string](script))); len(wide) > 0 {
		t.Error(wide)
	}
}

func TestExplainInABrowser(t *testing.T) {
	scanner := must(malgrain.NewScannerWithoutModel(malgrain.ScanOptions{}))
	e := must(scanner.Explain(t.Context(), malgrain.Item{Path: paddedName, Data: specimen.New("Alpha", 1)}, ""))
	longName := strings.Repeat("long", 40)
	e.Reasons = []result.FeatureWeight{{Feature: "MajorOperatingSystemVersion in the header", Text: longName, Weight: 1}}
	e.Thumbnail = e.Survey.Plot
	e.Nearest = []result.LookAlike{{Neighbour: result.Neighbour{Reference: result.Reference{Path: longName}}}}
	e.Result.Members = []result.Result{{Path: longName, Verdict: result.Suspicious, Reason: hostileAddress + longName}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _ = Explain(w, e) }))
	defer server.Close()
	ctx := testbrowser.NewTab(t)
	must(0, chromedp.Do(ctx, chromedp.EmulateViewport(360, 740), chromedp.Navigate(server.URL)))

	if copied := copyOf(ctx, "h1"); copied != paddedName {
		t.Errorf("the name copies as %q", copied)
	}
	if copied := copyOf(ctx, "main"); !strings.Contains(copied, "disguised name: ") || !strings.Contains(copied, "hxxps://example[.]com/") {
		t.Errorf("the page says %q", copied)
	}
	requireWholeNames(ctx, t)
}

func TestABackslashCutsANameOnlyOnWindows(t *testing.T) {
	for path, want := range map[string]string{`in/a\b.exe`: `a\b.exe`, `x.zip!/dir\b.exe`: `dir\b.exe`, `C:\in\b.exe`: "b.exe", `\\host\in\b.exe`: "b.exe"} {
		if os.PathSeparator == '\\' {
			want = "b.exe"
		}
		if got := fileName(path); got != want {
			t.Errorf("%s is shown as %s, want %s", path, got, want)
		}
	}
}
