package problem

import (
	"cmp"
	"slices"
)

// Pool is a set of hosts, and the summed demand of the units that can end on no others.
type Pool struct {
	Hosts  HostSet
	Demand []int64
}

// Pools returns the few such sets that matter most among some units: the hosts open to any of
// them, and the most common sets of targets. It leaves out a set of all the hosts.
func (m *Model) Pools(units []Unit) []Pool {
	const most = 12
	count, demand := make([]int, len(m.targets)), make([]int64, len(m.targets)*m.width)
	for _, u := range units {
		unit := &m.units[u]
		if unit.home != NoHost && !m.targets[unit.targets].Has(unit.home) {
			continue
		}
		count[unit.targets]++
		for r, quantity := range m.Demand(u) {
			demand[int(unit.targets)*m.width+r] += quantity
		}
	}
	var used []int
	anyOf := NewHostSet(m.Hosts())
	for id, set := range m.targets {
		if count[id] > 0 {
			used = append(used, id)
			anyOf.unite(set)
		}
	}
	slices.SortStableFunc(used, func(a, b int) int { return cmp.Compare(count[b], count[a]) })
	sets := []HostSet{anyOf}
	for _, id := range used[:min(len(used), most)] {
		if !m.targets[id].Covers(anyOf) {
			sets = append(sets, m.targets[id])
		}
	}
	var pools []Pool
	for _, set := range sets {
		if set.Len() == m.Hosts() {
			continue
		}
		pool := Pool{Hosts: set, Demand: make([]int64, m.width)}
		for _, id := range used {
			if set.Covers(m.targets[id]) {
				for r := range pool.Demand {
					pool.Demand[r] += demand[id*m.width+r]
				}
			}
		}
		pools = append(pools, pool)
	}
	return pools
}

// PoolsOf returns a bit for each of the pools that holds a host.
func PoolsOf(pools []Pool, h HostID) int64 {
	var mask int64
	for i, pool := range pools {
		if pool.Hosts.Has(h) {
			mask |= 1 << i
		}
	}
	return mask
}
