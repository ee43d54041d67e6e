package server

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"mime/multipart"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/present/report"
	"github.com/malgrain/malgrain/internal/server/engine"
)

func postHead(length int) string {
	return fmt.Sprintf("POST /v1/scan HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n", length)
}

const formType = "multipart/form-data; boundary=edge"

func formOf(files ...[]byte) []byte {
	var body bytes.Buffer
	w := multipart.NewWriter(&body)
	must(0, errors.Join(w.SetBoundary("edge"), w.WriteField("note", "no file")))
	for i, content := range files {
		must(must(w.CreateFormFile("any", fmt.Sprint(i))).Write(content))
	}
	must(0, w.Close())
	return body.Bytes()
}

func TestAPIAgreesWithScanner(t *testing.T) {
	s := start(t, nil)
	_, results := inbox(t)
	for path, result := range results {
		want := string(must(report.AppendJSON(nil, result)))
		for _, mediaType := range []string{"", "application/x-www-form-urlencoded", "application/json"} {
			if _, got := s.ask(t, "/v1/scan?name="+url.QueryEscape(result.Path), must(os.ReadFile(path)), "Content-Type", mediaType); got != want {
				t.Errorf("as %q: got %s, want %s", mediaType, got, want)
			}
		}
	}
	if one := s.scan(t, formOf(turnip), "Content-Type", formType); one.Path != "0" || one.Family != "ToyTurnip" || one.Members != nil {
		t.Errorf("a form of one file gave %+v", one)
	}
	if two := s.scan(t, formOf(benign, turnip), "Content-Type", formType); two.Verdict != malgrain.Malicious || len(two.Members) != 2 {
		t.Errorf("a form of two files gave %+v", two)
	}
}

func TestAnswers(t *testing.T) {
	s := start(t, func(c *Config) { c.Limits.MaxSize, c.Limits.MaxInFlight = 512<<10, 1<<20 })
	crowded := map[string][]byte{}
	for i := range 1000 {
		crowded[fmt.Sprint(i)] = nil
	}
	archive, form := zipOf(map[string][]byte{"a": turnip, "b": benign}), []string{"Content-Type", formType}
	for _, c := range []struct {
		path    string
		body    []byte
		headers []string
		status  int
		holds   string
	}{
		{"/healthz", nil, nil, 200, `"status":"ok"`},
		{"/v1/model", nil, nil, 200, `"label":"ToyRadish"`},
		{"/openapi.json", nil, nil, 200, `"multipart/form-data"`},
		{"/docs", nil, nil, 404, ""},
		{"/v1/similar?top=1", turnip, nil, 200, `"label":"ToyTurnip"`},
		{"/v1/similar?top=0", turnip, nil, 422, "top"},
		{"/v1/explain?member=upload!/a", archive, nil, 200, "data:image/png"},
		{"/v1/explain?member=upload!/c", archive, nil, 422, "no such member"},
		{"/v1/explain?member=upload!/a&sha256=" + strings.Repeat("0", 64), archive, nil, 422, "cannot be explained"},
		{"/v1/scan", benign, []string{"Archive-Password", strings.Repeat("a, ", 31) + "a"}, 200, "benign"},
		{"/v1/scan", benign, []string{"Archive-Password", strings.Repeat("a, ", 32) + "a"}, 413, "32 passwords"},
		{"/v1/scan?name=" + url.QueryEscape(os.Args[0]), []byte{}, nil, 200, "the file is empty"},
		{"/v1/scan", make([]byte, 512<<10), nil, 200, "unknown"},
		{"/v1/scan", make([]byte, 512<<10+1), nil, 413, "512 KiB"},
		{"/v1/scan", formOf(make([]byte, 512<<10+1)), form, 413, "512 KiB"},
		{"/v1/scan", zipOf(crowded), nil, 413, "results"},
		{"/v1/scan", formOf(), form, 400, "no file"},
		{"/v1/scan", bytes.TrimSpace(formOf(turnip)), form, 200, "ToyTurnip"},
		{"/v1/scan", bytes.Replace(formOf(benign, turnip), []byte(`filename="1"`), []byte(`filename="1\"`), 1), form, 200, `"verdict":"malicious"`},
		{"/v1/scan", bytes.Replace(formOf(benign), []byte("--edge--"), []byte("--edge"), 1), form, 400, "cut off"},
		{"/v1/scan", bytes.Replace(formOf(benign), []byte("--edge--"), []byte("--edge\r\nA: b"), 1), form, 400, "cut off"},
		{"/v1/scan", formOf(turnip), []string{"Content-Type", formType + "; boundary=other"}, 400, "malformed"},
		{"/v1/scan", formOf(benign)[:9000], form, 400, "cut off"},
		{"/v1/scan", benign, []string{"Content-Encoding", "br"}, 415, "gzip"},
		{"/", nil, []string{"Host", "evil.example"}, 403, "Host"},
		{"/v1/scan", benign, []string{"Host", "localhost.evil.example"}, 403, "Host"},
		{"/v1/scan", benign, []string{"Origin", "http://evil.example"}, 403, "other sites"},
		{"/v1/model", nil, []string{"Sec-Fetch-Site", "same-site"}, 403, "other sites"},
		{"/v1/scan", benign, []string{"Origin", s.url}, 200, "benign"},
	} {
		if status, text := s.ask(t, c.path, c.body, c.headers...); status != c.status || !strings.Contains(text, c.holds) {
			t.Errorf("%s %v: got %d %.200s, want %d with %q", c.path, c.headers, status, text, c.status, c.holds)
		}
	}
	s.awaitMetric(t, "malgrain_in_flight_bytes 0")
}

func TestTokenIsNeededAndNoSecretIsLogged(t *testing.T) {
	var log bytes.Buffer
	s := start(t, func(c *Config) { c.Token, c.Log = "sesame", slog.New(slog.NewJSONHandler(&log, nil)) })
	for _, path := range []string{"/v1/model", "/metrics", "//v1/model", "/%761/model"} {
		for given, want := range map[string]int{"": 401, "Bearer sesame2": 401, "Basic sesame": 401, "Bearer sesame": 200} {
			if status, _ := s.ask(t, path, nil, "Authorization", given); status != want {
				t.Errorf("%s with %q: got %d, want %d", path, given, status, want)
			}
		}
	}
	s.scan(t, turnip, "Authorization", "Bearer sesame", "Archive-Password", "sesame")
	s.stop()
	if text := log.String(); strings.Contains(text, "sesame") || !strings.Contains(text, `"family":"ToyTurnip"`) {
		t.Errorf("the log is %s", text)
	}
}

func TestBadClientsAreAnsweredOnBothProtocols(t *testing.T) {
	s := start(t, nil)
	expect(t, send(t, s.HTTP, postHead(1<<30)), "HTTP/1.1 413")
	expect(t, send(t, s.Clamd, "zINSTREAM\x00\xff\xff\xff\xff"), "INSTREAM size limit exceeded. ERROR\x00")
	expect(t, hangUp(send(t, s.HTTP, postHead(1000)+"abc")), "HTTP/1.1 400")
	expect(t, hangUp(send(t, s.Clamd, "nINSTREAM\n\x00\x00\x00\x01a")), "stream: the request was cut off ERROR\n")
	expect(t, send(t, s.HTTP, "\x00\x01 junk\r\n\r\n"), "HTTP/1.1 400")
	expect(t, send(t, s.Clamd, "n"+strings.Repeat("A", 10000)), "UNKNOWN COMMAND\n")
	s.scan(t, turnip)
	s.awaitMetric(t, "malgrain_in_flight_bytes 0")
}

func TestOnlyBytesThatArriveAreCharged(t *testing.T) {
	const size = 2 << 20
	s := start(t, func(c *Config) { c.Limits.MaxSize, c.Limits.MaxInFlight = size, 2*size })
	for range 20 {
		defer send(t, s.HTTP, postHead(size)+"a").Close()
	}
	s.awaitMetric(t, "malgrain_in_flight_bytes 20")
	s.scan(t, make([]byte, size))
	defer send(t, s.HTTP, postHead(size)+strings.Repeat("a", size-20)).Close()
	s.awaitMetric(t, "malgrain_in_flight_bytes 2.097152e+06")
	if status, _ := s.ask(t, "/v1/scan", make([]byte, size)); status != 503 {
		t.Errorf("a second large upload got %d", status)
	}
	s.scan(t, turnip)
}

func TestConnectionsAreBounded(t *testing.T) {
	s := start(t, func(c *Config) { c.Limits.MaxConnections = 2 })
	for range 5 { // idle ones make room
		send(t, s.HTTP, "")
		send(t, s.Clamd, "")
	}
	expect(t, send(t, s.Clamd, "PING"), "PONG\n")
	for range 2 {
		busy := send(t, s.HTTP, strings.Replace(postHead(10), "Host", "Expect: 100-continue\r\nHost", 1))
		expect(t, busy, "HTTP/1.1 100")
		defer busy.Close()
	}
	expect(t, send(t, s.HTTP, ""), "HTTP/1.1 503")
}

func TestReloadAndShutdownDropNoRequest(t *testing.T) {
	models := make(chan *malgrain.Model, 2)
	first, second := must(toyModel()), must(otherModel())
	models <- first
	models <- second
	s := start(t, func(c *Config) {
		c.Load = func() (engine.Models, error) {
			if len(models) == 0 {
				return engine.Models{}, errors.New("damaged")
			}
			return modelsOf(malgrain.ScanOptions{}, <-models)
		}
	})
	upload, stream := send(t, s.HTTP, postHead(2)+"a"), send(t, s.Clamd, "nINSTREAM\n\x00\x00\x00\x02a")
	s.awaitMetric(t, "malgrain_in_flight_bytes 2")
	s.Reload()
	expect(t, send(t, s.Clamd, "nRELOAD\n"), "RELOAD: the new model is unusable")
	if got := s.scan(t, turnip).Model; got != second.Info().Hash {
		t.Errorf("the model is %s after a good reload and a bad one", got)
	}

	idle := send(t, s.Clamd, "nIDSESSION\nnPING\n")
	expect(t, idle, "1: PONG\n")
	go s.stop()
	must(io.ReadAll(idle)) // its end shows that the shutdown has begun
	must(io.WriteString(upload, "b"))
	must(io.WriteString(stream, "b\x00\x00\x00\x00"))
	expect(t, stream, "stream: OK\n")
	if text := string(must(io.ReadAll(upload))); !strings.Contains(text, first.Info().Hash) {
		t.Errorf("the request in flight got %s", text)
	}
}

func TestOnlyLoopbackIsOpenByDefault(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		c := testConfig()
		c.Listen, c.Clamd = address, address
		for _, step := range []struct {
			complaint string
			mend      func()
		}{{"needs a token", func() { c.Token = "sesame" }}, {"--clamd-public", func() { c.ClamdPublic = true }}} {
			if _, err := c.check(); err == nil || !strings.Contains(err.Error(), step.complaint) {
				t.Errorf("%s: got %v, want %q", address, err, step.complaint)
			}
			step.mend()
		}
		if _, err := c.check(); err != nil {
			t.Error(err)
		}
	}
}
