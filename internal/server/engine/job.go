package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"time"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/present/page"
	"github.com/malgrain/malgrain/internal/present/report"
)

// A sample's result is charged for these bytes, which allow for its JSON too.
const (
	resultCost    = 2304
	opinionCost   = 384 // of each model after the first
	neighbourCost = 512
	pathByteCost  = 4
	// valueCost is what a value in a list takes besides its text: a string's header, and room for the list to grow.
	valueCost = 32
)

// ErrUnexplained is the error of Explain for a member that is absent or cannot be reached.
var ErrUnexplained = errors.New("cannot be explained")

// ErrNoSamples is the error of Similar when no model has training samples.
var ErrNoSamples = errors.New("no model of this service has training samples to compare with")

// A Job is one request's share of the service: the same models from start to
// end, and the memory of its uploads and results. One goroutine uses it at a time.
type Job struct {
	engine   *Engine
	scanner  *malgrain.Scanner
	protocol string
	client   string

	blocks   []*block
	upload   net.Buffers // the filled part of blocks
	uploaded int64
	results  int64
}

// NewJob begins a job for a client. Close it once the answer is written.
func (e *Engine) NewJob(protocol, client string) *Job {
	return &Job{engine: e, scanner: e.Models().Scanner, protocol: protocol, client: client}
}

// Close gives back all that the job holds.
func (j *Job) Close() {
	j.dropUpload()
	j.engine.budget.give(j.results)
	j.results = 0
}

func (j *Job) held() int64 { return j.uploaded + j.results }

func (j *Job) resultCost() int64 { return resultCost + opinionCost*int64(len(j.scanner.Models())-1) }

// hold charges for memory that stays until Close.
func (j *Job) hold(bytes int64) error {
	err := j.engine.budget.take(bytes, j.held())
	if err == nil {
		j.results += bytes
	}
	return err
}

// TryPasswords makes this job alone try more passwords on archives.
func (j *Job) TryPasswords(passwords []string) error {
	if len(passwords) == 0 {
		return nil
	}
	options := j.scanner.Options()
	options.Passwords = slices.Concat(passwords, options.Passwords)
	scanner, err := malgrain.NewMultiScanner(j.scanner.Models(), options)
	if err == nil {
		j.scanner = scanner
	}
	return err
}

// Scan judges an item. An error means that the service would not or could not try.
func (j *Job) Scan(ctx context.Context, item malgrain.Item) (result malgrain.Result, err error) {
	start := time.Now()
	err = j.run(ctx, item, j.resultCost(), func(ctx context.Context, item malgrain.Item) error {
		result = j.scanner.ScanItem(ctx, item)
		return nil
	})
	if err != nil {
		return malgrain.Result{}, err
	}
	j.engine.Metrics.scanned(result)
	j.engine.Log.LogAttrs(ctx, slog.LevelInfo, "scanned",
		slog.String("protocol", j.protocol), slog.String("client", j.client),
		slog.String("path", report.Safe(result.Path)), slog.String("sha256", result.SHA256), slog.Int64("size", result.Size),
		slog.String("verdict", string(result.Verdict)), slog.String("family", report.Safe(result.Family)),
		slog.String("reason", report.Safe(result.Reason)), slog.Int64("ms", time.Since(start).Milliseconds()))
	return result, nil
}

// Similar finds the k training samples nearest to an item, or to each file in it, in the first model that has any.
func (j *Job) Similar(ctx context.Context, item malgrain.Item, k int) (matches []malgrain.Match, err error) {
	models := j.scanner.Models()
	scanning := j.scanner.Options()
	options := malgrain.IndexOptions{Options: scanning.Options, Passwords: scanning.Passwords, MaxMemberSize: scanning.MaxMemberSize}
	at := slices.IndexFunc(models, func(m *malgrain.Model) bool { return !m.Info().Pretrained })
	if at < 0 {
		return nil, ErrNoSamples
	}
	err = j.run(ctx, item, resultCost+int64(k)*neighbourCost, func(ctx context.Context, item malgrain.Item) (err error) {
		matches, err = models[at].Index().SimilarTo(ctx, item, k, options)
		return err
	})
	return matches, err
}

// Inspect returns the facts of an item, after those of each file in it.
func (j *Job) Inspect(ctx context.Context, item malgrain.Item) (inspections []malgrain.Inspection, err error) {
	scanning := j.scanner.Options()
	err = j.runCharging(ctx, item, resultCost, func(ctx context.Context, item malgrain.Item, charge func(int64)) error {
		chargeFor := func(in malgrain.Inspection) { charge(inspectionCost(in)) }
		options := malgrain.InspectOptions{Threads: 1, Passwords: scanning.Passwords, MaxMemberSize: scanning.MaxMemberSize, OnFile: chargeFor}
		inspections = slices.Collect(malgrain.Inspect(ctx, slices.Values([]malgrain.Item{item}), options))
		for _, in := range inspections {
			chargeFor(in) // for the answer, in which a document repeats its parts' addresses
		}
		return nil
	})
	return inspections, err
}

// inspectionCost bounds the bytes of one copy of a file's facts, whose lists a hostile file can make long.
func inspectionCost(in malgrain.Inspection) int64 {
	encoded, _ := json.Marshal(in) // if this fails, so will the answer
	values := bytes.Count(encoded, []byte(","))
	return int64(len(encoded) + valueCost*values)
}

// Explain returns the page that explains an item, or the member of it with that path.
// Unless sum is empty, it tells apart members with one path.
func (j *Job) Explain(ctx context.Context, item malgrain.Item, member, sum string) ([]byte, error) {
	var html bytes.Buffer
	err := j.run(ctx, item, j.resultCost(), func(ctx context.Context, item malgrain.Item) error {
		explanation, err := j.scanner.ExplainBySum(ctx, item, member, sum)
		if err != nil {
			return fmt.Errorf("%w: %w", ErrUnexplained, err)
		}
		return page.Explain(&html, explanation)
	})
	if err != nil {
		return nil, err
	}
	return html.Bytes(), j.hold(int64(html.Cap()))
}
