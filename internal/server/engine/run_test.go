package engine

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/malgrain/malgrain"
	_ "github.com/malgrain/malgrain/internal/testkit/testenv" // seeds the property tests
)

// scanFor has a job work for that long on an upload.
func scanFor(ctx context.Context, e *Engine, d time.Duration, large bool) error {
	j := &Job{engine: e}
	defer j.Close()
	item, _ := j.Receive("", strings.NewReader("content"))
	if large {
		j.uploaded += largeUpload
		_ = e.budget.take(largeUpload, 0) // there is room
	}
	return j.run(ctx, item, resultCost, func(ctx context.Context, item malgrain.Item) error {
		if content, _ := io.ReadAll(item.Stream); string(content) != "content" {
			return errors.New("the upload was not whole")
		}
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
		return nil
	})
}

func TestLongScansTakeTurnsAndShortOnesPass(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		threads := rapid.IntRange(1, 3).Draw(t, "threads")
		seconds := rapid.SliceOfN(rapid.IntRange(0, 30), 1, 4).Draw(t, "seconds")
		large := rapid.Bool().Draw(t, "large")
		rapid.SyncTest(t, func(t *rapid.T) {
			e := &Engine{Limits: DefaultLimits(), scheduler: newScheduler(threads), budget: budget{limit: 1 << 30}}
			var scans sync.WaitGroup
			for _, s := range seconds {
				scans.Go(func() {
					if err := scanFor(t.Context(), e, time.Duration(s)*time.Second, large); err != nil {
						t.Errorf("a scan of %d s: %v", s, err)
					}
				})
			}
			synctest.Wait()
			began, delay := time.Now(), maxQuickScan
			if large {
				delay = longScan
			}
			if err := scanFor(t.Context(), e, 0, false); err != nil || time.Since(began) > time.Duration(len(seconds))*delay {
				t.Errorf("a short scan, after %v: %v", time.Since(began), err)
			}
			scans.Wait()
			synctest.Wait()
			if load := e.Load(); load != (Load{MaxRunning: 2 * threads}) {
				t.Errorf("left over: %+v", load)
			}
		})
	})
}
