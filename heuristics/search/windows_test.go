package search_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/heuristics/search"
	"github.com/stowage-solver/stowage/instances/generate"
	"github.com/stowage-solver/stowage/solvers"
)

// Solve checks that no two threads broke a rule between them. The work allowed to the whole fleet is
// too little to close more than a few hosts, so the gain is that of the windows.
func TestWindowsAddUpAndRepeat(t *testing.T) {
	for _, family := range []string{"fleet", "running"} {
		instance, err := generate.New(family, generate.Options{VMs: 20_000, Seed: 3})
		require.NoError(t, err)
		solve := func() *solvers.Result {
			r, err := solvers.Solve(t.Context(), search.Solver{Work: 1}, instance.Problem, solvers.Options{Threads: 2})
			require.NoError(t, err)
			return r
		}
		r := solve()
		assert.Less(t, r.Goals[0].Gap(), 0.01, family)
		assert.Equal(t, r.Placement, solve().Placement, family)
	}
}
