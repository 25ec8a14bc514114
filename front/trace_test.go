package front_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/front"
	"github.com/stowage-solver/stowage/genetic/gga"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// populationOnly changes nothing in its separate runs, so that any saving comes from its population.
type populationOnly struct{ gga.Solver }

func (populationOnly) Place(_ context.Context, m *problem.Model, _ solvers.Options) (solvers.Answer, error) {
	return solvers.Answer{Placement: m.Problem.Start()}, nil
}

func TestAPopulationFindsTheWholeFront(t *testing.T) {
	// The hosts hold 1, 2, 3 and 4 VMs of size 1, and are cheapest to empty in that order.
	p := cluster([]int64{1}, []int64{1, 1}, []int64{1, 1, 1}, []int64{1, 1, 1, 1})
	p.Goals = []problem.Goal{problem.Hosts, problem.Moves}
	for _, s := range []front.Tracer{gga.Solver{}, populationOnly{}} {
		found, err := front.Find(t.Context(), s, p, front.Options{})
		require.NoError(t, err)
		assert.Equal(t, [][2]float64{{4, 0}, {3, 1}, {2, 3}, {1, 6}}, values(found))
	}
}
