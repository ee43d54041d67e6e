package server

import (
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/malgrain/malgrain/internal/server/clamd"
	"github.com/malgrain/malgrain/internal/server/engine"
)

// minInFlight leaves room for results, however small the uploads are.
const minInFlight = 1 << 20

// addresses are resolved once, so that what was checked is what is opened. Each is nil if it is not on TCP.
type addresses struct{ http, clamd *net.TCPAddr }

func (c Config) check() (at addresses, err error) {
	needed := max(2*c.Limits.MaxSize, minInFlight)
	switch {
	case c.Listen == "" && c.Clamd == "":
		return at, errors.New("with --listen off, give --clamd")
	case c.Limits.MaxInFlight < needed:
		return at, fmt.Errorf("--max-in-flight must be at least %s with a --max-size of %s", engine.Size(needed), engine.Size(c.Limits.MaxSize))
	case c.Limits.ReadTimeout <= 0:
		return at, errors.New("--read-timeout must be positive, such as 10s")
	case strings.ContainsFunc(c.Token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return at, errors.New("a token is one word of ASCII letters, digits and punctuation")
	}
	if c.Listen != "" {
		at.http, err = net.ResolveTCPAddr("tcp", c.Listen)
		if err != nil {
			return at, fmt.Errorf("--listen takes HOST:PORT or off: %w", err)
		}
		if !at.http.IP.IsLoopback() && c.Token == "" {
			return at, fmt.Errorf("--listen %s is not a loopback address, so it needs a token: set MALGRAIN_TOKEN, or give --token-file or --token", c.Listen)
		}
	}
	if isTCPAddress(c.Clamd) {
		at.clamd, err = net.ResolveTCPAddr("tcp", c.Clamd)
		if err != nil {
			return at, fmt.Errorf("--clamd takes HOST:PORT or a socket's path: %w", err)
		}
		if !at.clamd.IP.IsLoopback() && !c.ClamdPublic {
			return at, fmt.Errorf("--clamd %s is not a loopback address, and the clamd protocol has no authentication: "+
				"add --clamd-public if all who can reach it may use it", c.Clamd)
		}
	}
	return at, nil
}

// isTCPAddress tells an address from a socket's path. A bare number is surely meant as a port.
func isTCPAddress(text string) bool {
	isNumber := text != "" && strings.Trim(text, "0123456789") == ""
	return isNumber || strings.Contains(text, ":") && !strings.Contains(text, "/")
}

func (s *Service) open(at addresses) (err error) {
	c := s.config
	if at.clamd != nil {
		s.Clamd, err = listenTCP(at.clamd)
	} else if c.Clamd != "" {
		s.Clamd, err = clamd.ListenUnix(c.Clamd, c.SocketMode)
	}
	if err != nil {
		return fmt.Errorf("--clamd: %w", err)
	}
	if at.http == nil {
		return nil
	}
	s.HTTP, err = listenTCP(at.http)
	switch {
	case err == nil:
	case c.ListenIfFree:
		c.Log.Warn("going on without HTTP; choose another address with --listen", "error", err)
	default:
		if s.Clamd != nil {
			s.Clamd.Close()
		}
		return fmt.Errorf("--listen: %w", err)
	}
	return nil
}

// listenTCP keeps an IPv4 address to IPv4. Left to itself, package net takes 0.0.0.0 to mean IPv6 as well.
func listenTCP(address *net.TCPAddr) (net.Listener, error) {
	if address.IP.To4() != nil {
		return net.Listen("tcp4", address.String())
	}
	return net.Listen("tcp", address.String())
}
