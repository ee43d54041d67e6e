package fleet

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	bucketPrefix = "malgrain-"
	keySize      = 32
	// partSize cuts an object into pieces, each of which is sealed, timed and retried on its own.
	// It also paces an upload: nats.go would send 500 MiB unacknowledged, and the server drops what passes 128.
	partSize  = 4 << 20
	chunkSize = 128 << 10
)

// An object is content in a run's store.
type object struct {
	Name string
	Size int64
}

func (o object) parts() int64            { return (o.Size + partSize - 1) / partSize }
func (o object) part(index int64) string { return o.Name + "/" + strconv.FormatInt(index, 10) }

// A store is a run's bucket in the object store, and the key that seals its objects and its jobs.
type store struct {
	client *Client
	bucket jetstream.ObjectStore
	cipher cipher.AEAD
}

func newStore(client *Client, bucket jetstream.ObjectStore, key []byte) (*store, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	sealer, err := cipher.NewGCMWithRandomNonce(block)
	return &store{client, bucket, sealer}, err
}

// seal encrypts content, and ties it to its name so that nothing else can stand in for it.
// It overwrites content, and needs no memory if that has room for an envelope.
func (s *store) seal(name string, content []byte) []byte {
	return s.cipher.Seal(content[:0], nil, content, []byte(name))
}

// unseal overwrites sealed.
func (s *store) unseal(name string, sealed []byte) ([]byte, error) {
	return s.cipher.Open(sealed[:0], nil, sealed, []byte(name))
}

// getPart tries again, for longer each time, as a read may be handed to a node that has just died.
func (s *store) getPart(ctx context.Context, name string) (content []byte, err error) {
	for timeout := requestTimeout; timeout <= transferTimeout; timeout += requestTimeout {
		content, err = s.tryPart(ctx, name, timeout)
		if err == nil || errors.Is(err, jetstream.ErrObjectNotFound) || !pause(ctx, retryDelay) {
			break
		}
	}
	return content, err
}

func (s *store) tryPart(ctx context.Context, name string, timeout time.Duration) (content []byte, err error) {
	err = s.client.attempt(ctx, timeout, func(ctx context.Context) error {
		// A read of an object waits for its deadline even when ctx is cancelled, so it is left behind then.
		var sealed []byte
		finished := make(chan error, 1)
		go func() {
			var err error
			sealed, err = s.read(ctx, name)
			finished <- err
		}()
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err := <-finished:
			if err == nil {
				content, err = s.unseal(name, sealed)
			}
			return err
		}
	})
	return content, err
}

// read is the bucket's GetBytes, without the copies of a buffer that grows.
func (s *store) read(ctx context.Context, name string) ([]byte, error) {
	result, err := s.bucket.Get(ctx, name)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	info, err := result.Info()
	if err != nil {
		return nil, err
	}
	sealed := make([]byte, min(info.Size, partSize+envelope))
	_, err = io.ReadFull(result, sealed)
	return sealed, err
}

func (s *store) get(ctx context.Context, o object) ([]byte, error) {
	return io.ReadAll(s.open(ctx, o))
}

func (s *store) open(ctx context.Context, o object) *download {
	return &download{ctx: ctx, store: s, object: o}
}

// A download reads an object a part at a time.
type download struct {
	ctx    context.Context
	store  *store
	object object
	next   int64
	unread []byte
	err    error // a failure of NATS, which must not pass for one of the sample
}

func (d *download) Read(p []byte) (int, error) {
	if len(d.unread) == 0 && d.err == nil {
		if d.next >= d.object.parts() {
			return 0, io.EOF
		}
		d.unread, d.err = d.store.getPart(d.ctx, d.object.part(d.next))
		if d.err != nil {
			d.err = fmt.Errorf("read %s from the object store: %w", d.object.Name, d.err)
		}
		d.next++
	}
	n := copy(p, d.unread)
	d.unread = d.unread[n:]
	return n, d.err
}
