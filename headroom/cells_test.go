package headroom_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/headroom"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/auto"
)

// dividedCluster has VMs in random cells, as far as those have room.
func dividedCluster(seed uint64, hosts int) *problem.Problem {
	random := rand.New(rand.NewPCG(seed, 6))
	p := &problem.Problem{Resources: problem.Resources("gpu")}
	for h := range hosts {
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("h", h), Capacity: []int64{20}, Cells: [][]int64{{10}, {10}}})
	}
	for range 5 + random.IntN(5) {
		vm, cells := problem.VM{Name: fmt.Sprint("v", len(p.VMs)), Demand: []int64{2 + random.Int64N(6)}}, problem.CellsOf(random.IntN(2))
		if random.IntN(5) == 0 {
			vm.Cells, cells = 2, problem.CellsOf(0, 1)
		}
		q := *p
		q.VMs, q.Current, q.CurrentCells = append(q.VMs, vm), append(q.Current, problem.HostID(random.IntN(3))), append(q.CurrentCells, cells)
		if verdict, _ := problem.Check(&q, q.Start()); verdict.Complete() {
			*p = q
		}
	}
	return p
}

// restartsInCells tries every seat for each VM of a lost host, against the checker.
func restartsInCells(p *problem.Problem, pl problem.Placement, lost problem.HostID) bool {
	vm := slices.Index(pl.Host, lost)
	if verdict, _ := problem.Check(p, pl); vm < 0 || !verdict.Complete() {
		return verdict.Complete()
	}
	for h := range problem.HostID(len(p.Hosts)) {
		for cells := range problem.CellSet(4) {
			next := pl.Clone()
			if next.Host[vm], next.Cells[vm] = h, cells; h != lost && restartsInCells(p, next, lost) {
				return true
			}
		}
	}
	return false
}

func survivesInCells(p *problem.Problem, pl problem.Placement) bool {
	return !slices.ContainsFunc(pl.Host, func(lost problem.HostID) bool { return !restartsInCells(p, pl, lost) })
}

func TestVerdictsOverCellsAgreeWithBruteForce(t *testing.T) {
	verdicts := map[headroom.Verdict]int{}
	for seed := range uint64(400) {
		p := dividedCluster(seed, 3)
		report, err := headroom.Check(t.Context(), p, p.Start(), headroom.Need{Spare: 1})
		require.NoError(t, err)
		require.Equal(t, survivesInCells(p, p.Start()), report.Verdict == headroom.Survives, "seed %d", seed)
		verdicts[report.Verdict]++
	}
	require.Zero(t, verdicts[headroom.Unknown])
	require.Greater(t, min(verdicts[headroom.Survives], verdicts[headroom.Fails]), 40)
}

func TestAnswersOverCellsSurvive(t *testing.T) {
	for seed := range uint64(15) {
		p := dividedCluster(seed, 5)
		result, err := solvers.Solve(t.Context(), headroom.With(auto.Solver{}, headroom.Need{Spare: 1}), p, solvers.Options{Threads: 1})
		require.NoError(t, err)
		require.True(t, survivesInCells(p, result.Placement), "seed %d", seed)
	}
}
