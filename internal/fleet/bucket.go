package fleet

import (
	"bytes"
	"context"
	"encoding/base64"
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

// bucketStream returns the stream behind the run's bucket. Its name and its subjects are fixed by NATS's ADR-20.
func (r *run) bucketStream(ctx context.Context) (jetstream.Stream, error) {
	return r.js.Stream(ctx, "OBJ_"+bucketPrefix+r.id)
}

// start creates the run's bucket, with all that workers need in it.
func (r *run) start(ctx context.Context) error {
	defer r.watchdog.wait()()
	bucket, err := r.openBucket(ctx)
	if err != nil {
		return err
	}
	r.store, err = newStore(r.Client, bucket, r.key)
	if err != nil {
		return err
	}
	return r.storeSpec(ctx)
}

// openBucket creates the bucket if it is missing. Handles go by name, so earlier ones stay good.
func (r *run) openBucket(ctx context.Context) (bucket jetstream.ObjectStore, err error) {
	err = r.retry(ctx, "open the run's object store", func(ctx context.Context) (err error) {
		bucket, err = r.js.ObjectStore(ctx, bucketPrefix+r.id)
		if !errors.Is(err, jetstream.ErrBucketNotFound) {
			return err
		}
		return createFirstAllowed(func(o streamOptions) (err error) {
			bucket, err = r.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{
				Bucket: bucketPrefix + r.id, TTL: keepFor, Replicas: o.replicas, Storage: o.storage, MaxBytes: o.maxBytes,
			})
			return err
		}, jetstream.FileStorage)
	})
	return bucket, err
}

// growBucket enlarges a bucket that has a size, by half: each step costs a part that is sent twice.
func (r *run) growBucket(ctx context.Context) error {
	stream, err := r.bucketStream(ctx)
	if err != nil {
		return err
	}
	config := stream.CachedInfo().Config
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
		isThere := func(ctx context.Context) error {
			_, expired := r.store.bucket.GetInfo(ctx, o.part(0))
			_, unfinished := r.store.bucket.GetInfo(ctx, o.part(o.parts()-1))
			return errors.Join(expired, unfinished)
		}
		if r.attempt(ctx, requestTimeout, isThere) != nil {
			if err := r.upload(ctx, o, bytes.NewReader(content)); err != nil {
				return err
			}
		}
	}
	return nil
}

// A readError is a failure of the content that upload was given, not of NATS.
type readError struct{ error }

func (r *run) upload(ctx context.Context, o object, content io.Reader) error {
	buffer := make([]byte, min(o.Size, partSize)+envelope)
	for i := range o.parts() {
		part := buffer[:min(partSize, o.Size-i*partSize)]
		if _, err := io.ReadFull(content, part); err != nil {
			return readError{err}
		}
		sealed := r.store.seal(o.part(i), part)
		err := r.retry(ctx, "write to the object store", func(ctx context.Context) error {
			options := &jetstream.ObjectMetaOptions{ChunkSize: uint32(min(chunkSize, r.room))}
			_, err := r.store.bucket.Put(ctx, jetstream.ObjectMeta{Name: o.part(i), Opts: options}, bytes.NewReader(sealed))
			if isFull(err) {
				if refused := r.growBucket(ctx); refused != nil {
					return fmt.Errorf("it is full, and may not grow: %w", refused)
				}
			}
			return err
		})
		if err != nil {
			return err
		}
		r.watchdog.moved.Store(true)
	}
	return nil
}

// removeObject frees space early. What it fails to remove goes with the bucket.
// It purges, because the bucket's Delete leaves a marker, for which a full bucket has no room.
func (r *run) removeObject(ctx context.Context, o object) {
	subjects := "$O." + bucketPrefix + r.id
	for i := range o.parts() {
		err := r.attempt(ctx, requestTimeout, func(ctx context.Context) error {
			info, err := r.store.bucket.GetInfo(ctx, o.part(i))
			if err != nil {
				return err
			}
			stream, err := r.bucketStream(ctx)
			if err != nil {
				return err
			}
			return errors.Join(stream.Purge(ctx, jetstream.WithPurgeSubject(subjects+".C."+info.NUID)),
				stream.Purge(ctx, jetstream.WithPurgeSubject(subjects+".M."+base64.URLEncoding.EncodeToString([]byte(info.Name)))))
		})
		if err != nil {
			return
		}
	}
}

// cleanUp removes what a run has on the server. What it cannot remove, the next run does, or it expires.
func (c *Client) cleanUp(ctx context.Context, run string) {
	_ = c.attempt(ctx, requestTimeout, func(ctx context.Context) error {
		deleted := c.js.DeleteObjectStore(ctx, bucketPrefix+run)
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
