package batch

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/solvers"
)

// Baselines are the classic heuristics: fcfs, round-robin, min-min, max-min and least-energy.
// Each gives one schedule.
func Baselines() []Scheduler {
	return []Scheduler{queue{}, queue{inTurn: true}, byCompletion{}, byCompletion{latest: true}, leastEnergy{}}
}

// queue starts the tasks in their order, each as soon as enough cores are free. It takes the fastest
// free cores, or else those of the VMs in turn.
type queue struct{ inTurn bool }

func (q queue) Name() string {
	if q.inTurn {
		return "round-robin"
	}
	return "fcfs"
}

func (q queue) Schedule(ctx context.Context, w *Workload, _ solvers.Options) ([]Schedule, error) {
	vms := indices(len(w.VMs))
	if !q.inTurn {
		slices.SortStableFunc(vms, func(a, b int) int { return cmp.Compare(w.VMs[b].Speed, w.VMs[a].Speed) })
	}
	cluster, now, next := newCluster(w, vms), 0.0, 0
	for t, task := range w.Tasks {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for cluster.idle < task.Cores {
			now = cluster.running[0].End
			cluster.advance(now)
		}
		shares, last := cluster.take(nil, task.Cores, 0, next)
		if q.inTurn {
			next = last + 1
		}
		speed := math.Inf(1)
		for _, share := range shares {
			speed = min(speed, w.VMs[share.VM].Speed)
		}
		cluster.start(Run{t, now, finish(now, task.Seconds, speed), shares})
	}
	return []Schedule{NewSchedule(w, cluster.runs)}, nil
}

// leastEnergy books the tasks, the most work first, each where it adds the least energy. That
// includes the fleet's idle power for any time that it adds to the makespan. It fills gaps.
type leastEnergy struct{}

func (leastEnergy) Name() string { return "least-energy" }

func (leastEnergy) Schedule(ctx context.Context, w *Workload, _ solvers.Options) ([]Schedule, error) {
	order := indices(len(w.Tasks))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(w.Tasks[b].Work(), w.Tasks[a].Work()) })
	idleWatts := w.IdleWatts()
	schedule, err := fillGaps(ctx, w, order, func(offer Offer, makespan float64) float64 {
		return offer.Joules + idleWatts*max(0, offer.End-makespan)
	})
	if err != nil {
		return nil, err
	}
	return []Schedule{schedule}, nil
}

// fillGaps books the tasks in order, each on the offer that costs least given the makespan so far.
func fillGaps(ctx context.Context, w *Workload, order []int, cost func(offer Offer, makespan float64) float64) (Schedule, error) {
	kinds := w.Kinds()
	open := make([]int, len(kinds))
	for k, kind := range kinds {
		open[k] = kind.Cores
	}
	timeline := NewTimeline(kinds)
	bookings := make([]Booking, len(order))
	for _, t := range order {
		if err := ctx.Err(); err != nil {
			return Schedule{}, err
		}
		makespan := timeline.Makespan()
		bookings[t] = timeline.Book(t, slices.MinFunc(timeline.Offers(w.Tasks[t], open), func(a, b Offer) int {
			return cmp.Or(cmp.Compare(cost(a, makespan), cost(b, makespan)), cmp.Compare(a.End, b.End))
		}))
	}
	return Assign(w, bookings), nil
}

func indices(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}
