package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// envelope is what a message's headers, encoding and seal may add to its content.
	envelope   = 2 << 10
	minPayload = 32 << 10
	maxPayload = 1 << 20 // NATS's default limit; larger messages would hold up small ones

	ballastSize = 32 << 20
)

// Config says how to reach NATS.
type Config struct {
	// URL is one server's, or several joined by commas. It may hold a user and password, or a token.
	URL string
	// The paths of a credentials file, a CA's certificate, and a client's certificate and key. Each may be empty.
	Credentials, CA, Certificate, Key string
	// StallTimeout is how long a run may stand still before it fails. For 0, that is two minutes, or an hour without a worker.
	StallTimeout time.Duration
	// Note hears what a user should know, such as a lost connection.
	Note func(message string)
}

// A Client is a connection to NATS, for submitting runs or for working. It reconnects for as long as it takes.
type Client struct {
	conn         *nats.Conn
	js           jetstream.JetStream
	queue        queue
	note         func(string)
	stallTimeout time.Duration
	failure      atomic.Pointer[string] // why a request that is being repeated failed last
	room         int                    // how much content fits one message
	// ballast is never touched, so it takes no memory. Without it the heap is so small
	// beside the messages that pass through it that every few of them set off a collection.
	ballast []byte

	life context.Context // ends, with the cause, when the connection is of no further use
	mu   sync.Mutex
	link context.Context // ends when the connection next breaks
	cut  context.CancelFunc
}

// Connect fails at once if the server cannot be reached, refuses the client or has no JetStream.
func Connect(ctx context.Context, config Config) (*Client, error) {
	servers, err := withoutSecrets(config.URL)
	if err != nil {
		return nil, err
	}
	life, end := context.WithCancelCause(context.Background())
	c := &Client{note: config.Note, stallTimeout: config.StallTimeout, life: life, ballast: make([]byte, ballastSize)}
	c.link, c.cut = context.WithCancel(life)
	c.conn, err = nats.Connect(config.URL, append(config.security(), c.behaviour(end)...)...)
	if err != nil {
		return nil, fmt.Errorf("connect to NATS at %s: %w", servers, err)
	}
	if err := c.prepare(ctx); err != nil {
		c.Close()
		return nil, fmt.Errorf("NATS at %s: %w", servers, err)
	}
	return c, nil
}

func (config Config) security() (options []nats.Option) {
	if config.Credentials != "" {
		options = append(options, nats.UserCredentials(config.Credentials))
	}
	if config.CA != "" {
		options = append(options, nats.RootCAs(config.CA))
	}
	if config.Certificate != "" {
		options = append(options, nats.ClientCert(config.Certificate, config.Key))
	}
	return options
}

func (c *Client) behaviour(end context.CancelCauseFunc) []nats.Option {
	return []nats.Option{
		nats.Name("malgrain"), nats.Timeout(requestTimeout), nats.PingInterval(10 * time.Second),
		nats.MaxReconnects(-1), nats.ReconnectWait(retryDelay),
		nats.ReconnectBufSize(-1), // a request fails at once and is made again, rather than sent late
		nats.DisconnectErrHandler(func(conn *nats.Conn, _ error) {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.cut()
			c.link, c.cut = context.WithCancel(c.life)
			if !conn.IsClosed() {
				c.note("lost the connection to NATS; reconnecting")
			}
		}),
		nats.ReconnectHandler(func(*nats.Conn) { c.note("reconnected to NATS") }),
		nats.ClosedHandler(func(conn *nats.Conn) {
			end(fmt.Errorf("NATS closed the connection: %w", cmp.Or(conn.LastError(), nats.ErrConnectionClosed)))
		}),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if errors.Is(err, nats.ErrPermissionViolation) {
				end(err)
			}
		}),
	}
}

func (c *Client) prepare(ctx context.Context) (err error) {
	if c.conn.MaxPayload() < minPayload {
		return fmt.Errorf("its max_payload is %d bytes, and malgrain needs %d", c.conn.MaxPayload(), minPayload)
	}
	c.room = int(min(c.conn.MaxPayload(), maxPayload)) - envelope
	c.js, err = jetstream.New(c.conn)
	if err != nil {
		return err
	}
	ctx, cancel := c.withLifetime(ctx)
	defer cancel(nil)
	// Of processes that create the queue at the same moment, a server may fail all but one.
	const minTries = 4
	deadline := time.Now().Add(electionTimeout)
	for try := 1; ; try++ {
		err = c.attempt(ctx, requestTimeout, func(ctx context.Context) (err error) {
			_, err = c.js.AccountInfo(ctx)
			if err == nil {
				c.queue, err = openQueue(ctx, c.js)
			}
			return err
		})
		mayBeElecting := isTransient(err) && time.Now().Before(deadline)
		triesAgain := err != nil && (try < minTries || mayBeElecting)
		if !triesAgain || !pause(ctx, retryDelay) {
			break
		}
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, jetstream.ErrJetStreamNotEnabled):
		return errors.New("it has no JetStream: start it with nats-server -js")
	case isTransient(err):
		return fmt.Errorf("JetStream does not answer; a cluster needs most of its nodes: %w", err)
	case err == nil:
		c.replicate(ctx, c.queue.stream)
	}
	return err
}

// Close ends the connection.
func (c *Client) Close() { c.conn.Close() }

// withoutSecrets returns the servers in a list of URLs, fit to print. It refuses a
// list whose secrets NATS would take for something else, and so quote in an error.
func withoutSecrets(urls string) (string, error) {
	var servers []string
	for text := range strings.SplitSeq(urls, ",") {
		text = strings.TrimSpace(text)
		if !strings.Contains(text, "://") {
			text = "nats://" + text
		}
		parsed, err := url.Parse(text)
		if err != nil || parsed.Host == "" || strings.Contains(urls, "@") != (parsed.User != nil) ||
			strings.Contains(parsed.Path+parsed.RawQuery+parsed.Fragment, "@") {
			return "", errors.New("the NATS URL must be like nats://[USER:PASSWORD@]HOST:PORT, with any of / ? # , % in a password or token percent-encoded")
		}
		servers = append(servers, parsed.Scheme+"://"+parsed.Host)
	}
	return strings.Join(servers, ","), nil
}
