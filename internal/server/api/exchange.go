package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/malgrain/malgrain/internal/present/report"
	"github.com/malgrain/malgrain/internal/server/conns"
	"github.com/malgrain/malgrain/internal/server/engine"
)

// An exchange is one request and its answer. It stands between the handler and both.
type exchange struct {
	http.ResponseWriter
	request *http.Request
	control *http.ResponseController
	job     *engine.Job
	body    *conns.TimeoutReader
	unread  bool // some of the body is still to come
	problem string

	status int
	early  *bytes.Buffer // an answer that was given before the body's end
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

func (s *Server) serveHTTP(w http.ResponseWriter, r *http.Request) {
	start := time.Now()
	x := &exchange{ResponseWriter: w, request: r, control: http.NewResponseController(w), unread: r.ContentLength != 0}
	x.body = conns.NewTimeoutReader(r.Body, x.control.SetReadDeadline, s.engine.Limits.ReadTimeout, minRate)
	x.job = s.engine.NewJob(protocol, r.RemoteAddr)
	defer x.job.Close()
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")

	_, route := s.mux.Handler(r)
	if refusal := s.guard.check(r, route); refusal != nil {
		x.problem = refusal.Error()
		w.Header().Set("Content-Type", "application/problem+json")
		x.WriteHeader(refusal.GetStatus())
		_ = json.NewEncoder(x).Encode(refusal)
	} else {
		// A failed read cancels the request's context, and if huma saw that it would answer 499 in place of the cause.
		s.mux.ServeHTTP(x, r.WithContext(context.WithValue(context.WithoutCancel(r.Context()), exchangeKey{}, x)))
	}

	route = cmp.Or(route, "other")
	if r.Method == http.MethodConnect { // for which the mux may give the client's own path as the pattern
		route = "other"
	}
	s.engine.Metrics.Answered(protocol, route, strconv.Itoa(cmp.Or(x.status, http.StatusOK)), time.Since(start))
	if x.status >= http.StatusBadRequest {
		s.engine.Log.LogAttrs(r.Context(), slog.LevelWarn, "refused", slog.String("protocol", protocol), slog.String("client", r.RemoteAddr),
			slog.String("operation", route), slog.Int("status", x.status), slog.String("reason", report.Safe(x.problem)))
	}
	if x.early != nil {
		x.job.Close()
		x.answerEarly()
	}
}

// Read reads the request's body.
func (x *exchange) Read(p []byte) (n int, err error) {
	err = io.EOF
	if x.unread {
		n, err = x.body.Read(p)
	}
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure, not the end
		x.unread = false
		_ = x.control.SetReadDeadline(time.Time{}) // or net/http would cancel a scan that outlasts it
	}
	return n, err
}

func (x *exchange) WriteHeader(status int) {
	x.status = status
	switch status {
	case http.StatusUnauthorized:
		x.Header().Set("WWW-Authenticate", `Bearer realm="malgrain"`)
	case http.StatusServiceUnavailable:
		x.Header().Set("Retry-After", "1")
	}
	_ = x.control.SetWriteDeadline(time.Now().Add(conns.WriteTimeout))
	if x.unread {
		x.early = new(bytes.Buffer)
	} else {
		x.ResponseWriter.WriteHeader(status)
	}
}

func (x *exchange) Write(p []byte) (int, error) {
	if x.status == 0 {
		x.WriteHeader(http.StatusOK)
	}
	if x.early != nil {
		return x.early.Write(p)
	}
	return x.ResponseWriter.Write(p)
}

// answerEarly sends a whole answer at once, where net/http would first wait for the body, and then lingers.
func (x *exchange) answerEarly() {
	x.Header().Set("Connection", "close")
	x.Header().Set("Content-Length", strconv.Itoa(x.early.Len()))
	x.ResponseWriter.WriteHeader(x.status)
	_, _ = x.early.WriteTo(x.ResponseWriter)
	_ = x.control.SetReadDeadline(time.Now().Add(conns.Linger))
	if x.control.Flush() == nil {
		_, _ = io.Copy(io.Discard, x.request.Body)
	}
}
