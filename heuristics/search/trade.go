package search

import (
	"math"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// chooseTrade samples small sets of hosts to close and to open, and returns the most promising:
// one that gains for the stage's goal and leaves the most slack, or else one that costs nothing.
func (w *worker) chooseTrade(failures []float32) (closings, openings []problem.HostID) {
	const samples, mostEachWay = 100, 3
	if len(w.open.hosts) == 0 || len(w.spare.hosts) == 0 {
		return nil, nil
	}
	var closeBuffer, openBuffer [mostEachWay]problem.HostID
	bestMerit := math.Inf(-1)
	for range samples {
		closing, opening := closeBuffer[:0], openBuffer[:0]
		for range 1 + w.random.below(mostEachWay)*w.random.below(2) {
			if h := pick(&w.random, w.open.hosts); !w.anchored[h] && !slices.Contains(closing, h) {
				closing = append(closing, h)
			}
		}
		for range 1 + w.random.below(mostEachWay)*w.random.below(2) {
			if h := pick(&w.random, w.spare.hosts); !slices.Contains(opening, h) {
				opening = append(opening, h)
			}
		}
		if len(closing) == 0 {
			continue
		}
		if merit := w.tradeMerit(closing, opening, failures); merit > bestMerit {
			bestMerit = merit
			closings, openings = append(closings[:0], closing...), append(openings[:0], opening...)
		}
	}
	w.spend(samples * 100)
	return closings, openings
}

// tradeMerit rates a trade. It is minus infinity for one that cannot be kept.
func (w *worker) tradeMerit(closing, opening []problem.HostID, failures []float32) float64 {
	moves, tries := 0, float32(0)
	for _, h := range closing {
		moves, tries = moves+w.movesToEmpty(h), tries+failures[h]
	}
	for _, h := range opening {
		moves -= w.nativeVMs[h]
	}
	if !w.affords(moves) {
		return math.Inf(-1)
	}
	var change int64
	for g := 0; g <= w.stage.goal && change == 0; g++ {
		change = w.s.Goals[g].Move * int64(moves)
		for _, h := range closing {
			change -= w.hostCost(g, h)
		}
		for _, h := range opening {
			change += w.hostCost(g, h)
		}
	}
	if change > 0 {
		return math.Inf(-1)
	}
	// The scarcest resource's slack, in mean units, before and after.
	before, after := math.Inf(1), math.Inf(1)
	for r, slack := range w.totalSlack {
		left := slack
		for _, h := range closing {
			left -= w.roomOf(h, r)
		}
		for _, h := range opening {
			left += w.roomOf(h, r)
		}
		if left < 0 {
			return math.Inf(-1)
		}
		if w.scarcity[r] > 0 {
			before, after = min(before, float64(slack)*w.perUnit[r]), min(after, float64(left)*w.perUnit[r])
		}
	}
	merit := (min(after, 1e18) + 1) / (min(before, 1e18) + 1) * (1 + 0.3*w.random.fraction()) / float64(1+tries/8)
	if change < 0 {
		merit *= 2
	}
	return merit - 0.01*float64(moves)
}
