package clamd

import (
	"fmt"
	"runtime"

	"github.com/malgrain/malgrain/internal/server/conns"
)

// stats has the lines that clamdtop and monitoring scripts parse. It names no file, as any client may ask.
// The heap is Go's, and the one memory pool is the bytes in flight.
func (s *Server) stats() string {
	load := s.Engine.Load()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	mib := func(bytes uint64) float64 { return float64(bytes) / (1 << 20) }
	heap := memory.HeapSys - memory.HeapReleased
	inFlight := mib(uint64(load.InFlight))
	return fmt.Sprintf("POOLS: 1\n\nSTATE: VALID PRIMARY\n"+
		"THREADS: live %d  idle %d max %d idle-timeout %.0f\n"+
		"QUEUE: %d items\n\n"+
		"MEMSTATS: heap %.3fM mmap 0.000M used %.3fM free %.3fM releasable %.3fM pools 1 pools_used %.3fM pools_total %.3fM\nEND",
		load.MaxRunning, load.MaxRunning-load.Running, load.MaxRunning, conns.IdleTimeout.Seconds(),
		load.Queued,
		mib(heap), mib(memory.HeapAlloc), mib(heap-memory.HeapAlloc), mib(memory.HeapIdle-memory.HeapReleased), inFlight, inFlight)
}
