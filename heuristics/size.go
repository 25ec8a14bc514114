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

// bySizeDecreasing returns the units from the largest down, with equal ones next to each other.
func bySizeDecreasing(m *problem.Model, units []problem.Unit) []problem.Unit {
	type sized struct {
		size float64
		unit problem.Unit
	}
	weights := Scarcity(m)
	order := make([]sized, len(units))
	for i, u := range units {
		order[i] = sized{Size(m.Demand(u), weights), u}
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
