package auto_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/simulate"
	"github.com/stowage-solver/stowage/simulate/auto"
)

// steady has 40 VMs, each alone on a host, that use about a tenth of it. Four hosts could just hold them.
func steady() *simulate.Scenario {
	p, random := &problem.Problem{Resources: problem.Resources("cpu", "memory")}, rand.New(rand.NewPCG(1, 1))
	s := &simulate.Scenario{Fleet: simulate.Fleet{Problem: p, Step: 300}}
	for i := range 40 {
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("host-", i), Capacity: []int64{1000, 64}})
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("vm-", i), Demand: []int64{500, 2}})
		p.Current = append(p.Current, problem.HostID(i))
		s.Machines = append(s.Machines, simulate.Machine{Watts: []float64{100, 150}})
		var load simulate.Load
		for range 60 {
			load.CPU = append(load.CPU, 90+20*random.Float32())
		}
		s.Loads = append(s.Loads, load)
	}
	return s
}

func TestSteadyLoadIsPackedOnceAndLeftAlone(t *testing.T) {
	o, err := simulate.Run(t.Context(), steady(), auto.New())
	require.NoError(t, err)
	assert.Equal(t, 5, o.Timeline[59].Hosts)
	assert.Less(t, o.Migrations, 80)
	assert.Zero(t, o.SLATAH)
}

func TestRulesHoldAsVMsComeAndGo(t *testing.T) {
	s := steady()
	s.Problem.Rules = []problem.Rule{problem.Apart{VMs: []problem.VMID{0, 1, 2, 3, 4, 5, 6, 7}}}
	s.Loads[0].First, s.Loads[0].CPU = 20, s.Loads[0].CPU[:40]
	s.Loads[1].CPU = s.Loads[1].CPU[:30]
	o, err := simulate.Run(t.Context(), s, auto.New())
	require.NoError(t, err)
	assert.Equal(t, []int{8, 7}, []int{o.Timeline[25].Hosts, o.Timeline[59].Hosts})
	assert.Less(t, o.Unserved, 0.001)
}

func TestALastingRiseIsRelieved(t *testing.T) {
	s := steady()
	for _, load := range s.Loads {
		for step := 30; step < 60; step++ {
			load.CPU[step] *= 2
			if step >= 45 {
				load.CPU[step] *= 2
			}
		}
	}
	o, err := simulate.Run(t.Context(), s, auto.New())
	require.NoError(t, err)
	for _, rise := range []int{30, 45} {
		assert.Positive(t, o.Timeline[rise].Unserved)
		assert.Less(t, o.Timeline[rise+3].Unserved, 0.005)
	}
}

func TestOnlyMovesThatFitTheStepAreAdvised(t *testing.T) {
	s := steady()
	for vm := range s.Problem.VMs {
		s.Problem.VMs[vm].MoveSeconds = 200
	}
	o, err := simulate.Run(t.Context(), s, auto.New())
	require.NoError(t, err)
	assert.Zero(t, o.Refused)
	assert.LessOrEqual(t, o.Timeline[59].Hosts, 6)
}

func TestNewVMsAreTakenToBeLikeEarlierOnes(t *testing.T) {
	s := steady()
	s.Problem.Current = nil
	for vm := range s.Loads {
		s.Loads[vm] = simulate.Load{First: vm / 4, CPU: slices.Repeat([]float32{500}, 20)}
	}
	o, err := simulate.Run(t.Context(), s, auto.New())
	require.NoError(t, err)
	for step, point := range o.Timeline[3:] {
		assert.Zero(t, point.Unserved, step+3)
	}
}

func TestReliefStartsFewHosts(t *testing.T) {
	p, random := &problem.Problem{Resources: problem.Resources("cpu")}, rand.New(rand.NewPCG(1, 1))
	s := &simulate.Scenario{Fleet: simulate.Fleet{Problem: p, Step: 300}}
	for h := range 60 {
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("host-", h), Capacity: []int64{int64(10_000 - 3000*(h%2))}})
		s.Machines = append(s.Machines, simulate.Machine{Watts: []float64{100, 150}})
	}
	// Twelve full hosts see their load grow by a sixth, between two packings.
	for vm := range 1200 {
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("vm-", vm), Demand: []int64{200}, MoveSeconds: 1})
		p.Current = append(p.Current, problem.HostID(vm%12*2))
		use := 60 + 60*random.Float32()
		s.Loads = append(s.Loads, simulate.Load{CPU: append(slices.Repeat([]float32{use}, 7), slices.Repeat([]float32{use * 7 / 6}, 4)...)})
	}
	o, err := simulate.Run(t.Context(), s, auto.New())
	require.NoError(t, err)
	assert.Less(t, o.Timeline[10].Unserved, 0.001)
	assert.LessOrEqual(t, o.Timeline[10].Hosts, 15)
	assert.Zero(t, o.Timeline[0].Migrations, "no VM moves before there is a sample")
}
