package main

import (
	"github.com/spf13/cobra"

	"github.com/stowage-solver/stowage/exact/mip"
	"github.com/stowage-solver/stowage/solvers"
)

// highsFlag names a program to run, so no request to serve may set it.
func highsFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "highs", "", "the `path` of the HiGHS program, for the solvers mip and arcflow (default highs on PATH)")
}

// withHiGHS tells a solver that runs HiGHS where that is.
func withHiGHS(solver solvers.Solver, path string) solvers.Solver {
	switch s := solver.(type) {
	case mip.Solver:
		s.Path = path
		return s
	case mip.ArcFlow:
		s.Path = path
		return s
	}
	return solver
}
