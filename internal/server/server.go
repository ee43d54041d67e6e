// Package server runs the scanning service: it opens the listeners that are safe to open, and serves them until told to stop.
package server

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/malgrain/malgrain/internal/server/api"
	"github.com/malgrain/malgrain/internal/server/clamd"
	"github.com/malgrain/malgrain/internal/server/engine"
)

// shutdownGrace is how long the requests in flight have to finish.
const shutdownGrace = time.Minute

// Config describes a service. Its errors name the flags of the serve command.
type Config struct {
	// Load reads the models, at the start and at each reload.
	Load    func() (engine.Models, error)
	Limits  engine.Limits
	Log     *slog.Logger
	Version string

	// Listen is the HOST:PORT for HTTP, or empty for none.
	Listen string
	// ListenIfFree goes on without HTTP if its address cannot be had.
	ListenIfFree bool
	// Token, unless empty, is what HTTP clients must present. Any address but loopback needs one.
	Token string

	// Clamd is the HOST:PORT or the socket's path for the clamd protocol, or empty for none.
	Clamd       string
	SocketMode  fs.FileMode
	ClamdPublic bool // allows an address other than loopback
	ClamdPolicy clamd.Policy
}

// A Service is listening, and answers once Serve is called.
type Service struct {
	// HTTP and Clamd are the listeners, each nil if it is off.
	HTTP, Clamd net.Listener

	config Config
	engine *engine.Engine
}

// Listen checks the configuration, loads the models and opens the listeners.
func Listen(c Config) (*Service, error) {
	at, err := c.check()
	if err != nil {
		return nil, err
	}
	s := &Service{config: c}
	s.engine, err = engine.New(c.Load, c.Limits, c.Log)
	if err != nil {
		return nil, err
	}
	if err := s.open(at); err != nil {
		return nil, err
	}
	if s.HTTP != nil {
		c.Log.Info("listening", "protocol", "http", "url", "http://"+s.HTTP.Addr().String(), "needs_token", c.Token != "")
	}
	if s.Clamd != nil {
		c.Log.Info("listening", "protocol", "clamd", "address", s.Clamd.Addr().String())
	}
	return s, nil
}

// Reload loads the models again. If that fails, it says so in the log and the old ones go on serving.
func (s *Service) Reload() { _ = s.engine.Reload() }

// Serve answers until ctx ends, and then finishes the requests in flight.
func (s *Service) Serve(ctx context.Context) error {
	cutOff, cut := context.WithCancel(context.WithoutCancel(ctx))
	defer cut()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var servers sync.WaitGroup
	var failure error
	if s.HTTP != nil {
		server := api.New(s.engine, s.HTTP, s.config.Token, s.config.Version)
		servers.Go(func() {
			defer stop()
			if err := server.Serve(); !errors.Is(err, http.ErrServerClosed) {
				failure = err
			}
		})
		servers.Go(func() {
			<-ctx.Done()
			server.Shutdown(cutOff)
		})
	}
	if s.Clamd != nil {
		server := clamd.Server{Engine: s.engine, Policy: s.config.ClamdPolicy}
		servers.Go(func() { server.Serve(cutOff, s.Clamd) })
		servers.Go(func() {
			<-ctx.Done()
			s.Clamd.Close()
		})
	}

	<-ctx.Done()
	s.config.Log.Info("finishing the requests in flight")
	defer time.AfterFunc(shutdownGrace, cut).Stop()
	servers.Wait()
	s.config.Log.Info("stopped")
	return failure
}
