package mip

import (
	"cmp"
	"context"

	"github.com/stowage-solver/stowage/exact"
	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// candidate is a checked assignment.
type candidate struct {
	state *problem.State
	// breaches counts the violations, in which the units of inBreach take part.
	breaches int
	inBreach map[problem.Unit]bool
	// valid says that it breaks nothing new.
	valid bool
}

func newCandidate(m *problem.Model, hosts []problem.HostID) *candidate {
	c := &candidate{state: problem.NewState(m), inBreach: map[problem.Unit]bool{}}
	c.state.Assign(hosts)
	verdict, err := problem.Check(m.Problem, m.Placement(hosts))
	c.breaches, c.valid = len(verdict.Violations), err == nil && len(verdict.NewBreaches()) == 0
	for _, breach := range verdict.Violations {
		for _, vm := range breach.VMs {
			c.inBreach[m.UnitOf(vm)] = true
		}
	}
	return c
}

func (c *candidate) complete() bool { return c.breaches == 0 && c.state.Unplaced() == 0 }

func (c *candidate) reachable() bool {
	if !c.state.Problem.Plannable() {
		return true
	}
	_, err := plan.Reachable(c.state.Model, c.state.Snapshot())
	return err == nil
}

func (c *candidate) score(g int) int64 {
	if g == fewestUnplaced {
		return int64(c.state.Unplaced())
	}
	return c.state.Score(g)
}

// compare is negative if c is the better.
func (c *candidate) compare(other *candidate) int {
	order := cmp.Compare(c.breaches, other.breaches)
	for g := fewestUnplaced; order == 0 && g < len(c.state.Goals); g++ {
		if mine, theirs := c.score(g), other.score(g); !exact.Meets(max(mine, theirs), min(mine, theirs)) {
			order = cmp.Compare(mine, theirs)
		}
	}
	return order
}

func heuristicStart(ctx context.Context, m *problem.Model) (best *candidate, err error) {
	for _, heuristic := range []solvers.Solver{heuristics.FFD, heuristics.Dot{}} {
		answer, err := heuristic.Place(ctx, m, solvers.Options{Threads: 1})
		if err != nil {
			return nil, err
		}
		hosts := make([]problem.HostID, m.Units())
		for u := range hosts {
			hosts[u] = answer.Placement.Host[m.Members(problem.Unit(u))[0]]
		}
		if c := newCandidate(m, hosts); best == nil || c.compare(best) < 0 {
			best = c
		}
	}
	return best, nil
}
