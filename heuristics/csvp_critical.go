package heuristics

import (
	"cmp"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// CriticalThreshold is the share of its demand from which Rahman's thesis (section 6.2.2) calls a VM critical.
const CriticalThreshold = 0.7

// CriticalByUsage derives [problem.VM.Critical] from a history, as the thesis does for [CSVP]: a VM is
// critical in a resource if its mean use is at least the threshold's share of its demand.
// The history has evenly spaced samples for each resource, in the units of the demand. A resource with
// no samples or no demand is not critical, and the result is nil if none is.
func CriticalByUsage(demand []int64, history [][]float64, threshold float64) []bool {
	var critical []bool
	for r, samples := range history[:min(len(history), len(demand))] {
		total := 0.0
		for _, sample := range samples {
			total += sample
		}
		reserved := float64(len(samples)) * float64(demand[r])
		if reserved > 0 && total/reserved >= threshold-holeRounding {
			if critical == nil {
				critical = make([]bool, len(demand))
			}
			critical[r] = true
		}
	}
	return critical
}

func criticalIn(vm *problem.VM, r int) bool { return r < len(vm.Critical) && vm.Critical[r] }

// criticalResources returns up to two resources in which critical VMs ask for most of the fleet.
func criticalResources(m *problem.Model) []int {
	_, room := totals(m)
	shares := make([]float64, m.Width())
	var resources []int
	for r := range shares {
		for i := range m.Problem.VMs {
			if vm := &m.Problem.VMs[i]; criticalIn(vm, r) {
				shares[r] += float64(vm.Demand[r]) / max(room[r], 1)
			}
		}
		if shares[r] > 0 {
			resources = append(resources, r)
		}
	}
	slices.SortStableFunc(resources, func(a, b int) int { return cmp.Compare(shares[b], shares[a]) })
	return resources[:min(len(resources), len(aggregatedRC{}))]
}

// aggregatedRC is, for each of CSVP's resources, the demand of critical VMs less that of the others.
type aggregatedRC [2]int64

func (a aggregatedRC) plus(b aggregatedRC) aggregatedRC {
	return aggregatedRC{a[0] + b[0], a[1] + b[1]}
}

// criticalKind has a bit for each of CSVP's resources in which a unit or host is resource critical (RC).
type criticalKind uint8

const (
	notRC criticalKind = iota
	firstRC
	secondRC
	bothRC
	criticalKinds
)

func (a aggregatedRC) kind() criticalKind {
	kind := notRC
	for i, sum := range a {
		if sum > 0 {
			kind |= 1 << i
		}
	}
	return kind
}
