// Package solvers is the contract between those who solve placement problems and those who ask.
//
// Call [Solve] with any [Solver]. It applies the time limit, and checks the answer before you see it.
package solvers

import (
	"context"
	"fmt"
	"time"

	"github.com/stowage-solver/stowage/problem"
)

// Solver is a placement algorithm. One value may serve many calls at once.
type Solver interface {
	// Name is how users choose the solver.
	Name() string
	// Place answers the problem. Call it through [Solve], which fills in the options' defaults and
	// puts the time limit on the context.
	//
	// The answer must break nothing that the current placement does not, and must leave no running
	// VM unplaced. If [plan.Reachable] refuses it, Solve keeps only the part that can be reached.
	// When the context ends, Place returns its best so far, promptly and with no
	// error. Otherwise the same model, seed and threads give the same answer. A solver that cannot
	// honour a rule returns an error that names it.
	Place(ctx context.Context, m *problem.Model, o Options) (Answer, error)
}

// Molder is a [Solver] that can choose the number and sizes of the VMs of a [problem.Service].
// [Solve] gives a problem with services to no other.
type Molder interface {
	Solver
	Molds()
}

// RefuseServices returns the error with which [Solve] keeps a problem with services from a solver
// that is no [Molder], or else nil.
func RefuseServices(s Solver, p *problem.Problem) error {
	if _, molds := s.(Molder); !molds && len(p.Services()) > 0 {
		return fmt.Errorf("%w: solver %s cannot size the VMs of %s: use auto or moldable", ErrInvalid, s.Name(), p.Services()[0].Name())
	}
	return nil
}

// Refuser is a [Solver] that takes only some problems.
type Refuser interface {
	Solver
	// Refuse returns the error with which Place refuses a problem, or nil if it takes it. The error
	// names the cause and wraps [ErrInvalid].
	Refuse(m *problem.Model) error
}

// RefuseCells is the Refuse method of a solver that takes any problem but one whose hosts have cells.
func RefuseCells(s Solver, m *problem.Model) error {
	for h := 0; m.Divided() && h < m.Hosts(); h++ {
		if host := &m.Problem.Hosts[h]; len(host.Cells) > 0 {
			return fmt.Errorf("%w: solver %s cannot place VMs in the cells of %s: use auto", ErrInvalid, s.Name(), host.Name)
		}
	}
	return nil
}

// Options control one run. The zero value is a good default.
type Options struct {
	// TimeLimit covers all of Solve. Solvers that can improve their answer use all of it, unless
	// they prove the answer optimal. With none, they stop by themselves after a fixed amount of work.
	TimeLimit time.Duration
	Seed      uint64
	// Threads is how many cores to use. Zero means all.
	Threads int
	// Progress, if set, is told of better answers as they are found. Calls never overlap, and the
	// solver waits for each.
	Progress func(Progress)
}

// Progress describes the best answer so far.
type Progress struct {
	// Elapsed is filled in by Solve.
	Elapsed  time.Duration
	Goals    []GoalValue
	Unplaced int
}

// GoalValue is what an answer reaches for one goal.
type GoalValue struct {
	Name  string
	Value float64
	// Bound is a value that no answer goes below, given the same VMs placed and the same values
	// for the goals before this one. It is minus infinity where none is known.
	Bound float64
}

// Answer is what a solver finds, before it is checked.
type Answer struct {
	Placement problem.Placement
	// Bounds has a [GoalValue.Bound] for each of the problem's active goals. It may be nil.
	Bounds []float64
	// Impossible, if not empty, says why no placement holds every VM and breaks nothing.
	Impossible string
	// Notes are passed on to the user.
	Notes []string
}
