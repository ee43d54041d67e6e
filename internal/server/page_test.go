package server

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/present/report"
	"github.com/malgrain/malgrain/internal/server/engine"
	"github.com/malgrain/malgrain/internal/testkit/testenv"
)

const evidenceIsShown = `view.open && !frame.hidden && frame.contentDocument.images[0]?.naturalWidth > 0`

// valuesIn reads results, so that two spellings of one value compare equal.
func valuesIn(format report.Format, text string) (values []any) {
	if format == report.JSONL {
		for line := range strings.Lines(text) {
			var value any
			must(0, json.Unmarshal([]byte(line), &value))
			values = append(values, value)
		}
		return values
	}
	for _, cell := range slices.Concat(must(csv.NewReader(strings.NewReader(text)).ReadAll())...) {
		if number, err := strconv.ParseFloat(cell, 64); err == nil {
			values = append(values, number)
		} else {
			values = append(values, cell)
		}
	}
	return values
}

func (s running) proxy() http.Handler {
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(s.url)))
	proxy.Transport = s.client.Transport
	proxy.ErrorLog = log.New(io.Discard, "", 0) // for cancelled uploads
	return proxy
}

// behind returns the address of a proxy that holds every request back while hang is locked.
// It takes each upload whole, since after an early answer net/http would reset the browser's connection.
func (s running) behind(t *testing.T, hang *sync.RWMutex) string {
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // if it was cancelled, so is the request below
		r.Body = io.NopCloser(bytes.NewReader(body))
		hang.RLock()
		defer hang.RUnlock()
		s.proxy().ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	return front.URL
}

func TestPageAgreesWithScannerAndHandsItsResultsOver(t *testing.T) {
	b := openBrowser(t)
	s := start(t, func(c *Config) { c.Token, c.Limits.MaxSize = "sesame", 1<<20 })
	dir, results := inbox(t)
	const awkward = "=1+1;\"a\u202eb\".bin"
	must(0, os.WriteFile(filepath.Join(dir, awkward), benign, 0o600))
	results[filepath.Join(dir, awkward)] = must(toyScanner()).Scan(t.Context(), awkward, benign)
	paths := slices.Sorted(maps.Keys(results))

	b.do(chromedp.Navigate(s.url))
	b.await(`document.activeElement.id === "token"`)
	b.do(chromedp.KeyEvent("x"), chromedp.SetUploadFiles(chromedp.ID("files"), paths))
	b.awaitText("Stopped (the service needs its token), 0 of 7 files done")
	b.await(`!document.body.innerText.includes("That is not the token")`)
	b.do(chromedp.KeyEvent(kb.Enter))
	b.awaitText("That is not the token")
	b.photograph("token")
	b.do(chromedp.KeyEvent(kb.Backspace + "sesame" + kb.Enter))
	b.await(`document.activeElement.id === "choose"`)
	b.awaitText("Finished 7 files")

	var all []malgrain.Result
	var want []string
	for _, path := range paths {
		for r := range results[path].All() {
			all, want = append(all, r), append(want, fmt.Sprintf("%s|%s|%s", report.Safe(r.Path), r.Verdict, r.Family))
		}
	}
	got := must(chromedp.Run(b.ctx, chromedp.Evaluate[[]string](`[...rows.rows].map(r => [...r.cells].slice(0, 3).map(c => c.textContent).join("|"))`)))
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("the page shows %q, want %q", got, want)
	}
	b.photograph("table")

	b.press("#rows tr:nth-child(4) button")
	b.await(evidenceIsShown + ` && frame.contentWindow.getComputedStyle(frame.contentDocument.body).margin === "0px"`)
	b.await(`getComputedStyle(document.documentElement).overflow === "hidden"`)
	b.photograph("view")
	b.do(chromedp.Focus(chromedp.CSS("#view [autofocus]")), chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.Escape))
	b.await(`!view.open && !history.state && document.activeElement.matches("#rows tr:nth-child(4) button")`)
	b.do(chromedp.SendKeys(chromedp.ID("filter"), "TURNIP.bin"))
	b.awaitText(fmt.Sprintf("1 of %d rows", len(all)))
	b.press("#rows button")
	b.await(evidenceIsShown)
	if _, want := s.ask(t, "/v1/explain?name=turnip.bin", turnip, "Authorization", "Bearer sesame"); b.download("#save", "turnip.bin.evidence.html") != want {
		t.Error("the saved evidence is not the service's")
	}
	b.do(chromedp.Evaluate[chromedp.Void]("history.back()"))
	b.await(`!view.open && rows.rows.length === 1`)
	b.answer(false, `document.getElementById("clear").click()`)

	// Neither the filter nor the service's end keeps a row from the downloads.
	b.do(chromedp.Focus(chromedp.CSS("#rows button")))
	s.stop()
	b.awaitText("Not connected")
	b.do(chromedp.Evaluate[chromedp.Void]("setTimeout(() => window.isRedrawn = true, 200); 0")) // the page's own timer is shorter
	b.await("window.isRedrawn")
	b.await(`document.activeElement.matches("#rows button")`)
	for _, format := range []report.Format{report.CSV, report.JSONL} {
		want := format.Header()
		for _, r := range all {
			want = must(format.Append(want, r))
		}
		if got := b.download("#"+string(format), "malgrain-results."+string(format)); !reflect.DeepEqual(valuesIn(format, got), valuesIn(format, string(want))) {
			t.Errorf("the page saves\n%s\nand scan writes\n%s", got, want)
		}
	}
	b.press("#rows button")
	b.awaitText("The evidence cannot be shown: the service has stopped")
	b.do(chromedp.KeyEvent(kb.Escape))
	b.answer(true, `document.getElementById("clear").click()`)
	b.await(`results.hidden`)
	b.drop(1, 2<<20)
	b.awaitText("limit of 1 MiB")
	b.drop(2, 10)
	b.awaitText("Stopped (the service has stopped or cannot be reached), 1 of 3 files done")
	if got := b.download("#csv", "malgrain-results.csv"); strings.Count(got, ",error,,not scanned: ") != 3 {
		t.Errorf("files that were not scanned are saved as\n%s", got)
	}
}

func TestPageKeepsVerdictsAndPasswords(t *testing.T) {
	b := openBrowser(t)
	s, dir := start(t, nil), t.TempDir()
	var hang sync.RWMutex
	must(0, os.WriteFile(filepath.Join(dir, "turnip"), turnip, 0o600))
	must(0, os.WriteFile(filepath.Join(dir, "radish"), radish, 0o600))
	for _, args := range [][]string{{"in, ner", "inner.zip", "radish"}, {"50% off", "outer.zip", "inner.zip", "turnip"}} {
		cmd := exec.Command(testenv.Program(t, "zip"), append([]string{"-P"}, args...)...)
		cmd.Dir = dir
		must(cmd.Output())
	}
	try := func(password string) {
		b.do(chromedp.Evaluate[chromedp.Void](`password.value = ""`), chromedp.SendKeys(chromedp.ID("password"), password+kb.Enter))
	}
	b.do(chromedp.Navigate(s.behind(t, &hang)))
	b.choose("outer.zip", must(os.ReadFile(filepath.Join(dir, "outer.zip"))))
	b.awaitText("no password fits")
	func() { // a password that is given during a scan is tried after it
		hang.Lock()
		defer hang.Unlock()
		b.press("#retry")
		try("50% off")
	}()
	b.awaitText("That password did not fit outer.zip!/inner.zip")
	b.awaitText("1 malicious")
	try("wrong")
	s.awaitMetric(t, `malgrain_requests_total{operation="POST /v1/scan",protocol="http",status="200"} 4`)
	b.await(`cancel.hidden && document.body.innerText.includes("1 malicious")`)
	b.awaitText("That password did not fit")
	b.photograph("password")
	try("in, ner")
	b.await(`rows.querySelectorAll(".malicious").length === 4 && !document.body.innerText.includes("did not fit")`)
	b.do(chromedp.SendKeys(chromedp.ID("filter"), "!/radish"))
	b.press("#rows tr:last-child button") // the archives match too, as their reasons name it
	b.await(evidenceIsShown)
	b.do(chromedp.KeyEvent(kb.Escape))

	b.choose("mixed.zip", zipOf(map[string][]byte{"turnip": turnip, "cut.zip": zipOf(map[string][]byte{"a": benign})[:300]}))
	b.awaitText("2 malicious")
	s.stop()
	b.press("#retry")
	b.await(`/Stopped .* 2 malicious/.test(document.body.innerText)`)
}

func TestPageBringsMalwareForwardAndFollowsAReload(t *testing.T) {
	b := openBrowser(t)
	first, second := must(toyModel()), must(otherModel())
	s := startReloading(t, []*malgrain.Model{first}, []*malgrain.Model{second, first})
	b.do(chromedp.Navigate(s.url))
	b.awaitText(fmt.Sprintf("%s.mg (%.12s) names 2 families: ToyRadish, ToyTurnip.", first.Info().Recipe, first.Info().Hash))
	b.choose("many.zip", manyMembers(600))
	b.awaitText("101 rows not shown, none of them malicious or suspicious")
	b.await(`rows.rows[1].cells[0].textContent === "many.zip!/last"`)
	b.press("[data-column=verdict] button")
	b.awaitText("101 rows not shown, 2 of them malicious or suspicious")
	b.do(chromedp.SendKeys(chromedp.ID("only"), "M"))
	b.await(`rows.rows.length === 2 && more.hidden`)

	s.Reload()
	b.awaitText("sfta-gda.mg")
	b.choose("turnip", turnip)
	b.awaitText("Finished 2 files")
	b.awaitText("1 file was judged before that")
	b.await(`[...rows.rows].map(r => r.textContent.includes("earlier model")).join() === "true,true,false"`)
	b.photograph("reload")
	b.press("#rescan")
	b.await(`cancel.hidden && !document.body.innerText.includes("earlier")`)
}

func TestPageTellsApartMembersWithOneName(t *testing.T) {
	b := openBrowser(t)
	var twins bytes.Buffer
	w := zip.NewWriter(&twins)
	for _, content := range [][]byte{benign, turnip} {
		must(must(w.Create("twin")).Write(content))
	}
	must(0, w.Close())
	b.do(chromedp.Navigate(start(t, nil).url))
	b.choose("twins.zip", twins.Bytes())
	b.awaitText("Finished 1 file: 1 malicious, 0 suspicious, 0 unknown, 0 benign, 0 errors. The table also lists 2 files inside them.")
	b.press("#rows .benign button")
	b.await(fmt.Sprintf(`%s && frame.contentDocument.body.textContent.includes("%x")`, evidenceIsShown, sha256.Sum256(benign)))
}

func TestPageSparesTheServiceAndSaysWhenItHangs(t *testing.T) {
	b := openBrowser(t)
	const size = 4 << 20
	s := start(t, func(c *Config) { c.Limits.MaxSize, c.Limits.MaxInFlight = size, 2*size })
	var hang sync.RWMutex
	b.do(chromedp.Navigate(s.behind(t, &hang)))
	b.drop(3, size)
	b.awaitText("Finished 3 files: 0 malicious, 0 suspicious, 3 unknown")
	if _, metrics := s.ask(t, "/metrics", nil); strings.Contains(metrics, `status="503"`) {
		t.Error("the page overloaded the service")
	}

	other := send(t, s.HTTP, postHead(size)+strings.Repeat("a", size-1))
	s.awaitMetric(t, fmt.Sprint("malgrain_in_flight_bytes ", float64(size-1)))
	b.drop(1, size)
	b.awaitText("the service is busy")
	other.Close()
	b.awaitText("Finished 4 files: 0 malicious, 0 suspicious, 4 unknown")

	func() {
		hang.Lock()
		defer hang.Unlock()
		b.drop(5, 10)
		b.awaitText("Waiting (the service is not answering), 4 of 9 files done")
		b.photograph("hung")
		b.answer(false, "location.reload()")
		b.press("#cancel")
		b.awaitText("Stopped (cancelled), 4 of 9 files done")
	}()
	b.press("#retry")
	b.awaitText("Finished 9 files: 0 malicious, 0 suspicious, 9 unknown")
}

func TestPageListsAllOfAFolderAfterCancel(t *testing.T) {
	b := openBrowser(t)
	b.do(chromedp.Navigate(start(t, nil).url))
	b.dropSlowFolder(4, 26)
	b.awaitText("Still listing, 4 of 4 files done so far")
	b.press("#cancel")
	b.do(chromedp.Evaluate[chromedp.Void]("goOn()"))
	b.awaitText("Stopped (cancelled), 4 of 30 files done")
	b.press("#retry")
	b.awaitText("Finished 30 files")

	// Clear does forget the rest.
	b.dropSlowFolder(1, 5)
	b.awaitText("31 of 31 files done so far")
	b.answer(true, `document.getElementById("clear").click()`)
	b.await("results.hidden")
	b.do(chromedp.Evaluate[chromedp.Void]("goOn()"))
	b.drop(1, 10)
	b.awaitText("Finished 1 file:")
}

func TestPageKeepsAFolderOverAReloadAndMarksWhatNewListsOutdate(t *testing.T) {
	b := openBrowser(t)
	var options malgrain.ScanOptions
	s := start(t, func(c *Config) {
		c.Load = func() (engine.Models, error) { return modelsOf(options, must(toyModel())) }
	})
	folder := filepath.Join(t.TempDir(), "usb")
	must(0, os.CopyFS(folder, fstest.MapFS{"turnip": {Data: turnip}, "sub/harmless": {Data: benign}}))
	addFolder := chromedp.SetUploadFiles(chromedp.ID("folder"), []string{folder})
	b.do(chromedp.Navigate(s.url), chromedp.Evaluate[chromedp.Void](`folder.onclick = () => { window.opened = true; return false }; 0`))
	b.press("#choose-folder")
	b.await("window.opened")
	b.do(addFolder)
	b.awaitText("Finished 2 files: 1 malicious")
	before := b.download("#jsonl", "malgrain-results.jsonl")

	s.Reload() // of the same lists
	b.do(chromedp.Reload())
	b.awaitText("names 2 families")
	b.await("stale.hidden")
	if names := b.column(0); !slices.Equal(names, []string{"usb/turnip", "usb/sub/harmless"}) {
		t.Errorf("after a reload, the page lists %q", names)
	}
	if after := b.download("#jsonl", "malgrain-results.jsonl"); after != before {
		t.Errorf("after a reload, the page saves\n%s\nand not\n%s", after, before)
	}
	b.press("#rows button")
	b.awaitText("the page was reloaded, so add the file again")
	b.do(chromedp.KeyEvent(kb.Escape))

	options.Deny = append(options.Deny, sha256.Sum256(benign))
	s.Reload()
	b.awaitText("2 files were judged before that")
	b.awaitText("judged by earlier allow and deny lists")
	b.photograph("lists")
	b.do(addFolder)
	b.awaitText("Finished 2 files: 2 malicious")
	b.await(`stale.hidden && rows.innerText.match(/deny list/g).length === 1`)

	b.answer(true, `document.getElementById("clear").click()`)
	b.await("results.hidden")
	b.do(chromedp.Reload())
	b.awaitText("names 2 families")
	b.await("results.hidden")
}

func TestPageRanksSuspiciousFilesAndShowsWholeNames(t *testing.T) {
	b := openBrowser(t)
	padded := "invoice.pdf" + strings.Repeat(" ", 60) + ".exe"
	answers := []string{
		`{"path": "unknown", "verdict": "unknown", "malware_probability": 0.6}`,
		`{"path": "low", "verdict": "suspicious", "malware_probability": 0.81}`,
		`{"path": "` + padded + `", "verdict": "suspicious", "findings": [{"name": "disguised name", "detail": "<b>spaces</b> hide .exe"}]}`,
		`{"path": "error", "verdict": "error"}`,
		`{"path": "high", "verdict": "suspicious", "malware_probability": 0.9996}`,
		`{"path": "malicious", "verdict": "malicious", "malware_probability": 0.5}`,
	}
	s := start(t, nil)
	front := http.NewServeMux()
	front.Handle("/", s.proxy())
	front.HandleFunc("/v1/scan", func(w http.ResponseWriter, r *http.Request) {
		index := must(strconv.Atoi(strings.TrimPrefix(r.URL.Query().Get("name"), "zeros")))
		fmt.Fprintf(w, `{"size": 10, %s`, answers[index][1:])
	})
	server := httptest.NewServer(front)
	defer server.Close()
	b.do(chromedp.Navigate(server.URL), chromedp.EmulateViewport(360, 800))
	b.drop(len(answers), 10)
	b.awaitText("Finished 6 files: 1 malicious, 3 suspicious, 1 unknown, 0 benign, 1 error.")
	if names := b.column(0); !slices.Equal(names, []string{"malicious", "high", "low", padded, "error", "unknown"}) {
		t.Errorf("the page lists %q", names)
	}
	if scores := b.column(3); !slices.Equal(scores, []string{"0.50", "0.9996", "0.81", "", "", "0.60"}) {
		t.Errorf("the page shows the scores %q", scores)
	}
	b.awaitText("disguised name: <b>spaces</b> hide .exe")
	b.await(`[...document.querySelectorAll("#rows .name")].every(name => name.getBoundingClientRect().right <= innerWidth)`)
	b.photograph("suspicious")
	b.do(chromedp.SendKeys(chromedp.ID("only"), "S"))
	b.awaitText("3 of 6 rows")
	b.press("#rows tr:nth-child(3) button")
	b.await(fmt.Sprintf(`view.querySelector("h2").innerText === %q`, padded))
	b.photograph("name")
}

func TestPageShowsWhatTheServiceFindsSuspicious(t *testing.T) {
	b := openBrowser(t)
	s := startReloading(t, nil, []*malgrain.Model{must(toyModel())})
	const template = `<?xml version="1.0"?><Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">
		<Relationship Id="a" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/attachedTemplate"
		Target="https://example.com/t.dotm" TargetMode="External"/></Relationships>`
	b.do(chromedp.Navigate(s.url))
	b.choose("letter.docx", zipOf(map[string][]byte{
		"[Content_Types].xml":          []byte("<Types/>"),
		"word/document.xml":            []byte("<document/>"),
		"word/_rels/settings.xml.rels": []byte(template),
	}))
	b.awaitText("Finished 1 file: 0 malicious, 1 suspicious")
	b.await(`rows.innerText.includes("remote template: hxxps://example[.]com/t.dotm") && !rows.innerText.includes("https:")`)
	b.photograph("no-model")
	b.press("#rows button")
	b.await(`view.open && frame.contentDocument?.body?.innerText.includes("remote template: hxxps://example[.]com/t.dotm")`)
	b.photograph("no-model-evidence")
	b.do(chromedp.KeyEvent(kb.Escape))

	s.Reload()
	b.awaitText("names 2 families")
	b.choose("invoice.pdf.exe", benign)
	b.awaitText("Finished 2 files: 0 malicious, 2 suspicious")
	b.awaitText("disguised name: ")
	b.photograph("with-model")
}
