package blemo

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/stowage-solver/stowage/batch"
	"github.com/stowage-solver/stowage/genetic"
	"github.com/stowage-solver/stowage/solvers"
)

const (
	// scheduleEffort is the most tasks that each phase of a run with no time limit books, for three kinds of VM.
	scheduleEffort = 600_000
	// schedulePatience is how many generations without gain end such a run.
	schedulePatience = 100
	// heldBookings is about how many bookings a population, or the archive, may hold.
	heldBookings = 400_000
	// mostSchedules limits the population, and the front that is returned.
	mostSchedules = 32
	// mostArchived limits the front that is kept during the search.
	mostArchived = 256
	// baselineShare is the most of the time that the baselines may take.
	baselineShare = 0.3
	// sprintShare is the part of the time spent on the makespan alone, before the front is searched.
	sprintShare = 0.4
	// finishingTime is kept back for each task, to end the decoding in hand and to check the front.
	finishingTime = 6 * time.Microsecond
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
	if deadline, limited := ctx.Deadline(); limited {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-min(time.Duration(len(w.Tasks))*finishingTime, time.Until(deadline)/2)))
		defer cancel()
	}
	breeder := newTaskBreeder(ctx, w)
	kinds := max(3, len(breeder.kinds))
	room := min(max(heldBookings*3/kinds/len(w.Tasks), 2), mostArchived)
	size := min(room, mostSchedules)
	rivals := baselineSchedules(ctx, w)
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
		archive = archived(append(archive, population...), room)
		return generation+1 < generations
	}
	breeder.champion = sprint(ctx, *breeder, config)
	genetic.Evolve(ctx, config)

	archive = slices.DeleteFunc(archive, func(member genetic.Individual[*taskGenome]) bool { return member.Genome.unfinished })
	if len(archive)+len(rivals) == 0 {
		// First come, first served is quick at any size.
		return batch.Baselines()[0].Schedule(context.WithoutCancel(ctx), w, o)
	}
	// Thinning must not lose a schedule that beats a baseline. A baseline that none beats joins the front.
	shown := archived(archive, size)
	for _, rival := range rivals {
		beats := func(member genetic.Individual[*taskGenome]) bool {
			return member.Genome.makespan <= rival.Makespan && member.Genome.joules/batch.JoulesPerKWh <= rival.Energy
		}
		if i := slices.IndexFunc(archive, beats); i >= 0 && !slices.ContainsFunc(shown, beats) {
			shown = append(shown, archive[i])
		}
	}
	schedules := rivals
	for _, member := range shown {
		schedules = append(schedules, batch.Assign(w, member.Genome.bookings))
	}
	return schedules, nil
}

// baselineSchedules gives those of the baselines that finish in their share of the time.
func baselineSchedules(ctx context.Context, w *batch.Workload) []batch.Schedule {
	ctx, cancel := withShareOfTime(ctx, baselineShare)
	defer cancel()
	var all []batch.Schedule
	for _, baseline := range batch.Baselines() {
		if schedules, err := baseline.Schedule(ctx, w, solvers.Options{}); err == nil {
			all = append(all, schedules...)
		}
	}
	return all
}

func withShareOfTime(ctx context.Context, share float64) (context.Context, context.CancelFunc) {
	if deadline, limited := ctx.Deadline(); limited {
		return context.WithTimeout(ctx, time.Duration(share*float64(time.Until(deadline))))
	}
	return context.WithCancel(ctx)
}

// sprint evolves for the makespan alone. It is quick, since most children fall behind their parent
// within their first few tasks and are dropped there.
func sprint(ctx context.Context, breeder taskBreeder, config genetic.Config[*taskGenome]) *taskGenome {
	ctx, cancel := withShareOfTime(ctx, sprintShare)
	defer cancel()
	breeder.sprinting = true
	config.NewBreeder = func() genetic.Breeder[*taskGenome] { return &breeder }
	config.Rank = genetic.Lexicographic
	return genetic.Evolve(ctx, config)[0].Genome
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
