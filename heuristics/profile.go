package heuristics

import "github.com/stowage-solver/stowage/problem"

// profiler sums up what hosts have free, so that an index can pass over many at once.
//
// A profile holds the most that any of the hosts has of each resource. That alone passes a set in
// which one host has CPU and another memory, so it also holds the most that any has of its
// scarcest resource.
type profiler struct {
	// scale turns a quantity into a share of the mean host. common marks what most units need.
	scale  []float64
	common []bool
	// need is the profile of the unit that is looking for a host.
	need []float32
}

func newProfiler(m *problem.Model) profiler {
	p := profiler{need: make([]float32, m.Width()+1)}
	_, room := totals(m)
	for r := range room {
		users := 0
		for u := range problem.Unit(m.Units()) {
			if m.Demand(u)[r] > 0 {
				users++
			}
		}
		p.scale = append(p.scale, float64(m.Hosts())/max(room[r], 1))
		p.common = append(p.common, 2*users > m.Units())
	}
	return p
}

// raise lifts a profile to cover the quantities. The rounding never falls, so it keeps their order.
func (p *profiler) raise(profile []float32, quantities []int64) {
	scarcest := float32(1e30)
	for r, quantity := range quantities {
		share := float32(float64(max(quantity, 0)) * p.scale[r])
		if share > profile[r] {
			profile[r] = share
		}
		if share < scarcest && p.common[r] {
			scarcest = share
		}
	}
	if last := len(quantities); scarcest > profile[last] {
		profile[last] = scarcest
	}
}

func (p *profiler) lookFor(demand []int64) {
	clear(p.need)
	p.raise(p.need, demand)
}

func (p *profiler) mayFit(profile []float32) bool {
	profile = profile[:len(p.need)]
	for i, need := range p.need {
		if need > profile[i] {
			return false
		}
	}
	return true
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
