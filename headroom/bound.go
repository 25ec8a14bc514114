package headroom

import (
	"math"
	"slices"

	"github.com/stowage-solver/stowage/exact"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// certify gives the best option bounds that hold for all answers that survive as it does.
func (c *contest) certify(impossible string) (solvers.Answer, error) {
	m, best := c.model, c.best
	s := problem.NewState(m)
	s.Adopt(best.Placement)
	for h, on := range best.Placement.On {
		if on {
			s.KeepOn(problem.HostID(h))
		}
	}
	answer := exact.NewProver(m).Certify(s, best.breached)
	answer.Notes = best.Notes
	if answer.Impossible == "" && (best.breached || s.Unplaced() > 0) {
		answer.Impossible = impossible
	}
	form := &m.Goals[0]
	onlyHosts := form.On != nil && form.Usage == nil && form.Move == 0 && !form.Intricate()
	if onlyHosts && !best.breached && len(best.hopeless) == 0 {
		bound, err := c.survivalBound(form)
		if err != nil {
			return answer, err
		}
		// Where the losses were too many to try, the answer itself may not survive them all.
		if bound <= s.Score(0) {
			answer.Bounds[0] = max(answer.Bounds[0], exact.ValueOf(form, bound))
		}
	}
	return answer, nil
}

// survivalBound bounds the first goal. What is left after the dearest loss still holds every VM
// that can restart, so it costs at least what any placement of them does, pinned or not.
func (c *contest) survivalBound(form *problem.GoalForm) (int64, error) {
	p, x := c.model.Problem, c.best.site
	q := restartable(keepingOn(p, make([]bool, len(p.Hosts))), p.Start())
	q.Goals = p.ActiveGoals()[:1]
	m, err := problem.Compile(q)
	if err != nil {
		return 0, err
	}
	s := problem.NewState(m)
	for i, h := range c.best.Placement.Host {
		if vm := problem.VMID(i); h != problem.NoHost && !x.bound[x.s.UnitOf(vm)] {
			s.MoveWith(m.UnitOf(vm), h, c.best.Placement.Cells)
		}
	}
	lost, mostDomains := c.lostCost(s, x.clusters, form)
	bound := exact.NewProver(m).Bound(s, 0, false)
	if left := mostDomains - c.need.Spare; c.need.Per != "" && left > 0 {
		// The dearest domains hold at least their share of the cost.
		lost = max(lost, int64(math.Ceil(float64(bound)*float64(c.need.Spare)/float64(left)*(1-1e-12))))
	}
	return bound + lost, nil
}

// lostCost returns the least that the lost hosts cost, in the clusters that some placed unit cannot
// leave. It also returns the most domains in a cluster.
func (c *contest) lostCost(s *problem.State, clusters []*cluster, form *problem.GoalForm) (lost int64, mostDomains int) {
	cheapest := int64(math.MaxInt64)
	for _, cluster := range clusters {
		inside := problem.NewHostSet(s.Hosts())
		least := int64(math.MaxInt64)
		for _, h := range cluster.hosts {
			inside.Add(h)
			least = min(least, form.On[h])
		}
		holds, leaves := false, map[int]bool{}
		for _, h := range cluster.hosts {
			for _, u := range s.Residents(h) {
				targets, id := s.Targets(u)
				if _, known := leaves[id]; !known {
					leaves[id] = !inside.Covers(targets)
				}
				holds = holds || !leaves[id] && (s.Home(u) == problem.NoHost || inside.Has(s.Home(u)))
			}
		}
		if holds {
			lost += int64(c.need.Spare) * least
		}
		cheapest, mostDomains = min(cheapest, least), max(mostDomains, len(cluster.domains))
	}
	if slices.ContainsFunc(s.Assignment(), func(h problem.HostID) bool { return h != problem.NoHost }) {
		lost = max(lost, int64(c.need.Spare)*cheapest)
	}
	return lost, mostDomains
}
