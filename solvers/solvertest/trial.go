package solvertest

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// Verify is [Trial.Verify] for one solver on one seed. [Run] calls it on a few seeds; call it to
// fuzz a solver on more.
func Verify(ctx context.Context, s solvers.Solver, seed uint64) error {
	_, err := NewTrial(seed).Verify(ctx, s)
	return err
}

// Trial is the [RandomProblem] of a seed, with what brute force has found out about it. Solvers that
// take it one after another share that work. It is for one goroutine.
type Trial struct {
	seed            uint64
	given, pristine *problem.Problem
	rivals          map[league][]rival
}

// league is the placements that a result's bounds speak of.
type league struct {
	// unplaced has a bit for each VM that they leave out.
	unplaced uint64
	// breached says that they may keep old breaches.
	breached bool
}

type rival struct {
	hosts hosts
	goals []float64
}

// NewTrial returns the trial for a seed.
func NewTrial(seed uint64) *Trial {
	return &Trial{seed: seed, given: RandomProblem(seed), pristine: RandomProblem(seed), rivals: map[league][]rival{}}
}

// Verify solves the problem, and returns an error if the solver fails, gives an answer or a plan
// that [solvers.Solve] withholds, changes the problem, or claims something that brute force
// disproves: that the problem is impossible, a bound, or that the answer is optimal.
//
// If the solver refuses the problem as it has declared, both the result and the error are nil.
func (t *Trial) Verify(ctx context.Context, s solvers.Solver) (*solvers.Result, error) {
	r, err := solvers.Solve(ctx, s, t.given, solvers.Options{Seed: t.seed, Threads: 1 + int(t.seed%2)})
	if !reflect.DeepEqual(t.given, t.pristine) {
		t.given = RandomProblem(t.seed)
		return nil, errors.New("the solver changed the problem")
	}
	if refusal := refusalOf(s, t.given); refusal != nil {
		return nil, judgeRefusal(refusal, err)
	}
	if err != nil {
		return nil, err
	}
	return r, t.disprove(r)
}

func (t *Trial) disprove(r *solvers.Result) error {
	if r.Status == solvers.Infeasible {
		if complete := t.rivalsIn(league{}); len(complete) > 0 {
			return fmt.Errorf("the solver claims that the problem is impossible (%s), but %v is complete", r.Impossible, complete[0].hosts)
		}
	}
	own := league{breached: len(r.Violations) > 0}
	for _, left := range r.Unplaced {
		own.unplaced |= 1 << left.VM
	}
	for _, other := range t.rivalsIn(own) {
		if claim := disproved(r, other.goals); claim != "" {
			return fmt.Errorf("the solver answers %v with %v and claims %s, but %v has %v", r.Placement.Host, r.Goals, claim, other.hosts, other.goals)
		}
	}
	return nil
}

func (t *Trial) rivalsIn(l league) []rival {
	rivals, known := t.rivals[l]
	if known {
		return rivals
	}
	mayGo := func(vm problem.VMID, h problem.HostID) bool { return (h == none) == (l.unplaced>>vm&1 == 1) }
	eachPlacement(t.pristine, l.breached, mayGo, func(pl problem.Placement) {
		if rank := RankOf(t.pristine, pl); rank.NewBreaches == 0 && (l.breached || rank.OldBreaches == 0) {
			rivals = append(rivals, rival{slices.Clone(pl.Host), rank.Goals})
		}
	})
	t.rivals[l] = rivals
	return rivals
}

// disproved returns the claim of a result that a rival's values show to be false, if any.
func disproved(r *solvers.Result, values []float64) string {
	for i, goal := range r.Goals {
		if compareValues(values[i], goal.Bound) < 0 {
			if r.Status == solvers.Optimal {
				return "that this is optimal"
			}
			return fmt.Sprintf("a bound of %g on %s", goal.Bound, goal.Name)
		}
		if compareValues(values[i], goal.Value) != 0 {
			break
		}
	}
	return ""
}

// refusalOf returns the error with which a solver says that it refuses a problem, if any.
func refusalOf(s solvers.Solver, p *problem.Problem) error {
	if err := solvers.RefuseServices(s, p); err != nil {
		return err
	}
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
