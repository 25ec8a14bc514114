package problem

import "slices"

// Ration says that the VMs which arrive on a host take at most so much of a resource together.
type Ration struct {
	Resource int
	// Most is by host.
	Most []int64
}

// Ration states a ration. It is tracked, and the search may also exceed it on its way, as it does a capacity.
func (f *Forms) Ration(r Ration) {
	p := f.problem
	var takers []VMID
	for vm := range p.VMs {
		if p.VMs[vm].Demand[r.Resource] > 0 {
			takers = append(takers, VMID(vm))
		}
	}
	if len(takers) == 0 {
		return
	}
	f.Track(takers, func() Tracker { return &rationTracker{problem: p, resource: r.Resource, left: slices.Clone(r.Most)} })
	f.tracked[len(f.tracked)-1].ration = &r
	f.Linear(LinearRule{Write: func(program Program) {
		for h := HostID(0); int(h) < len(p.Hosts) && !program.Abandoned(); h++ {
			strangers := slices.DeleteFunc(slices.Clone(takers), func(vm VMID) bool { return p.Home(vm) == h })
			program.AtMost(loadOn(program, p, strangers, h, r.Resource), float64(r.Most[h]))
		}
	}})
}

// Rations yields the rations that the rules stated.
func (m *Model) Rations(yield func(Ration) bool) {
	for _, tracked := range m.forms.tracked {
		if tracked.ration != nil && !yield(*tracked.ration) {
			return
		}
	}
}

type rationTracker struct {
	problem  *Problem
	resource int
	left     []int64
}

func (t *rationTracker) Delta(vm VMID, from, to HostID) int64 {
	home, quantity := t.problem.Home(vm), t.problem.VMs[vm].Demand[t.resource]
	var delta int64
	if from != NoHost && from != home {
		delta -= min(quantity, max(0, -t.left[from]))
	}
	if to != NoHost && to != home {
		delta += max(0, quantity-max(0, t.left[to]))
	}
	return delta
}

func (t *rationTracker) Apply(vm VMID, from, to HostID) {
	home, quantity := t.problem.Home(vm), t.problem.VMs[vm].Demand[t.resource]
	if from != NoHost && from != home {
		t.left[from] += quantity
	}
	if to != NoHost && to != home {
		t.left[to] -= quantity
	}
}
