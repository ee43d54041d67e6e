package conns

import (
	"errors"
	"io"
	"os"
	"time"
)

const (
	// minRate is the bytes a second below which a client counts as stalling.
	minRate = 16 << 10
	// maxReadTime bounds one request, however steadily it comes.
	maxReadTime = 10 * time.Minute
)

// ErrTooSlow is the error of a client that stalled or trickled.
var ErrTooSlow = errors.New("the request came too slowly")

// A MinRateReader gives up on a client that falls behind minRate by more than
// its timeout. Only time spent waiting for the client counts against it.
type MinRateReader struct {
	r           io.Reader
	setDeadline func(time.Time) error
	timeout     time.Duration
	left        time.Duration // of the timeout
	waited      time.Duration
}

// NewMinRateReader reads r, whose reads setDeadline can interrupt.
func NewMinRateReader(r io.Reader, setDeadline func(time.Time) error, timeout time.Duration) *MinRateReader {
	return &MinRateReader{r: r, setDeadline: setDeadline, timeout: timeout, left: timeout}
}

// Restart begins a new request, with that long for its first bytes to come.
func (p *MinRateReader) Restart(wait time.Duration) { p.left, p.waited = wait, 0 }

func (p *MinRateReader) Read(b []byte) (int, error) {
	start := time.Now()
	if err := p.setDeadline(start.Add(min(p.left, maxReadTime-p.waited))); err != nil {
		return 0, err
	}
	n, err := p.r.Read(b)
	took := time.Since(start)
	p.waited += took
	p.left = min(p.left-took+time.Duration(n)*time.Second/minRate, p.timeout)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = ErrTooSlow
	}
	return n, err
}
