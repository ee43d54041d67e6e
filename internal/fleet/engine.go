package fleet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/hashicorp/golang-lru/v2/expirable"
	"golang.org/x/sync/singleflight"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/likeness"
)

// An engine does a run's work on one item.
type engine func(context.Context, malgrain.Item) answer

func scanning(scanner *malgrain.Scanner) engine {
	return func(ctx context.Context, item malgrain.Item) answer {
		return answerOf(scanner.ScanItem(ctx, item))
	}
}

func extracting(extractor *malgrain.Extractor) engine {
	return func(ctx context.Context, item malgrain.Item) answer {
		full := extractor.Extract(ctx, malgrain.Sample{Item: item})
		r := row{Caveat: full.Caveat, Size: full.Size, Values: full.Values, SHA256: full.SHA256[:]}
		if full.Err != nil {
			r.Err = full.Err.Error()
		}
		if full.Signature != nil {
			r.Signature = full.Signature[:]
		}
		return answer{Row: r}
	}
}

// of undoes what extracting did.
func (r row) of(sample malgrain.Sample) malgrain.Row {
	full := malgrain.Row{Sample: sample, Caveat: r.Caveat, Size: r.Size, Values: r.Values}
	copy(full.SHA256[:], r.SHA256)
	if r.Err != "" {
		full.Err = errors.New(r.Err)
	}
	if r.Signature != nil {
		full.Signature = new(likeness.Signature)
		copy(full.Signature[:], r.Signature)
	}
	return full
}

const (
	cachedModels = 8
	cachedRuns   = 16
	// rememberFor is how long a worker keeps a run's key and passwords before it has to ask again.
	rememberFor = 2 * time.Minute
)

// A setup is all that a worker needs for a run's jobs.
type setup struct {
	store  *store
	engine engine
}

// An incompatibleError says why a worker can never serve a run.
type incompatibleError struct{ error }

// setups builds and caches a worker's setups.
type setups struct {
	client   *Client
	threads  int
	building singleflight.Group
	byRun    *expirable.LRU[string, *setup]
	models   *lru.Cache[string, *malgrain.Model] // by their objects' names
}

func newSetups(client *Client, threads int) *setups {
	models, _ := lru.New[string, *malgrain.Model](cachedModels) // fails only for a size below 1
	return &setups{client: client, threads: threads, models: models, byRun: expirable.NewLRU[string, *setup](cachedRuns, nil, rememberFor)}
}

func (s *setups) get(ctx context.Context, run string) (*setup, error) {
	if known, ok := s.byRun.Get(run); ok {
		return known, nil
	}
	built, err, _ := s.building.Do(run, func() (any, error) {
		built, err := s.build(ctx, run)
		if err == nil {
			s.byRun.Add(run, built)
		}
		return built, err
	})
	return built.(*setup), err
}

func (s *setups) forget(run string) { s.byRun.Remove(run) }

func (s *setups) build(ctx context.Context, run string) (*setup, error) {
	info, err := s.client.ask(ctx, run, notice{Verb: hello})
	if err != nil {
		return nil, err
	}
	if info.Protocol != protocol {
		return nil, incompatibleError{fmt.Errorf("the run speaks version %d of the protocol, and the worker version %d", info.Protocol, protocol)}
	}
	bucket, err := s.client.js.Stream(ctx, bucketPrefix+run)
	if err != nil {
		return nil, err
	}
	store, err := newStore(s.client, run, bucket, info.Key)
	if err != nil {
		return nil, incompatibleError{err}
	}
	encoded, err := store.get(ctx, info.Spec)
	if err != nil {
		return nil, err
	}
	wanted, err := decode[spec](encoded)
	if err != nil {
		return nil, incompatibleError{err}
	}
	work, err := s.engineFor(ctx, store, wanted)
	return &setup{store, work}, err
}

func (s *setups) engineFor(ctx context.Context, store *store, wanted spec) (engine, error) {
	switch {
	case wanted.Scan != nil:
		var models []*malgrain.Model
		for _, stored := range wanted.Models {
			model, err := s.model(ctx, store, stored)
			if err != nil {
				return nil, err
			}
			models = append(models, model)
		}
		wanted.Scan.Threads = s.threads
		scanner, err := malgrain.NewMultiScanner(models, *wanted.Scan)
		if err != nil {
			return nil, incompatibleError{err}
		}
		return scanning(scanner), nil
	case wanted.Extract != nil:
		extractor, err := malgrain.NewExtractor(*wanted.Extract)
		if err != nil {
			return nil, incompatibleError{err}
		}
		if !maps.Equal(extractor.Versions(), wanted.Versions) {
			return nil, incompatibleError{fmt.Errorf("the run has the feature versions %v, and the worker %v", wanted.Versions, extractor.Versions())}
		}
		return extracting(extractor), nil
	}
	return nil, incompatibleError{errors.New("the run asks for a kind of work that the worker does not know")}
}

func (s *setups) model(ctx context.Context, store *store, stored object) (*malgrain.Model, error) {
	if model, ok := s.models.Get(stored.Name); ok {
		return model, nil
	}
	encoded, err := store.get(ctx, stored)
	if err != nil {
		return nil, err
	}
	model, err := malgrain.ParseModel(encoded) // which checks the feature versions
	if err != nil {
		return nil, incompatibleError{err}
	}
	if hash := model.Info().Hash; modelPrefix+hash != stored.Name {
		return nil, incompatibleError{fmt.Errorf("the stored %s has the hash %s", stored.Name, hash)}
	}
	s.models.Add(stored.Name, model)
	return model, nil
}
