package search

import (
	"cmp"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// lanes packs rough copies of the scarcest few quantities of a demand into one word, so that one
// subtraction compares them all. The repair uses it to dismiss most exchanges unpriced.
//
// A lane holds the sum of two rough quantities below a guard bit. With the guard bits set in a,
// those that survive in a-b mark the lanes where a >= b.
type lanes struct {
	resources []int
	// scale turns a quantity into lane steps, of which most is the largest number.
	scale  []float64
	most   float64
	bits   uint
	guards uint64
}

func newLanes(m *problem.Model, demand []int64, scarcity []float64) lanes {
	const mostLanes = 8
	var l lanes
	for r := range demand {
		l.resources = append(l.resources, r)
	}
	slices.SortStableFunc(l.resources, func(a, b int) int {
		return cmp.Compare(float64(demand[b])*scarcity[b], float64(demand[a])*scarcity[a])
	})
	l.resources = l.resources[:min(len(l.resources), mostLanes)]
	l.bits = uint(min(64/len(l.resources), 24))
	l.most = float64(uint64(1)<<(l.bits-2) - 1)
	for _, r := range l.resources {
		var largestUnit, largestRoom int64
		for u := range problem.Unit(m.Units()) {
			largestUnit = max(largestUnit, m.Demand(u)[r])
		}
		for h := range problem.HostID(m.Hosts()) {
			largestRoom = max(largestRoom, m.Room(h)[r])
		}
		l.scale = append(l.scale, l.most/float64(max(1, min(2*largestUnit, largestRoom))))
		l.guards = l.guards<<l.bits | 1<<(l.bits-1)
	}
	return l
}

// down packs the sum of two demands, rounded down.
func (l *lanes) down(a, b []int64) uint64 {
	var word uint64
	for i, r := range l.resources {
		steps := float64(a[r]+b[r]) * l.scale[i]
		word = word<<(l.bits&63) | uint64(min(int64(steps), int64(l.most)))
	}
	return word
}

// headroom packs, rounded up and with the guard bits set, how much more a host can take before
// the overload of one resource alone costs it more than the allowance.
func (l *lanes) headroom(slack []int64, inverseWeights []float64, allowance float64) uint64 {
	var word uint64
	for i, r := range l.resources {
		steps := (float64(slack[r])+allowance*inverseWeights[r])*l.scale[i] + 1
		if steps > l.most {
			steps = l.most
		}
		word = word<<(l.bits&63) | uint64(max(int64(steps), 0))
	}
	return word | l.guards
}
