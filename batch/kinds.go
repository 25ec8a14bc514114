package batch

import (
	"cmp"
	"container/heap"
	"math"
	"slices"
)

// Kind is all the VMs of one speed and one extra power. A task may span VMs, so their cores are
// interchangeable: schedulers count them together, and [Assign] picks the VMs afterwards.
type Kind struct {
	Speed, ExtraWatts float64
	Cores             int
	vms               []int
}

// Kinds groups the VMs, the slowest first and, at one speed, the most frugal first.
func (w *Workload) Kinds() []Kind {
	var kinds []Kind
	index := map[[2]float64]int{}
	for v, vm := range w.VMs {
		key := [2]float64{vm.Speed, w.ExtraWatts(v)}
		k, known := index[key]
		if !known {
			k = len(kinds)
			index[key] = k
			kinds = append(kinds, Kind{Speed: key[0], ExtraWatts: key[1]})
		}
		kinds[k].Cores += vm.Cores
		kinds[k].vms = append(kinds[k].vms, v)
	}
	slices.SortFunc(kinds, func(a, b Kind) int {
		return cmp.Or(cmp.Compare(a.Speed, b.Speed), cmp.Compare(a.ExtraWatts, b.ExtraWatts))
	})
	return kinds
}

// Booking is a run whose VMs are not yet picked.
type Booking struct {
	Task       int
	Start, End float64
	// Cores has a count for each of [Workload.Kinds].
	Cores []int
}

// Assign picks VMs for bookings that never hold more cores of a kind than it has. It reorders them.
func Assign(w *Workload, bookings []Booking) Schedule {
	slices.SortFunc(bookings, func(a, b Booking) int { return cmp.Or(cmp.Compare(a.Start, b.Start), a.Task-b.Task) })
	kinds, cluster := w.Kinds(), newCluster(w)
	cursors := make([]int, len(kinds))
	for _, booking := range bookings {
		cluster.advance(booking.Start)
		var shares []Share
		for k, cores := range booking.Cores {
			shares, cursors[k] = cluster.take(shares, cores, kinds[k].vms, cursors[k])
		}
		cluster.start(Run{booking.Task, booking.Start, booking.End, shares})
	}
	return NewSchedule(w, cluster.runs)
}

// finish is when a task ends. That is after its start, even where the sum would round down to it.
func finish(start, seconds, speed float64) float64 {
	return max(start+seconds/speed, math.Nextafter(start, math.Inf(1)))
}

// cluster follows the free cores of each VM as time goes forward.
type cluster struct {
	free    []int
	idle    int
	runs    []Run
	running byEnd
}

func newCluster(w *Workload) *cluster {
	c := &cluster{free: make([]int, len(w.VMs)), idle: w.Cores(), runs: make([]Run, 0, len(w.Tasks))}
	for v, vm := range w.VMs {
		c.free[v] = vm.Cores
	}
	return c
}

func (c *cluster) advance(now float64) {
	for len(c.running) > 0 && c.running[0].End <= now {
		for _, share := range heap.Pop(&c.running).(*Run).Shares {
			c.free[share.VM] += share.Cores
			c.idle += share.Cores
		}
	}
}

// take appends free cores to shares, going round vms from a position. It gives the last position used.
func (c *cluster) take(shares []Share, need int, vms []int, from int) ([]Share, int) {
	at := from
	for i := 0; i < len(vms) && need > 0; i++ {
		at = (from + i) % len(vms)
		if cores := min(need, c.free[vms[at]]); cores > 0 {
			shares = append(shares, Share{vms[at], cores})
			c.free[vms[at]] -= cores
			c.idle -= cores
			need -= cores
		}
	}
	return shares, at
}

func (c *cluster) start(run Run) {
	c.runs = append(c.runs, run)
	heap.Push(&c.running, &run)
}

type byEnd []*Run

func (h byEnd) Len() int           { return len(h) }
func (h byEnd) Less(i, j int) bool { return h[i].End < h[j].End }
func (h byEnd) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *byEnd) Push(run any)      { *h = append(*h, run.(*Run)) }
func (h *byEnd) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
