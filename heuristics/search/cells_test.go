package search_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// inCells has hosts with so many cells of 100, and a VM for each size.
func inCells(hosts, cells int, sizes ...int64) *problem.Problem {
	p := &problem.Problem{Resources: []problem.Resource{{Name: "cores"}}}
	for h := range hosts {
		p.Hosts = append(p.Hosts, problem.Host{
			Name: fmt.Sprint("h", h), Capacity: []int64{100 * int64(cells)}, Cells: slices.Repeat([][]int64{{100}}, cells),
		})
	}
	for i, size := range sizes {
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("v", i), Demand: []int64{size}})
	}
	return p
}

func TestShiftsOneRunningVMToMakeRoomInACell(t *testing.T) {
	p := inCells(1, 2, 30, 40, 20, 80)
	p.Current, p.CurrentCells = []problem.HostID{0, 0, 0, problem.NoHost}, []problem.CellSet{1, 2, 2, 0}
	result := solve(t, p)
	require.True(t, result.Status.Complete())
	assert.Equal(t, []problem.CellSet{2, 2, 2, 1}, result.Placement.Cells)

	p.MaxMoves = new(0)
	result = solve(t, p)
	assert.Len(t, result.Unplaced, 1)
	assert.Equal(t, p.CurrentCells, result.Placement.Cells)
}

func TestFindsAPlantedPackingOfCells(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var sizes []int64
	for range 20 {
		a, b := 25+random.Int64N(20), 25+random.Int64N(12)
		sizes = append(sizes, a, b, 99-a-b)
	}
	result := solve(t, inCells(14, 2, sizes...))
	assert.Equal(t, solvers.Optimal, result.Status)
	assert.Equal(t, 10.0, result.Goals[0].Value)
}

func TestLeavesOutTheFewestVMsThatCellsHaveNoRoomFor(t *testing.T) {
	p := inCells(5, 4, append(slices.Repeat([]int64{60}, 15), 400, 400, 400)...)
	for vm := 15; vm < 18; vm++ {
		p.VMs[vm].Cells = 4
	}
	result := solve(t, p)
	assert.Equal(t, solvers.Infeasible, result.Status)
	assert.Len(t, result.Unplaced, 2, "first fit decreasing leaves out 7")
}
