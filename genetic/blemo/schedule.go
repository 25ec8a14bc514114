package blemo

import (
	"context"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/batch"
	"github.com/stowage-solver/stowage/genetic"
	"github.com/stowage-solver/stowage/solvers"
)

const (
	// scheduleEffort is how many tasks a run with no time limit books in all, on a fleet of up to three kinds.
	scheduleEffort = 1_000_000
	// schedulePatience is how many generations without gain end such a run.
	schedulePatience = 100
	// heldBookings is about how many bookings a population, or the archive, may hold.
	heldBookings = 400_000
	// mostSchedules limits the population and the archive.
	mostSchedules = 32
)

// Scheduler is BLEMO for a batch of parallel tasks. Call it through [batch.Solve].
type Scheduler struct {
	// NSGA2 ranks by NSGA-II instead of GWASF-GA.
	NSGA2 bool
}

// Name is blemo or blemo-nsga2.
func (s Scheduler) Name() string {
	if s.NSGA2 {
		return "blemo-nsga2"
	}
	return "blemo"
}

// Schedule searches for the front of makespan and energy. It uses all of a time limit. With none, it
// stops after a fixed amount of work, and gives the same front for the same seed on any number of threads.
func (s Scheduler) Schedule(ctx context.Context, w *batch.Workload, o solvers.Options) ([]batch.Schedule, error) {
	breeder := newTaskBreeder(ctx, w)
	kinds := max(3, len(breeder.kinds))
	size := min(max(heldBookings*3/kinds/len(w.Tasks), 2), mostSchedules)
	var archive []genetic.Individual[*taskGenome]
	config := genetic.Config[*taskGenome]{
		NewBreeder: func() genetic.Breeder[*taskGenome] { return breeder },
		Rank:       genetic.GWASFGA,
		Population: size,
		Threads:    o.Threads,
		Seed:       o.Seed,
	}
	if s.NSGA2 {
		config.Rank = genetic.NSGA2
	}
	generations := math.MaxInt
	if o.TimeLimit <= 0 {
		// A booking takes longer with more kinds, and with more tasks until the timeline is full.
		cost := float64(len(w.Tasks)*kinds*kinds) / 9 * min(max(float64(len(w.Tasks))/200, 1), 4)
		decodings := int(scheduleEffort / cost)
		config.Population = min(size, max(decodings, 2))
		config.Patience = schedulePatience
		generations = decodings / config.Population
	}
	config.Report = func(generation int, population []genetic.Individual[*taskGenome]) bool {
		archive = archived(append(archive, population...), size)
		return generation+1 < generations
	}
	genetic.Evolve(ctx, config)
	schedules := make([]batch.Schedule, len(archive))
	for i, member := range archive {
		schedules[i] = batch.Assign(w, member.Genome.bookings)
	}
	return schedules, nil
}

// archived keeps the front. While that is too long, it drops the inner point that alone dominates the least area.
func archived(all []genetic.Individual[*taskGenome], size int) []genetic.Individual[*taskGenome] {
	var front []genetic.Individual[*taskGenome]
	for _, i := range genetic.NonDominated(genetic.Fitnesses(all)) {
		front = append(front, all[i])
	}
	for len(front) > size {
		drop, least := 1, math.Inf(1)
		for i := 1; i < len(front)-1; i++ {
			before, at, after := front[i-1].Objectives, front[i].Objectives, front[i+1].Objectives
			if area := (after[0] - at[0]) * (before[1] - at[1]); area < least {
				drop, least = i, area
			}
		}
		front = slices.Delete(front, drop, drop+1)
	}
	return front
}
