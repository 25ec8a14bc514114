package batch

import (
	"container/heap"
	"math/bits"
)

// cluster follows the free cores of each VM as time goes forward.
type cluster struct {
	free    []int
	idle    int
	lists   []vmList
	places  []place
	runs    []Run
	running byEnd
}

// vmList is VMs in the order in which their cores are taken.
type vmList struct {
	vms []int
	// open has a bit for each position whose VM has a free core.
	open []uint64
}

// place says where a VM is listed.
type place struct{ list, at int }

// newCluster takes lists that together name each VM once.
func newCluster(w *Workload, lists ...[]int) *cluster {
	c := &cluster{free: make([]int, len(w.VMs)), places: make([]place, len(w.VMs)), runs: make([]Run, 0, len(w.Tasks))}
	for list, vms := range lists {
		c.lists = append(c.lists, vmList{vms, make([]uint64, (len(vms)+63)/64)})
		for at, v := range vms {
			c.places[v] = place{list, at}
			c.release(Share{v, w.VMs[v].Cores})
		}
	}
	return c
}

func (c *cluster) release(share Share) {
	c.free[share.VM] += share.Cores
	c.idle += share.Cores
	p := c.places[share.VM]
	c.lists[p.list].open[p.at/64] |= 1 << (p.at % 64)
}

func (c *cluster) advance(now float64) {
	for len(c.running) > 0 && c.running[0].End <= now {
		for _, share := range heap.Pop(&c.running).(*Run).Shares {
			c.release(share)
		}
	}
}

// next returns the first open position, going round from one, or -1.
func (l *vmList) next(from int) int {
	if rest := l.open[from/64] >> (from % 64); rest != 0 {
		return from + bits.TrailingZeros64(rest)
	}
	for _, span := range [...][2]int{{from/64 + 1, len(l.open)}, {0, from/64 + 1}} {
		for word := span[0]; word < span[1]; word++ {
			if l.open[word] != 0 {
				return word*64 + bits.TrailingZeros64(l.open[word])
			}
		}
	}
	return -1
}

// take appends free cores to shares, going round a list from a position. It gives the last position used.
func (c *cluster) take(shares []Share, need, list, from int) ([]Share, int) {
	l := &c.lists[list]
	for from %= len(l.vms); need > 0; {
		at := l.next(from)
		if at < 0 {
			break
		}
		v := l.vms[at]
		cores := min(need, c.free[v])
		shares, from, need = append(shares, Share{v, cores}), at, need-cores
		c.idle -= cores
		if c.free[v] -= cores; c.free[v] == 0 {
			l.open[at/64] &^= 1 << (at % 64)
		}
	}
	return shares, from
}

func (c *cluster) start(run Run) {
	c.runs = append(c.runs, run)
	heap.Push(&c.running, &run)
}

// byEnd implements [heap.Interface].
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
