package batch

import (
	"cmp"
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
	kinds := w.Kinds()
	lists, cursors := make([][]int, len(kinds)), make([]int, len(kinds))
	for k, kind := range kinds {
		lists[k] = kind.vms
	}
	cluster := newCluster(w, lists...)
	for _, booking := range bookings {
		cluster.advance(booking.Start)
		var shares []Share
		for k, cores := range booking.Cores {
			shares, cursors[k] = cluster.take(shares, cores, k, cursors[k])
		}
		cluster.start(Run{booking.Task, booking.Start, booking.End, shares})
	}
	return NewSchedule(w, cluster.runs)
}

// finish is when a task ends. That is after its start, even where the sum would round down to it.
func finish(start, seconds, speed float64) float64 {
	return max(start+seconds/speed, math.Nextafter(start, math.Inf(1)))
}
