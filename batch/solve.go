package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/stowage-solver/stowage/solvers"
)

// Scheduler is a scheduling algorithm. One value may serve many calls at once.
type Scheduler interface {
	// Name is how users choose the scheduler.
	Name() string
	// Schedule gives one schedule or more. Call it through [Solve]: the workload must be valid, with
	// at least one task and none that cannot run. When the context ends, a search returns its best so
	// far, and a scheduler that has no whole schedule yet returns the context's error.
	Schedule(ctx context.Context, w *Workload, o solvers.Options) ([]Schedule, error)
}

// Result is a checked answer.
type Result struct {
	Solver string
	// Front has the schedules that no other beats in both makespan and energy, the shortest first.
	Front []Schedule
	// Chosen is the index of the schedule with the least product of makespan and energy.
	Chosen  int
	Bounds  Bounds
	Skipped []Skipped
}

// Skipped is a task that cannot run.
type Skipped struct {
	// Task is an index into [Workload.Tasks].
	Task   int
	Reason string
}

// The reasons why a task cannot run.
const (
	NoRunTime = "no run time"
	NoCores   = "no cores"
	TooWide   = "wider than the fleet"
)

// Solve sets aside the tasks that cannot run, schedules the rest, and checks every schedule.
// If no task can run, the front is one empty schedule.
func Solve(ctx context.Context, s Scheduler, w *Workload, o solvers.Options) (*Result, error) {
	if err := w.Validate(); err != nil {
		return nil, err
	}
	if o.TimeLimit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, o.TimeLimit)
		defer cancel()
	}
	if o.Threads <= 0 {
		o.Threads = runtime.GOMAXPROCS(0)
	}
	runnable, original, skipped := setAside(w)
	result := &Result{Solver: s.Name(), Front: []Schedule{{}}, Skipped: skipped}
	if len(original) == 0 {
		return result, nil
	}
	result.Bounds = LowerBounds(runnable)
	schedules, err := s.Schedule(ctx, runnable, o)
	if err == nil && len(schedules) == 0 {
		err = errors.New("it gave no schedule")
	}
	if err != nil {
		return nil, fmt.Errorf("%s did not finish: %w", s.Name(), err)
	}
	result.Front = paretoFront(schedules)
	for _, schedule := range result.Front {
		if err := Check(runnable, schedule); err != nil {
			return nil, fmt.Errorf("%s gave a schedule that fails the check: %w", s.Name(), err)
		}
	}
	for i := range result.Front {
		runs := make([]Run, len(original))
		for _, run := range result.Front[i].Runs {
			runs[run.Task] = Run{original[run.Task], run.Start, run.End, run.Shares}
		}
		result.Front[i].Runs = runs
	}
	result.Chosen = compromise(result.Front)
	return result, nil
}

// setAside gives the workload without the tasks that cannot run, and the index in w of each that is left.
func setAside(w *Workload) (runnable *Workload, original []int, skipped []Skipped) {
	runnable = &Workload{Hosts: w.Hosts, VMs: w.VMs}
	cores := w.Cores()
	for i, task := range w.Tasks {
		switch {
		case task.Seconds <= 0:
			skipped = append(skipped, Skipped{i, NoRunTime})
		case task.Cores <= 0:
			skipped = append(skipped, Skipped{i, NoCores})
		case task.Cores > cores:
			skipped = append(skipped, Skipped{i, TooWide})
		default:
			runnable.Tasks = append(runnable.Tasks, task)
			original = append(original, i)
		}
	}
	return runnable, original, skipped
}

func paretoFront(schedules []Schedule) []Schedule {
	slices.SortStableFunc(schedules, func(a, b Schedule) int {
		return cmp.Or(cmp.Compare(a.Makespan, b.Makespan), cmp.Compare(a.Energy, b.Energy))
	})
	front := []Schedule{schedules[0]}
	for _, schedule := range schedules[1:] {
		if schedule.Energy < front[len(front)-1].Energy {
			front = append(front, schedule)
		}
	}
	return front
}

// compromise finds the schedule with the least product of makespan and energy, and of equals the shortest.
func compromise(front []Schedule) int {
	best := 0
	for i, s := range front {
		if s.Makespan*s.Energy < front[best].Makespan*front[best].Energy {
			best = i
		}
	}
	return best
}
