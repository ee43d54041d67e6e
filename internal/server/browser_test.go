package server

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/malgrain/malgrain/internal/testkit/testbrowser"
	"github.com/malgrain/malgrain/internal/testkit/testproc"
)

type browser struct {
	*testing.T
	ctx context.Context
}

func openBrowser(t *testing.T) browser {
	if testing.Short() {
		t.Skip("starts a browser")
	}
	t.Parallel()
	return browser{t, testbrowser.NewTab(t, chromedp.WindowSize(1100, 900))}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

func (b browser) await(condition string) {
	b.Helper()
	if _, err := chromedp.Run(b.ctx, chromedp.Poll[bool](condition, chromedp.WithPollingInterval(20*time.Millisecond), chromedp.WithPollingTimeout(patience))); err != nil {
		b.Fatalf("%s: %v\n%s", condition, err, must(chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText"))))
	}
}

func (b browser) awaitText(text string) {
	b.Helper()
	b.await(fmt.Sprintf("document.body.innerText.includes(%q)", text))
}

func (b browser) press(selector string) {
	b.Helper()
	b.do(chromedp.Focus(chromedp.CSS(selector)), chromedp.KeyEvent(kb.Enter))
}

// photograph saves the page in light and wide, and in dark and narrow, if MALGRAIN_SCREENSHOTS names a folder.
func (b browser) photograph(name string) {
	dir := os.Getenv("MALGRAIN_SCREENSHOTS")
	if dir == "" {
		return
	}
	for scheme, width := range map[string]int64{"light": 1100, "dark": 400} {
		must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		}))
		b.do(chromedp.EmulateViewport(width, 1000))
		must(0, os.WriteFile(filepath.Join(dir, name+"-"+scheme+".png"), must(chromedp.Run(b.ctx, chromedp.CaptureScreenshot())), 0o644))
	}
}

// choose writes a file and gives it to the page.
func (b browser) choose(name string, content []byte) {
	b.Helper()
	path := filepath.Join(b.TempDir(), name)
	must(0, os.WriteFile(path, content, 0o600))
	b.do(chromedp.SetUploadFiles(chromedp.ID("files"), []string{path}))
}

// drop drops that many files of zeros, of that size, on the page.
func (b browser) drop(count, size int) {
	b.Helper()
	b.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf(`{
		const dataTransfer = new DataTransfer();
		for (let i = 0; i < %d; i++) dataTransfer.items.add(new File([new Uint8Array(%d)], "zeros" + i));
		document.dispatchEvent(new DragEvent("drop", {dataTransfer}));
	}`, count, size)))
}

// dropSlowFolder drops a folder whose listing stalls after the first files, until the page's goOn() is called.
func (b browser) dropSlowFolder(first, rest int) {
	b.Helper()
	b.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf(`{
		let made = 0;
		const file = () => ({isFile: true, fullPath: "/folder/" + made++, file: (give) => give(new File(["text"], "file"))});
		const files = (length) => Array.from({length}, file);
		const reads = [(give) => give(files(%d)), (give) => window.goOn = () => give(files(%d)), (give) => give([])];
		const folder = {isDirectory: true, fullPath: "/folder", createReader: () => ({readEntries: (give) => reads.shift()(give)})};
		document.ondrop({preventDefault() {}, dataTransfer: {items: [{webkitGetAsEntry: () => folder, getAsFile() {}}]}});
	}`, first, rest)))
}

// column returns the text of one column of the table.
func (b browser) column(index int) []string {
	return must(chromedp.Run(b.ctx, chromedp.Evaluate[[]string](fmt.Sprintf("[...rows.rows].map(row => row.cells[%d].innerText)", index))))
}

// download presses a button, and returns the file that it saves.
func (b browser) download(button, name string) (content string) {
	b.Helper()
	dir := b.TempDir()
	must(chromedp.CallBrowser(b.ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: dir}))
	b.press(button)
	testproc.Await(b, name, func() bool {
		saved, _ := os.ReadFile(filepath.Join(dir, name))
		content = string(saved)
		return content != ""
	})
	return content
}

// answer does something that makes the page ask a question, and answers it.
func (b browser) answer(yes bool, script string) {
	b.Helper()
	must(chromedp.Run(b.ctx, chromedp.WaitEvent(page.JavascriptDialogOpening, nil, chromedp.Evaluate[int]("setTimeout(() => "+script+")"))))
	must(chromedp.Call(b.ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: yes}))
}
