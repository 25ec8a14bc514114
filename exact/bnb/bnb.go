// Package bnb solves small problems exactly, with any rules and goals, by branch and bound.
//
// If the first goal charges only for hosts, bin completion first finds its least value under
// capacity, restrictions and limits. A general search then assigns unit after unit, and leaves the
// last word on each placement to [problem.Check] and [plan.Reachable].
//
// VMs that must share a host are placed all or none.
package bnb

import (
	"context"
	"math"

	"github.com/stowage-solver/stowage/exact"
	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

const (
	// defaultWork is the budget of a run with no time limit. A unit of work takes roughly a nanosecond.
	defaultWork = 1_000_000_000
	// Beyond these sizes no search is tried.
	mostUnits, mostHosts = 500, 5000
)

// Solver is branch and bound on one thread, started from first fit decreasing. Cut short, it
// returns its best with the bounds proved so far.
type Solver struct{}

// Name implements [solvers.Solver].
func (Solver) Name() string { return "bnb" }

// Refuse implements [solvers.Refuser].
func (s Solver) Refuse(m *problem.Model) error { return solvers.RefuseCells(s, m) }

// Place implements [solvers.Solver].
func (s Solver) Place(ctx context.Context, m *problem.Model, o solvers.Options) (solvers.Answer, error) {
	if err := s.Refuse(m); err != nil {
		return solvers.Answer{}, err
	}
	start := heuristics.Answer(ctx, m, heuristics.FFD)
	if tooLarge(m) {
		start.Notes = append(start.Notes, "the problem is too large for branch and bound, so this is the answer of first fit decreasing")
		return start, nil
	}
	work := int64(defaultWork)
	if o.TimeLimit > 0 {
		work = math.MaxInt64
	}
	r := &run{ctx: ctx, model: m, prover: exact.NewProver(m), progress: o.Progress, budget: work}
	answer, _ := r.solve(start)
	return answer, nil
}

// Finish tries to better a valid answer or prove it best, within an amount of work, of which a unit
// takes roughly a nanosecond. It reports whether it searched to the end. Unlike [Solver], it replaces
// an answer with old breaches only by a complete one, as it cannot weigh their sizes.
func Finish(ctx context.Context, m *problem.Model, prover *exact.Prover, start solvers.Answer, work int64) (solvers.Answer, bool) {
	if tooLarge(m) || m.Divided() {
		return start, false
	}
	r := &run{ctx: ctx, model: m, prover: prover, budget: work, keepsBreaches: true}
	return r.solve(start)
}

func tooLarge(m *problem.Model) bool { return m.Units() > mostUnits || m.Hosts() > mostHosts }

func (r *run) solve(start solvers.Answer) (solvers.Answer, bool) {
	r.begin(start.Placement)
	r.completeBins()
	if !r.impossible {
		newTree(r, false).descend(0)
		r.impossible = !r.stopped && !r.ideal.rank.complete()
	}
	if !r.stopped && !r.best.rank.complete() && !(r.keepsBreaches && r.best.rank[breaches] > 0) {
		newTree(r, true).descend(0)
	}
	answer := r.certify()
	answer.Notes = start.Notes
	return answer, !r.stopped
}

// certify adds what the search has proved to what the prover can.
func (r *run) certify() solvers.Answer {
	best, p := r.best.rank, r.model.Problem
	answer := r.prover.Certify(r.stateOf(r.best), best[breaches] > 0)
	if r.impossible && answer.Impossible == "" {
		answer.Impossible = "a complete search shows that every placement of all the VMs breaks a capacity or a rule"
	}
	// A bound on a breached answer must hold for answers with more breaches too, which were cut off.
	proved := !r.stopped && best[breaches] == 0 && r.ideal.rank[unplaced] == best[unplaced]
	ideal := r.model.Placement(r.ideal.hosts)
	for g, goal := range p.ActiveGoals() {
		// Spare room is scored as a share of what is free once every VM is placed.
		proved = proved && (best[unplaced] == 0 || r.model.Goals[g].Spare == nil)
		switch value := goal.Value(p, answer.Placement); {
		case proved && compareScores(r.ideal.rank.goal(g), best.goal(g)) == 0:
			answer.Bounds[g] = value
		case proved:
			// No plan reaches the ideal placement, which says nothing of the later goals.
			answer.Bounds[g], proved = min(value, goal.Value(p, ideal)), false
		case best.complete() && exact.Meets(best.goal(g), r.floors[g]):
			answer.Bounds[g] = value
		case best.complete():
			answer.Bounds[g] = max(answer.Bounds[g], exact.ValueOf(&r.model.Goals[g], r.floors[g]))
		}
	}
	return answer
}
