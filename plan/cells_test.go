package plan_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/plan/replay"
	"github.com/stowage-solver/stowage/problem"
)

// swapCells plans for A and B to trade the first two cells of a host that they fill.
func swapCells(t *testing.T, cells int, evicted bool) (*plan.Plan, error) {
	p := fleetOf([]int64{20}, 0, 0)
	p.Hosts[0].Cells, p.CurrentCells = slices.Repeat([][]int64{{10 << 30}}, cells), []problem.CellSet{1, 2}
	p.VMs[0].Evicted, p.VMs[1].Evicted, p.Migration.PerHost = evicted, evicted, 1
	m, err := problem.Compile(p)
	require.NoError(t, err)
	end := p.Start()
	end.Cells = []problem.CellSet{2, 1}
	made, err := plan.Make(t.Context(), m, end, plan.Options{})
	if err == nil {
		require.Empty(t, replay.Check(p, made, end))
	}
	return made, err
}

func TestASwapOfCellsParksInAThird(t *testing.T) {
	made, err := swapCells(t, 3, false)
	require.NoError(t, err)
	require.Equal(t, []string{"migrate 0 0>0 []", "migrate 1 0>0 [0]", "migrate 0 0>0 [0 1]"}, outline(made))
	require.Equal(t, problem.CellsOf(2), made.Steps[0].ToCells)

	_, err = swapCells(t, 2, false)
	require.ErrorContains(t, err, "10Gi more memory on cell 1 of a")
	_, err = swapCells(t, 3, true)
	require.ErrorContains(t, err, "cannot be sent to other cells")
}

func TestOnlyStepsUnderOneRuleWaitForEachOther(t *testing.T) {
	p := fleetOf([]int64{40, 40, 40}, 0, 0, 0, 0, 1, 1)
	p.Rules = []problem.Rule{
		problem.Transient{},
		problem.Depends{VMs: []problem.VMID{0}, Others: []problem.VMID{1, 4}},
		problem.Depends{VMs: []problem.VMID{2}, Others: []problem.VMID{3, 5}},
	}
	p.Hosts[2].KeepOn = true
	made, err := planTo(t, p, plan.Auto, 2, 0, 2, 0, 2, 2)
	require.NoError(t, err)
	require.Equal(t, [][]int{{0, 1}, {2, 3, 4}}, made.Waves())
}
