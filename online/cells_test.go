package online_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/online"
	"github.com/stowage-solver/stowage/problem"
)

func gpuHost(name string, cards int) problem.Host {
	return problem.Host{Name: name, Capacity: []int64{64, 10 * int64(cards)}, Cells: slices.Repeat([][]int64{{0, 10}}, cards)}
}

func gpuCluster(t *testing.T, o online.Options, cards ...int) *online.Cluster {
	c, err := online.New(problem.Resources("cpu", "gpu"), o)
	require.NoError(t, err)
	for h, count := range cards {
		require.NoError(t, c.AddHost(gpuHost(fmt.Sprint("h", h), count)))
	}
	return c
}

func pod(name string, share int64, cards int) online.VM {
	return online.VM{Name: name, Demand: []int64{1, share * int64(cards)}, Cells: cards}
}

func TestAVMIsPlacedExactlyIfEnoughCellsHaveRoom(t *testing.T) {
	for _, policy := range []heuristics.Policy{nil, heuristics.FFD} {
		c, random := gpuCluster(t, online.Options{Policy: policy}, 1, 2, 4, 2), rand.New(rand.NewPCG(1, 1))
		running, outcomes := map[string]problem.CellSet{}, map[bool]int{}
		for i := range 1500 {
			name := fmt.Sprint("v", random.IntN(30))
			if _, runs := running[name]; runs {
				require.Equal(t, running[name], c.Cells(name))
				require.NoError(t, c.Remove(name))
				delete(running, name)
				continue
			}
			if i%50 == 0 {
				require.NoError(t, c.AddRule(fmt.Sprint(i), online.Apart(fmt.Sprint(i), 1, "")))
			}
			p, share, cards := requireSound(t, c), 1+random.Int64N(10), 1+random.IntN(3)
			room := slices.ContainsFunc(p.CellLoads(p.Start()), func(cells [][]int64) bool {
				return len(slices.DeleteFunc(cells, func(load []int64) bool { return load[1]+share > 10 })) >= cards
			})
			_, err := c.Place(pod(name, share, cards))
			require.Equal(t, room, err == nil, "step %d: %v", i, err)
			if outcomes[room]++; room {
				running[name] = c.Cells(name)
				require.Equal(t, cards, running[name].Len())
			}
		}
		assert.Greater(t, min(outcomes[true], outcomes[false]), 100)
	}
}

func TestRunningVMsKeepTheirCells(t *testing.T) {
	c := gpuCluster(t, online.Options{}, 2)
	require.NoError(t, c.Add(pod("unknown", 6, 1), "h0"))
	require.NoError(t, c.AddIn(pod("a", 3, 1), "h0", problem.CellsOf(0)))
	require.NoError(t, c.AddIn(pod("b", 3, 1), "h0", problem.CellsOf(0)))
	assert.Equal(t, problem.CellsOf(1), c.Cells("unknown"))

	ranks, err := c.Rank(pod("c", 7, 1))
	require.NoError(t, err)
	assert.Contains(t, ranks[0].Refusal, "no card has 7")
	require.NoError(t, c.MoveIn("a", "h0", problem.CellsOf(1)))
	require.ErrorIs(t, c.MoveIn("b", "h0", problem.CellsOf(1)), online.ErrRefused)
	reservation, err := c.Reserve(pod("c", 7, 1))
	require.NoError(t, err)
	assert.Equal(t, []problem.CellSet{problem.CellsOf(0)}, reservation.Cells)
	reservation.Rollback()

	assert.ErrorContains(t, c.AddIn(pod("d", 1, 1), "h0", problem.CellsOf(2)), "lacks")
	assert.ErrorContains(t, c.AddIn(pod("d", 1, 1), "h0", problem.CellsOf(0, 1)), "is given 2")
	assert.ErrorContains(t, c.Add(pod("d", 1, 3), "h0"), "spreads over 3 cells")
	require.NoError(t, c.Add(pod("d", 1, 2), "h0"))
	requireSound(t, c)
	assert.ErrorContains(t, c.UpdateHost(gpuHost("h0", 1)), "spreads over 2 cells")
	require.NoError(t, c.UpdateHost(problem.Host{Name: "h0", Capacity: []int64{64, 20}}))
	assert.Nil(t, requireSound(t, c).CurrentCells)
}
