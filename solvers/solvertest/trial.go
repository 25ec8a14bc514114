package solvertest

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"reflect"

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
	rivals          map[league][]*rival
}

// league is the placements that a result's bounds speak of.
type league struct {
	// unplaced has a bit for each VM that they leave out.
	unplaced uint64
	// breached says that they may keep old breaches.
	breached bool
}

// rival is a placement that may belong to a league. That takes long to check, so it is done only
// when it would disprove a claim.
type rival struct {
	problem.Placement
	goals         []float64
	checked, fair bool
}

// NewTrial returns the trial for a seed.
func NewTrial(seed uint64) *Trial {
	return &Trial{seed: seed, given: RandomProblem(seed), pristine: RandomProblem(seed), rivals: map[league][]*rival{}}
}

// Verify solves the problem, and returns an error if the solver fails, gives an answer or a plan
// that [solvers.Solve] withholds, changes the problem, or claims something that brute force
// disproves: that the problem is impossible, a bound, or that the answer is optimal.
//
// If the solver refuses the problem as it has declared, both the result and the error are nil.
func (t *Trial) Verify(ctx context.Context, s solvers.Solver) (*solvers.Result, error) {
	r, err := solvers.Solve(ctx, s, t.given, solvers.Options{Seed: t.seed, Threads: 1 + bits.OnesCount64(t.seed)%2})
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
		for _, other := range t.rivalsIn(league{}) {
			if t.belongs(other, league{}) {
				return fmt.Errorf("the solver claims that the problem is impossible (%s), but %v is complete", r.Impossible, other.Host)
			}
		}
	}
	own := league{breached: len(r.Violations) > 0}
	for _, left := range r.Unplaced {
		own.unplaced |= 1 << left.VM
	}
	for _, other := range t.rivalsIn(own) {
		if g := disprovedBound(r, other.goals); g >= 0 && t.belongs(other, own) {
			claim := fmt.Sprintf("a bound of %g on %s", r.Goals[g].Bound, r.Goals[g].Name)
			if r.Status == solvers.Optimal {
				claim = "that this is optimal"
			}
			return fmt.Errorf("the solver answers %v with %v and claims %s, but %v has %v", r.Placement.Host, r.Goals, claim, other.Host, other.goals)
		}
	}
	return nil
}

func (t *Trial) belongs(other *rival, l league) bool {
	if !other.checked {
		verdict, err := problem.Check(t.pristine, other.Placement)
		if err != nil {
			panic(err)
		}
		other.checked, other.fair = true, len(verdict.Violations) == 0 || l.breached && len(verdict.NewBreaches()) == 0
	}
	return other.fair
}

func (t *Trial) rivalsIn(l league) []*rival {
	rivals, known := t.rivals[l]
	if known {
		return rivals
	}
	p := t.pristine
	mayGo := func(vm problem.VMID, h problem.HostID) bool {
		if leftOut := l.unplaced>>vm&1 == 1; leftOut || h == none {
			return leftOut && h == none
		}
		return p.Hosts[h].State == problem.Active || h == p.Home(vm)
	}
	eachPlacement(p, l.breached, mayGo, func(pl problem.Placement) {
		rivals = append(rivals, &rival{Placement: pl.Clone(), goals: goalValues(p, pl)})
	})
	t.rivals[l] = rivals
	return rivals
}

// disprovedBound returns the goal for which a rival's values are below a result's bound, or -1.
func disprovedBound(r *solvers.Result, values []float64) int {
	for g, goal := range r.Goals {
		if compareValues(values[g], goal.Bound) < 0 {
			return g
		}
		if compareValues(values[g], goal.Value) != 0 {
			break
		}
	}
	return -1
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
