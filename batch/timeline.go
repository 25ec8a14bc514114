package batch

import (
	"math"
	"slices"
)

// Timeline books tasks in any order, and fills the gaps that earlier bookings left.
type Timeline struct {
	// Detail is how many steps the timeline keeps. Past it, the smallest gaps are given up, so that
	// the cost of a booking does not grow with the number of tasks.
	Detail int

	kinds []Kind
	// Step i starts at times[i], and has free[i*len(kinds)+k] cores of kind k. The last never ends.
	times  []float64
	free   []int
	offers []Offer
	// cores holds the counts of the offers.
	cores []int
}

// Offer is a place for a task.
type Offer struct {
	Start, End float64
	// Joules is what the task draws above idle.
	Joules float64
	// Waste is the work lost, in core-seconds at speed 1, by fast cores waiting for slow ones.
	Waste float64
	cores []int
}

// NewTimeline makes an empty timeline for [Workload.Kinds].
func NewTimeline(kinds []Kind) *Timeline {
	t := &Timeline{Detail: 1024, kinds: kinds, times: []float64{0}, cores: make([]int, 2*len(kinds)*len(kinds))}
	for _, kind := range kinds {
		t.free = append(t.free, kind.Cores)
	}
	return t
}

// Makespan is when the last booking ends.
func (t *Timeline) Makespan() float64 { return t.times[len(t.times)-1] }

// Offers gives the earliest places for a task that may take open[k] cores of kind k. For each kind,
// one uses as few faster kinds as will hold the task, and one uses any. There are none only if too
// few cores are open. The offers last until the next call.
func (t *Timeline) Offers(task Task, open []int) []Offer {
	t.offers = t.offers[:0]
	for low := range t.kinds {
		if open[low] == 0 {
			continue
		}
		high, cores := low, 0
		for ; high < len(open) && cores < task.Cores; high++ {
			cores += open[high]
		}
		if cores < task.Cores {
			break
		}
		t.offer(task, open, low, high)
		if high < len(open) {
			t.offer(task, open, low, len(open))
		}
	}
	return t.offers
}

// offer adds the earliest place on the kinds from low up to high, taking the slowest cores first.
func (t *Timeline) offer(task Task, open []int, low, high int) {
	width := len(t.kinds)
	cores := t.cores[len(t.offers)*width:][:width]
	clear(cores)
	start := t.earliest(task, open[low:high], low, cores[low:high])
	need, speed, watts, rate := task.Cores, math.Inf(1), 0.0, 0.0
	for k := low; k < high; k++ {
		cores[k] = min(cores[k], need)
		if cores[k] > 0 {
			need -= cores[k]
			speed = min(speed, t.kinds[k].Speed)
			watts += float64(cores[k]) * t.kinds[k].ExtraWatts
			rate += float64(cores[k]) * (t.kinds[k].Speed - speed)
		}
	}
	end := finish(start, task.Seconds, speed)
	t.offers = append(t.offers, Offer{start, end, watts * task.Seconds / speed, rate * task.Seconds / speed, cores})
}

// earliest finds the first start at which enough open cores stay free, and leaves their counts in steady.
func (t *Timeline) earliest(task Task, open []int, low int, steady []int) float64 {
	width := len(t.kinds)
	for first := 0; ; first++ {
		total := 0
		for k, free := range t.free[first*width+low:][:len(open)] {
			steady[k] = min(free, open[k])
			total += steady[k]
		}
		if total < task.Cores {
			continue
		}
		end := finish(t.times[first], task.Seconds, t.kinds[low].Speed)
		for step := first + 1; total >= task.Cores; step++ {
			if step == len(t.times) || t.times[step] >= end {
				return t.times[first]
			}
			alone := 0
			total = 0
			for k, free := range t.free[step*width+low:][:len(open)] {
				steady[k] = min(steady[k], free)
				total += steady[k]
				alone += min(free, open[k])
			}
			if alone < task.Cores {
				first = step
			}
		}
	}
}

// Book takes one of the latest offers for a task.
func (t *Timeline) Book(task int, offer Offer) Booking {
	first := t.split(offer.Start)
	last := t.split(offer.End)
	width := len(t.kinds)
	for k, cores := range offer.cores {
		for step := first; cores > 0 && step < last; step++ {
			t.free[step*width+k] -= cores
		}
	}
	if len(t.times) > max(t.Detail, 8) {
		t.coarsen()
	}
	return Booking{task, offer.Start, offer.End, slices.Clone(offer.cores)}
}

func (t *Timeline) step(i int) []int { return t.free[i*len(t.kinds):][:len(t.kinds)] }

// split makes a step start at a time, and gives its index.
func (t *Timeline) split(at float64) int {
	i, found := slices.BinarySearch(t.times, at)
	if !found {
		t.times = slices.Insert(t.times, i, at)
		t.free = append(t.free, t.step(0)...)
		copy(t.free[i*len(t.kinds):], t.free[(i-1)*len(t.kinds):])
	}
	return i
}

// coarsen joins the neighbouring steps that lose the fewest free core-seconds by it.
func (t *Timeline) coarsen() {
	last := len(t.times) - 1
	losses := make([]float64, last-1) // of joining step i+1 to step i
	for i := range losses {
		for k, before := range t.step(i) {
			rise := float64(t.step(i + 1)[k] - before)
			losses[i] += max(-rise*(t.times[i+1]-t.times[i]), rise*(t.times[i+2]-t.times[i+1]))
		}
	}
	limit := slices.Sorted(slices.Values(losses))[len(losses)/4]
	kept, joined := 0, false
	for i := 1; i <= last; i++ {
		joined = i < last && losses[i-1] <= limit && (!joined || losses[i-1] == 0)
		if joined {
			for k, free := range t.step(i) {
				t.step(kept)[k] = min(t.step(kept)[k], free)
			}
			continue
		}
		kept++
		t.times[kept] = t.times[i]
		copy(t.step(kept), t.step(i))
	}
	t.times, t.free = t.times[:kept+1], t.free[:(kept+1)*len(t.kinds)]
}
