package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	"iter"
	"sync"

	"github.com/nats-io/nats.go"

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
		r := &run{Client: c, send: send, local: scanning(scanner), spec: spec{Scan: new(scanner.Options())}}
		err := r.addModels(scanner.Models())
		if err == nil {
			samples := func(yield func(malgrain.Sample) bool) {
				items(func(item malgrain.Item) bool { return yield(malgrain.Sample{Item: item}) })
			}
			err = r.execute(ctx, samples, func(_ malgrain.Sample, a answer) bool { return yield(a.result(), nil) })
		}
		if err != nil {
			yield(malgrain.Result{}, err)
		}
	}
}

func (r *run) addModels(models []*malgrain.Model) error {
	r.models = map[object][]byte{}
	for _, model := range models {
		file, err := model.MarshalForScans()
		if err != nil {
			return err
		}
		stored := object{modelPrefix + model.Info().Hash, int64(len(file))}
		r.spec.Models = append(r.spec.Models, stored)
		r.models[stored] = file
	}
	return nil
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
	models   map[object][]byte // the files that spec.Models names
	local    engine            // for samples that have only an error to report
	rowBytes int               // the size of an answer's values

	id          string
	key         []byte
	encodedSpec []byte
	store       *store
	end         context.CancelCauseFunc
	buffers     chan []byte // one for each job that may be read and sent at once
	uploading   sync.Mutex  // one at a time, so that half-stored samples cannot fill the server between them

	workers  workerSet
	jobs     pendingJobs
	watchdog watchdog
}

// execute calls use for each sample in order, until it returns false, and leaves nothing on the server.
func (r *run) execute(ctx context.Context, samples iter.Seq[malgrain.Sample], use func(malgrain.Sample, answer) bool) error {
	r.id = rand.Text()
	r.encodedSpec = encode(r.spec)
	r.key = make([]byte, keySize)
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
	var background sync.WaitGroup
	defer background.Wait()
	defer r.end(nil)
	background.Go(func() { r.failOnStall(ctx) })
	background.Go(func() { r.cleanUpDeadRuns(ctx) }) // which may free the storage that this run needs
	if err := r.start(ctx); err != nil {
		return err
	}
	background.Go(func() { r.pingWorkers(ctx, pingInbox) })
	background.Go(func() { r.repair(ctx) })
	return r.slideWindow(ctx, samples, use)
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
