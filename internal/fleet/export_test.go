package fleet

import (
	"context"
	"slices"

	"github.com/malgrain/malgrain"
)

const (
	StreamName    = streamName
	ConsumerName  = consumerName
	MaxDeliveries = maxDeliveries
)

// fakeSetups are real setups whose scanner is replaced.
type fakeSetups struct {
	*setups
	scan func(malgrain.Item) malgrain.Result
}

func (s fakeSetups) get(ctx context.Context, run string) (*setup, error) {
	built, err := s.setups.get(ctx, run)
	if err != nil {
		return nil, err
	}
	return &setup{built.store, func(_ context.Context, item malgrain.Item) answer { return answer{Result: s.scan(item)} }}, nil
}

// WorkWith is Work with scan in place of the scanner.
func (c *Client) WorkWith(ctx context.Context, root *Root, threads int, scan func(malgrain.Item) malgrain.Result) {
	_ = c.work(ctx, root, threads, fakeSetups{newSetups(c, threads), scan}) // fails when the test closes the client
}

// ExtractAsRelease submits a sample as a release with other feature versions would.
func (c *Client) ExtractAsRelease(ctx context.Context, versions map[string]int) error {
	r := &run{Client: c, spec: spec{Extract: &malgrain.ExtractOptions{Features: "sfta"}, Versions: versions}}
	samples := []malgrain.Sample{{Item: malgrain.Item{Path: "sample", Data: []byte("content")}}}
	return r.execute(ctx, slices.Values(samples), func(malgrain.Sample, answer) bool { return true })
}

// AnswerPings passes for a worker of one thread, and takes no job.
func (c *Client) AnswerPings() error {
	_, err := c.answerPings(func() workerInfo { return workerInfo{Worker: "absent", Threads: 1} })
	return err
}
