package fleet

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"fmt"
	"io"
	"strconv"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	bucketPrefix  = "malgrain-"
	objectsPrefix = "malgrain.objects."
	keySize       = 32
)

// An object is content in a run's bucket. It is cut into parts of one message, each sealed and retried on its own.
type object struct {
	Name string
	Size int64
}

// A store is a run's bucket, and the key that seals its objects and its jobs.
//
// The bucket is a plain stream, and not an object store of NATS. That makes a consumer for each
// read, which a cluster may place on a node that has died, so that the read is never answered.
type store struct {
	client *Client
	run    string
	bucket jetstream.Stream
	cipher cipher.AEAD
}

func newStore(client *Client, run string, bucket jetstream.Stream, key []byte) (*store, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	sealer, err := cipher.NewGCMWithRandomNonce(block)
	return &store{client, run, bucket, sealer}, err
}

func (s *store) partSubject(o object, index int) string {
	return objectsPrefix + s.run + "." + o.Name + "." + strconv.Itoa(index)
}

// allParts is a filter for the subjects of an object.
func (s *store) allParts(o object) string {
	return objectsPrefix + s.run + "." + o.Name + ".*"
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

// getPart tries again after any failure. The node that is asked may just have died, or not have its copy yet.
func (s *store) getPart(ctx context.Context, subject string) ([]byte, error) {
	for timeout := requestTimeout; ; timeout += requestTimeout {
		var part *jetstream.RawStreamMsg
		err := s.client.attempt(ctx, timeout, func(ctx context.Context) (err error) {
			part, err = s.bucket.GetLastMsgForSubject(ctx, subject)
			return err
		})
		if err == nil {
			return s.unseal(subject, part.Data)
		}
		if timeout >= transferTimeout || !pause(ctx, retryDelay) {
			return nil, err
		}
	}
}

func (s *store) get(ctx context.Context, o object) ([]byte, error) {
	return io.ReadAll(s.open(ctx, o))
}

func (s *store) open(ctx context.Context, o object) *download {
	return &download{ctx: ctx, store: s, object: o}
}

// A download reads an object a part at a time.
type download struct {
	ctx      context.Context
	store    *store
	object   object
	nextPart int
	received int64
	unread   []byte
	err      error // a failure of NATS, which must not pass for one of the sample
}

func (d *download) Read(p []byte) (int, error) {
	if len(d.unread) == 0 && d.err == nil {
		if d.received >= d.object.Size {
			return 0, io.EOF
		}
		d.unread, d.err = d.store.getPart(d.ctx, d.store.partSubject(d.object, d.nextPart))
		if d.err != nil {
			d.err = fmt.Errorf("read %s from the run's bucket: %w", d.object.Name, d.err)
		}
		d.nextPart++
		d.received += int64(len(d.unread))
	}
	n := copy(p, d.unread)
	d.unread = d.unread[n:]
	return n, d.err
}
