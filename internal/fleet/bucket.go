package fleet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// start creates the run's bucket, with all that workers need in it.
func (r *run) start(ctx context.Context) error {
	defer r.watchdog.wait()()
	bucket, err := r.openBucket(ctx)
	if err != nil {
		return err
	}
	r.store, err = newStore(r.Client, r.id, bucket, r.key)
	if err != nil {
		return err
	}
	return r.storeSpec(ctx)
}

// openBucket creates the bucket if it is missing. Handles go by name, so earlier ones stay good.
func (r *run) openBucket(ctx context.Context) (bucket jetstream.Stream, err error) {
	err = r.retry(ctx, "open the run's bucket", func(ctx context.Context) (err error) {
		bucket, err = r.js.Stream(ctx, bucketPrefix+r.id)
		if !errors.Is(err, jetstream.ErrStreamNotFound) {
			return err
		}
		return createFirstAllowed(func(o streamOptions) (err error) {
			bucket, err = r.js.CreateStream(ctx, jetstream.StreamConfig{
				Name: bucketPrefix + r.id, Subjects: []string{objectsPrefix + r.id + ".>"}, MaxAge: keepFor,
				Replicas: o.replicas, Storage: o.storage, MaxBytes: o.maxBytes,
				Discard:     jetstream.DiscardNew,
				AllowDirect: true, // otherwise a part comes back as base64 in JSON
			})
			return err
		}, jetstream.FileStorage)
	})
	return bucket, err
}

// growBucket enlarges a bucket that has a size, by half: each step costs a part that is sent twice.
func (r *run) growBucket(ctx context.Context) error {
	info, err := r.store.bucket.Info(ctx)
	if err != nil {
		return err
	}
	config := info.Config
	config.MaxBytes += config.MaxBytes / 2
	_, err = r.js.UpdateStream(ctx, config)
	return err
}

func (r *run) specObject() object { return object{"spec", int64(len(r.encodedSpec))} }

// storeSpec stores the models and the spec, unless they are there.
func (r *run) storeSpec(ctx context.Context) error {
	contents := map[object][]byte{r.specObject(): r.encodedSpec}
	maps.Copy(contents, r.models)
	for o, content := range contents {
		if r.isStored(ctx, o) {
			continue
		}
		if err := r.upload(ctx, o, bytes.NewReader(content)); err != nil {
			return err
		}
	}
	return nil
}

// isStored reports whether the server has all parts of an object, and says so.
func (r *run) isStored(ctx context.Context, o object) bool {
	var info *jetstream.StreamInfo
	err := r.attempt(ctx, requestTimeout, func(ctx context.Context) (err error) {
		info, err = r.store.bucket.Info(ctx, jetstream.WithSubjectFilter(r.store.allParts(o)))
		return err
	})
	return err == nil && int64(len(info.State.Subjects))*int64(r.room) >= o.Size
}

// A readError is a failure of the content that upload was given, not of NATS.
type readError struct{ error }

// upload stores content in parts that each fill a message.
func (r *run) upload(ctx context.Context, o object, content io.Reader) error {
	buffer := make([]byte, min(o.Size, int64(r.room))+envelope)
	left := o.Size
	for index := 0; left > 0; index++ {
		part := buffer[:min(left, int64(r.room))]
		if _, err := io.ReadFull(content, part); err != nil {
			return readError{err}
		}
		left -= int64(len(part))
		if err := r.putPart(ctx, r.store.partSubject(o, index), part); err != nil {
			return err
		}
		r.watchdog.moved.Store(true)
	}
	return nil
}

func (r *run) putPart(ctx context.Context, subject string, part []byte) error {
	sealed := r.store.seal(subject, part)
	return r.retry(ctx, "write to the run's bucket", func(ctx context.Context) error {
		_, err := r.js.Publish(ctx, subject, sealed)
		if isFull(err) {
			if refused := r.growBucket(ctx); refused != nil {
				return fmt.Errorf("it is full, and may not grow: %w", refused)
			}
		}
		return err
	})
}

// removeObject frees space early. What it fails to remove goes with the bucket.
func (r *run) removeObject(ctx context.Context, o object) {
	_ = r.attempt(ctx, requestTimeout, func(ctx context.Context) error {
		return r.store.bucket.Purge(ctx, jetstream.WithPurgeSubject(r.store.allParts(o)))
	})
}

// cleanUp removes what a run has on the server. What it cannot remove, the next run does, or it expires.
func (c *Client) cleanUp(ctx context.Context, run string) {
	_ = c.attempt(ctx, requestTimeout, func(ctx context.Context) error {
		deleted := c.js.DeleteStream(ctx, bucketPrefix+run)
		subjects, err := c.queue.list(ctx, run)
		for subject, copies := range subjects {
			for range copies {
				c.queue.remove(ctx, subject)
			}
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
	for bucket := range r.js.StreamNames(ctx).Name() {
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
