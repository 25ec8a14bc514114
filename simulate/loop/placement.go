package loop

import (
	"math"

	"github.com/stowage-solver/stowage/problem"
)

// PABFD is power-aware best fit: the host whose draw rises least, and the first of equals.
type PABFD struct{}

// Place implements [Placement].
func (PABFD) Place(v *View, vm problem.VMID, candidates []problem.HostID) problem.HostID {
	best, least, demand := problem.NoHost, math.Inf(1), v.demand[vm]
	clear(v.ruledOut)
	for _, id := range candidates {
		h := &v.hosts[id]
		empty := len(h.residents) == 0
		if empty && v.ruledOut[h.kind] || !h.hasRoom(demand) {
			continue
		}
		watts := v.AddedWatts(vm, id)
		if watts < least && v.Suits(vm, id) {
			best, least = id, watts
		}
		if empty && watts >= least {
			v.ruledOut[h.kind] = true
		}
	}
	return best
}

// FirstFit takes the first host that suits.
type FirstFit struct{}

// Place implements [Placement].
func (FirstFit) Place(v *View, vm problem.VMID, candidates []problem.HostID) problem.HostID {
	for _, h := range candidates {
		if v.Suits(vm, h) {
			return h
		}
	}
	return problem.NoHost
}
