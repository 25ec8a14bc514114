// Package search is the anytime engine: it improves a placement goal by goal, on every core.
//
// Each step is a transaction. It disturbs the placement (closes a host, lowers the ceiling on
// use, pulls a VM to a better host), repairs the overloads that this causes, and is kept only if
// the result is no worse. Rules hold throughout; only capacity is ever exceeded.
package search

import (
	"context"
	"slices"
	"time"

	"github.com/stowage-solver/stowage/exact"
	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// Solver improves the current placement, with any new VMs added by first fit decreasing.
type Solver struct {
	// Work, if not 0, limits each stage of a run with no time limit. A unit takes roughly a nanosecond.
	Work int64
}

// Name implements [solvers.Solver].
func (Solver) Name() string { return "search" }

// Place implements [solvers.Solver].
func (solver Solver) Place(ctx context.Context, m *problem.Model, o solvers.Options) (solvers.Answer, error) {
	s := problem.NewState(m)
	s.Assign(m.Homes())
	heuristics.Fill(ctx, s, heuristics.FFD)
	return solver.Improve(ctx, s, exact.NewProver(m), o), nil
}

// Improve searches from a state, which it takes over, and returns the best answer that it finds.
//
// With a deadline on the context it runs until then, or until every goal meets its bound. With
// none it stops after an amount of work that depends only on the problem.
func (solver Solver) Improve(ctx context.Context, s *problem.State, prover *exact.Prover, o solvers.Options) solvers.Answer {
	t := newTeam(ctx, s, prover, o)
	t.mostWork, t.usedPatterns = solver.Work, solver.Work > 0
	deadline, timed := ctx.Deadline()
	timed = timed && o.TimeLimit > 0
	if timed && t.evicts {
		// The rehearsal needs the rest.
		deadline = time.Now().Add(time.Until(deadline) / 2)
	} else if timed && t.guard != nil {
		// The last stage must still be vetted.
		deadline = deadline.Add(-min(time.Until(deadline)/4, time.Duration(s.Units())*3*time.Microsecond))
	}
	for pass := 0; ctx.Err() == nil; pass++ {
		before := t.best.score
		ran := t.pass(deadline, timed)
		// Fewer moves for the same hosts can free the moves that another host takes.
		again := pass < 2 && s.Problem.MaxMoves != nil && !slices.Equal(before, t.best.score)
		if !ran || !timed && !again || timed && !time.Now().Before(deadline) {
			break
		}
	}
	if ctx.Err() != nil {
		t.placeLeftovers()
	}
	notes := t.leaveSlack()
	answer := prover.Certify(t.lead().s, t.best.score.breached())
	answer.Notes = notes
	return answer
}

// placeLeftovers hastily places the new VMs that a run which was cut short never got to.
func (t *team) placeLeftovers() {
	s := t.lead().s
	if t.best.score[unplacedVMs] <= t.facts.homelessVMs {
		return
	}
	before := t.best
	heuristics.Fill(t.ctx, s, heuristics.FFD)
	t.best = solution{Layout: s.Layout(), score: before.score}
	t.vet(before)
}

// pass runs one stage for each goal that is not at its bound, and reports whether another pass
// could gain.
func (t *team) pass(deadline time.Time, timed bool) bool {
	m, open := t.model, false
	for goal := settling; goal < len(m.Goals) && t.ctx.Err() == nil; goal++ {
		if goal == 0 && !t.usedPatterns {
			t.usedPatterns = true
			t.usePatterns(deadline, timed)
		}
		st := &stage{goal: goal, bound: exact.NoBound}
		if goal != settling {
			st.bound = t.bound(goal)
		}
		if t.reached(st) {
			continue
		}
		if timed {
			st.deadline = time.Now().Add(time.Duration(float64(time.Until(deadline)) * t.shareOfTime(goal)))
		} else {
			st.patience, st.budget = t.defaultWork(goal)
		}
		before, cautionBefore := t.best, t.caution
		if goal != settling {
			t.shrinkInWindows(st)
		}
		exhausted := t.reached(st) || t.run(st)
		if !t.vet(before) && t.caution != cautionBefore {
			// What vet fell back on may have lost earlier goals too.
			goal = settling - 1
			continue
		}
		open = open || !exhausted && !t.reached(st)
	}
	if slices.ContainsFunc(m.Goals, func(form problem.GoalForm) bool { return form.Peak }) {
		before := t.best
		t.lead().evenOut()
		t.vet(before)
	}
	return open
}

// shareOfTime returns how much of the time left a stage may take.
func (t *team) shareOfTime(goal int) float64 {
	if goal == settling && len(t.surplus.Units) > 0 {
		// The fleet is full, so little is left for the goals to gain.
		return 0.8
	}
	if goal == settling {
		return 0.6
	}
	share := 1.0
	if t.model.Goals[goal].Hinges != nil && goal == len(t.model.Problem.ActiveGoals())-1 && goal < len(t.model.Goals)-1 {
		// Only the moves follow, and hardly any can be undone at no cost to such a goal.
		return 0.95
	}
	for later, form := range t.model.Goals {
		// With few running VMs free to move, as when all are pinned, moves need no time.
		if later > goal && (form.Move == 0 || t.movable) {
			return 0.6
		}
		if form.Peak {
			share = 0.9
		}
	}
	return share
}

// defaultWork returns how much work a stage may do without gain, and in all. A unit of work takes
// roughly a nanosecond.
func (t *team) defaultWork(goal int) (patience, budget int64) {
	units := int64(t.model.Units())
	patience = min(500_000+units*(200_000+units*1000), 500_000_000)
	budget = min(10_000_000+units*1_500_000, mostStageWork) + units*10_000
	if t.mostWork > 0 {
		patience, budget = min(patience, t.mostWork), min(budget, t.mostWork)
	}
	if goal > 0 {
		return patience / 2, budget / 2
	}
	return patience, budget
}
