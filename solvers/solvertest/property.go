package solvertest

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"testing"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

const randomProblems = 200

func testRandomProblems(t *testing.T, s solvers.Solver) {
	for i := range uint64(randomProblems) {
		seed := i + []uint64{0, 0, ArrivalSeeds, CellSeeds, ReassignmentSeeds}[i%5]
		if err := Verify(t.Context(), s, seed); err != nil {
			t.Errorf("RandomProblem(%d): %v", seed, err)
		}
	}
}

// refusalOf returns the error with which a solver says that it refuses a problem, if any.
func refusalOf(s solvers.Solver, p *problem.Problem) error {
	refuser, refuses := s.(solvers.Refuser)
	if !refuses {
		return nil
	}
	m, err := problem.Compile(p)
	if err != nil {
		return nil
	}
	return refuser.Refuse(m)
}

// judgeRefusal holds the error of Solve against the refusal that the solver declared.
func judgeRefusal(declared, got error) error {
	if !errors.Is(got, solvers.ErrInvalid) || got.Error() != declared.Error() {
		return fmt.Errorf("the solver declares the refusal %q, which must wrap ErrInvalid and be the error of Place, but that is: %v", declared, got)
	}
	return nil
}

// Verify solves the [RandomProblem] of a seed, and returns an error if the solver fails, changes the
// problem, or claims something that brute force disproves: that the problem is impossible, a bound,
// or that the answer is optimal. [Run] calls it on a few seeds; call it to fuzz a solver on more.
func Verify(ctx context.Context, s solvers.Solver, seed uint64) error {
	p := RandomProblem(seed)
	r, err := solvers.Solve(ctx, s, p, solvers.Options{Seed: seed, Threads: 1 + int(seed%2)})
	if refusal := refusalOf(s, p); refusal != nil {
		return judgeRefusal(refusal, err)
	}
	if err != nil {
		return err
	}
	if !reflect.DeepEqual(p, RandomProblem(seed)) {
		return errors.New("the solver changed the problem")
	}
	if r.Status == solvers.Partial {
		return nil
	}
	reached := RankOf(p, r.Placement)
	eachPlacement(p, func(problem.VMID) bool { return false }, func(pl problem.Placement, rank Rank) {
		if err != nil || !rank.Complete() {
			return
		}
		if claim := disproved(r, reached, rank); claim != "" {
			err = fmt.Errorf("the solver answers %v with %v and claims %s, but %v is complete with %v",
				r.Placement.Host, reached.Goals, claim, pl.Host, rank.Goals)
		}
	})
	return err
}

// disproved returns the claim of a result that a complete placement shows to be false, if any.
func disproved(r *solvers.Result, reached, rank Rank) string {
	if r.Status == solvers.Infeasible {
		return fmt.Sprintf("that the problem is impossible (%s)", r.Impossible)
	}
	if r.Status == solvers.Optimal && rank.Compare(reached) < 0 {
		return "that this is optimal"
	}
	for i, goal := range r.Goals {
		if compareValues(rank.Goals[i], goal.Bound) < 0 {
			return fmt.Sprintf("a bound of %g on %s", goal.Bound, goal.Name)
		}
		if compareValues(rank.Goals[i], goal.Value) != 0 {
			break
		}
	}
	return ""
}
