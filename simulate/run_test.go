package simulate_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/simulate"
)

// script makes the moves listed for each step.
type script map[int][]simulate.Move

func (script) Name() string { return "script" }

func (s script) Decide(_ context.Context, c *simulate.Cluster) (simulate.Decision, error) {
	return simulate.Decision{Moves: s[c.Now]}, nil
}

// pair has two hosts of 100 to 200 W, each with a VM that asks for 40% of it, then 40% and then 60%.
func pair(memory int64) *simulate.Scenario {
	p := &problem.Problem{Resources: problem.Resources("cpu", "disk"), Current: []problem.HostID{0, 1}}
	s := &simulate.Scenario{Fleet: simulate.Fleet{Problem: p, Step: 100}}
	for _, name := range []string{"a", "b"} {
		p.Hosts = append(p.Hosts, problem.Host{Name: name, Capacity: []int64{100, 10}})
		p.VMs = append(p.VMs, problem.VM{Name: name, Demand: []int64{100, memory}, MoveSeconds: 20})
		s.Machines = append(s.Machines, simulate.Machine{Watts: []float64{100, 200}, StopJoules: 500})
		s.Loads = append(s.Loads, simulate.Load{CPU: []float32{40, 40, 60}})
	}
	return s
}

func TestAMigrationWorkedByHand(t *testing.T) {
	o, err := simulate.Run(t.Context(), pair(5), script{1: {{VM: 1, To: 0}}})
	require.NoError(t, err)
	first, source, target, last := 2*140*100.0, 140*20.0+500, 144*20.0+180*80, 200*100.0
	assert.InDelta(t, first+source+target+20.165+last, o.EnergyKWh*3.6e6, 1e-6)
	assert.Equal(t, []int{1, 1, 0}, []int{o.Migrations, o.Shutdowns, o.Refused})
	assert.InDelta(t, 100.0/420, o.SLATAH, 1e-12)
	assert.InDelta(t, 4*20.0/28000, o.PDM, 1e-12)
	assert.InDelta(t, (4*20.0+20*100)/28000, o.Unserved, 1e-12)
}

func TestAMoveThatOverdrawsAReservationOrBreaksARuleIsRefused(t *testing.T) {
	apart := pair(5)
	apart.Problem.Rules = []problem.Rule{problem.Apart{VMs: []problem.VMID{0, 1}}}
	for _, s := range []*simulate.Scenario{pair(6), apart} {
		o, err := simulate.Run(t.Context(), s, script{1: {{VM: 1, To: 0}}})
		require.NoError(t, err)
		assert.Equal(t, []int{0, 1}, []int{o.Migrations, o.Refused})
	}
}

func TestAVMThatWaitsIsUnserved(t *testing.T) {
	s := pair(5)
	s.Problem.Current[1] = problem.NoHost
	s.Machines[1].StartSeconds = 30
	o, err := simulate.Run(t.Context(), s, script{1: {{VM: 1, To: 1}}})
	require.NoError(t, err)
	assert.InDelta(t, 40*130.0/28000, o.Unserved, 1e-12)
}
