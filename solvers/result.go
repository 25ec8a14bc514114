package solvers

import (
	"math"
	"time"

	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
)

// Status says how good a result is.
type Status string

// The statuses of a result.
const (
	// Optimal means that all VMs are placed, and every goal is at its proven bound.
	Optimal Status = "optimal"
	// Feasible means that all VMs are placed and nothing is broken.
	Feasible Status = "feasible"
	// Partial means that some VM is unplaced or some rule is still broken.
	Partial Status = "partial"
	// Infeasible means the same as Partial, and that it is proved unavoidable.
	Infeasible Status = "infeasible"
)

// Complete reports whether all VMs are placed and nothing is broken.
func (s Status) Complete() bool { return s == Optimal || s == Feasible }

// Stop says why a run ended.
type Stop string

// The reasons for a run to end.
const (
	Finished  Stop = "finished"
	OutOfTime Stop = "time"
	Cancelled Stop = "cancelled"
)

// Result is an answer that has passed [problem.Check].
type Result struct {
	Status Status
	Solver string
	// Goals are in the problem's order of priority.
	Goals     []GoalValue
	Placement problem.Placement
	// Violations are the breaches of the current placement that remain.
	Violations []problem.Violation
	Unplaced   []Unplaced
	// Plan leads from the current placement to this one. It is nil unless the problem is Plannable.
	Plan *plan.Plan
	// Impossible is the proof behind the status Infeasible.
	Impossible string
	// Notes are what the solver wants the user to know about the answer.
	Notes   []string
	Stop    Stop
	Elapsed time.Duration
}

// Unplaced is a new VM that the result leaves out.
type Unplaced struct {
	VM     problem.VMID
	Reason string
}

// Goal returns the result's value for the goal with that name, if the problem has it.
func (r *Result) Goal(name string) (GoalValue, bool) {
	for _, goal := range r.Goals {
		if goal.Name == name {
			return goal, true
		}
	}
	return GoalValue{}, false
}

// Gap returns how far the value may be above the optimum, as a share of the value.
// It is infinite where there is no bound.
func (g GoalValue) Gap() float64 {
	if g.Value <= g.Bound {
		return 0
	}
	return (g.Value - g.Bound) / math.Abs(g.Value)
}
