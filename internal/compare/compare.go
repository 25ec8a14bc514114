// Package compare runs solvers on instances and seeds, and sets their answers side by side.
package compare

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"time"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// Failed is the status of a run that gave no answer.
const Failed solvers.Status = "failed"

// Trial says what to run: every solver on every instance with every seed.
type Trial struct {
	Instances []Instance
	Solvers   []solvers.Solver
	Seeds     []uint64
	// Options are those of each run, but for the seed.
	Options solvers.Options
	// Starting, if set, is told of each run before its clock starts. Runs are numbered from 1.
	Starting func(number int, instance, solver string)
}

// Run is what one solver made of one instance with one seed.
type Run struct {
	Instance, Solver string
	Seed             uint64
	Status           solvers.Status
	// Why says what kept the answer from being complete.
	Why string
	// Goal is the problem's first. Its bound is the best that any complete run on the instance
	// proved. An incomplete run has none, as it answers an easier question.
	Goal                   solvers.GoalValue
	Hosts, Moves, Unplaced int
	Elapsed                time.Duration
}

// Comparison is the outcome of a trial.
type Comparison struct {
	// Runs are in order of instance, seed and solver.
	Runs   []Run
	Totals []Total
	// Planned is how many runs the trial has. It is more than were made if the trial was interrupted.
	Planned int
	// Shared is the number of cases, each an instance and a seed, that the totals' sums cover.
	Shared int
	// Unsolved is the number of instances that were run, and that no run completed.
	Unsolved int
}

// Size returns the number of runs.
func (t Trial) Size() int { return len(t.Instances) * len(t.Seeds) * len(t.Solvers) }

// Run makes the runs one at a time, so that none slows another. When the context ends it returns
// those that are done, without the one that was cut short.
func (t Trial) Run(ctx context.Context) *Comparison {
	c := &Comparison{Planned: t.Size()}
	for _, instance := range t.Instances {
		runs := t.runAll(ctx, instance, len(c.Runs))
		if len(runs) > 0 && !shareBound(runs) {
			c.Unsolved++
		}
		c.Runs = append(c.Runs, runs...)
	}
	c.Totals, c.Shared = total(t.Solvers, c.Runs)
	return c
}

func (t Trial) runAll(ctx context.Context, instance Instance, done int) []Run {
	var runs []Run
	options := t.Options
	for _, options.Seed = range t.Seeds {
		for _, solver := range t.Solvers {
			if ctx.Err() != nil {
				return runs
			}
			if t.Starting != nil {
				t.Starting(done+len(runs)+1, instance.Name, solver.Name())
			}
			if run := measure(ctx, instance, solver, options); ctx.Err() == nil {
				runs = append(runs, run)
			}
		}
	}
	return runs
}

func measure(ctx context.Context, instance Instance, solver solvers.Solver, options solvers.Options) Run {
	p := instance.Problem
	run := Run{Instance: instance.Name, Solver: solver.Name(), Seed: options.Seed}
	runtime.GC() // No run pays for the garbage of the one before.
	began := time.Now()
	result, err := solvers.Solve(ctx, solver, p, options)
	run.Elapsed = time.Since(began)
	if err != nil {
		run.Status, run.Why, run.Goal.Name = Failed, err.Error(), p.ActiveGoals()[0].Name()
		return run
	}
	run.Status, run.Why, run.Goal = result.Status, shortfall(p, result), result.Goals[0]
	run.Hosts, run.Moves = int(problem.Hosts.Value(p, result.Placement)), int(problem.Moves.Value(p, result.Placement))
	run.Unplaced = len(result.Unplaced)
	return run
}

func shortfall(p *problem.Problem, result *solvers.Result) string {
	switch {
	case result.Impossible != "":
		return result.Impossible
	case len(result.Unplaced) > 0:
		first := result.Unplaced[0]
		return fmt.Sprintf("%d unplaced; %s: %s", len(result.Unplaced), p.VMs[first.VM].Name, first.Reason)
	case len(result.Violations) > 0:
		return fmt.Sprintf("%d still broken; %s", len(result.Violations), result.Violations[0].Message)
	}
	return ""
}

// shareBound gives the complete runs of one instance the best of their bounds, and reports whether there are any.
func shareBound(runs []Run) (solved bool) {
	best := math.Inf(-1)
	for _, run := range runs {
		if run.Status.Complete() {
			best, solved = max(best, run.Goal.Bound), true
		}
	}
	for i := range runs {
		runs[i].Goal.Bound = math.Inf(-1)
		if runs[i].Status.Complete() {
			runs[i].Goal.Bound = best
		}
	}
	return solved
}
