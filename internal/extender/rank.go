package extender

import (
	"slices"

	"github.com/stowage-solver/stowage/heuristics"
)

// shortlistLength is how many nodes the scheduler's own preferences may choose among.
const shortlistLength = 3

// tier is a class of nodes. Any node of an earlier tier is better than every node of a later one.
type tier int

const (
	inUse tier = iota
	// seemsFull is a node in use on which the scheduler, which knows better, sees room and the view does not.
	seemsFull
	empty
	// emptyWithGPUs is for a pod that has no use for them.
	emptyWithGPUs
	unknown
)

// candidate is a node on offer, judged for one pod.
type candidate struct {
	name  string
	index int
	tier  tier
	cost  float64
}

// before breaks ties by name, because the scheduler offers nodes in no fixed order.
func (c *candidate) before(other *candidate) bool {
	if c.tier != other.tier {
		return c.tier < other.tier
	}
	if c.cost != other.cost {
		return c.cost < other.cost
	}
	return c.name < other.name
}

// shortlist returns the best few nodes that are in use, or else the one node to open. It is empty
// only if names is.
func (v *view) shortlist(requests amounts, names []string) []candidate {
	weights := v.scarcity(requests)
	best := make([]candidate, 0, shortlistLength+1)
	for i, name := range names {
		c := candidate{name: name, index: i, tier: unknown}
		if h := v.hosts[name]; h != nil && h.exists {
			c.tier, c.cost = h.judge(requests, weights[:])
		}
		place := len(best)
		for place > 0 && c.before(&best[place-1]) {
			place--
		}
		if place < shortlistLength {
			best = slices.Insert(best, place, c)
			best = best[:min(len(best), shortlistLength)]
		}
	}
	for len(best) > 1 && best[len(best)-1].tier >= empty {
		best = best[:len(best)-1]
	}
	return best
}

// scarcity is [heuristics.Scarcity] for the pods so far and one more.
func (v *view) scarcity(requests amounts) (weights [width]float64) {
	for r, room := range v.room {
		if room > 0 {
			weights[r] = float64(v.demand[r]+requests[r]) / float64(room) / float64(room)
		}
	}
	return weights
}

// judge prefers the largest of empty nodes. For a node in use, the cost is the size of the room
// that the pod leaves, in which what is stranded counts twice. Room is stranded in so far as a
// larger share of it is free than of the node's fullest resource.
func (h *host) judge(requests amounts, weights []float64) (tier, float64) {
	whole := heuristics.Size(h.allocatable[:], weights)
	if h.workloads == 0 {
		if h.allocatable[gpus] > 0 && requests[gpus] == 0 {
			return emptyWithGPUs, -whole
		}
		return empty, -whole
	}
	var left amounts
	leastShare := 1.0
	for r, allocatable := range h.allocatable {
		left[r] = allocatable - h.used[r] - requests[r]
		if left[r] < 0 && requests[r] > 0 {
			return seemsFull, 0
		}
		left[r] = max(left[r], 0)
		if allocatable > 0 {
			leastShare = min(leastShare, float64(left[r])/float64(allocatable))
		}
	}
	free := heuristics.Size(left[:], weights)
	stranded := free - leastShare*whole
	return inUse, free + stranded
}
