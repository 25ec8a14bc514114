package mip

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/stowage-solver/stowage/exact"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// Solver solves the assignment model with HiGHS: first for the fewest VMs left out, and then for
// each goal in turn. It starts from the better of [heuristics.FFD] and [heuristics.Dot].
//
// Of a start in breach, it mends every breach if that can be done. If not, the VMs of the breaches
// that its start leaves stay where they are, and it places the others around them.
//
// It refuses a rule or goal that is tracked and states no rows (see [problem.Forms.Linear]), and a
// model that is too large, with an error that wraps [solvers.ErrInvalid].
type Solver struct {
	// Path names the highs program. Empty means the one on PATH.
	Path string
}

// Name implements [solvers.Solver].
func (Solver) Name() string { return "mip" }

// Refuse implements [solvers.Refuser].
func (Solver) Refuse(m *problem.Model) error { return refuseNonlinear(m) }

// Place implements [solvers.Solver].
func (s Solver) Place(ctx context.Context, m *problem.Model, o solvers.Options) (solvers.Answer, error) {
	if err := s.Refuse(m); err != nil {
		return solvers.Answer{}, err
	}
	path, err := findHiGHS(s.Path)
	if err != nil {
		return solvers.Answer{}, err
	}
	d := &descent{model: m, path: path, options: o, prover: exact.NewProver(m), bounds: map[int]float64{}}
	if d.best, err = heuristicStart(ctx, m); err != nil {
		return solvers.Answer{}, err
	}
	d.report()
	for g := fewestUnplaced; g < len(m.Goals) && ctx.Err() == nil; g++ {
		if err := d.pursue(ctx, g); err != nil {
			return solvers.Answer{}, err
		}
	}
	return d.answer(), nil
}

// descent is one call of the solver, on its way through the goals.
type descent struct {
	model   *problem.Model
	path    string
	options solvers.Options
	prover  *exact.Prover

	best *candidate
	// bounds has, by goal, the scores that HiGHS proved.
	bounds     map[int]float64
	impossible bool
	// refused lists what HiGHS found but was of no use. Once cautious is set, some of it was valid and
	// only out of a plan's reach, so the model no longer holds every answer, and proves nothing.
	refused  [][]problem.HostID
	cautious bool
}

// mostAttempts is how often one goal is solved, if the answers are of no use.
const mostAttempts = 8

// pursue improves one goal, and holds those before it.
func (d *descent) pursue(ctx context.Context, g int) error {
	d.refused, d.cautious = nil, false
	if g == fewestUnplaced && d.best.breaches > 0 {
		if err := d.improve(ctx, g, scope{partial: true}); err != nil || d.best.breaches == 0 {
			return err
		}
	}
	if g == 0 {
		d.sharpen(ctx)
	}
	if exact.Meets(d.best.score(g), d.floor(g)) {
		return nil
	}
	return d.improve(ctx, g, scope{partial: d.best.state.Unplaced() > 0, lenient: d.best.breaches > 0})
}

// sharpen adds the pattern bound, which is often far above that of the assignment model. It uses no pattern as an answer.
func (d *descent) sharpen(ctx context.Context) {
	const work = 100_000_000
	if s := d.best.state; s.Goals[0].On != nil && d.best.breaches == 0 && d.prover.MaySharpen(s) {
		d.prover.Sharpen(ctx, s, work, 1, false)
	}
}

// shareOf gives one run of HiGHS its part of the time that is left.
func (d *descent) shareOf(ctx context.Context, g int) (context.Context, context.CancelFunc) {
	if deadline, has := ctx.Deadline(); has && d.mattersAfter(g) {
		return context.WithTimeout(ctx, time.Until(deadline)*2/3)
	}
	return context.WithCancel(ctx)
}

// mattersAfter reports whether a later goal can differ between answers.
func (d *descent) mattersAfter(g int) bool {
	return slices.ContainsFunc(d.model.Goals[g+1:], func(form problem.GoalForm) bool {
		return form.On != nil || form.Usage != nil || form.Peak || form.Linear != nil || form.Move != 0 && d.model.Problem.Running()
	})
}

// floor is what is known of a goal without HiGHS.
func (d *descent) floor(g int) int64 {
	if g == fewestUnplaced {
		return 0
	}
	return d.prover.Bound(d.best.state, g, d.best.breaches > 0)
}

func (d *descent) improve(ctx context.Context, g int, s scope) error {
	for attempt := range mostAttempts {
		s.noTrades = attempt == 1 && d.cautious
		proves := !s.lenient && !d.cautious
		a, scale := d.build(ctx, g, s, proves)
		if a.tooLarge() {
			return a.failure()
		}
		run, found, err := d.run(ctx, g, a, s.lenient || d.best.breaches == 0)
		if err != nil {
			return err
		}
		settled := found == nil || d.consider(found)
		if !settled && found.valid {
			if settled, err = d.calm(ctx, g, s, found); err != nil {
				return err
			}
		}
		if proves {
			d.learn(g, run, scale)
		}
		if bound, has := d.bounds[g]; settled && (!s.noTrades || has && bound >= float64(d.best.score(g))) {
			break
		}
	}
	return nil
}

// run solves a model, and returns the rounded answer, if any.
func (d *descent) run(ctx context.Context, g int, a *assignment, fromStart bool) (outcome, *candidate, error) {
	switch {
	case a.Abandoned():
		return outcome{bound: math.Inf(-1)}, nil, nil
	case a.contradictory:
		return outcome{status: infeasible, bound: math.Inf(1)}, nil, nil
	}
	var start []float64
	if fromStart {
		start = a.startValues()
	}
	ctx, cancel := d.shareOf(ctx, g)
	defer cancel()
	run, err := a.solve(ctx, d.path, start, d.options)
	if err != nil || run.values == nil {
		return run, nil, err
	}
	return run, newCandidate(d.model, a.rounded(run.values)), nil
}

// calm looks for an answer as good as one that no plan reaches, with the fewest moves. The model
// knows nothing of plans, so its answers shuffle VMs for no reason, and most shuffles block themselves.
func (d *descent) calm(ctx context.Context, g int, s scope, unreached *candidate) (settled bool, err error) {
	for u, h := range unreached.state.Assignment() {
		if h != problem.NoHost && h != d.model.Home(problem.Unit(u)) && !d.model.Allowed(problem.Unit(u), h) {
			return false, nil
		}
	}
	a := newAssignment(ctx, d.model, unreached, s)
	if a.Abandoned() {
		return false, nil
	}
	for held := fewestUnplaced; held <= g; held++ {
		a.holdGoal(held)
	}
	a.minimise(a.moves())
	_, found, err := d.run(ctx, g, a, true)
	return found != nil && d.consider(found), err
}

func (d *descent) build(ctx context.Context, g int, s scope, proves bool) (*assignment, objectiveScale) {
	m := d.model
	if proves {
		m = m.Incautious()
	}
	a := newAssignment(ctx, m, d.best, s)
	if a.Abandoned() {
		return a, objectiveScale{}
	}
	for earlier := fewestUnplaced; earlier < g; earlier++ {
		a.holdGoal(earlier)
	}
	for _, hosts := range d.refused {
		a.exclude(hosts)
	}
	score := a.score(g)
	scale := a.minimise(score)
	if floor := d.floor(g); scale.whole && floor > 0 && d.best.complete() {
		// With this row, HiGHS stops as soon as an answer meets the bound.
		var negated problem.Sum
		negated.Add(-1, score)
		a.AtMost(negated, -float64(floor))
	}
	return a, scale
}

// consider keeps an answer of HiGHS if it is the best so far. It returns false if the answer is of no use.
func (d *descent) consider(c *candidate) bool {
	switch {
	case c.valid && c.compare(d.best) >= 0:
		return true
	case c.valid && c.reachable():
		d.best = c
		d.report()
		return true
	}
	d.refused, d.cautious = append(d.refused, c.state.Assignment()), d.cautious || c.valid
	return false
}

// learn records what a run proved of a model that holds every answer that breaks nothing.
func (d *descent) learn(g int, run outcome, scale objectiveScale) {
	if g == fewestUnplaced {
		d.impossible = d.impossible || run.status == infeasible || scale.bound(run, math.MaxInt64) > 0 && scale.whole
	} else if known, has := d.bounds[g]; !has || scale.bound(run, d.best.score(g)) > known {
		d.bounds[g] = scale.bound(run, d.best.score(g))
	}
}

func (d *descent) report() {
	if d.options.Progress == nil {
		return
	}
	progress := solvers.Progress{Unplaced: d.best.state.Unplaced()}
	for g, goal := range d.model.Problem.ActiveGoals() {
		value := exact.ValueOf(&d.model.Goals[g], d.best.score(g))
		progress.Goals = append(progress.Goals, solvers.GoalValue{Name: goal.Name(), Value: value, Bound: math.Inf(-1)})
	}
	d.options.Progress(progress)
}

func (d *descent) answer() solvers.Answer {
	p, answer := d.model.Problem, d.prover.Certify(d.best.state, d.best.breaches > 0)
	for g, goal := range p.ActiveGoals() {
		bound, has := d.bounds[g]
		switch score := d.best.score(g); {
		case !has || math.IsInf(bound, -1):
		case exact.Meets(score, int64(bound)):
			answer.Bounds[g] = goal.Value(p, answer.Placement)
		default:
			answer.Bounds[g] = max(answer.Bounds[g], exact.ValueOf(&d.model.Goals[g], int64(math.Floor(bound))))
		}
	}
	if d.impossible && !d.best.complete() {
		answer.Impossible = cmp.Or(answer.Impossible, "HiGHS proves that no placement holds every VM and breaks nothing")
	}
	return answer
}
