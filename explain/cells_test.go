package explain

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/problem"
)

func TestRoomThatIsSplitOverCellsIsNamed(t *testing.T) {
	p := fleet(2, 20, 6, 6, 5, 14)
	p.Hosts[0].Cells, p.CurrentCells = [][]int64{{10}, {10}}, []problem.CellSet{1, 2, 0, 0}
	e := asItIs(t, p, Answer{}, 0, 0, problem.NoHost, 1)
	p.Hosts[1].State = problem.Cordoned
	r := e.VM(t.Context(), 2)
	assert.Empty(t, r.Open)
	assert.Contains(t, r.Text(true), "closed by its cells: enough is free in all")
	assert.Contains(t, r.Text(true), "add 1 cpu to h0, with 1 cpu in cell 0")
	assert.Contains(t, r.Text(true), "make v2 smaller by 1 cpu")
	assert.Equal(t, "v1 stays on h0 (cell 1)", e.VM(t.Context(), 1).Summary)
	assert.Equal(t, p.CurrentCells, e.state.Snapshot().Cells)
}

// anySeating tries every host and set of cells for the VMs from one on, against the checker.
func anySeating(p *problem.Problem, pl problem.Placement, vm int) bool {
	if vm == len(p.VMs) {
		verdict, _ := problem.Check(p, pl)
		return verdict.Complete()
	}
	for h := range problem.HostID(len(p.Hosts)) {
		for cells := range problem.CellSet(1 << len(p.Hosts[h].Cells)) {
			pl.Host[vm], pl.Cells[vm], pl.On[h] = h, cells, true
			if cells.Len() == p.CellsTaken(problem.VMID(vm), h) && anySeating(p, pl, vm+1) {
				return true
			}
		}
	}
	return false
}

func TestConflictsOverCellsAgreeWithBruteForce(t *testing.T) {
	outcomes := map[bool]int{}
	for seed := range uint64(250) {
		random := rand.New(rand.NewPCG(seed, 2))
		p := fleet(2, 15, 2+random.Int64N(4), 2+random.Int64N(4), 2+random.Int64N(4), 2+random.Int64N(7))
		p.VMs[3].Cells = 2
		for h := range p.Hosts {
			p.Hosts[h].Cells = slices.Repeat([][]int64{{4 + random.Int64N(2)}}, 2+random.IntN(2)*h)
		}
		p.Current = []problem.HostID{0, problem.HostID(random.IntN(2)), problem.NoHost, problem.NoHost}
		p.CurrentCells = []problem.CellSet{1 << random.IntN(2), 1 << random.IntN(2), 0, 0}
		p.VMs[0].Pinned = random.IntN(3) == 0
		if random.IntN(3) == 0 {
			p.MaxMoves = new(random.IntN(2))
		}
		if random.IntN(2) == 0 {
			p.Rules = []problem.Rule{problem.Spread{VMs: []problem.VMID{0, 1, 2}, Min: 2}}
		}
		conflict, solvable := FindConflict(t.Context(), p, p.Start(), DefaultWork), anySeating(p, p.Start(), 0)
		require.Equal(t, solvable, conflict == nil, "seed %d", seed)
		if outcomes[solvable]++; !solvable {
			sub := indexRules(p).problemOf(conflict.part)
			require.False(t, anySeating(sub, sub.Start(), 0), "seed %d", seed)
		}
	}
	assert.Greater(t, min(outcomes[true], outcomes[false]), 30)
}
