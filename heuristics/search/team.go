package search

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/stowage-solver/stowage/exact"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// stage is the search for one goal, during which those before it must get no worse.
type stage struct {
	goal  int
	bound int64
	// A stage has either a deadline, or limits on work without gain and on work in all.
	deadline         time.Time
	patience, budget int64
	// windows, if any, are shared among the workers, which give each windowWork for each of its units.
	windows    [][]problem.HostID
	windowWork int64
}

// solution is a placement of units with its score. No slice changes once it is made.
type solution struct {
	problem.Layout
	score score
}

// team runs workers side by side. They meet after equal amounts of work, never of time, to share
// the best placement, so a run repeats exactly however the goroutines are scheduled.
type team struct {
	ctx     context.Context
	model   *problem.Model
	prover  *exact.Prover
	options solvers.Options
	facts   *facts
	workers []*worker
	// mostWork is [Solver.Work].
	mostWork int64
	// movable says that some running unit is not pinned.
	movable        bool
	startsBreached bool
	// evicts says that the plan will leave some targets to the platform's scheduler.
	evicts bool
	guard  *guard
	// surplus and cellOrder are set only where hosts have cells and VMs are left over.
	surplus   exact.Surplus
	cellOrder []problem.Unit

	// These change only between stages.
	bounds       []int64
	caution      caution
	usedPatterns bool

	// The fields below change only while every worker waits at a meeting.
	best  solution
	stage *stage
	over  bool
	// spell is the work between two meetings. done and gained count work since the stage began.
	spell, done, gained int64

	mutex           sync.Mutex
	met             *sync.Cond
	active, waiting int
	meetings        int
}

func newTeam(ctx context.Context, s *problem.State, prover *exact.Prover, o solvers.Options) *team {
	t := &team{ctx: ctx, model: s.Model, prover: prover, options: o, facts: newFacts(s), caution: free}
	t.met = sync.NewCond(&t.mutex)
	t.bounds = slices.Repeat([]int64{exact.NoBound}, len(s.Goals))
	for u := range problem.Unit(s.Units()) {
		t.movable = t.movable || s.Home(u) != problem.NoHost && !s.Pinned(u)
	}
	start := make(score, firstGoal+len(s.Goals))
	var breaches []problem.Violation
	if s.Problem.Running() || s.Tracked() {
		// Old breaches come before new VMs, so these must not take the room that mending needs.
		if _, valid := start.readBreaches(s); !valid || start.breached() {
			s.Assign(s.Homes())
			breaches, _ = start.readBreaches(s)
		}
	}
	start.readGoals(s, true)
	t.startsBreached = start.breached()
	t.evicts = s.Problem.Plannable() && slices.ContainsFunc(s.Problem.VMs, func(vm problem.VM) bool { return vm.Evicted })
	if t.evicts || t.movable && s.Problem.Plannable() && s.Units() > smallProblem {
		t.guard, t.caution = newGuard(s.Model, t.facts, breaches), noTrading
	}
	t.best = solution{Layout: s.Layout(), score: start}
	t.findSurplus()
	// Each worker has a state of its own, at some 200 bytes a unit.
	const mostUnitsInAll = 6_000_000
	t.workers = make([]*worker, min(max(1, o.Threads), max(2, mostUnitsInAll/max(1, s.Units()))))
	t.workers[0] = newWorker(t, s, 0)
	return t
}

// lead returns the worker whose state holds the best placement between stages.
func (t *team) lead() *worker { return t.workers[0] }

func (t *team) bound(goal int) int64 {
	t.bounds[goal] = t.prover.Bound(t.lead().s, goal, t.best.score.breached())
	t.report()
	return t.bounds[goal]
}

// reached reports whether the best placement leaves the stage nothing to gain.
func (t *team) reached(st *stage) bool { return t.reachedBy(t.best.score, st) }

func (t *team) reachedBy(sc score, st *stage) bool {
	if st.goal == settling {
		return !sc.breached() && sc[unplacedVMs] <= t.facts.homelessVMs+int64(t.surplus.Fewest)
	}
	return exact.Meets(sc.goal(st.goal), st.bound)
}

// run runs a stage, and reports whether it ended because no worker had anything left to try.
func (t *team) run(st *stage) (exhausted bool) {
	t.stage, t.over, t.active = st, false, len(t.workers)
	t.spell, t.done, t.gained = 100_000, 0, 0
	var group sync.WaitGroup
	for i := range t.workers {
		group.Go(func() {
			if t.workers[i] == nil {
				t.workers[i] = newWorker(t, problem.NewState(t.model), i)
			}
			t.workers[i].work(st)
			t.leave()
		})
	}
	group.Wait()
	if st.windows != nil {
		t.mergeWindows()
	}
	t.lead().adopt(t.best)
	return !t.over
}

// meet waits until every active worker has done a spell of work.
func (t *team) meet() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.waiting++; t.waiting == t.active {
		t.confer()
		return
	}
	for meeting := t.meetings; meeting == t.meetings; {
		t.met.Wait()
	}
}

// leave tells the others not to wait for a worker again in this stage.
func (t *team) leave() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.active--; t.waiting == t.active {
		t.confer()
	}
}

// confer holds a meeting: it keeps the best placement, and decides whether the stage is over.
func (t *team) confer() {
	st := t.stage
	t.done += t.spell
	t.spell = min(t.spell*3/2, 4_000_000+int64(t.model.Units())*100)
	var winner *worker
	for _, w := range t.workers {
		if st.windows == nil && w.score.compare(t.best.score, st.goal) < 0 && (winner == nil || slices.Compare(w.score, winner.score) < 0) {
			winner = w
		}
	}
	if winner != nil {
		t.best, t.gained = winner.committed(), t.done
		t.report()
	}
	if t.active > 0 {
		stalled := t.done-t.gained >= st.patience && !slices.ContainsFunc(t.workers, func(w *worker) bool { return w.cooling })
		t.over = t.reached(st) || t.outOfTime() || st.budget > 0 && (t.done >= st.budget || stalled)
	}
	t.waiting = 0
	t.meetings++
	t.met.Broadcast()
}

func (t *team) outOfTime() bool {
	return t.ctx.Err() != nil || !t.stage.deadline.IsZero() && !time.Now().Before(t.stage.deadline)
}

func (t *team) report() {
	if t.options.Progress == nil {
		return
	}
	progress := solvers.Progress{Unplaced: int(t.best.score[unplacedVMs])}
	for g, goal := range t.model.Problem.ActiveGoals() {
		form, reached := &t.model.Goals[g], t.best.score.goal(g)
		progress.Goals = append(progress.Goals, solvers.GoalValue{
			Name: goal.Name(), Value: exact.ValueOf(form, reached), Bound: exact.ValueOf(form, min(t.bounds[g], reached)),
		})
	}
	t.options.Progress(progress)
}
