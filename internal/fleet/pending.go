package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	// maxCrashes is how many workers may die with nothing but one sample in hand before it is called an error.
	maxCrashes  = 2
	repairEvery = time.Second
	// maxLosses is how often a job may leave the queue unanswered, while nothing else moves either, before the run fails.
	maxLosses = 10
)

// A job is a submitter's record of tasks whose answers it awaits.
type job struct {
	id      uint64
	answers chan []byte   // gets the first whole encoding
	lost    chan struct{} // gets word that the job is no longer in the queue

	// The mutex of pendingJobs guards these.
	queued  bool
	parts   map[string][]byte // answers still arriving, by delivery
	crashes map[int]int       // by task, the workers that began it and did not survive it
}

// pendingJobs is a run's unanswered jobs. A job closes with its first answers, so no redelivery can double a result.
type pendingJobs struct {
	mu       sync.Mutex
	last     uint64
	open     map[uint64]*job
	progress uint64 // counts notices about open jobs
}

func (p *pendingJobs) add() *job {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open == nil {
		p.open = map[uint64]*job{}
	}
	p.last++
	j := &job{id: p.last, answers: make(chan []byte, 1), lost: make(chan struct{}, 1), parts: map[string][]byte{}, crashes: map[int]int{}}
	p.open[j.id] = j
	return j
}

// markQueued records that the server has the job, and returns the run's progress so far.
func (p *pendingJobs) markQueued(j *job) uint64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	j.queued = true
	return p.progress
}

func (p *pendingJobs) handle(n notice) reply {
	p.mu.Lock()
	defer p.mu.Unlock()
	j := p.open[n.Job]
	if j == nil {
		return reply{Unwanted: true}
	}
	if n.Verb != inquire {
		p.progress++
	}
	switch n.Verb {
	case begin:
		if j.crashes[n.Task] >= maxCrashes {
			return reply{Poison: true}
		}
		j.crashes[n.Task]++ // until the worker says otherwise
	case survived:
		delete(j.crashes, n.Task)
	case answering:
		j.parts[n.Delivery] = append(j.parts[n.Delivery], n.Data...)
	case answered:
		j.answers <- append(j.parts[n.Delivery], n.Data...)
		delete(p.open, j.id)
	}
	return reply{}
}

func (p *pendingJobs) queued() (jobs []*job) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, j := range p.open {
		if j.queued {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

// markLost has a job queued again, unless it was answered meanwhile.
func (p *pendingJobs) markLost(j *job) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open[j.id] != nil {
		j.queued = false
		j.lost <- struct{}{}
	}
}

// A packFunc makes a job's body in buffer, which is empty and has room for a message.
type packFunc func(buffer []byte) (body []byte, err error)

// exchange queues a job with the body that pack gives, as often as it takes, and returns its encoded answers.
// It calls release whenever the job has left the queue, as other jobs may be waiting for the storage that it holds.
func (r *run) exchange(ctx context.Context, pack packFunc, release func()) ([]byte, error) {
	j := r.jobs.add()
	var progress uint64
	for losses := 0; losses < maxLosses; losses++ {
		if err := r.enqueue(ctx, j, pack); err != nil {
			return nil, err
		}
		if now := r.jobs.markQueued(j); now != progress {
			progress = now
			losses = 0
		}
		select {
		case answers := <-j.answers:
			r.watchdog.moved.Store(true)
			release()
			return answers, nil
		case <-j.lost:
			release()
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return nil, fmt.Errorf("workers gave up the same job %d times: see their messages for the cause", maxLosses)
}

// enqueue sets no message ID: within its window, de-duplication would swallow a job that is queued again on purpose.
func (r *run) enqueue(ctx context.Context, j *job, pack packFunc) error {
	buffer := <-r.buffers
	defer func() { r.buffers <- buffer }()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	body, err := pack(buffer)
	if err != nil {
		return err
	}
	subject := jobSubject(r.id, j.id)
	sealed := r.store.seal(subject, body)
	return r.retry(ctx, "queue a job", func(ctx context.Context) error {
		_, err := r.js.Publish(ctx, subject, sealed)
		return err
	})
}

// repair restores what the server has lost or let expire.
func (r *run) repair(ctx context.Context) {
	for pause(ctx, repairEvery) {
		if _, err := r.openBucket(ctx); err == nil && r.storeSpec(ctx) == nil {
			_ = r.retry(ctx, "check the queue", r.findLostJobs) // these fail only when the run ends
		}
	}
}

// findLostJobs finds the unanswered jobs that no worker will get.
func (r *run) findLostJobs(ctx context.Context) error {
	expected := r.jobs.queued() // first, so that no job is newer than what the server reports
	q, err := openQueue(ctx, r.js)
	if err != nil {
		return err
	}
	listed, err := q.list(ctx, r.id)
	if err != nil {
		return err
	}
	state := q.consumer.CachedInfo()
	passedOver := state.NumPending == 0 && state.NumAckPending == 0
	for _, j := range expected {
		if subject := jobSubject(r.id, j.id); listed[subject] == 0 {
			r.jobs.markLost(j)
		} else if passedOver {
			q.remove(ctx, subject)
		}
	}
	return nil
}

// discardExhausted takes a job that has had its last delivery off the queue, so that repair finds it missing.
func (r *run) discardExhausted(message *nats.Msg) {
	var advisory struct {
		Sequence uint64 `json:"stream_seq"`
	}
	if json.Unmarshal(message.Data, &advisory) == nil {
		_ = r.queue.stream.DeleteMsg(r.life, advisory.Sequence) // another submitter may have been quicker
	}
}
