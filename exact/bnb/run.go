package bnb

import (
	"cmp"
	"context"
	"slices"

	"github.com/stowage-solver/stowage/exact"
	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// rank says how good a placement is: its faults, and then a score for each goal. Lower is better.
type rank []int64

const (
	breaches = iota
	unplaced
	firstGoal
)

func (k rank) goal(g int) int64 { return k[firstGoal+g] }

func (k rank) complete() bool { return k[breaches] == 0 && k[unplaced] == 0 }

func (k rank) beats(other rank) bool {
	return cmp.Or(
		slices.Compare(k[:firstGoal], other[:firstGoal]),
		slices.CompareFunc(k[firstGoal:], other[firstGoal:], compareScores),
	) < 0
}

// compareScores takes scores that differ only by rounding as equal.
func compareScores(a, b int64) int {
	if exact.Meets(a, b) && exact.Meets(b, a) {
		return 0
	}
	return cmp.Compare(a, b)
}

// solution is a placement of units that breaks nothing new.
type solution struct {
	hosts []problem.HostID
	rank  rank
}

// run is what the searches of one problem share.
type run struct {
	ctx      context.Context
	model    *problem.Model
	prover   *exact.Prover
	progress func(solvers.Progress)
	// keepsBreaches leaves a breached answer as it is, unless a complete one exists.
	keepsBreaches bool

	// relaxed is the model without its cautious restrictions. order lists its units, largest first.
	relaxed *problem.Model
	order   []problem.Unit

	// best is the best that a plan reaches, and ideal the best of all.
	best, ideal solution
	// floors has, for each goal, a score that no complete placement goes below if it is as good as
	// the best for the goals before.
	floors []int64
	// impossible says that no placement is complete.
	impossible bool

	spent, nextLook, budget int64
	stopped                 bool
}

func (r *run) begin(start problem.Placement) {
	m := r.model
	r.relaxed = m.Incautious()
	r.floors = slices.Repeat([]int64{exact.NoBound}, len(m.Goals))
	s, scarcity := problem.NewState(m), heuristics.Scarcity(m)
	for u := range problem.Unit(m.Units()) {
		r.order = append(r.order, u)
		s.Move(u, start.Host[m.Members(u)[0]])
	}
	slices.SortStableFunc(r.order, func(u, v problem.Unit) int {
		return cmp.Or(
			cmp.Compare(heuristics.Size(m.Demand(v), scarcity), heuristics.Size(m.Demand(u), scarcity)),
			r.relaxed.Compare(v, u),
			cmp.Compare(m.Home(u), m.Home(v)),
		)
	})
	r.ideal, _ = r.judge(s)
	r.adopt(r.ideal)
}

// spend counts work, and reports whether the search may go on.
func (r *run) spend(work int) bool {
	const workPerLook = 100_000
	if r.spent += int64(work); r.spent >= r.nextLook {
		r.nextLook = r.spent + workPerLook
		r.stopped = r.spent > r.budget || r.ctx.Err() != nil
	}
	return !r.stopped
}

func (r *run) stateOf(x solution) *problem.State {
	s := problem.NewState(r.model)
	s.Assign(x.hosts)
	return s
}

// judge ranks a state with the checker, and reports whether it breaks nothing new.
func (r *run) judge(s *problem.State) (solution, bool) {
	r.spend(2000 + 200*(s.Units()+s.Hosts()) + 2000*len(s.Problem.Rules))
	verdict, err := problem.Check(s.Problem, s.Snapshot())
	k := rank{breaches: int64(len(verdict.Violations)), unplaced: int64(s.Unplaced())}
	for g := range s.Goals {
		k = append(k, s.Score(g))
	}
	return solution{slices.Clone(s.Assignment()), k}, err == nil && len(verdict.NewBreaches()) == 0
}

// offer keeps a state's placement if it is valid and better.
func (r *run) offer(s *problem.State) {
	x, valid := r.judge(s)
	if !valid || !x.rank.beats(r.best.rank) {
		return
	}
	if x.rank.beats(r.ideal.rank) {
		r.ideal = x
	}
	if r.reaches(x) {
		r.adopt(x)
	}
}

// reaches reports whether a safe plan leads to a solution.
func (r *run) reaches(x solution) bool {
	m := r.model
	if !m.Problem.Plannable() {
		return true
	}
	r.spend(50_000 + 5000*m.Units())
	end := m.Placement(x.hosts)
	_, err := plan.Reachable(m, end)
	return err == nil
}

func (r *run) adopt(x solution) {
	if x.rank.complete() {
		r.renewFloors(x)
	}
	r.best = x
	if r.progress == nil {
		return
	}
	progress := solvers.Progress{Unplaced: int(x.rank[unplaced])}
	for g, goal := range r.model.Problem.ActiveGoals() {
		form, score := &r.model.Goals[g], x.rank.goal(g)
		progress.Goals = append(progress.Goals, solvers.GoalValue{
			Name: goal.Name(), Value: exact.ValueOf(form, score), Bound: exact.ValueOf(form, min(r.floors[g], score)),
		})
	}
	r.progress(progress)
}

// renewFloors works out the floors that do not hold for a new best. That of a goal assumes that the
// goals before it get no worse, and a gain in one goal may be paid for by any of the later ones.
func (r *run) renewFloors(x solution) {
	stale := 0
	if r.best.rank != nil && r.best.rank.complete() {
		for stale < len(r.floors) && x.rank.goal(stale) <= r.best.rank.goal(stale) {
			stale++
		}
		stale++
	}
	if stale >= len(r.floors) {
		return
	}
	s := r.stateOf(x)
	for g := stale; g < len(r.floors); g++ {
		floor := r.prover.Bound(s, g, false)
		if g == 0 {
			// Bin completion may have proved more.
			floor = max(floor, r.floors[0])
		}
		r.floors[g] = floor
		r.spend(2000 + 200*(s.Units()+s.Hosts()))
	}
}
