package batch

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sort"

	"github.com/stowage-solver/stowage/solvers"
)

// byCompletion is min-min or, with latest, max-min. Each round finds every waiting task's earliest
// completion, given when each core is next ready, and books the task for which it is least or greatest.
// That leaves long gaps before wide tasks, so it books the same order again, filling gaps, and keeps the shorter.
type byCompletion struct{ latest bool }

func (b byCompletion) Name() string {
	if b.latest {
		return "max-min"
	}
	return "min-min"
}

// readyCores are cores of one kind whose last task ends at one time.
type readyCores struct {
	at          float64
	kind, cores int
}

// completion is a task's earliest end, on cores of the kind slowest and later ones.
type completion struct {
	start, end float64
	slowest    int
}

func (b byCompletion) Schedule(ctx context.Context, w *Workload, _ solvers.Options) ([]Schedule, error) {
	kinds, lines := w.Kinds(), b.linesByWidth(w)
	var ready []readyCores
	for k, kind := range kinds {
		ready = append(ready, readyCores{0, k, kind.Cores})
	}
	bookings := make([]Booking, 0, len(w.Tasks))
	best := make([]completion, len(lines))
	for len(lines) > 0 {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		earliestCompletions(w, kinds, ready, lines, best)
		pick := 0
		for i := range lines {
			if b.latest && best[i].end > best[pick].end || !b.latest && best[i].end < best[pick].end {
				pick = i
			}
		}
		booking := Booking{lines[pick][0], best[pick].start, best[pick].end, make([]int, len(kinds))}
		ready = occupy(ready, booking, w.Tasks[booking.Task].Cores, best[pick].slowest)
		bookings = append(bookings, booking)
		if lines[pick] = lines[pick][1:]; len(lines[pick]) == 0 {
			lines = slices.Delete(lines, pick, pick+1)
		}
	}
	order := make([]int, len(bookings))
	for i, booking := range bookings {
		order[i] = booking.Task
	}
	filled, err := fillGaps(ctx, w, order, func(offer Offer, _ float64) float64 { return offer.End })
	if err != nil {
		return nil, err
	}
	return paretoFront([]Schedule{Assign(w, bookings), filled})[:1], nil
}

// linesByWidth groups the tasks, the narrowest first. Of one width, only the shortest (for max-min,
// the longest) can win a round, so it heads its line.
func (b byCompletion) linesByWidth(w *Workload) [][]int {
	order := indices(len(w.Tasks))
	slices.SortStableFunc(order, func(i, j int) int {
		shorter := cmp.Compare(w.Tasks[i].Seconds, w.Tasks[j].Seconds)
		if b.latest {
			shorter = -shorter
		}
		return cmp.Or(w.Tasks[i].Cores-w.Tasks[j].Cores, shorter)
	})
	var lines [][]int
	for i, t := range order {
		if i == 0 || w.Tasks[t].Cores != w.Tasks[order[i-1]].Cores {
			lines = append(lines, nil)
		}
		lines[len(lines)-1] = append(lines[len(lines)-1], t)
	}
	return lines
}

// earliestCompletions fills in best for the head of each line, with one pass over ready for each speed.
func earliestCompletions(w *Workload, kinds []Kind, ready []readyCores, lines [][]int, best []completion) {
	for i := range lines {
		best[i].end = math.Inf(1)
	}
	for slowest, kind := range kinds {
		if slowest > 0 && kinds[slowest-1].Speed == kind.Speed {
			continue
		}
		line, cores := 0, 0
		for i := 0; i < len(ready) && line < len(lines); i++ {
			if ready[i].kind < slowest {
				continue
			}
			cores += ready[i].cores
			for ; line < len(lines) && w.Tasks[lines[line][0]].Cores <= cores; line++ {
				// A tie goes to the faster speed, so the cores taken always include one of the speed used.
				if end := finish(ready[i].at, w.Tasks[lines[line][0]].Seconds, kind.Speed); end <= best[line].end {
					best[line] = completion{ready[i].at, end, slowest}
				}
			}
		}
	}
}

// occupy fills in a booking's cores with those ready last before its start, which leaves the least gap.
func occupy(ready []readyCores, booking Booking, need, slowest int) []readyCores {
	after := func(at float64) int { return sort.Search(len(ready), func(i int) bool { return ready[i].at > at }) }
	for i := after(booking.Start) - 1; need > 0; i-- {
		if group := &ready[i]; group.kind >= slowest {
			cores := min(need, group.cores)
			group.cores -= cores
			booking.Cores[group.kind] += cores
			need -= cores
		}
	}
	ready = slices.DeleteFunc(ready, func(group readyCores) bool { return group.cores == 0 })
	for k, cores := range booking.Cores {
		if cores > 0 {
			ready = slices.Insert(ready, after(booking.End), readyCores{booking.End, k, cores})
		}
	}
	return ready
}
