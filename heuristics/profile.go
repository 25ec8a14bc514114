package heuristics

import (
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// profiler sums up what hosts have free, so that an index can pass over many at once.
//
// A profile holds the most that any of the hosts has of each resource. One such list would pass a
// set in which one host has CPU and another memory. So hosts are told apart by the resource that
// they have least of, and a profile has a list for each.
type profiler struct {
	// scale turns a quantity into a share of the mean host.
	scale []float64
	// common marks the resources that most units need. Hosts are told apart by kinds, a few of those.
	common []bool
	kinds  []int
	// length is that of a profile.
	length int
	// need holds the shares of the unit that is looking for a host.
	need, shares []float32
}

func newProfiler(m *problem.Model) profiler {
	const mostKinds = 4
	p := profiler{need: make([]float32, m.Width()), shares: make([]float32, m.Width())}
	_, room := totals(m)
	users := make([]int, m.Width())
	for u := 0; u < m.Units(); u += 1 + m.Units()/10_000 {
		for r, quantity := range m.Demand(problem.Unit(u)) {
			users[r] += int(min(quantity, 1))
		}
	}
	for r := range room {
		p.scale = append(p.scale, float64(m.Hosts())/max(room[r], 1))
		p.common = append(p.common, 2*users[r] >= slices.Max(users))
		if p.common[r] && len(p.kinds) < mostKinds {
			p.kinds = append(p.kinds, r)
		}
	}
	p.length = len(p.kinds) * m.Width()
	return p
}

// measure turns quantities into shares. The rounding never falls, so it keeps their order.
func (p *profiler) measure(shares []float32, quantities []int64) {
	for r, quantity := range quantities {
		shares[r] = float32(float64(max(quantity, 0)) * p.scale[r])
	}
}

// raise lifts a profile to cover what a host has free.
func (p *profiler) raise(profile []float32, free []int64) {
	p.measure(p.shares, free)
	kind := 0
	for i, r := range p.kinds {
		if p.shares[r] < p.shares[p.kinds[kind]] {
			kind = i
		}
	}
	list := profile[kind*len(p.shares):]
	merge(list, p.shares, list)
}

func (p *profiler) lookFor(demand []int64) { p.measure(p.need, demand) }

func (p *profiler) mayFit(profile []float32) bool {
	need := p.need
kinds:
	for i, scarcest := range p.kinds {
		list := profile[i*len(need):][:len(need)]
		if need[scarcest] > list[scarcest] {
			continue
		}
		for r := range need {
			if need[r] > list[r] {
				continue kinds
			}
		}
		return true
	}
	return false
}

// merge makes a profile cover two others, and reports whether that changed it.
func merge(profile, a, b []float32) (changed bool) {
	b, profile = b[:len(a)], profile[:len(a)]
	for i, most := range a {
		if b[i] > most {
			most = b[i]
		}
		changed = changed || profile[i] != most
		profile[i] = most
	}
	return changed
}
