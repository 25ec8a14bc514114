package cloudsim_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/simulate"
	"github.com/stowage-solver/stowage/simulate/cloudsim"
	"github.com/stowage-solver/stowage/simulate/loop"
)

type policyFunc func(*simulate.Cluster) []simulate.Move

func (policyFunc) Name() string { return "script" }

func (f policyFunc) Decide(_ context.Context, c *simulate.Cluster) (simulate.Decision, error) {
	return simulate.Decision{Moves: f(c)}, nil
}

func TestAMigrationWorkedByHand(t *testing.T) {
	// The VM asks for 500 MIPS, and moves from one G5 to another for 13.92 s.
	s := cloudsim.Scenario([]string{"a"}, [][]float32{{20, 20, 20}})
	o, err := cloudsim.Run(t.Context(), s, policyFunc(func(c *simulate.Cluster) []simulate.Move {
		return []simulate.Move{{VM: 0, To: 3}}
	}))
	require.NoError(t, err)
	running, receiving := 93.7+33*500.0/5320, 93.7+33*50.0/5320
	assert.InDelta(t, 300*running+13.92*receiving, o.EnergyKWh*3.6e6, 1e-6)
	assert.InDelta(t, 13.92/313.92, o.SLATAH, 1e-9)
	assert.InDelta(t, 0.1*13.92/300, o.PDM, 1e-9)
	assert.InDelta(t, o.PDM, o.Unserved, 1e-12)
	assert.InDelta(t, 870<<20, o.BytesMoved, 1)
	assert.InDelta(t, running, o.Timeline[0].Watts, 1e-9)
	// Every host but the target counts as shut down once.
	assert.Equal(t, []int{1, 799, 3}, []int{o.Migrations, o.Shutdowns, len(o.Timeline)})
}

func TestThePolicySeesThePresentButNoMemoryAndNoIdleVM(t *testing.T) {
	s := cloudsim.Scenario([]string{"a", "b"}, [][]float32{{0, 10, 20, 30}, {50, 50, 0, 0}})
	var present []bool
	o, err := cloudsim.Run(t.Context(), s, policyFunc(func(c *simulate.Cluster) []simulate.Move {
		assert.Len(t, c.History[0], c.Now)
		assert.InDelta(t, 250*c.Now, c.Demand(0), 0.1)
		assert.Equal(t, []int64{2500, 0}, c.Problem.VMs[0].Demand)
		present = append(present, c.Host[1] != problem.NoHost)
		return []simulate.Move{{VM: 1, To: 0}}
	}))
	require.NoError(t, err)
	assert.Equal(t, []bool{true, false, false}, present)
	assert.Equal(t, 2, o.Refused)
}

func TestBadInputIsAnError(t *testing.T) {
	s := cloudsim.Scenario([]string{"a"}, [][]float32{{20, 20}})
	astray := policyFunc(func(*simulate.Cluster) []simulate.Move { return []simulate.Move{{To: 800}} })
	_, err := cloudsim.Run(t.Context(), s, astray)
	require.ErrorContains(t, err, "does not exist")
	s.Loads[0].First = 1
	_, err = cloudsim.Run(t.Context(), s, astray)
	require.ErrorContains(t, err, "no arrivals")
}

func ExampleRun() {
	steady := slices.Repeat([]float32{20}, 12)
	s := cloudsim.Scenario([]string{"a", "b", "c", "d"}, [][]float32{steady, steady, steady, steady})
	policy, _ := loop.Named("thr-mmt", true)
	o, err := cloudsim.Run(context.Background(), s, policy)
	if err != nil {
		panic(err)
	}
	fmt.Println("hosts at the end:", o.Timeline[11].Hosts)
	// Output: hosts at the end: 1
}
