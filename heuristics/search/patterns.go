package search

import (
	"context"
	"slices"
	"time"

	"github.com/stowage-solver/stowage/exact"
	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/problem"
)

// usePatterns gives the first goal a brief search, and then, unless that meets the bound, the
// pattern program: for a better bound, and where no running VM may move, for a better packing.
// Local search is weakest where few VMs fit on a host, and there the program is strongest.
func (t *team) usePatterns(deadline time.Time, timed bool) {
	s, form := t.lead().s, &t.model.Goals[0]
	if form.On == nil || t.best.score.breached() || !t.prover.MaySharpen(s) {
		return
	}
	patience, work := t.defaultWork(0)
	ctx, cancel := t.ctx, func() {}
	brief := &stage{goal: 0, bound: t.bound(0), patience: min(patience, 8_000_000), budget: 40_000_000 / int64(min(len(t.workers), 2))}
	if timed {
		// The search of a large fleet needs most of the time, and the program no more than for a small one.
		left := time.Until(deadline)
		left -= min(left*2/3, time.Duration(s.Units())*30*time.Microsecond)
		ctx, cancel = context.WithTimeout(ctx, left*4/5)
		brief.deadline, work = time.Now().Add(left/4), int64(left)
	}
	defer cancel()
	if t.movable {
		// Only the bound can gain, and a search that is cut short wastes its moves.
		t.prover.Sharpen(ctx, s, work/16, t.options.Threads, false)
		return
	}
	before := t.best
	if !t.reached(brief) && s.Units() < leastForWindows {
		t.run(brief)
	}
	if !t.vet(before) || t.reached(brief) {
		return
	}
	if fillings := t.prover.Sharpen(ctx, s, work, t.options.Threads, true); len(fillings) > 0 {
		t.fill(fillings)
	}
}

// fill packs as the fillings say where the rules allow, fits in the rest, and keeps that if it is better.
func (t *team) fill(fillings []exact.Filling) {
	s, before := t.lead().s, t.best
	for _, filling := range fillings {
		for _, u := range filling.Units {
			if s.Home(u) == problem.NoHost {
				s.Move(u, problem.NoHost)
			}
		}
	}
	for _, filling := range fillings {
		for _, u := range filling.Units {
			if filling.Host != problem.NoHost && s.Host(u) == problem.NoHost && s.Accepts(u, filling.Host) {
				s.Move(u, filling.Host)
			}
		}
	}
	heuristics.Fill(t.ctx, s, heuristics.FFD)
	if t.rescore() != nil || slices.Compare(t.best.score, before.score) > 0 {
		t.best = before
	}
	t.lead().adopt(t.best)
}
