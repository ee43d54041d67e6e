package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/base/parallel"
)

const (
	// pullTimeout is how long a request for a job waits on an empty queue.
	pullTimeout = 5 * time.Second
	// answerPartSize keeps many workers that answer at once from flooding a submitter's connection.
	answerPartSize = 256 << 10
)

var (
	errUnwanted = errors.New("the job has its answers already")
	errPoison   = errors.New("it keeps killing workers")
)

// A setupSource gives a worker what it needs for each run.
type setupSource interface {
	get(ctx context.Context, run string) (*setup, error)
	forget(run string)
}

type worker struct {
	*Client
	name   string
	root   *Root
	setups setupSource
	jobs   atomic.Int32 // how many it holds
	// exclusive is read-locked by jobs at their first delivery. A redelivered job runs alone, so that
	// if the process dies again, the sample to blame is known and no other job is hurt.
	exclusive sync.RWMutex
}

// Work serves jobs on that many threads, or on all cores for 0. It returns nil once ctx ends, having handed back its jobs.
func (c *Client) Work(ctx context.Context, root *Root, threads int) error {
	threads = parallel.Threads(threads)
	return c.work(ctx, root, threads, newSetups(c, threads))
}

func (c *Client) work(ctx context.Context, root *Root, threads int, setups setupSource) error {
	ctx, cancel := c.withLifetime(ctx)
	defer cancel(nil)
	host, _ := os.Hostname()
	w := &worker{Client: c, name: host + "/" + strconv.Itoa(os.Getpid()), root: root, setups: setups}
	id := rand.Text()
	pings, err := c.answerPings(func() workerInfo {
		return workerInfo{Worker: id, Threads: threads, HasRoot: root != nil, Busy: w.jobs.Load() > 0}
	})
	if err != nil {
		return err
	}
	var pulling sync.WaitGroup
	for range threads {
		pulling.Go(func() { w.pull(ctx) })
	}
	pulling.Wait()
	_ = pings.Unsubscribe()
	return context.Cause(c.life)
}

// pull takes one job at a time, and none ahead, which could wait here behind a long one while other workers idle.
func (w *worker) pull(ctx context.Context) {
	for ctx.Err() == nil {
		w.exclusive.RLock()   // wait out a job that runs alone
		w.exclusive.RUnlock() //nolint:staticcheck // the wait is the point
		var message jetstream.Msg
		err := w.attempt(ctx, pullTimeout, func(ctx context.Context) (err error) {
			message, err = w.queue.consumer.Next(jetstream.FetchContext(ctx))
			return err
		})
		switch {
		case err == nil:
			w.serve(ctx, message)
		case !errors.Is(err, nats.ErrTimeout) && pause(ctx, retryDelay):
			_ = w.attempt(ctx, requestTimeout, w.restoreQueue) // the next pull shows whether that helped
		}
	}
}

// serve takes a job off the queue whether or not it could be answered: a submitter that
// still wants it queues it again, and so the jobs of one that was killed do not linger.
func (w *worker) serve(ctx context.Context, message jetstream.Msg) {
	w.jobs.Add(1)
	defer w.jobs.Add(-1)
	run, number, _ := strings.Cut(strings.TrimPrefix(message.Subject(), jobsPrefix), ".")
	id, _ := strconv.ParseUint(number, 10, 64) // no job has the number 0
	d := delivery{worker: w, message: message, run: run, job: id, id: rand.Text(), files: opener{root: w.root}}
	defer d.files.close()
	working, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go d.extendDeadline(working)
	go func() { stop(d.awaitUnwanted(working)) }()
	err := d.process(working)
	if err != nil {
		err = cmp.Or(context.Cause(working), err)
	}
	if ctx.Err() != nil && err != nil {
		_ = message.Nak()
		return
	}
	if cause, ok := errors.AsType[incompatibleError](err); ok {
		w.note(fmt.Sprintf("refusing run %s: %v", run, cause))
		_, _ = d.tell(ctx, notice{Verb: refuse, Data: fmt.Appendf(nil, "worker %s refuses the run: %v", w.name, cause)})
	} else if err != nil && !errors.Is(err, errUnwanted) {
		w.setups.forget(run) // so that the next job finds out first whether its submitter lives
		if !errors.Is(err, nats.ErrNoResponders) && w.conn.IsConnected() {
			w.note(fmt.Sprintf("giving up a job of run %s: %v", run, err))
		}
	}
	_ = message.Ack()
}

// A delivery is a job in a worker's hands.
type delivery struct {
	*worker
	*setup
	message jetstream.Msg
	run, id string
	job     uint64
	files   opener
}

func (d *delivery) tell(ctx context.Context, n notice) (reply, error) {
	n.Job, n.Delivery = d.job, d.id
	r, err := d.ask(ctx, d.run, n)
	if r.Unwanted {
		err = errUnwanted
	}
	return r, err
}

func (d *delivery) extendDeadline(ctx context.Context) {
	for pause(ctx, d.queue.consumer.CachedInfo().Config.AckWait/5) {
		_ = d.message.InProgress()
	}
}

// awaitUnwanted returns when ctx ends, or when nobody waits for the job any more.
func (d *delivery) awaitUnwanted(ctx context.Context) error {
	const grace = 3 // after a restart of the server, the submitter may be the last to reconnect
	for missed := 0; pause(ctx, time.Second); {
		_, err := d.tell(ctx, notice{Verb: inquire})
		missed++
		if !errors.Is(err, nats.ErrNoResponders) {
			missed = 0
		}
		if missed == grace || errors.Is(err, errUnwanted) {
			return err
		}
	}
	return nil
}

func (d *delivery) process(ctx context.Context) (err error) {
	d.setup, err = d.setups.get(ctx, d.run)
	if err != nil {
		return err
	}
	body, err := d.store.unseal(d.message.Subject(), d.message.Data())
	if err != nil {
		return err
	}
	tasks, err := parseBody(body)
	if err != nil {
		return incompatibleError{err}
	}
	answers, err := d.answerAll(ctx, tasks)
	if err != nil {
		return err
	}
	rest := encode(answers)
	size := min(answerPartSize, d.room)
	for ; len(rest) > size; rest = rest[size:] {
		if _, err := d.tell(ctx, notice{Verb: answering, Data: rest[:size]}); err != nil {
			return err
		}
	}
	_, err = d.tell(ctx, notice{Verb: answered, Data: rest})
	return err
}

func (d *delivery) answerAll(ctx context.Context, tasks []task) (answers []answer, err error) {
	lock := d.exclusive.RLocker()
	answerOne := func(ctx context.Context, _ int, t task) (answer, error) { return d.answer(ctx, t) }
	if metadata, err := d.message.Metadata(); err != nil || metadata.NumDelivered > 1 {
		lock = &d.exclusive
		answerOne = d.answerRedelivered
	}
	lock.Lock()
	defer lock.Unlock()
	answers = make([]answer, len(tasks))
	for i, t := range tasks {
		answers[i], err = answerOne(ctx, i, t)
		if err != nil {
			return nil, err
		}
	}
	return answers, nil
}

// answerRedelivered tells the submitter before and after a task, so that it knows which one was running if the worker dies.
func (d *delivery) answerRedelivered(ctx context.Context, index int, t task) (answer, error) {
	response, err := d.tell(ctx, notice{Verb: begin, Task: index})
	if err != nil {
		return answer{}, err
	}
	if response.Poison {
		return d.answer(ctx, task{Name: t.Name, Err: errPoison.Error()})
	}
	a, err := d.answer(ctx, t)
	_, unsent := d.tell(context.WithoutCancel(ctx), notice{Verb: survived, Task: index})
	return a, cmp.Or(err, unsent)
}

// answer fails only for what is no fault of the sample's.
func (d *delivery) answer(ctx context.Context, t task) (answer, error) {
	item := malgrain.Item{Path: t.Name}
	stored := d.store.open(ctx, t.Object)
	switch {
	case t.Err != "":
		item.Err = errors.New(t.Err)
	case t.Path != "":
		file, err := d.files.open(t.Path, t.Stamp)
		if err != nil {
			return answer{Declined: err.Error()}, nil //nolint:nilerr // the submitter has another way
		}
		defer file.Close()
		item.File = file
	case t.Object.Size > 0:
		item.Stream = stored
	default:
		item.Data = t.data // never nil, which would mean "open the name"
	}
	a := d.engine(ctx, item)
	return a, cmp.Or(ctx.Err(), stored.err)
}
