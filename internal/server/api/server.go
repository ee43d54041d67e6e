// Package api is the service's HTTP side: the operations, their OpenAPI document, and the checks before them.
package api

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"

	"github.com/malgrain/malgrain/internal/server/conns"
	"github.com/malgrain/malgrain/internal/server/engine"
	"github.com/malgrain/malgrain/internal/server/web"
)

const (
	protocol       = "http"
	maxHeaderBytes = 32 << 10
	// minRate is the bytes a second below which a client counts as stalling.
	minRate = 16 << 10
)

// A Server answers the clients of one listener.
type Server struct {
	engine   *engine.Engine
	guard    guard
	mux      *http.ServeMux
	http     http.Server
	listener *conns.Listener
}

// New returns a server. Unless token is empty, clients must present it. version goes into the OpenAPI document.
func New(e *engine.Engine, listener net.Listener, token, version string) *Server {
	s := &Server{engine: e, guard: newGuard(token), mux: http.NewServeMux()}
	s.listener = conns.Limit(listener, e.Limits.MaxConnections, s.reject)
	s.addOperations(version, token != "")
	web.AddTo(s.mux, e.Limits.MaxSize, maxPasswords)
	s.http = http.Server{
		Handler:        http.HandlerFunc(s.serveHTTP),
		ReadTimeout:    e.Limits.ReadTimeout, // for the headers: reading a body moves the deadline
		IdleTimeout:    conns.IdleTimeout,
		MaxHeaderBytes: maxHeaderBytes,
		ConnState:      s.track,
		ErrorLog:       slog.NewLogLogger(e.Log.Handler(), slog.LevelError),
	}
	s.http.RegisterOnShutdown(s.listener.CloseIdle)
	return s
}

// Serve answers until Shutdown, when it returns http.ErrServerClosed.
func (s *Server) Serve() error { return s.http.Serve(s.listener) }

// Shutdown finishes the requests in flight, or cuts them off when ctx ends.
func (s *Server) Shutdown(ctx context.Context) {
	if s.http.Shutdown(ctx) != nil {
		s.http.Close()
	}
}

func (s *Server) reject(conn net.Conn) {
	s.engine.Metrics.Answered(protocol, "connect", "503", 0)
	_, _ = io.WriteString(conn, "HTTP/1.1 503 Service Unavailable\r\nRetry-After: 1\r\nConnection: close\r\nContent-Length: 0\r\n\r\n")
}

func (s *Server) track(conn net.Conn, state http.ConnState) {
	switch state {
	case http.StateActive:
		s.listener.Busy(conn)
	case http.StateIdle:
		s.listener.Idle(conn)
	case http.StateClosed, http.StateHijacked:
		s.listener.Remove(conn)
	}
}
