// Package engine is what the service's protocols share: the current models, the limits on work in flight, and the metrics.
package engine

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/malgrain/malgrain"
	"github.com/malgrain/malgrain/internal/base/parallel"
)

// Limits bounds what clients can make the service hold and wait for.
type Limits struct {
	MaxSize             int64         // of one upload
	MaxInFlight         int64         // of all uploads and results together
	MaxConnections      int           // on each listener
	ReadTimeout         time.Duration // how long an HTTP client may stall
	ClamdCommandTimeout time.Duration // how long a clamd client may take to send its first command
	ClamdReadTimeout    time.Duration // and how long it may be silent after that
	QueueTimeout        time.Duration // how long a sample waits for a core
	LongQueueTimeout    time.Duration // how long one that has proved long waits for others like it
	ScanTimeout         time.Duration // how long a scan may take
}

// DefaultLimits returns the limits that hold unless a flag says otherwise.
func DefaultLimits() Limits {
	return Limits{
		MaxSize: 256 << 20, MaxInFlight: 512 << 20, MaxConnections: 2048,
		ReadTimeout: 10 * time.Second, QueueTimeout: 10 * time.Second, LongQueueTimeout: 2 * time.Minute, ScanTimeout: 5 * time.Minute,
		ClamdCommandTimeout: 30 * time.Second, ClamdReadTimeout: 2 * time.Minute, // the defaults of clamd.conf(5)
	}
}

// An Engine scans for every protocol. It is safe for concurrent use.
type Engine struct {
	Limits  Limits
	Log     *slog.Logger
	Metrics *Metrics
	Threads int

	load      func() (Models, error)
	reloading sync.Mutex
	current   atomic.Pointer[loaded]
	budget    budget
	scheduler *scheduler
}

// Models is a scanner, and the name of each of its models' files.
type Models struct {
	*malgrain.Scanner
	Files []string
}

type loaded struct {
	Models
	at          time.Time
	listsDigest func() string // worked out when it is first needed, since lists can be long
}

// New calls load for the first models, as Reload does for later ones.
func New(load func() (Models, error), limits Limits, log *slog.Logger) (*Engine, error) {
	models, err := preloaded(load)
	if err != nil {
		return nil, err
	}
	e := &Engine{Limits: limits, Log: log, Threads: parallel.Threads(models.Options().Threads), load: load}
	e.budget.limit = limits.MaxInFlight
	e.scheduler = newScheduler(e.Threads)
	e.Metrics = newMetrics(e)
	e.install(models)
	return e, nil
}

// preloaded returns models that no longer need their files, which may be overwritten while the service runs.
func preloaded(load func() (Models, error)) (Models, error) {
	models, err := load()
	if err != nil {
		return Models{}, err
	}
	for i, model := range models.Models() {
		if err := model.Preload(); err != nil {
			return Models{}, fmt.Errorf("%s: %w", models.Files[i], err)
		}
	}
	return models, nil
}

// Models returns the models that new jobs use.
func (e *Engine) Models() Models { return e.current.Load().Models }

// LoadedAt returns when they were loaded.
func (e *Engine) LoadedAt() time.Time { return e.current.Load().at }

// ListsDigest stands for the allow and deny lists, so that a client can tell which of its results a reload has outdated.
func (e *Engine) ListsDigest() string { return e.current.Load().listsDigest() }

func (m Models) digestOfLists() string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(m.Options().Lists) // neither the values nor the hash can fail
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

// Reload loads the models again. Jobs that have begun keep theirs, and after a failure so does everyone.
func (e *Engine) Reload() error {
	e.reloading.Lock()
	defer e.reloading.Unlock()
	models, err := preloaded(e.load)
	if err == nil && len(models.Files) == 0 && len(e.Models().Files) > 0 {
		err = errors.New("the folder of models is empty now")
	}
	if err != nil {
		e.Metrics.reloads.WithLabelValues("failed").Inc()
		e.Log.Error("reload failed; the old model is still serving", "error", err)
		return err
	}
	e.install(models)
	e.Metrics.reloads.WithLabelValues("ok").Inc()
	return nil
}

func (e *Engine) install(models Models) {
	e.current.Store(&loaded{models, time.Now(), sync.OnceValue(models.digestOfLists)})
	e.Metrics.model.Reset()
	if len(models.Files) == 0 {
		e.Log.Warn(`there is no model, so programs are unknown: fetch some with "malgrain pull ember2024"`)
	}
	for i, model := range models.Models() {
		info := model.Info()
		e.Metrics.model.WithLabelValues(info.Hash, info.Recipe).Set(1)
		e.Log.Info("model loaded", "file", models.Files[i], "model", info.Hash, "recipe", info.Recipe, "input", models.Options().Input)
	}
}
