package heuristics

import (
	"math/bits"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// fitIndex finds the first host, in a fixed order, that accepts a unit. It is a binary tree of
// profiles over blocks of hosts.
type fitIndex struct {
	profiler
	s     *problem.State
	hosts []problem.HostID
	// position is each host's index in hosts, or -1.
	position []int32
	// leaves is the number of blocks, rounded up to a power of two.
	leaves   int
	profiles []float32
}

const hostsPerBlock = 8

func newFitIndex(s *problem.State, hosts []problem.HostID) *fitIndex {
	blocks := (len(hosts) + hostsPerBlock - 1) / hostsPerBlock
	x := &fitIndex{
		profiler: newProfiler(s.Model), s: s, hosts: hosts,
		position: slices.Repeat([]int32{-1}, s.Hosts()), leaves: 1 << bits.Len(uint(max(blocks, 1)-1)),
	}
	x.profiles = make([]float32, 2*x.leaves*len(x.need))
	for at, h := range hosts {
		x.position[h] = int32(at)
	}
	for block := range blocks {
		x.refresh(block)
	}
	return x
}

func (x *fitIndex) node(n int) []float32 { return x.profiles[n*len(x.need):][:len(x.need)] }

// changed takes note of a host's new load.
func (x *fitIndex) changed(h problem.HostID) {
	if at := x.position[h]; at >= 0 {
		x.refresh(int(at) / hostsPerBlock)
	}
}

func (x *fitIndex) refresh(block int) {
	n := x.leaves + block
	clear(x.node(n))
	for _, h := range x.hosts[block*hostsPerBlock : min(len(x.hosts), (block+1)*hostsPerBlock)] {
		x.raise(x.node(n), x.s.Free(h))
	}
	for n /= 2; n > 0 && merge(x.node(n), x.node(2*n), x.node(2*n+1)); {
		n /= 2
	}
}

// placeFirst moves a unit to the first host at or after a position that accepts it, and returns
// that position, or the number of hosts if there is none.
func (x *fitIndex) placeFirst(u problem.Unit, from int) int {
	x.lookFor(x.s.Demand(u))
	at := x.find(u, from)
	if at < len(x.hosts) {
		x.s.Move(u, x.hosts[at])
		x.refresh(at / hostsPerBlock)
	}
	return at
}

func (x *fitIndex) find(u problem.Unit, from int) int {
	if from >= len(x.hosts) {
		return len(x.hosts)
	}
	n := x.leaves + from/hostsPerBlock
	for {
		if x.mayFit(x.node(n)) {
			if n < x.leaves {
				n *= 2
				continue
			}
			first := (n - x.leaves) * hostsPerBlock
			for at := max(first, from); at < min(first+hostsPerBlock, len(x.hosts)); at++ {
				if h := x.hosts[at]; x.s.Fits(u, h) && h != x.s.Host(u) && x.s.Admits(u, h) {
					return at
				}
			}
		}
		// Go to the largest subtree that starts just after this one.
		n++
		if n >>= bits.TrailingZeros(uint(n)); n == 1 {
			return len(x.hosts)
		}
	}
}
