package placing

import (
	"context"
	"math"
	"time"

	"github.com/stowage-solver/stowage/exact"
	"github.com/stowage-solver/stowage/genetic"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

const (
	population      = 16
	frontPopulation = 48
	// With no deadline, a stage builds children of about this many units in all.
	unitsOfStage = 1_500_000
	// A stage ends after a generation without gain for every two units, within these limits.
	leastPatience, mostPatience = 4, 300
	// shareOfStage is the part of the time left that a goal may take if others follow it.
	shareOfStage = 0.6
)

// run is one call of a solver.
type run[Genes any] struct {
	operators Operators[Genes]
	options   solvers.Options
	// desk is the workshop of the calling goroutine.
	desk   *Workshop
	prover *exact.Prover
	// best is the best placement so far. It is safe from the start.
	best *Member[Genes]
}

func newRun[Genes any](ctx context.Context, m *problem.Model, o solvers.Options, operators Operators[Genes]) (*run[Genes], error) {
	site, err := newSite(ctx, m)
	if err != nil {
		return nil, err
	}
	desk := &Workshop{State: problem.NewState(m), Site: site}
	desk.Load(site.Start)
	best := &Member[Genes]{Hosts: site.Start}
	best.merit, _ = desk.judge()
	return &run[Genes]{operators: operators, options: o, desk: desk, prover: exact.NewProver(m), best: best}, nil
}

// Place is the whole of a solver's Place. It evolves a population for each goal in turn. With a deadline it then starts
// afresh, until the time is up or every goal meets its bound.
func Place[Genes any](ctx context.Context, m *problem.Model, o solvers.Options, operators Operators[Genes]) (solvers.Answer, error) {
	r, err := newRun(ctx, m, o, operators)
	if err != nil {
		return solvers.Answer{}, err
	}
	r.report()
	_, timed := ctx.Deadline()
	for r.round(ctx) && timed {
		r.options.Seed++
	}
	return r.certify(r.best), nil
}

// Front evolves one population on all the problem's goals at once, and returns its non-dominated answers. They have no
// bounds, since those on one goal assume that the goals before it are at their best.
func Front[Genes any](ctx context.Context, m *problem.Model, o solvers.Options, operators Operators[Genes]) ([]solvers.Answer, error) {
	r, err := newRun(ctx, m, o, operators)
	if err != nil {
		return nil, err
	}
	members := []*Member[Genes]{r.best}
	if r.hasChoices() {
		last := genetic.Evolve(ctx, r.config(ctx, everyGoal, genetic.GWASFGA, frontPopulation, nil))
		for _, i := range genetic.NonDominated(genetic.Fitnesses(last)) {
			if last[i].Breach != invalid {
				members = append(members, last[i].Genome)
			}
		}
	}
	var answers []solvers.Answer
	for _, member := range members {
		answers = append(answers, solvers.Answer{Placement: m.Placement(member.Hosts)})
	}
	return answers, nil
}

func (r *run[Genes]) hasChoices() bool { return r.desk.Units() > 0 && len(r.desk.Order) > 0 }

// round runs a stage for each goal that is above its bound, and reports whether there was one.
func (r *run[Genes]) round(ctx context.Context) (worked bool) {
	var seeds []*Member[Genes]
	for g := range r.desk.Goals {
		if ctx.Err() != nil || !r.hasChoices() {
			return false
		}
		r.desk.Load(r.best.Hosts)
		bound := r.prover.Bound(r.desk.State, g, r.best.breached)
		sound := r.best.breach == 0
		met := func() bool { return sound && exact.Meets(r.best.scores[g], bound) }
		if met() {
			continue
		}
		// A later goal builds on what the earlier ones reached. The safe start has no genes to build on.
		if g > 0 && r.best.Fills != nil {
			seeds = append([]*Member[Genes]{r.best}, seeds...)
		}
		seeds, worked = r.stage(ctx, g, seeds, func() bool { return met() || !sound && r.best.breach == 0 }), true
	}
	return worked
}

// stage evolves a population for one goal, and returns it.
func (r *run[Genes]) stage(ctx context.Context, goal int, seeds []*Member[Genes], done func() bool) []*Member[Genes] {
	if deadline, timed := ctx.Deadline(); timed && goal < len(r.desk.Goals)-1 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(shareOfStage*float64(time.Until(deadline))))
		defer cancel()
	}
	config := r.config(ctx, goal, distinctFirst, population, seeds)
	config.Report = func(_ int, all []genetic.Individual[*Member[Genes]]) bool {
		for _, individual := range all {
			if individual.Breach != invalid && individual.Genome.compare(r.best.merit) < 0 {
				r.best = individual.Genome
				r.report()
			}
		}
		return !done()
	}
	var members []*Member[Genes]
	for _, individual := range genetic.Evolve(ctx, config) {
		members = append(members, individual.Genome)
	}
	return members
}

func (r *run[Genes]) config(
	ctx context.Context, stage int, rank genetic.Ranking, size int, seeds []*Member[Genes],
) genetic.Config[*Member[Genes]] {
	m := r.desk.Model
	config := genetic.Config[*Member[Genes]]{
		NewBreeder: func() genetic.Breeder[*Member[Genes]] {
			return breeder[Genes]{r.operators, &Workshop{State: problem.NewState(m), Site: r.desk.Site, Context: ctx}, stage, seeds}
		},
		Rank: rank, Population: size, Threads: r.options.Threads, Seed: r.options.Seed,
		Patience: min(max(m.Units()/2, leastPatience), mostPatience),
	}
	if _, timed := ctx.Deadline(); !timed {
		config.Generations = max(1, unitsOfStage/size/(m.Units()+m.Hosts()))
	}
	return config
}

func (r *run[Genes]) certify(member *Member[Genes]) solvers.Answer {
	r.desk.Load(member.Hosts)
	return r.prover.Certify(r.desk.State, member.breached)
}

func (r *run[Genes]) report() {
	if r.options.Progress == nil {
		return
	}
	progress := solvers.Progress{Unplaced: r.best.unplaced}
	for g, goal := range r.desk.Problem.ActiveGoals() {
		value := exact.ValueOf(&r.desk.Goals[g], r.best.scores[g])
		progress.Goals = append(progress.Goals, solvers.GoalValue{Name: goal.Name(), Value: value, Bound: math.Inf(-1)})
	}
	r.options.Progress(progress)
}
