package modeldir

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/malgrain/malgrain/internal/judge/ember2024"
	"github.com/malgrain/malgrain/result"
)

func newFolder(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "new", "models")
	t.Setenv(Variable, dir)
	return dir
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestList(t *testing.T) {
	dir := newFolder(t)
	if paths, err := List(); paths != nil || err != nil {
		t.Fatalf("with no folder: %v, %v", paths, err)
	}
	var want []string
	for _, f := range [][2]string{{"A.MG", "damaged"}, {"b.model", ""}, {"c", "MALGRAIN\x02"}, {"d.txt", "tree\nversion=v4\n"}} {
		want = append(want, write(t, filepath.Join(dir, f[0]), f[1]))
	}
	for _, name := range []string{"README", "._A.MG", "old.mg/e.mg"} {
		write(t, filepath.Join(dir, name), "text")
	}
	if got, err := List(); !slices.Equal(got, want) || err != nil {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
}

const content = "the weights"

func releaseOf(t result.FileType, content string) ember2024.Release {
	return ember2024.Release{Type: t, Size: int64(len(content)), SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(content)))}
}

var pinned = []ember2024.Release{releaseOf(result.PE, content), releaseOf(result.PDF, "pdf")}

func newServer(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/folder/EMBER2024_PDF.model":
			fmt.Fprint(w, "pdf")
		case "/good", "/folder/EMBER2024_PE.model", "/half/EMBER2024_PE.model":
			fmt.Fprint(w, content)
		case "/moved":
			http.Redirect(w, r, "/good", http.StatusFound)
		case "/other":
			fmt.Fprint(w, strings.ToUpper(content))
		case "/endless":
			for r.Context().Err() == nil {
				fmt.Fprint(w, content)
			}
		case "/cut", "/stalled":
			w.Header().Set("Content-Length", fmt.Sprint(len(content)))
			fmt.Fprint(w, content[:3])
			if w.(http.Flusher).Flush(); r.URL.Path == "/stalled" {
				<-r.Context().Done()
			}
		case "/dropped":
			panic(http.ErrAbortHandler)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestPull(t *testing.T) {
	server, dir := newServer(t), newFolder(t)
	for _, from := range []string{server + "/good", strings.ToUpper(server) + "/moved", write(t, filepath.Join(t.TempDir(), "copy"), content)} {
		_, err := Pull(t.Context(), pinned, from)
		path := filepath.Join(dir, "EMBER2024_PE.model")
		saved, _ := os.ReadFile(path)
		if entries, _ := os.ReadDir(dir); err != nil || string(saved) != content || len(entries) != 1 {
			t.Fatalf("%s: saved %q among %v: %v", from, saved, entries, err)
		}
		write(t, path, "damaged") // the next must mend it
	}
}

func TestPullTakesAllOfAFolder(t *testing.T) {
	server, local := newServer(t), t.TempDir()
	write(t, filepath.Join(local, "EMBER2024_PE.model"), content)
	write(t, filepath.Join(local, "EMBER2024_PDF.model"), "pdf")
	for _, from := range []string{local, server + "/folder/", server + "/folder"} {
		newFolder(t)
		_, err := Pull(t.Context(), pinned, from)
		if paths, _ := List(); err != nil || len(paths) != 2 {
			t.Errorf("%s: got %v, %v", from, paths, err)
		}
	}
}

func TestFailedPullLeavesNothing(t *testing.T) {
	dir := newFolder(t)
	server := strings.Replace(newServer(t), "//", "//user:secret@", 1)
	usual := patience
	defer func() { patience = usual }()
	for from, want := range map[string]string{
		server + "/other":                "wrong checksum",
		server + "/endless":              "longer than the 11 bytes",
		server + "/cut":                  "broke off after 3 bytes",
		server + "/stalled":              "sent nothing for",
		server + "/dropped?token=secret": "EOF",
		server + "/half/":                "EMBER2024_PDF.model: the server answered 404",
		server + "/absent":               "404",
		server + "/%zz":                  "invalid URL escape",
		filepath.Join(t.TempDir(), "x"):  "nothing was saved",
	} {
		if patience = usual; strings.HasSuffix(from, "/stalled") {
			patience = 200 * time.Millisecond
		}
		if _, err := Pull(t.Context(), pinned, from); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want %q", from, err, want)
		}
	}
	if _, err := os.Stat(filepath.Dir(dir)); err == nil {
		t.Error("a folder was made")
	}
}
