package genetic_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/front"
	"github.com/stowage-solver/stowage/genetic/blemo"
	"github.com/stowage-solver/stowage/genetic/gga"
	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/solvertest"
)

func eachPlacer(t *testing.T, test func(*testing.T, front.Tracer)) {
	for _, s := range []front.Tracer{gga.Solver{}, blemo.Solver{}} {
		t.Run(s.Name(), func(t *testing.T) { test(t, s) })
	}
}

func TestPlacersConform(t *testing.T) {
	eachPlacer(t, func(t *testing.T, s front.Tracer) { solvertest.Run(t, s) })
}

// Sizes 4, 3, 3 fill a host of 10, but first fit decreasing pairs the 4s.
func TestPlacersBeatTheirStartOnAnyNumberOfThreads(t *testing.T) {
	p := &problem.Problem{Resources: problem.Resources("cpu")}
	for i, size := range []int64{4, 4, 3, 3, 3, 3} {
		name := string(rune('a' + i))
		p.Hosts = append(p.Hosts, problem.Host{Name: name, Capacity: []int64{10}})
		p.VMs = append(p.VMs, problem.VM{Name: name, Demand: []int64{size}})
	}
	solve := func(s solvers.Solver, threads int) *solvers.Result {
		r, err := solvers.Solve(t.Context(), s, p, solvers.Options{Threads: threads})
		require.NoError(t, err)
		return r
	}
	assert.Equal(t, 3.0, solve(heuristics.FFD, 1).Goals[0].Value)
	eachPlacer(t, func(t *testing.T, s front.Tracer) {
		alone := solve(s, 1)
		assert.Equal(t, 2.0, alone.Goals[0].Value)
		assert.Equal(t, solvers.Optimal, alone.Status)
		assert.Equal(t, alone.Placement, solve(s, 3).Placement)
	})
}

func TestPlacersMakeNoFrontOverCells(t *testing.T) {
	m, err := problem.Compile(&problem.Problem{
		Resources: problem.Resources("cpu"),
		Hosts:     []problem.Host{{Name: "a", Capacity: []int64{8}, Cells: [][]int64{{4}, {4}}}},
		VMs:       []problem.VM{{Name: "web", Demand: []int64{2}}},
	})
	require.NoError(t, err)
	eachPlacer(t, func(t *testing.T, s front.Tracer) {
		_, err := s.Front(t.Context(), m, solvers.Options{Threads: 1})
		assert.ErrorIs(t, err, solvers.ErrInvalid)
	})
}
