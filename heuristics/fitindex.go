package heuristics

import (
	"math/bits"

	"github.com/stowage-solver/stowage/problem"
)

// fitIndex finds the first host, in a given order, that accepts a unit.
//
// It is a binary tree over blocks of hosts. A node holds the most that any host below it has free
// of each resource. That alone passes a block in which one host has CPU and another memory, so a
// node also holds the most that any host has of its scarcest resource.
type fitIndex struct {
	s     *problem.State
	hosts []problem.HostID
	// leaves is the number of blocks, rounded up to a power of two.
	leaves int
	// most is by node, and then by resource and lastly the scarcest.
	most []float32
	// scale turns a quantity into a share of the mean host. common marks what all units need.
	scale  []float64
	common []bool
	need   []float32
}

const hostsPerBlock = 8

func newFitIndex(s *problem.State, hosts []problem.HostID) *fitIndex {
	blocks := (len(hosts) + hostsPerBlock - 1) / hostsPerBlock
	x := &fitIndex{s: s, hosts: hosts, leaves: 1 << bits.Len(uint(max(blocks, 1)-1)), need: make([]float32, s.Width()+1)}
	x.most = make([]float32, 2*x.leaves*len(x.need))
	_, room := totals(s.Model)
	for r := range room {
		users := 0
		for u := range problem.Unit(s.Units()) {
			if s.Demand(u)[r] > 0 {
				users++
			}
		}
		x.scale = append(x.scale, float64(s.Hosts())/max(room[r], 1))
		x.common = append(x.common, 2*users > s.Units())
	}
	for block := range blocks {
		x.refresh(block)
	}
	return x
}

func (x *fitIndex) node(n int) []float32 { return x.most[n*len(x.need):][:len(x.need)] }

// raise lifts a node to cover the quantities. The rounding never falls, so it keeps their order.
func (x *fitIndex) raise(node []float32, quantities []int64) {
	scarcest := float32(1e30)
	for r, quantity := range quantities {
		share := float32(float64(max(quantity, 0)) * x.scale[r])
		if share > node[r] {
			node[r] = share
		}
		if share < scarcest && x.common[r] {
			scarcest = share
		}
	}
	if last := len(quantities); scarcest > node[last] {
		node[last] = scarcest
	}
}

func (x *fitIndex) refresh(block int) {
	n := x.leaves + block
	clear(x.node(n))
	for _, h := range x.hosts[block*hostsPerBlock : min(len(x.hosts), (block+1)*hostsPerBlock)] {
		x.raise(x.node(n), x.s.Free(h))
	}
	for n /= 2; n > 0; n /= 2 {
		node, left, right, changed := x.node(n), x.node(2*n), x.node(2*n+1), false
		for i, most := range left {
			if right[i] > most {
				most = right[i]
			}
			changed = changed || node[i] != most
			node[i] = most
		}
		if !changed {
			return
		}
	}
}

// placeFirst moves a unit to the first host at or after a position that accepts it, and returns
// that position, or the number of hosts if there is none.
func (x *fitIndex) placeFirst(u problem.Unit, from int) int {
	clear(x.need)
	x.raise(x.need, x.s.Demand(u))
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
		if x.mayFit(n) {
			if n < x.leaves {
				n *= 2
				continue
			}
			first := (n - x.leaves) * hostsPerBlock
			for at := max(first, from); at < min(first+hostsPerBlock, len(x.hosts)); at++ {
				if h := x.hosts[at]; h != x.s.Host(u) && x.s.Accepts(u, h) {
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

func (x *fitIndex) mayFit(n int) bool {
	node := x.node(n)
	for i, need := range x.need {
		if need > node[i] {
			return false
		}
	}
	return true
}
