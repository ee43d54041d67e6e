package conns

import (
	"errors"
	"io"
	"os"
	"time"
)

// maxReadTime bounds one request, however steadily it comes.
const maxReadTime = 10 * time.Minute

// ErrTooSlow is the error of a client that stalled or trickled.
var ErrTooSlow = errors.New("the request came too slowly")

// A TimeoutReader gives up on a client that stalls for longer than its timeout, or that falls
// that far behind a minimum rate. Only time spent waiting for the client counts against it.
type TimeoutReader struct {
	r           io.Reader
	setDeadline func(time.Time) error
	timeout     time.Duration
	minRate     int           // in bytes a second
	left        time.Duration // of the timeout
	waited      time.Duration
}

// NewTimeoutReader reads r, whose reads setDeadline can interrupt. A minRate of 0 allows any rate.
func NewTimeoutReader(r io.Reader, setDeadline func(time.Time) error, timeout time.Duration, minRate int) *TimeoutReader {
	return &TimeoutReader{r: r, setDeadline: setDeadline, timeout: timeout, minRate: minRate, left: timeout}
}

// Restart begins a new request, with that long for its first bytes to come.
func (t *TimeoutReader) Restart(wait time.Duration) { t.left, t.waited = wait, 0 }

func (t *TimeoutReader) Read(b []byte) (int, error) {
	start := time.Now()
	if err := t.setDeadline(start.Add(min(t.left, maxReadTime-t.waited))); err != nil {
		return 0, err
	}
	n, err := t.r.Read(b)
	took := time.Since(start)
	t.waited += took
	if t.minRate > 0 {
		t.left = min(t.left-took+time.Duration(n)*time.Second/time.Duration(t.minRate), t.timeout)
	} else {
		t.left = t.timeout
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = ErrTooSlow
	}
	return n, err
}
