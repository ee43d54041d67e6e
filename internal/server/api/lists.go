package api

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"sync"
	"time"

	"github.com/malgrain/malgrain/internal/server/engine"
)

// A listsDigest stands for the allow and deny lists, so that a client can tell which of its results a reload has outdated.
// It is worked out once for each load, since lists can be long.
type listsDigest struct {
	mutex    sync.Mutex
	loadedAt time.Time
	digest   string
}

func (d *listsDigest) current(e *engine.Engine) string {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	loadedAt := e.LoadedAt()
	if loadedAt.Equal(d.loadedAt) {
		return d.digest
	}
	options := e.Models().Options()
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(options.Lists) // neither the values nor the hash can fail
	d.loadedAt = loadedAt
	d.digest = hex.EncodeToString(hash.Sum(nil)[:8])
	return d.digest
}
