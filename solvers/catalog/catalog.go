// Package catalog lists every solver by name.
package catalog

import (
	"strings"

	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/heuristics/search"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/auto"
)

// Entry is a solver and a line that describes it.
type Entry struct {
	Solver  solvers.Solver
	Summary string
}

// All returns every solver, the default first.
func All() []Entry {
	return []Entry{
		{auto.Solver{}, "The default: the best of several starts, then search on every goal, with bounds"},
		{heuristics.FFD{}, "First fit decreasing: the largest VM first, on the first host with room"},
		{heuristics.Dot{}, "Dot product: fills one host at a time with the VM that best matches its free room"},
		{search.Solver{}, "The anytime search alone, from the current placement or from first fit decreasing"},
	}
}

// Named returns the solver with that name, in any letter case.
func Named(name string) (solvers.Solver, bool) {
	for _, entry := range All() {
		if strings.EqualFold(entry.Solver.Name(), name) {
			return entry.Solver, true
		}
	}
	return nil, false
}
