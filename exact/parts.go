package exact

import (
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// part is a set of hosts, with the units that can go on no others.
type part struct {
	hosts []problem.HostID
	units []problem.Unit
	// spread is how many hosts some limit on the part's VMs needs.
	spread int64
	// clique is how many units need a host each, or 0 until that is worked out.
	clique int64
	// cells holds the measures of the hosts' cells, once they are worked out.
	cells []measure
	// patternBound is the pattern program's bound on the first goal, if sharpened.
	patternBound int64
	sharpened    bool
}

// split divides the problem into parts that share no host, so that their bounds add up.
func (x *relaxation) split() []*part {
	if x.parts != nil {
		return x.parts
	}
	leader := make([]problem.HostID, x.Hosts())
	for h := range leader {
		leader[h] = problem.HostID(h)
	}
	find := func(h problem.HostID) problem.HostID {
		for leader[h] != h {
			leader[h] = leader[leader[h]]
			h = leader[h]
		}
		return h
	}
	// anchor is a host of the part in which each unit lies.
	anchor := slices.Repeat([]problem.HostID{problem.NoHost}, x.Units())
	firstTarget, allJoined := map[int]problem.HostID{}, false
	for u := range problem.Unit(x.Units()) {
		if !x.placed[u] {
			continue
		}
		targets, id := x.Targets(u)
		first, known := firstTarget[id]
		if !known {
			first = problem.NoHost
			for h := range targets.All() {
				if first == problem.NoHost {
					first = h
				}
				if allJoined {
					break
				}
				leader[find(h)] = find(first)
			}
			// Every set of targets lies within that of an unrestricted unit.
			allJoined = allJoined || !x.Restricted(u)
			firstTarget[id] = first
		}
		anchor[u] = first
		if home := x.Home(u); first == problem.NoHost {
			anchor[u] = home
		} else if x.mayStay(u) {
			leader[find(home)] = find(first)
		}
	}

	partOf := make([]*part, x.Hosts())
	x.parts = []*part{}
	at := func(h problem.HostID) *part {
		h = find(h)
		if partOf[h] == nil {
			partOf[h] = &part{}
			x.parts = append(x.parts, partOf[h])
		}
		return partOf[h]
	}
	for _, h := range x.usable {
		at(h).hosts = append(at(h).hosts, h)
	}
	for u, h := range anchor {
		if h != problem.NoHost {
			at(h).units = append(at(h).units, problem.Unit(u))
		}
	}
	counts := map[*part]int64{}
	for _, limit := range x.Limits {
		if x.breached || limit.Max == 0 || !x.binds(limit) {
			continue
		}
		clear(counts)
		for _, vm := range limit.Of {
			if h := anchor[x.UnitOf(vm)]; h != problem.NoHost {
				counts[at(h)]++
			}
		}
		for part, count := range counts {
			part.spread = max(part.spread, ceilDiv(count, int64(limit.Max)))
		}
	}
	return x.parts
}
