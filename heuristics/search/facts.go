package search

import (
	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/problem"
)

// facts is what all workers know about the problem. It never changes.
type facts struct {
	// perUnit turns a quantity of each resource into a number of mean units.
	perUnit []float64
	// scarcity weights each resource, so that a mean unit has size 1.
	scarcity []float64
	size     []float32
	// natives lists the units that start on each host, and nativeVMs counts their VMs.
	natives   [][]problem.Unit
	nativeVMs []int
	// anchored marks the hosts that cannot be switched off.
	anchored []bool
	// wanted marks the hosts that some unit may move to.
	wanted []bool
	// homeless marks the units that can go on no host. homelessVMs counts the new VMs among them.
	homeless    map[problem.Unit]bool
	homelessVMs int64
	lanes       lanes
	// divided says that some host has cells.
	divided bool
}

func newFacts(s *problem.State) *facts {
	m := s.Model
	f := &facts{
		perUnit: make([]float64, m.Width()), scarcity: heuristics.Scarcity(m), size: make([]float32, m.Units()),
		natives: make([][]problem.Unit, m.Hosts()), nativeVMs: make([]int, m.Hosts()), anchored: make([]bool, m.Hosts()),
		homeless: map[problem.Unit]bool{}, divided: m.Divided(),
	}
	demand, users := make([]int64, m.Width()), make([]float64, m.Width())
	for u := range problem.Unit(m.Units()) {
		home := m.Home(u)
		if home != problem.NoHost {
			f.natives[home] = append(f.natives[home], u)
			f.nativeVMs[home] += len(m.Members(u))
			f.anchored[home] = f.anchored[home] || m.Fixed(u)
		}
		if (s.Host(u) == problem.NoHost || home != problem.NoHost && !m.Allowed(u, home)) && m.Homeless(u) != "" {
			f.homeless[u] = true
			if home == problem.NoHost {
				f.homelessVMs += int64(len(m.Members(u)))
			}
			continue
		}
		for r, quantity := range m.Demand(u) {
			if quantity > 0 {
				demand[r], users[r] = demand[r]+quantity, users[r]+1
			}
		}
	}
	mean := heuristics.Size(demand, f.scarcity) / float64(max(1, m.Units()))
	for r := range demand {
		f.perUnit[r] = max(users[r], 1) / float64(max(demand[r], 1))
		if mean > 0 {
			f.scarcity[r] /= mean
		}
	}
	for u := range f.size {
		f.size[u] = float32(heuristics.Size(m.Demand(problem.Unit(u)), f.scarcity))
	}
	for h := range f.anchored {
		f.anchored[h] = f.anchored[h] || m.Problem.Hosts[h].KeepOn
	}
	f.wanted = make([]bool, m.Hosts())
	seen := map[int]bool{}
	for u, left := problem.Unit(0), m.Hosts(); int(u) < m.Units() && left > 0; u++ {
		if targets, id := m.Targets(u); !seen[id] {
			seen[id] = true
			for h := range targets.All() {
				if !f.wanted[h] {
					f.wanted[h], left = true, left-1
				}
			}
		}
	}
	f.lanes = newLanes(m, demand, f.scarcity)
	return f
}
