package fleet

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// clusterReplicas is the fewest copies with which a stream survives the loss of a node.
	clusterReplicas = 3
	// reservedBytes is a new stream's size in an account that requires one. It is
	// small because the account is charged for all of it, and a bucket can grow.
	reservedBytes = 16 << 20
)

// The server's error codes that nats.go has no names for.
const (
	codeNoLeader          = 10008
	codeStoreFailed       = 10077 // a stream is full, or its disk fails
	codeStreamOffline     = 10118
	codeTooManyAckPending = 10121
)

// streamOptions are the settings of a stream that a server or an account may refuse.
type streamOptions struct {
	replicas int
	storage  jetstream.StorageType
	maxBytes int64 // 0 for no limit
}

// createFirstAllowed calls create with the best options first, until the server accepts some. Asking is the
// only sure way: a client is not told how many nodes have JetStream, nor the limits of the servers themselves.
func createFirstAllowed(create func(streamOptions) error, storages ...jetstream.StorageType) (err error) {
	for _, replicas := range []int{clusterReplicas, 1} {
		for _, storage := range storages {
			for _, maxBytes := range []int64{0, reservedBytes} {
				err = create(streamOptions{replicas, storage, maxBytes})
				if refusalOf(err) == nil || isTransient(err) {
					return err
				}
			}
		}
	}
	return err
}

// replicate gives a stream with a single copy more of them, if it is on a cluster that allows that.
func (c *Client) replicate(ctx context.Context, stream jetstream.Stream) {
	info := stream.CachedInfo()
	if config := info.Config; config.Replicas == 1 && info.Cluster != nil && info.Cluster.Name != "" {
		config.Replicas = clusterReplicas
		if _, err := c.js.UpdateStream(ctx, config); err != nil {
			c.note("the stream " + config.Name + " is on one node only, and cannot be replicated: " + err.Error())
		}
	}
}

// refusalOf returns the server's answer within err, or nil.
func refusalOf(err error) *jetstream.APIError {
	refusal, _ := errors.AsType[*jetstream.APIError](err)
	return refusal
}

func hasCode(err error, codes ...jetstream.ErrorCode) bool {
	refusal := refusalOf(err)
	return refusal != nil && slices.Contains(codes, refusal.ErrorCode)
}

// isTransient reports a failure such as a cluster gives while it elects a leader, or a client while it reconnects.
func isTransient(err error) bool {
	silences := []error{context.DeadlineExceeded, context.Canceled, nats.ErrTimeout, nats.ErrNoResponders, nats.ErrReconnectBufExceeded}
	return hasCode(err, codeNoLeader, codeStreamOffline) || slices.ContainsFunc(silences, func(silence error) bool { return errors.Is(err, silence) })
}

// isFull reports that a stream is at a limit of its own. The server has no code for that alone.
func isFull(err error) bool {
	return hasCode(err, codeStoreFailed) && strings.HasPrefix(refusalOf(err).Description, "maximum ")
}
