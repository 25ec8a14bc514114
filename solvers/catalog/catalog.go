// Package catalog lists every solver by name.
package catalog

import (
	"strings"

	"github.com/stowage-solver/stowage/exact/bnb"
	"github.com/stowage-solver/stowage/exact/mip"
	"github.com/stowage-solver/stowage/genetic/blemo"
	"github.com/stowage-solver/stowage/genetic/gga"
	"github.com/stowage-solver/stowage/genetic/moldable"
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
		{heuristics.Fit{}, "First fit: each VM, in the order given, on the first host with room"},
		{heuristics.Fit{Choice: heuristics.NextFit}, "Next fit: each VM on the host that the last one got, or else the next"},
		{heuristics.Fit{Choice: heuristics.BestFit}, "Best fit: each VM on the fullest host with room"},
		{heuristics.Fit{Choice: heuristics.WorstFit}, "Worst fit: each VM on the emptiest host in use that has room"},
		{heuristics.Fit{Order: heuristics.Increasing}, "First fit increasing: the smallest VM first"},
		{heuristics.FFD, "First fit decreasing: the largest VM first, by its shares weighted for scarcity"},
		{heuristics.Fit{Order: heuristics.Decreasing, Measure: heuristics.Sum}, "First fit decreasing by the sum of a VM's shares"},
		{heuristics.Fit{Order: heuristics.Decreasing, Measure: heuristics.Product}, "First fit decreasing by the product of a VM's shares"},
		{heuristics.Fit{Order: heuristics.Decreasing, Measure: heuristics.Max}, "First fit decreasing by a VM's largest share"},
		{heuristics.Fit{Choice: heuristics.BestFit, Order: heuristics.Decreasing}, "Best fit decreasing: the largest VM first, on the fullest host with room"},
		{heuristics.Dot{}, "Dot product: fills one host at a time with the VM that best matches its free room"},
		{heuristics.HBF{}, "Hybrid backfilling (Rahman): batches, near-perfect fits into the holes of hosts in use"},
		{heuristics.CSVP{}, "Compatibility-based static placement (Rahman and Graham): critical VMs beside those that can lend"},
		{heuristics.AIATP{}, "Tenant placement (Sridharan and Domnic): a group's VMs on one host or its nearest neighbours"},
		{search.Solver{}, "The anytime search alone, from the current placement or from first fit decreasing"},
		{gga.Solver{}, "A grouping genetic algorithm (Falkenauer): children inherit the fullest hosts"},
		{blemo.Solver{}, "A genetic algorithm of black lists, adapted from BLEMO (Vila)"},
		{moldable.Solver{}, "The genetic algorithm for services of moldable VMs (He and others)"},
		{bnb.Solver{}, "Branch and bound in pure Go: proves small problems, under any rules"},
		{mip.Solver{}, "The assignment model as a mixed-integer program; needs HiGHS"},
		{mip.ArcFlow{}, "The compressed arc-flow model (Brandão and Pedroso), for new VMs of few shapes; needs HiGHS"},
	}
}

// NeedsHiGHS reports whether the solver runs that program.
func (e Entry) NeedsHiGHS() bool {
	switch e.Solver.(type) {
	case mip.Solver, mip.ArcFlow:
		return true
	}
	return false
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
