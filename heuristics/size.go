package heuristics

import (
	"cmp"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// Scarcity returns a weight for each resource, so that the weighted sum of a demand is its size:
// the demand as a share of a mean host, counted by how much of that resource all VMs ask for.
// This is the AvgSum measure of Panigrahy and others.
func Scarcity(m *problem.Model) []float64 {
	demand, room := totals(m)
	weights := make([]float64, m.Width())
	for r := range weights {
		if room[r] > 0 {
			weights[r] = demand[r] / room[r] / room[r]
		}
	}
	return weights
}

// Size returns the weighted sum of some quantities.
func Size(quantities []int64, weights []float64) float64 {
	size := 0.0
	for r, quantity := range quantities {
		size += weights[r] * float64(quantity)
	}
	return size
}

// freeSize is the size of what a host has free. An overdrawn resource counts as none.
func freeSize(s *problem.State, h problem.HostID, weights []float64) float64 {
	size := 0.0
	for r, free := range s.Free(h) {
		size += weights[r] * float64(max(free, 0))
	}
	return size
}

// totals returns the demand of all units and the room of all hosts.
func totals(m *problem.Model) (demand, room []float64) {
	demand, room = make([]float64, m.Width()), make([]float64, m.Width())
	for u := range problem.Unit(m.Units()) {
		for r, quantity := range m.Demand(u) {
			demand[r] += float64(quantity)
		}
	}
	for h := range problem.HostID(m.Hosts()) {
		for r, quantity := range m.Room(h) {
			room[r] += float64(quantity)
		}
	}
	return demand, room
}

// Measure turns a demand into one size.
type Measure uint8

// The measures. Each takes the demand of a resource as a share of the mean host.
const (
	AvgSum  Measure = iota // the sum of the shares, weighted by [Scarcity]
	Sum                    // their plain sum
	Product                // the product of those that are not 0
	Max                    // the largest
)

func (measure Measure) on(m *problem.Model) func(demand []int64) float64 {
	weights := Scarcity(m)
	if measure != AvgSum {
		_, room := totals(m)
		for r := range weights {
			weights[r] = float64(m.Hosts()) / max(room[r], 1)
		}
	}
	if measure == AvgSum || measure == Sum {
		return func(demand []int64) float64 { return Size(demand, weights) }
	}
	return func(demand []int64) float64 {
		product, largest := 1.0, 0.0
		for r, quantity := range demand {
			if share := weights[r] * float64(quantity); share > 0 {
				product, largest = product*share, max(largest, share)
			}
		}
		if measure == Max || largest == 0 {
			return largest
		}
		return product
	}
}

func bySizeDecreasing(m *problem.Model, units []problem.Unit) []problem.Unit {
	return sortedBySize(m, units, AvgSum.on(m))
}

// sortedBySize returns the units from the largest down, with equal ones next to each other.
func sortedBySize(m *problem.Model, units []problem.Unit, size func([]int64) float64) []problem.Unit {
	type sized struct {
		size float64
		unit problem.Unit
	}
	order := make([]sized, len(units))
	for i, u := range units {
		order[i] = sized{size(m.Demand(u)), u}
	}
	slices.SortFunc(order, func(a, b sized) int {
		if a.size != b.size {
			return cmp.Compare(b.size, a.size)
		}
		return cmp.Or(m.Compare(a.unit, b.unit), cmp.Compare(a.unit, b.unit))
	})
	sorted := make([]problem.Unit, len(units))
	for i := range order {
		sorted[i] = order[i].unit
	}
	return sorted
}
