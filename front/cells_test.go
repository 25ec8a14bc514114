package front_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/front"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers/auto"
)

func TestAFrontTradesFragmentsInCellsForMoves(t *testing.T) {
	p := &problem.Problem{
		Resources: problem.Resources("cpu"), Current: []problem.HostID{0, 1}, CurrentCells: []problem.CellSet{2, 2},
		Goals: []problem.Goal{&problem.Fragments{Shape: []int64{4}}, problem.Moves},
	}
	for _, name := range []string{"a", "b"} {
		p.Hosts = append(p.Hosts, problem.Host{Name: name, Capacity: []int64{8}, Cells: [][]int64{{4}, {4}}})
		p.VMs = append(p.VMs, problem.VM{Name: name, Demand: []int64{2}})
	}
	found, err := front.Find(t.Context(), auto.Solver{}, p, front.Options{Threads: 1})
	require.NoError(t, err)
	require.Len(t, found.Points, 2)
	require.Empty(t, found.Points[0].Plan.Steps)
	require.Equal(t, 1, found.Points[1].Plan.Moves())
	require.Zero(t, found.Points[1].Goals[0].Value)
}
