package wbf

import (
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/simulate/loop"
)

// MDG is minimum distance group: of the hosts that suit and are the fewest hops from the VM's own,
// the one whose draw rises least. For a VM that waits, all hosts are equally near. The thesis does not
// say when to start a host: here one that is off comes after all that are on.
type MDG struct{}

// Place implements [loop.Placement].
func (MDG) Place(v *loop.View, vm problem.VMID, candidates []problem.HostID) problem.HostID {
	home := v.Host[vm]
	if home == problem.NoHost {
		return loop.PABFD{}.Place(v, vm, candidates)
	}
	distances := len(v.Problem.Topology) + 2
	rings := make([][]problem.HostID, 2*distances)
	for _, h := range candidates {
		distance := v.Distance(home, h)
		if !v.On(h) {
			distance += distances
		}
		rings[distance] = append(rings[distance], h)
	}
	for _, ring := range rings {
		if h := (loop.PABFD{}).Place(v, vm, ring); h != problem.NoHost {
			return h
		}
	}
	return problem.NoHost
}

// LargestFirst takes the first host that suits, in falling order of CPU. It is WBF's placement.
type LargestFirst struct{}

// Place implements [loop.Placement].
func (LargestFirst) Place(v *loop.View, vm problem.VMID, candidates []problem.HostID) problem.HostID {
	best, most := problem.NoHost, -1.0
	for _, h := range candidates {
		if capacity := v.Capacity(h); capacity > most && v.Suits(vm, h) {
			best, most = h, capacity
		}
	}
	return best
}
