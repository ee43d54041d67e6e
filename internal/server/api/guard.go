package api

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// A guard decides who may ask.
type guard struct {
	tokenSum *[sha256.Size]byte // sums are compared, so that not even the token's length shows in the timing
	origins  *http.CrossOriginProtection
}

func newGuard(token string) guard {
	g := guard{origins: http.NewCrossOriginProtection()}
	if token != "" {
		g.tokenSum = new(sha256.Sum256([]byte(token)))
	}
	return g
}

// check returns why a request is refused, or nil. route is the pattern that it matched.
func (g guard) check(r *http.Request, route string) huma.StatusError {
	// A site that points its own name at this machine still sends that name. It has no token, so with one any name will do.
	if g.tokenSum == nil && !namesLoopback(r.Host) {
		return huma.Error403Forbidden("without a token, the service answers only to localhost and loopback addresses in the Host header")
	}
	if !strings.Contains(route, " /v1/") && route != metricsRoute {
		return nil // the page, the OpenAPI document and the health check hold nothing private
	}
	// As a POST, because the check lets every GET through.
	if g.origins.Check(&http.Request{Method: http.MethodPost, Host: r.Host, Header: r.Header, URL: r.URL}) != nil {
		return huma.Error403Forbidden("requests from other sites are refused")
	}
	if g.tokenSum != nil {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		sum := sha256.Sum256([]byte(strings.TrimSpace(token)))
		if subtle.ConstantTimeCompare(sum[:], g.tokenSum[:]) != 1 || !strings.EqualFold(scheme, "Bearer") {
			return huma.Error401Unauthorized("the token is missing or wrong: send Authorization: Bearer TOKEN")
		}
	}
	return nil
}

func namesLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	address, _ := netip.ParseAddr(name) // a name gives the zero address, which is not loopback
	return address.IsLoopback() || strings.EqualFold(name, "localhost")
}
