package catalog_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/solvers/catalog"
	"github.com/stowage-solver/stowage/solvers/solvertest"
)

func TestEverySolverConforms(t *testing.T) {
	for _, entry := range catalog.All() {
		if name := entry.Solver.Name(); entry.NeedsHiGHS() || name == "gga" || name == "blemo" {
			// These take long, and exact/mip and genetic run the suite on them.
			continue
		}
		t.Run(entry.Solver.Name(), func(t *testing.T) {
			t.Parallel()
			solvertest.Run(t, entry.Solver)
		})
	}
}

func TestNamed(t *testing.T) {
	solver, found := catalog.Named("FFD")
	require.True(t, found)
	require.Equal(t, "ffd", solver.Name())
	_, found = catalog.Named("fastest")
	require.False(t, found)
}
