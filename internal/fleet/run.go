package fleet

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"iter"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/malgrain/malgrain"
)

// Send says how samples reach the workers.
type Send string

const (
	// Auto sends paths to workers that have a root, and the bytes of whatever they cannot read.
	Auto Send = "auto"
	// Paths never sends a sample's bytes. One that its worker cannot read is an error.
	Paths Send = "paths"
	// Bytes never sends a path to read.
	Bytes Send = "bytes"
)

// ScanAll yields what scanner.ScanAll would, computed by workers. An error is the last thing that it yields.
func (c *Client) ScanAll(ctx context.Context, scanner *malgrain.Scanner, items iter.Seq[malgrain.Item], send Send) iter.Seq2[malgrain.Result, error] {
	return func(yield func(malgrain.Result, error) bool) {
		model, err := scanner.Model().MarshalBinary()
		if err == nil {
			hash := scanner.Model().Info().Hash
			r := &run{Client: c, send: send, local: scanning(scanner), model: model}
			r.spec = spec{Scan: new(scanner.Options()), ModelHash: hash, Model: object{"models/" + hash, int64(len(model))}}
			samples := func(yield func(malgrain.Sample) bool) {
				items(func(item malgrain.Item) bool { return yield(malgrain.Sample{Item: item}) })
			}
			err = r.execute(ctx, samples, func(_ malgrain.Sample, a answer) bool { return yield(a.Result, nil) })
		}
		if err != nil {
			yield(malgrain.Result{}, err)
		}
	}
}

// ExtractAll yields what extractor.ExtractAll would, computed by workers. An error is the last thing that it yields.
func (c *Client) ExtractAll(ctx context.Context, extractor *malgrain.Extractor, samples iter.Seq[malgrain.Sample], send Send) iter.Seq2[malgrain.Row, error] {
	return func(yield func(malgrain.Row, error) bool) {
		r := &run{Client: c, send: send, local: extracting(extractor), rowBytes: 8 * len(extractor.Columns())}
		r.spec = spec{Extract: new(extractor.Options()), Versions: extractor.Versions()}
		if err := r.execute(ctx, samples, func(s malgrain.Sample, a answer) bool { return yield(a.Row.of(s), nil) }); err != nil {
			yield(malgrain.Row{}, err)
		}
	}
}

// A run is the submitter's side of one scan or extraction.
type run struct {
	*Client
	send     Send
	spec     spec
	model    []byte // the file that spec.Model names
	local    engine // for samples that have only an error to report
	rowBytes int    // the size of an answer's values

	id          string
	key         []byte
	encodedSpec []byte
	store       *store
	end         context.CancelCauseFunc
	buffers     chan []byte // one for each job that may be read and sent at once
	uploading   sync.Mutex  // one at a time, so that half-stored samples cannot fill the server between them

	workers workerSet
	jobs    pendingJobs
}

// execute calls use for each sample in order, until it returns false, and leaves nothing on the server.
func (r *run) execute(ctx context.Context, samples iter.Seq[malgrain.Sample], use func(malgrain.Sample, answer) bool) error {
	r.id, r.key, r.encodedSpec = rand.Text(), make([]byte, keySize), encode(r.spec)
	_, _ = rand.Read(r.key) // never fails
	r.buffers = make(chan []byte, maxPacking)
	for range maxPacking {
		r.buffers <- make([]byte, 0, r.room+envelope)
	}
	ctx, r.end = r.withLifetime(ctx)
	defer r.end(nil)

	// Listening comes before storing: a run that does not reply counts as dead, and others remove its bucket.
	pingInbox := r.conn.NewInbox()
	for subject, handle := range map[string]nats.MsgHandler{submitterTopic + r.id: r.handle, pingInbox: r.workers.record, exhaustedTopic: r.discardExhausted} {
		subscription, err := r.conn.Subscribe(subject, handle)
		if err != nil {
			return err
		}
		defer subscription.Unsubscribe()          //nolint:errcheck // fails only without a connection
		_ = subscription.SetPendingLimits(-1, -1) // the window bounds what can come
	}
	defer r.cleanUp(context.WithoutCancel(ctx), r.id)
	if err := r.start(ctx); err != nil {
		return err
	}

	var background sync.WaitGroup
	background.Go(func() { r.cleanUpDeadRuns(ctx) })
	background.Go(func() { r.pingWorkers(ctx, pingInbox) })
	background.Go(func() { r.repair(ctx) })
	defer background.Wait()
	return r.slideWindow(ctx, samples, use)
}

func (r *run) start(ctx context.Context) error {
	var bucket jetstream.ObjectStore
	err := r.retry(ctx, "create the run's object store", func(ctx context.Context) (err error) {
		bucket, err = r.openBucket(ctx)
		return err
	})
	if err != nil {
		return err
	}
	if r.store, err = newStore(r.Client, bucket, r.key); err != nil {
		return err
	}
	return r.storeSpec(ctx)
}

func (r *run) openBucket(ctx context.Context) (jetstream.ObjectStore, error) {
	bucket, err := r.js.ObjectStore(ctx, bucketPrefix+r.id)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		return r.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: bucketPrefix + r.id, TTL: keepFor})
	}
	return bucket, err
}

func (r *run) specObject() object { return object{"spec", int64(len(r.encodedSpec))} }

// storeSpec stores the model and the spec, unless they are there.
func (r *run) storeSpec(ctx context.Context) error {
	for o, content := range map[object][]byte{r.spec.Model: r.model, r.specObject(): r.encodedSpec} {
		isThere := func(ctx context.Context) error {
			_, expired := r.store.bucket.GetInfo(ctx, o.part(0))
			_, unfinished := r.store.bucket.GetInfo(ctx, o.part(o.parts()-1))
			return errors.Join(expired, unfinished)
		}
		if o.Size > 0 && r.attempt(ctx, requestTimeout, isThere) != nil {
			if err := r.store.put(ctx, o, bytes.NewReader(content)); err != nil {
				return err
			}
		}
	}
	return nil
}

// handle responds to a worker's notice.
func (r *run) handle(message *nats.Msg) {
	n, err := decode[notice](message.Data)
	if err != nil {
		return
	}
	var response reply
	switch n.Verb {
	case hello:
		response = reply{Protocol: protocol, Key: r.key, Spec: r.specObject()}
	case refuse:
		r.end(errors.New(string(n.Data)))
	default:
		response = r.jobs.handle(n)
	}
	_ = message.Respond(encode(response))
}

// cleanUp removes what a run has on the server. What it cannot remove expires.
func (c *Client) cleanUp(ctx context.Context, run string) {
	_ = c.attempt(ctx, requestTimeout, func(ctx context.Context) error {
		deleted := c.js.DeleteObjectStore(ctx, bucketPrefix+run)
		subjects, err := c.queue.list(ctx, run)
		for subject := range subjects {
			c.queue.remove(ctx, subject)
		}
		return errors.Join(deleted, err)
	})
}

// cleanUpDeadRuns cleans up after submitters that were killed. One that is only cut off restores what it needs.
func (r *run) cleanUpDeadRuns(ctx context.Context) {
	// Even a run of one file gets this done before it ends.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
	defer cancel()
	var probes sync.WaitGroup
	defer probes.Wait()
	for bucket := range r.js.ObjectStoreNames(ctx).Name() {
		if other, ok := strings.CutPrefix(bucket, bucketPrefix); ok && other != r.id && len(other) == len(r.id) {
			probes.Go(func() {
				brief, cancel := context.WithTimeout(ctx, 2*time.Second) // a suspended submitter never replies
				defer cancel()
				if _, err := r.ask(brief, other, notice{Verb: inquire}); errors.Is(err, nats.ErrNoResponders) {
					r.cleanUp(ctx, other)
				}
			})
		}
	}
}
