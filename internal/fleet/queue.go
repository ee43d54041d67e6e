package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	streamName   = "MALGRAIN_JOBS"
	consumerName = "workers"
	// exhaustedTopic is where the server names a job that it will not deliver again. The job stays in the stream.
	exhaustedTopic = "$JS.EVENT.ADVISORY.CONSUMER.MAX_DELIVERIES." + streamName + "." + consumerName

	// ackWait is how long a worker may be silent before its jobs go to others.
	ackWait       = 5 * time.Second
	maxDeliveries = 16
	// maxThreads bounds the threads of a whole fleet.
	maxThreads = 1 << 16
	// keepFor is when all that a run stored expires. A run that is still alive stores it again.
	keepFor = time.Hour
)

// A queue is the work queue that all runs share.
type queue struct {
	stream   jetstream.Stream
	consumer jetstream.Consumer
}

// openQueue creates what is missing. It changes nothing that exists, so an operator may set limits.
func openQueue(ctx context.Context, js jetstream.JetStream) (q queue, err error) {
	q.stream, err = js.Stream(ctx, streamName)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		q.stream, err = createStream(ctx, js)
	}
	if err != nil {
		return q, fmt.Errorf("open the stream %s: %w", streamName, err)
	}
	q.consumer, err = q.stream.Consumer(ctx, consumerName)
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		q.consumer, err = createConsumer(ctx, q.stream)
	}
	if err != nil {
		return q, fmt.Errorf("open the consumer %s: %w", consumerName, err)
	}
	return q, nil
}

// createStream prefers memory, which costs the server far less time and keeps small samples off its disk.
// Nothing is at stake there, since submitters queue again what a restart loses. Some accounts have only disk.
func createStream(ctx context.Context, js jetstream.JetStream) (stream jetstream.Stream, err error) {
	err = createFirstAllowed(func(o streamOptions) (err error) {
		stream, err = js.CreateStream(ctx, jetstream.StreamConfig{
			Name: streamName, Subjects: []string{jobsPrefix + ">"}, Retention: jetstream.WorkQueuePolicy, MaxAge: keepFor,
			Replicas: o.replicas, Storage: o.storage, MaxBytes: o.maxBytes,
			Discard: jetstream.DiscardNew, // when full, refuse a new job rather than drop an old one
		})
		return err
	}, jetstream.MemoryStorage, jetstream.FileStorage)
	return stream, err
}

// createConsumer makes a consumer with as many replicas as its stream.
func createConsumer(ctx context.Context, stream jetstream.Stream) (jetstream.Consumer, error) {
	config := jetstream.ConsumerConfig{
		Durable: consumerName, AckPolicy: jetstream.AckExplicitPolicy, AckWait: ackWait, MaxDeliver: maxDeliveries,
		MaxAckPending: maxThreads, MaxWaiting: maxThreads,
	}
	consumer, err := stream.CreateConsumer(ctx, config)
	if hasCode(err, codeTooManyAckPending) {
		config.MaxAckPending = 0 // the server then picks a number within its limit
		return stream.CreateConsumer(ctx, config)
	}
	return consumer, err
}

// list counts a run's jobs in the stream, by subject.
func (q queue) list(ctx context.Context, run string) (map[string]uint64, error) {
	info, err := q.stream.Info(ctx, jetstream.WithSubjectFilter(jobsOf(run)))
	if err != nil {
		return nil, err
	}
	return info.State.Subjects, nil
}

// remove deletes a job, if it can. It does not purge: that can make a 2.9 server's consumer pass over other runs' jobs.
func (q queue) remove(ctx context.Context, subject string) {
	if message, err := q.stream.GetLastMsgForSubject(ctx, subject); err == nil {
		_ = q.stream.DeleteMsg(ctx, message.Sequence)
	}
}

// restoreQueue creates the queue again if the server has lost it. Handles go by name, so they stay good.
func (c *Client) restoreQueue(ctx context.Context) error {
	_, err := openQueue(ctx, c.js)
	return err
}
