package fleet

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	pingEvery = 500 * time.Millisecond
	// maxMissedPings is how many a worker may miss in a row and still count as connected.
	maxMissedPings = 6
)

// A workerSet is the workers that a submitter has heard from lately.
type workerSet struct {
	mu      sync.Mutex
	round   int
	workers map[string]lastSeen
	joined  chan struct{} // closed when the next worker joins
}

type lastSeen struct {
	workerInfo
	round int
}

func (s *workerSet) record(message *nats.Msg) {
	p, err := decode[workerInfo](message.Data)
	if err != nil {
		return // such as the server's word that nobody listens
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.workers == nil {
		s.workers = map[string]lastSeen{}
	}
	if _, known := s.workers[p.Worker]; !known && s.joined != nil {
		close(s.joined)
		s.joined = nil
	}
	s.workers[p.Worker] = lastSeen{p, s.round}
}

// nextRound forgets the workers that have been silent, and returns how many are left.
func (s *workerSet) nextRound() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.round++
	maps.DeleteFunc(s.workers, func(_ string, a lastSeen) bool { return s.round-a.round > maxMissedPings })
	return len(s.workers)
}

// capacity counts the threads of all workers. joined closes when it grows.
func (s *workerSet) capacity() (threads int, anyRoot bool, joined <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range s.workers {
		threads += w.Threads
		anyRoot = anyRoot || w.HasRoot
	}
	if s.joined == nil {
		s.joined = make(chan struct{})
	}
	return threads, anyRoot, s.joined
}

func (s *workerSet) anyBusy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range s.workers {
		if w.Busy {
			return true
		}
	}
	return false
}

// pingWorkers keeps track of the workers, and tells the user while there is none.
func (r *run) pingWorkers(ctx context.Context, inbox string) {
	for told := false; ; {
		err := r.conn.PublishRequest(pingTopic, inbox, nil)
		if !pause(ctx, pingEvery) {
			return
		}
		if err != nil {
			continue // it is the server that is missing
		}
		if workers := r.workers.nextRound(); workers == 0 && !told {
			r.note("no worker is connected; waiting for one: start malgrain worker --nats URL")
			told = true
		} else if workers > 0 && told {
			r.note(fmt.Sprintf("workers connected: %d", workers))
			told = false
		}
	}
}

func (c *Client) answerPings(info func() workerInfo) (*nats.Subscription, error) {
	return c.conn.Subscribe(pingTopic, func(ping *nats.Msg) { _ = ping.Respond(encode(info())) })
}
