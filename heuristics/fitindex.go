package heuristics

import (
	"math"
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
	// awake, unless nil, picks the hosts that the profiles must cover.
	awake func(problem.HostID) bool
	runs  map[runKey][][2]int
}

const hostsPerBlock = 8

func newFitIndex(s *problem.State, hosts []problem.HostID) *fitIndex {
	blocks := (len(hosts) + hostsPerBlock - 1) / hostsPerBlock
	x := &fitIndex{
		profiler: newProfiler(s.Model), s: s, hosts: hosts, runs: map[runKey][][2]int{},
		position: slices.Repeat([]int32{-1}, s.Hosts()), leaves: 1 << bits.Len(uint(max(blocks, 1)-1)),
	}
	x.profiles = make([]float32, 2*x.leaves*x.length)
	for at, h := range hosts {
		x.position[h] = int32(at)
	}
	for block := range blocks {
		x.refresh(block)
	}
	return x
}

func (x *fitIndex) node(n int) []float32 { return x.profiles[n*x.length:][:x.length] }

// changed takes note of a host's new load.
func (x *fitIndex) changed(h problem.HostID) {
	if at := x.position[h]; at >= 0 {
		x.refresh(int(at) / hostsPerBlock)
	}
}

// move is [problem.State.Move], with note taken of both hosts.
func (x *fitIndex) move(u problem.Unit, to problem.HostID) {
	from := x.s.Host(u)
	x.s.Move(u, to)
	for _, h := range [...]problem.HostID{from, to} {
		if h != problem.NoHost {
			x.changed(h)
		}
	}
}

func (x *fitIndex) refresh(block int) {
	n := x.leaves + block
	clear(x.node(n))
	for _, h := range x.hosts[block*hostsPerBlock : min(len(x.hosts), (block+1)*hostsPerBlock)] {
		if x.awake == nil || x.awake(h) {
			x.raise(x.node(n), x.s.Free(h))
		}
	}
	for n /= 2; n > 0 && merge(x.node(n), x.node(2*n), x.node(2*n+1)); {
		n /= 2
	}
}

// placeFirst moves a unit to the first host at or after a position that accepts it, and returns
// that position, or the number of hosts if there is none.
func (x *fitIndex) placeFirst(u problem.Unit, from int) int {
	at := x.find(u, from)
	if at < len(x.hosts) {
		x.s.Move(u, x.hosts[at])
		x.refresh(at / hostsPerBlock)
	}
	return at
}

func (x *fitIndex) find(u problem.Unit, from int) int { return x.findFor(u, x.s.Demand(u), from) }

// findFor returns the first position from a given one whose host accepts a unit, or the number of
// hosts. It may pass over those that lack room for a demand, which is at least the unit's.
func (x *fitIndex) findFor(u problem.Unit, demand []int64, from int) int {
	if from >= len(x.hosts) {
		return len(x.hosts)
	}
	if few, confined := x.s.Confined(u); confined {
		return x.findAmong(few, u, from)
	}
	x.lookFor(demand)
	for from < len(x.hosts) {
		at := x.findRoom(u, from)
		if at == len(x.hosts) || x.s.Admits(u, x.hosts[at]) {
			return at
		}
		from = x.after(u, at)
	}
	return len(x.hosts)
}

// findRoom returns the first position from one on whose host has room for the unit.
func (x *fitIndex) findRoom(u problem.Unit, from int) int {
	n := x.leaves + from/hostsPerBlock
	for {
		if x.mayFit(x.node(n)) {
			if n < x.leaves {
				n *= 2
				continue
			}
			first := (n - x.leaves) * hostsPerBlock
			for at := max(first, from); at < min(first+hostsPerBlock, len(x.hosts)); at++ {
				if h := x.hosts[at]; x.s.Fits(u, h) && h != x.s.Host(u) {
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

// after returns the next position worth trying once the rules refuse one. It passes in one step a
// run of hosts that a restriction closes, or that lie in a zone or rack that is barred.
func (x *fitIndex) after(u problem.Unit, at int) int {
	h := x.hosts[at]
	if x.s.Host(u) != problem.NoHost || !movesFreely(x.s.Model, u) {
		return at + 1
	}
	if targets, id := x.s.Targets(u); !targets.Has(h) {
		return x.endOfRun(runKey{targets: id}, at, targets.Has)
	}
	if per := x.s.Barrier(u, h); per != nil {
		return x.endOfRun(runKey{per: per}, at, func(other problem.HostID) bool { return per.Of(other) != per.Of(h) })
	}
	return at + 1
}

type runKey struct {
	targets int
	per     *problem.Domains
}

// endOfRun returns the first position after one whose host ends a run. It remembers the long runs.
func (x *fitIndex) endOfRun(key runKey, at int, ends func(problem.HostID) bool) int {
	const long = 64
	end := at + 1
	for ; end < len(x.hosts) && !ends(x.hosts[end]); end++ {
		if end-at != long {
			continue
		}
		for _, run := range x.runs[key] {
			if run[0] <= at && at < run[1] {
				return run[1]
			}
		}
	}
	if end-at > long {
		known := slices.DeleteFunc(x.runs[key], func(run [2]int) bool { return run[1] == end })
		x.runs[key] = append(known, [2]int{at, end})
	}
	return end
}

func (x *fitIndex) findAmong(hosts []problem.HostID, u problem.Unit, from int) int {
	first := len(x.hosts)
	for _, h := range hosts {
		if at := int(x.position[h]); from <= at && at < first && h != x.s.Host(u) && x.s.Accepts(u, h) {
			first = at
		}
	}
	return first
}

// focus narrows the index to the hosts that might take one of some units, or for nil widens it again.
// In a sorted batch that leaves out most of the nearly full hosts, whose scraps of room would
// otherwise add up to profiles that pass.
func (x *fitIndex) focus(units []problem.Unit, weights []float64) {
	x.awake = nil
	if len(units) > 0 {
		least, most, size := slices.Clone(x.s.Demand(units[0])), slices.Clone(x.s.Demand(units[0])), math.Inf(1)
		for _, u := range units {
			size = min(size, Size(x.s.Demand(u), weights))
			for r, quantity := range x.s.Demand(u) {
				least[r], most[r] = min(least[r], quantity), max(most[r], quantity)
			}
		}
		x.awake = func(h problem.HostID) bool {
			useful := 0.0
			for r, free := range x.s.Free(h) {
				useful += weights[r] * float64(max(0, min(free, most[r])))
			}
			return useful >= size && problem.Fits(least, x.s.Free(h))
		}
	}
	for block := 0; block*hostsPerBlock < len(x.hosts); block++ {
		x.refresh(block)
	}
}
