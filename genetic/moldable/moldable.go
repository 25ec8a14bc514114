// Package moldable consolidates services with the genetic algorithm of He et al., "Developing
// resource consolidation frameworks for moldable virtual machines in clouds" (2014).
//
// It chooses how many VMs each [problem.Service] runs, where, and at what sizes, so that spare
// capacity gathers on few hosts. Ordinary VMs are placed first, by first fit decreasing.
package moldable

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/stowage-solver/stowage/genetic"
	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/heuristics/mold"
	"github.com/stowage-solver/stowage/internal/standing"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

const (
	population = 4
	// A run has converged once its fitness has not risen by leastGain, of itself, in patience generations.
	patience  = 25
	leastGain = 0.002
	// defaultBeta is the default of [Solver.Beta].
	defaultBeta = 1.5
)

// Solver is the paper's GA. It stops when it has converged, even if time is left.
type Solver struct {
	// MutationOnly leaves out the crossover.
	MutationOnly bool
	// Beta is that of [Fragmented]. Zero means 1.5.
	Beta float64
}

// Name implements [solvers.Solver].
func (Solver) Name() string { return "moldable" }

// Molds implements [solvers.Molder].
func (Solver) Molds() {}

// run is one call of Place.
type run struct {
	Solver
	solvers.Options
	m *problem.Model
	// rigid is where the VMs are before any is molded.
	rigid   []problem.HostID
	cluster *cluster
	// history holds ever better genomes.
	history []*genome
}

// Refuse implements [solvers.Refuser].
func (s Solver) Refuse(m *problem.Model) error { return solvers.RefuseCells(s, m) }

// Place implements [solvers.Solver].
func (s Solver) Place(ctx context.Context, m *problem.Model, o solvers.Options) (solvers.Answer, error) {
	if err := s.Refuse(m); err != nil {
		return solvers.Answer{}, err
	}
	if len(m.Problem.Services()) == 0 {
		return heuristics.FFD.Place(ctx, m, o)
	}
	rigid, err := placeRigid(ctx, m.Problem, o)
	if err != nil {
		return solvers.Answer{}, err
	}
	r := &run{Solver: s, Options: o, m: m, rigid: rigid, cluster: newCluster(m, rigid)}
	r.history = []*genome{r.cluster.save()}
	if deadline, has := ctx.Deadline(); has {
		// The rest is for finding a genome that a plan reaches.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)*4/5)
		defer cancel()
	}
	// As in the paper, a host is woken for a new VM only if the GA cannot be expected to make room, or has failed to.
	r.provide(func(size []int64) bool {
		return !Fragmented(r.cluster.spareOfActive(), size, cmp.Or(s.Beta, defaultBeta))
	})
	r.evolve(ctx)
	if r.cluster.breach() > 0 {
		r.provide(func([]int64) bool { return true })
		r.evolve(ctx)
	}
	answer := solvers.Answer{Placement: r.choose()}
	verdict, err := problem.Check(m.Problem, answer.Placement)
	if verdict.Complete() {
		answer.Bounds = mold.Bounds(m)
	}
	return answer, err
}

// placeRigid places the ordinary VMs around the services' running ones, which stay unless their host is drained.
func placeRigid(ctx context.Context, p *problem.Problem, o solvers.Options) ([]problem.HostID, error) {
	spare := make([]bool, len(p.VMs))
	for _, s := range p.Services() {
		for _, vm := range s.VMs {
			spare[vm] = p.Home(vm) == problem.NoHost
		}
	}
	q := p.WithoutVMs(spare)
	for _, s := range p.Services() {
		for _, vm := range s.VMs {
			if !spare[vm] && p.Hosts[p.Home(vm)].State != problem.Drain {
				q.VMs[vm].Pinned = true
			}
		}
	}
	m, err := problem.Compile(q)
	if err != nil {
		return nil, err
	}
	o.Progress = nil
	answer, err := heuristics.FFD.Place(ctx, m, o)
	if err != nil {
		return nil, err
	}
	for vm := range spare {
		if spare[vm] {
			answer.Placement.Host[vm] = problem.NoHost
		}
	}
	return answer.Placement.Host, nil
}

func (r *run) provide(wake func(size []int64) bool) {
	order := heuristics.HostOrder(r.cluster.state)
	for j := range r.cluster.services {
		r.cluster.provide(&r.cluster.services[j], order, wake)
	}
	r.history = append(r.history, r.cluster.save())
}

// evolve improves the last genome of the history, and leaves the cluster as the best.
func (r *run) evolve(ctx context.Context) {
	seed := r.history[len(r.history)-1]
	mark, markedAt := genetic.Fitness{Objectives: []float64{0}, Breach: math.Inf(1)}, 0
	last := genetic.Evolve(ctx, genetic.Config[*genome]{
		NewBreeder: func() genetic.Breeder[*genome] {
			c := newCluster(r.m, r.rigid)
			c.load(seed)
			c.activate()
			return &breeder{c, seed, r.MutationOnly, make([]bool, r.m.Hosts())}
		},
		Rank: genetic.Lexicographic, Population: population, Threads: r.Threads, Seed: r.Seed,
		Report: func(generation int, all []genetic.Individual[*genome]) bool {
			if best := all[0]; best.Breach < mark.Breach*(1-leastGain) || best.Objectives[0] < mark.Objectives[0]*(1+leastGain) {
				mark, markedAt = best.Fitness, generation
				r.record(best.Genome)
			}
			return generation-markedAt < patience
		},
	})
	r.record(last[0].Genome)
	r.cluster.load(last[0].Genome)
}

func (r *run) record(g *genome) {
	r.history = append(r.history, g)
	if r.Progress == nil {
		return
	}
	r.cluster.load(g)
	pl := r.cluster.placement()
	progress := solvers.Progress{Unplaced: -len(pl.Stopped)}
	for _, h := range pl.Host {
		if h == problem.NoHost {
			progress.Unplaced++
		}
	}
	for _, goal := range r.m.Problem.ActiveGoals() {
		progress.Goals = append(progress.Goals, solvers.GoalValue{Name: goal.Name(), Value: goal.Value(r.m.Problem, pl), Bound: math.Inf(-1)})
	}
	r.Progress(progress)
}

// choose returns the latest genome that is sound, or the start of the GA if that is better for the
// problem's goals, which the fitness does not know. It steps back ever further through the history.
func (r *run) choose() problem.Placement {
	best := r.m.Problem.Start()
	bestRank, _ := standing.Rank(r.m.Problem, best)
	consider := func(g *genome) (sound bool) {
		r.cluster.load(g)
		pl := r.cluster.placement()
		rank, _ := standing.Rank(r.m.Problem, pl)
		if rank == nil || slices.Compare(rank, bestRank) >= 0 {
			return rank != nil
		}
		if !standing.Reachable(r.m, pl) {
			return false
		}
		best, bestRank = pl, rank
		return true
	}
	for back := 1; back < len(r.history)-1; back += (back + 1) / 2 {
		if consider(r.history[len(r.history)-back]) {
			break
		}
	}
	consider(r.history[1])
	consider(r.history[0])
	return best
}
