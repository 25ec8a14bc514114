// Package solvertest is the conformance suite that every solver passes, and the brute force that
// small answers are compared with.
//
// The suite holds a solver to the contract of [solvers.Solver], and asks it to solve problems with
// plenty of room in full. It does not ask for good values of the goals, only for true bounds.
// A [solvers.Refuser] is excused from the problems that it refuses.
package solvertest

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// Run runs the conformance suite on a solver, as subtests of t.
func Run(t *testing.T, s solvers.Solver) {
	t.Helper()
	for _, c := range slices.Concat(fleetCases, ruleCases, runningCases, cellCases, goalCases(), customCases) {
		t.Run(c.name, func(t *testing.T) { c.run(t, s) })
	}
	t.Run("repeats itself", func(t *testing.T) { testRepeats(t, s) })
	t.Run("serves calls at once", func(t *testing.T) { testConcurrentCalls(t, s) })
	t.Run("answers when cut short", func(t *testing.T) { testCutShort(t, s) })
	t.Run("reports progress one call at a time", func(t *testing.T) { testProgress(t, s) })
	t.Run("agrees with brute force", func(t *testing.T) { testRandomProblems(t, s) })
}

func testRandomProblems(t *testing.T, s solvers.Solver) {
	for n := range uint64(200) {
		if err := Verify(t.Context(), s, MixedSeed(n)); err != nil {
			t.Errorf("RandomProblem(%d): %v", MixedSeed(n), err)
		}
	}
}

// scenario is a problem and what every solver must make of it.
type scenario struct {
	name string
	// change turns the roomy problem into the one to solve.
	change func(p *problem.Problem)
	// expect judges the result. Nil asks for a complete one.
	expect func(t *testing.T, p *problem.Problem, r *solvers.Result)
	// mayRefuse is the name of a rule that the solver may refuse, by an error that names it.
	mayRefuse string
}

func (c scenario) run(t *testing.T, s solvers.Solver) {
	for _, threads := range []int{1, 2} {
		p, pristine := roomy(), roomy()
		c.change(p)
		c.change(pristine)
		r, err := solvers.Solve(t.Context(), s, p, solvers.Options{Seed: 1, Threads: threads})
		if refusal := refusalOf(s, p); refusal != nil {
			if err := judgeRefusal(refusal, err); err != nil {
				t.Fatal(err)
			}
			t.Skip(refusal)
		}
		if err != nil && c.mayRefuse != "" && refuses(err, c.mayRefuse) {
			t.Skipf("the solver refuses the rule: %v", err)
		}
		if err != nil {
			t.Fatalf("%d threads: %v", threads, err)
		}
		if !reflect.DeepEqual(p, pristine) {
			t.Errorf("the solver changed the problem")
		}
		if c.expect == nil {
			expectComplete(t, p, r)
		} else {
			c.expect(t, p, r)
		}
	}
}

// refuses tells a solver's own refusal of a rule from an answer that Solve caught breaking it.
func refuses(err error, rule string) bool {
	return strings.Contains(err.Error(), rule) && !strings.Contains(err.Error(), "wrong answer")
}

func expectComplete(t *testing.T, _ *problem.Problem, r *solvers.Result) {
	t.Helper()
	if !r.Status.Complete() {
		t.Errorf("status is %s, though there is room: placement %v, unplaced %v, violations %v",
			r.Status, r.Placement.Host, r.Unplaced, r.Violations)
	}
}

func solve(ctx context.Context, t *testing.T, s solvers.Solver, p *problem.Problem, o solvers.Options) *solvers.Result {
	t.Helper()
	r, err := solvers.Solve(ctx, s, p, o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// crowdedFor returns the crowded problems, of new and of running VMs, that a solver takes.
func crowdedFor(s solvers.Solver) []*problem.Problem {
	return slices.DeleteFunc([]*problem.Problem{crowded(false), crowded(true)}, func(p *problem.Problem) bool { return refusalOf(s, p) != nil })
}

func testRepeats(t *testing.T, s solvers.Solver) {
	for _, p := range crowdedFor(s) {
		for _, threads := range []int{1, 3} {
			o := solvers.Options{Seed: 7, Threads: threads}
			first, second := solve(t.Context(), t, s, p, o), solve(t.Context(), t, s, p, o)
			if !reflect.DeepEqual(first.Placement, second.Placement) || !slices.Equal(first.Goals, second.Goals) {
				t.Errorf("%d threads: two runs differ:\n%v %v\n%v %v", threads, first.Goals, first.Placement.Host, second.Goals, second.Placement.Host)
			}
			if first.Stop != solvers.Finished {
				t.Errorf("a run with no limit stopped as %q", first.Stop)
			}
		}
	}
}

func testConcurrentCalls(t *testing.T, s solvers.Solver) {
	p, o := crowded(false), solvers.Options{Threads: 1}
	alone := solve(t.Context(), t, s, p, o)
	var calls sync.WaitGroup
	for range 2 {
		calls.Go(func() {
			r, err := solvers.Solve(t.Context(), s, p, o)
			if err != nil {
				t.Error(err)
			} else if !reflect.DeepEqual(r.Placement, alone.Placement) {
				t.Error("the answer changes when another call runs beside it")
			}
		})
	}
	calls.Wait()
}

// testCutShort relies on Solve, which returns no result that fails the check.
func testCutShort(t *testing.T, s solvers.Solver) {
	for _, p := range crowdedFor(s) {
		before, cancel := context.WithCancel(t.Context())
		cancel()
		if r := solve(before, t, s, p, solvers.Options{Threads: 2}); r.Stop != solvers.Cancelled {
			t.Errorf("a run that was cancelled before it began stopped as %q", r.Stop)
		}

		// The timer is for solvers that report no progress.
		during, cancel := context.WithCancel(t.Context())
		timer := time.AfterFunc(20*time.Millisecond, cancel)
		solve(during, t, s, p, solvers.Options{Threads: 2, TimeLimit: time.Hour, Progress: func(solvers.Progress) { cancel() }})
		timer.Stop()
		cancel()

		for _, limit := range []time.Duration{time.Nanosecond, 10 * time.Millisecond} {
			solve(t.Context(), t, s, p, solvers.Options{Threads: 2, TimeLimit: limit})
		}
	}
}

func testProgress(t *testing.T, s solvers.Solver) {
	p := crowded(false)
	var busy, returned atomic.Bool
	solve(t.Context(), t, s, p, solvers.Options{Threads: 4, Progress: func(progress solvers.Progress) {
		if busy.Swap(true) {
			t.Error("two calls overlap")
		}
		defer busy.Store(false)
		// Staying a moment gives another thread the chance to walk in.
		time.Sleep(200 * time.Microsecond)
		if returned.Load() {
			t.Error("a call outlasts Solve")
		}
		named := func(value solvers.GoalValue, goal problem.Goal) bool { return value.Name == goal.Name() }
		if !slices.EqualFunc(progress.Goals, p.ActiveGoals(), named) {
			t.Errorf("progress has the goals %v, which are not the problem's", progress.Goals)
		}
		if progress.Unplaced < 0 || progress.Unplaced > len(p.VMs) {
			t.Errorf("progress has %d of %d VMs unplaced", progress.Unplaced, len(p.VMs))
		}
	}})
	returned.Store(true)
}
