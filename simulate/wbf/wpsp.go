package wbf

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/simulate/loop"
)

// WPSP is weighted Pearson selection: the VM that most drives its host's CPU, and least the traffic
// inside that host. The thesis gives no formula. Ours is the first influence less the second, each
// being the VM's correlation with the host's total times its share of that total.
//
// It sees traffic only in a loop that has been passed to [Policy], and serves that one loop.
type WPSP struct {
	// traffic has the last steps' flows, oldest first. Each is there in both directions, sorted by A.
	traffic [][]problem.Flow
}

func (w *WPSP) record(flows []problem.Flow) {
	var both []problem.Flow
	if len(w.traffic) == window {
		both = w.traffic[0][:0]
		w.traffic = slices.Delete(w.traffic, 0, 1)
	}
	for _, flow := range flows {
		both = append(both, flow, problem.Flow{A: flow.B, B: flow.A, Rate: flow.Rate})
	}
	slices.SortFunc(both, func(a, b problem.Flow) int { return cmp.Compare(a.A, b.A) })
	w.traffic = append(w.traffic, both)
}

// Select implements [loop.Selection].
func (w *WPSP) Select(v *loop.View, h problem.HostID, movable []problem.VMID) problem.VMID {
	residents, samples := v.Residents(h), 1
	for _, vm := range residents {
		samples = max(samples, min(window, len(v.History[vm])))
	}
	here := make(map[problem.VMID]bool, len(residents))
	for _, vm := range residents {
		here[vm] = true
	}
	cpu := influences(residents, func(vm problem.VMID) []float64 { return recentDemand(v, vm, samples) })
	network := influences(residents, func(vm problem.VMID) []float64 { return w.trafficWith(vm, here) })
	return slices.MaxFunc(movable, func(a, b problem.VMID) int { return cmp.Compare(cpu[a]-network[a], cpu[b]-network[b]) })
}

// recentDemand takes a young VM to have always asked for what it first did.
func recentDemand(v *loop.View, vm problem.VMID, samples int) []float64 {
	series, history := slices.Repeat([]float64{v.Demand(vm)}, samples), v.History[vm]
	if len(history) > 0 {
		for i := range series {
			series[i] = float64(history[max(0, len(history)-samples+i)])
		}
	}
	return series
}

func (w *WPSP) trafficWith(vm problem.VMID, peers map[problem.VMID]bool) []float64 {
	series := make([]float64, len(w.traffic))
	for step, flows := range w.traffic {
		i, _ := slices.BinarySearchFunc(flows, vm, func(f problem.Flow, vm problem.VMID) int { return cmp.Compare(f.A, vm) })
		for ; i < len(flows) && flows[i].A == vm; i++ {
			if peers[flows[i].B] {
				series[step] += flows[i].Rate
			}
		}
	}
	return series
}

// influences weights each series' correlation with the total by its share. Of a steady total, the share alone counts.
func influences(vms []problem.VMID, seriesOf func(problem.VMID) []float64) map[problem.VMID]float64 {
	all := make([][]float64, len(vms))
	for i, vm := range vms {
		all[i] = seriesOf(vm)
	}
	total := make([]float64, len(all[0]))
	for _, series := range all {
		floats.Add(total, series)
	}
	sum, influence := floats.Sum(total), make(map[problem.VMID]float64, len(vms))
	if sum == 0 {
		return influence
	}
	steady := slices.Min(total) == slices.Max(total)
	for i, vm := range vms {
		correlation := 1.0
		if !steady {
			correlation = stat.Correlation(all[i], total, nil)
		}
		if !math.IsNaN(correlation) {
			influence[vm] = correlation * floats.Sum(all[i]) / sum
		}
	}
	return influence
}
