package gga_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/genetic/gga"
	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/solvertest"
)

func TestSolverConforms(t *testing.T) { solvertest.Run(t, gga.Solver{}) }

// Sizes 4, 3, 3 fill a host of 10, but first fit decreasing pairs the 4s.
func TestSolverBeatsItsStartOnAnyNumberOfThreads(t *testing.T) {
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
	alone := solve(gga.Solver{}, 1)
	assert.Equal(t, 2.0, alone.Goals[0].Value)
	assert.Equal(t, solvers.Optimal, alone.Status)
	assert.Equal(t, alone.Placement, solve(gga.Solver{}, 3).Placement)
}
