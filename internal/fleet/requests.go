package fleet

import (
	"context"
	"fmt"
	"time"
)

const (
	retryDelay = 250 * time.Millisecond
	// requestTimeout bounds a small request, and transferTimeout one that moves megabytes.
	requestTimeout  = 5 * time.Second
	transferTimeout = 30 * time.Second
	// quietRetries is how long a request may keep failing before the user is told.
	quietRetries = 10 * time.Second
	// electionTimeout is how long a cluster is given to replace a leader. Each round of voting takes 4 to 9 seconds.
	electionTimeout = 30 * time.Second
)

// withLifetime returns a context that also ends when the connection is closed for good.
func (c *Client) withLifetime(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	unwatch := context.AfterFunc(c.life, func() { cancel(context.Cause(c.life)) })
	return ctx, func(cause error) {
		unwatch()
		cancel(cause)
	}
}

// attempt makes a request, and gives it up as soon as the connection breaks, since no reply can come then.
func (c *Client) attempt(ctx context.Context, timeout time.Duration, request func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	c.mu.Lock()
	unwatch := context.AfterFunc(c.link, cancel)
	c.mu.Unlock()
	defer unwatch()
	return request(ctx)
}

// retry repeats a request until it succeeds or ctx ends. A node that dies takes requests with
// it and no error says so, so the first try is short. Later ones allow for a slow network.
func (c *Client) retry(ctx context.Context, what string, request func(context.Context) error) error {
	since := time.Now()
	told := false
	var failure *string
	defer func() { c.failure.CompareAndSwap(failure, nil) }()
	for timeout := requestTimeout; ; {
		began := time.Now()
		err := c.attempt(ctx, timeout, request)
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if time.Since(began) >= timeout {
			timeout = min(timeout+requestTimeout, transferTimeout)
		}
		failure = new(fmt.Sprintf("%s: %v", what, err))
		c.failure.Store(failure)
		if !told && time.Since(since) > quietRetries && c.conn.IsConnected() {
			c.note(*failure + "; still trying")
			told = true
		}
		pause(ctx, retryDelay)
	}
}

// pause reports false if ctx ended first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// ask sends a notice to a run's submitter.
func (c *Client) ask(ctx context.Context, run string, n notice) (r reply, err error) {
	err = c.attempt(ctx, requestTimeout, func(ctx context.Context) error {
		response, err := c.conn.RequestWithContext(ctx, submitterTopic+run, encode(n))
		if err == nil {
			r, err = decode[reply](response.Data)
		}
		return err
	})
	return r, err
}
