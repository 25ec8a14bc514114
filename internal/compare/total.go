package compare

import (
	"math"
	"slices"
	"time"

	"github.com/stowage-solver/stowage/solvers"
)

// Total sums up one solver's runs.
type Total struct {
	Solver         string
	Runs, Complete int
	// Best counts the cases in which no solver reached a lower value of the first goal.
	Best int
	// Summed says that the solver completed the shared cases. Only then are Hosts and Moves, their
	// sums, and Gap, their mean, set. Gap is infinite unless each of those cases has a bound.
	Summed       bool
	Hosts, Moves int
	Gap          float64
	// Elapsed is that of all its runs.
	Elapsed time.Duration
}

// total sums over the shared cases: those that every solver completed, leaving aside solvers that
// completed none. Any other sum would reward a solver for leaving VMs out, or for failing.
func total(entrants []solvers.Solver, runs []Run) (totals []Total, shared int) {
	totals = make([]Total, len(entrants))
	for i, solver := range entrants {
		totals[i].Solver = solver.Name()
	}
	for i, run := range runs {
		t := &totals[i%len(totals)]
		t.Runs++
		t.Elapsed += run.Elapsed
		if run.Status.Complete() {
			t.Complete++
		}
	}
	for sameCase := range slices.Chunk(runs, len(totals)) {
		if len(sameCase) < len(totals) {
			break
		}
		countBest(totals, sameCase)
		if isShared(totals, sameCase) {
			shared++
			addUp(totals, sameCase)
		}
	}
	for i := range totals {
		totals[i].Gap /= float64(max(shared, 1))
	}
	return totals, shared
}

func countBest(totals []Total, sameCase []Run) {
	lowest := math.Inf(1)
	for _, run := range sameCase {
		if run.Status.Complete() {
			lowest = min(lowest, run.Goal.Value)
		}
	}
	for i, run := range sameCase {
		if run.Status.Complete() && run.Goal.Value <= lowest+1e-9*math.Abs(lowest) {
			totals[i].Best++
		}
	}
}

func isShared(totals []Total, sameCase []Run) bool {
	for i, run := range sameCase {
		if totals[i].Complete > 0 && !run.Status.Complete() {
			return false
		}
	}
	return slices.ContainsFunc(sameCase, func(run Run) bool { return run.Status.Complete() })
}

func addUp(totals []Total, sameCase []Run) {
	for i, run := range sameCase {
		if t := &totals[i]; run.Status.Complete() {
			t.Summed = true
			t.Hosts += run.Hosts
			t.Moves += run.Moves
			t.Gap += run.Goal.Gap()
		}
	}
}
