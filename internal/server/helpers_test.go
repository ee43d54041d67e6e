package server

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/base/slice"
	"github.com/malgrain/malgrain/internal/file/specimen"
	"github.com/malgrain/malgrain/internal/server/engine"
	"github.com/malgrain/malgrain/internal/testkit/testproc"
)

// patience bounds every wait, so that a fault fails a test instead of hanging it.
const patience = testproc.Patience

var (
	turnip = specimen.New("ToyTurnip", 1)
	radish = specimen.New("ToyRadish", 1)
	benign = specimen.New(specimen.Benign, 1)
)

var (
	toyModel   = sync.OnceValues(func() (*malgrain.Model, error) { return train("default") })
	otherModel = sync.OnceValues(func() (*malgrain.Model, error) { return train("sfta-gda") })
)

func train(recipe string) (*malgrain.Model, error) {
	dir, err := os.MkdirTemp("", "malgrain")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := specimen.WriteDataset(dir, append(specimen.Families(2), specimen.Benign), 40, 1); err != nil {
		return nil, err
	}
	return malgrain.Train(context.Background(), dir, malgrain.TrainOptions{Recipe: recipe})
}

// must is for steps that are not under test.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func toyScanner() (engine.Models, error) { return modelsOf(malgrain.ScanOptions{}, must(toyModel())) }

// modelsOf names each model's file after its recipe.
func modelsOf(options malgrain.ScanOptions, models ...*malgrain.Model) (engine.Models, error) {
	scanner, err := malgrain.NewMultiScanner(models, options)
	return engine.Models{Scanner: scanner, Files: slice.Map(models, func(m *malgrain.Model) string { return m.Info().Recipe + ".mg" })}, err
}

// testConfig has timeouts that no busy machine runs into. The real ones are tested on synctest's clock.
func testConfig() Config {
	limits := engine.DefaultLimits()
	limits.ReadTimeout = patience
	limits.QueueTimeout = patience
	limits.ClamdCommandTimeout = patience
	return Config{
		Load: toyScanner, Limits: limits, Log: slog.New(slog.DiscardHandler),
		Listen: "127.0.0.1:0", Clamd: "127.0.0.1:0", SocketMode: 0o600,
	}
}

type running struct {
	*Service
	url    string
	client *http.Client // its own, since closing any httptest server closes the default one's connections
	stop   func()
}

func start(t testing.TB, change func(*Config)) running {
	t.Helper()
	config := testConfig()
	if change != nil {
		change(&config)
	}
	s := must(Listen(config))
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := s.Serve(ctx); err != nil {
			t.Error(err)
		}
	})
	stop := func() { cancel(); serving.Wait() }
	t.Cleanup(stop)
	client := &http.Client{Timeout: patience, Transport: new(http.Transport)}
	return running{s, "http://" + s.HTTP.Addr().String(), client, stop}
}

// ask posts body, or gets path if body is nil. headers alternates names and values.
func (s running) ask(t testing.TB, path string, body []byte, headers ...string) (int, string) {
	t.Helper()
	r := must(http.NewRequest(http.MethodPost, s.url+path, bytes.NewReader(body)))
	if body == nil {
		r.Method = http.MethodGet
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	response, err := s.client.Do(r)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func (s running) scan(t testing.TB, body []byte, headers ...string) (result malgrain.Result) {
	t.Helper()
	status, text := s.ask(t, "/v1/scan", body, headers...)
	if err := json.Unmarshal([]byte(text), &result); err != nil || status != http.StatusOK {
		t.Fatalf("status %d: %s", status, text)
	}
	return result
}

func (s running) awaitMetric(t testing.TB, line string) {
	t.Helper()
	testproc.Await(t, "the metric "+line, func() bool {
		_, text := s.ask(t, "/metrics", nil)
		return strings.Contains(text, "\n"+line+"\n")
	})
}

// send connects, sends text and leaves the connection open.
func send(t testing.TB, to net.Listener, text string) net.Conn {
	conn := must(net.Dial(to.Addr().Network(), to.Addr().String()))
	t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(patience))
	must(io.WriteString(conn, text))
	return conn
}

func hangUp(conn net.Conn) net.Conn {
	_ = conn.(interface{ CloseWrite() error }).CloseWrite()
	return conn
}

func expect(t testing.TB, conn net.Conn, prefix string) {
	t.Helper()
	got := make([]byte, len(prefix))
	if n, err := io.ReadFull(conn, got); string(got) != prefix {
		t.Errorf("got %q (%v), want %q", got[:n], err, prefix)
	}
}

func zipOf(files map[string][]byte) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for name, content := range files {
		must(must(w.Create(name)).Write(content))
	}
	must(0, w.Close())
	return out.Bytes()
}

// inbox writes files of every verdict, and returns the Scanner's results for them by full path.
func inbox(t testing.TB) (dir string, results map[string]malgrain.Result) {
	t.Helper()
	dir, results = must(filepath.EvalSymlinks(t.TempDir())), map[string]malgrain.Result{}
	both := zipOf(map[string][]byte{"a.bin": turnip, "<b>é.bin": radish})
	verdicts := map[malgrain.Verdict]bool{}
	for name, content := range map[string][]byte{
		"turnip.bin": turnip, "benign one.bin": benign, "zeros.bin": make([]byte, 9000), "empty": {},
		"both.zip": both, "cut.zip": zipOf(map[string][]byte{"OK.bin": benign})[:300],
	} {
		path := filepath.Join(dir, name)
		must(0, os.WriteFile(path, content, 0o600))
		results[path] = must(toyScanner()).Scan(context.Background(), name, content)
		verdicts[results[path].Verdict] = true
	}
	if len(verdicts) != 4 {
		t.Fatalf("the files cover only %v", verdicts)
	}
	return dir, results
}
