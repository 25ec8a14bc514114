package plan

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// ErrTarget is wrapped by the error for a target that is not allowed.
var ErrTarget = errors.New("the target is not allowed")

// Options control planning. The zero value is a good default.
type Options struct {
	// Replicas chooses which replaceable VMs to recreate rather than migrate.
	Replicas Chooser
}

// Make plans the way from the model's current placement to another, which must break nothing that
// the current one does not. To plan between any two, compile a copy of the problem whose Current
// is the first. If it finds no way, the error is a [*Stuck].
//
// When the context ends, Make stops shortening the plan and returns it. Otherwise equal input gives
// an equal plan.
func Make(ctx context.Context, m *problem.Model, to problem.Placement, o Options) (*Plan, error) {
	verdict, err := problem.Check(m.Problem, to)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrTarget, err)
	}
	if breaches := verdict.NewBreaches(); len(breaches) > 0 {
		return nil, fmt.Errorf("%w: %s: %s", ErrTarget, breaches[0].Rule, breaches[0].Message)
	}
	chosen, err := choose(ctx, m, to, o.Replicas)
	if err != nil {
		return nil, err
	}
	return chosen.plan(), nil
}

// Reachable returns nil if [Make], with the default options, finds a way to a placement that breaks
// nothing new. It is much quicker. It also returns the number of moves that parking adds.
func Reachable(m *problem.Model, to problem.Placement) (parked int, err error) {
	d, err := order(m, to, nil)
	if all := replaceable(m, to); err != nil && len(all) > 0 {
		d, err = order(m, to, setOf(all))
	}
	if err != nil {
		return 0, err
	}
	return d.parked, nil
}

// order drafts and sequences a plan. A small one that needs parking is tried in several orders.
func order(m *problem.Model, to problem.Placement, recreate map[problem.VMID]bool) (*draft, error) {
	if err := refuseResizes(m.Problem, to); err != nil {
		return nil, err
	}
	best := newDraft(m, to, recreate)
	tries := min(12, 20_000/(1+len(best.jobs)*10+len(to.Host)))
	err := best.sequence(func([]jobID) {})
	random := rand.New(rand.NewPCG(1, 1))
	shuffle := func(knot []jobID) { random.Shuffle(len(knot), func(i, j int) { knot[i], knot[j] = knot[j], knot[i] }) }
	for ; tries > 0 && (err != nil || best.parked > 0) && best.chose; tries-- {
		if d := newDraft(m, to, recreate); d.sequence(shuffle) == nil && (err != nil || d.parked < best.parked) {
			best, err = d, nil
		}
	}
	if err == nil {
		err = best.addBudgets()
	}
	if err != nil {
		return nil, err
	}
	if limit, moves := m.Problem.MaxMoves, int(problem.Moves.Value(m.Problem, to)); limit != nil && moves+best.parked > *limit {
		return nil, fmt.Errorf("%w: it takes %d moves, %d of them to park VMs, but at most %d are allowed",
			ErrTarget, moves+best.parked, best.parked, *limit)
	}
	return best, nil
}

// timed is a draft with its best schedule.
type timed struct {
	*draft
	*timing
	recreated map[problem.VMID]bool
}

func newTimed(ctx context.Context, m *problem.Model, to problem.Placement, recreate map[problem.VMID]bool) (*timed, error) {
	d, err := order(m, to, recreate)
	if err != nil {
		return nil, err
	}
	d.addPower()
	passes := min(40, 2+110_000/(1+len(d.legs)))
	if len(recreate) > 0 {
		// Many choices are timed, so each gets less.
		passes = 2
	}
	if slices.ContainsFunc(d.legs, func(l leg) bool { return l.Action == Evict }) {
		// The order of evictions matters more than their length, which is a rough guess.
		passes = 1
	}
	return &timed{d, d.schedule(ctx, passes), maps.Clone(recreate)}, nil
}

// plan derives the edges from the schedule, so that they hold up no step beyond its start there.
func (t *timed) plan() *Plan {
	waits := t.edges(t.events, func(int32) bool { return true })
	steps, indexOf := make([]Step, len(t.started)), make([]int, len(t.legs))
	for i, id := range t.started {
		step := t.legs[id].Step
		step.Start, step.End = t.start[id], t.start[id]+step.End
		for _, earlier := range waits[t.legs[id].job] {
			step.After = append(step.After, indexOf[earlier])
		}
		slices.Sort(step.After)
		steps[i], indexOf[id] = step, i
	}
	return &Plan{Steps: steps}
}
