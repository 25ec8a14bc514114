package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// By default the heap doubles between collections, which is too often for a small problem and too much for a huge one.
const (
	smallestHeap = 32 << 20
	// largeHeap is the size past which the heap grows by only leastGrowth percent.
	largeHeap   = 1400 << 20
	leastGrowth = 30
)

// paceCollector sets how far the heap may grow, now and after each collection, unless the user has done so.
func paceCollector() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(growthPercent(int64(live[0].Value.Uint64())))
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}

func growthPercent(live int64) int {
	live = max(live, 4<<20) // The runtime counts from no less.
	next := min(max(2*live, smallestHeap), largeHeap)
	return int(max(100*(next-live)/live, leastGrowth))
}
