package batch

import (
	"cmp"
	"math"
	"slices"
)

// Bounds are values that no schedule goes below.
type Bounds struct {
	// Makespan is in seconds, and Energy in kWh.
	Makespan, Energy float64
}

// leastCost is the least that a task of some width takes for each second of its run time at speed 1.
// Each figure may come from a different choice of cores.
type leastCost struct {
	seconds, joules float64
	// capacity is the work that its cores could have done meanwhile.
	capacity float64
}

func leastCostOf(width int, kinds, byWatts []Kind) leastCost {
	least := leastCost{math.Inf(1), math.Inf(1), math.Inf(1)}
	for _, slowest := range kinds {
		sum := func(order []Kind) (rate, watts float64, fits bool) {
			need := width
			for _, kind := range order {
				if kind.Speed >= slowest.Speed {
					cores := min(need, kind.Cores)
					rate += float64(cores) * kind.Speed
					watts += float64(cores) * kind.ExtraWatts
					need -= cores
				}
			}
			return rate, watts, need == 0
		}
		rate, _, fits := sum(kinds)
		if !fits {
			break
		}
		_, watts, _ := sum(byWatts)
		least = leastCost{1 / slowest.Speed, min(least.joules, watts/slowest.Speed), min(least.capacity, rate/slowest.Speed)}
	}
	return least
}

// LowerBounds needs a valid workload with at least one task, and none that cannot run.
func LowerBounds(w *Workload) Bounds {
	kinds := w.Kinds()
	byWatts := slices.SortedFunc(slices.Values(kinds), func(a, b Kind) int { return cmp.Compare(a.ExtraWatts, b.ExtraWatts) })
	costs := map[int]leastCost{}
	var capacity, joules, rate float64
	fastest := make([]Task, len(w.Tasks))
	for t, task := range w.Tasks {
		cost, known := costs[task.Cores]
		if !known {
			cost = leastCostOf(task.Cores, kinds, byWatts)
			costs[task.Cores] = cost
		}
		capacity += cost.capacity * task.Seconds
		joules += cost.joules * task.Seconds
		fastest[t] = Task{Cores: task.Cores, Seconds: cost.seconds * task.Seconds}
	}
	for _, kind := range kinds {
		rate += float64(kind.Cores) * kind.Speed
	}
	makespan := max(capacity/rate, clashBound(fastest, w.Cores()))
	joules = max(joules+makespan*w.IdleWatts(), fluidJoules(kinds, capacity, makespan, w.IdleWatts()))
	const rounding = 1 - 1e-10
	return Bounds{makespan * rounding, joules / JoulesPerKWh * rounding}
}

// clashBound is the longest task or chain of tasks that cannot overlap. It reorders the tasks.
func clashBound(tasks []Task, cores int) float64 {
	slices.SortFunc(tasks, func(a, b Task) int { return cmp.Compare(b.Seconds, a.Seconds) })
	bound, together, wide := tasks[0].Seconds, 0, 0.0
	for i, task := range tasks {
		// Runs that overlap in pairs share an instant. So if the longest tasks do not fit at once,
		// two of them run one after the other.
		if together += task.Cores; together > cores {
			bound = max(bound, tasks[i-1].Seconds+task.Seconds)
		}
		if 2*task.Cores > cores {
			wide += task.Seconds
		}
	}
	return max(bound, wide)
}

// fluidJoules is the least energy if work could be poured into the most frugal cores first. That is
// convex in the makespan, so its least is at the shortest one or where a kind falls out of use.
func fluidJoules(kinds []Kind, work, shortest, idleWatts float64) float64 {
	kinds = slices.SortedFunc(slices.Values(kinds), func(a, b Kind) int { return cmp.Compare(a.ExtraWatts/a.Speed, b.ExtraWatts/b.Speed) })
	least, rate := math.Inf(1), 0.0
	for _, last := range kinds {
		rate += float64(last.Cores) * last.Speed
		makespan := max(shortest, work/rate)
		joules, left := makespan*idleWatts, work
		for _, kind := range kinds {
			done := min(left, makespan*float64(kind.Cores)*kind.Speed)
			joules += done / kind.Speed * kind.ExtraWatts
			left -= done
		}
		least = min(least, joules)
	}
	return least
}
