package hsdp_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/simulate"
	"github.com/stowage-solver/stowage/simulate/hsdp"
)

// steady has VMs of size 100 that wait for a host, and then ask for the same at each of 20 steps.
func steady(hosts int, cpu int64, loads ...float32) *simulate.Scenario {
	p := &problem.Problem{Resources: problem.Resources("cpu", "disk")}
	s := &simulate.Scenario{Fleet: simulate.Fleet{Problem: p, Step: 300}}
	for h := range hosts {
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("h", h), Capacity: []int64{cpu, 12}})
		s.Machines = append(s.Machines, simulate.Machine{Watts: []float64{100, 200}, StartSeconds: 60})
	}
	for vm, load := range loads {
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("v", vm), Demand: []int64{100, 1}, MoveSeconds: 70})
		s.Loads = append(s.Loads, simulate.Load{CPU: slices.Repeat([]float32{load}, 20)})
	}
	return s
}

func run(t *testing.T, s *simulate.Scenario, name string) *simulate.Outcome {
	t.Helper()
	policy, known := hsdp.Named(name)
	require.True(t, known)
	o, err := simulate.Run(t.Context(), s, policy)
	require.NoError(t, err)
	return o
}

func ExampleNamed() {
	for _, name := range []string{"ffd-fixed", "ffd-dtvm"} {
		policy, _ := hsdp.Named(name)
		outcome, _ := simulate.Run(context.Background(), steady(1, 200, 140, 10), policy)
		fmt.Printf("%s: %.1f%% unserved\n", name, 100*outcome.Unserved)
	}
	// Output:
	// ffd-fixed: 26.7% unserved
	// ffd-dtvm: 1.3% unserved
}

// To be at 70%, the first four need 160, 130, 50 and 80. The first takes 50 from the idlest and 10 from
// the next, which leaves 10 for the second. The idle VM on the other host lends nothing.
func TestDTVMWorkedByHand(t *testing.T) {
	s := steady(2, 400, 112, 91, 35, 56, 0)
	c := &simulate.Cluster{Fleet: &s.Fleet, Now: 1, Host: []problem.HostID{0, 0, 0, 0, 1}}
	for _, load := range s.Loads {
		c.History = append(c.History, load.CPU[:1])
	}
	policy, _ := hsdp.Named("ffd-dtvm")
	decision, err := policy.Decide(t.Context(), c)
	require.NoError(t, err)
	assert.InDeltaSlice(t, []float64{160, 110, 50, 80, 100}, decision.Caps, 1e-9)

	c.Now, c.History[0], c.History[1] = 2, []float32{112, 70}, []float32{91, 10}
	decision, err = policy.Decide(t.Context(), c)
	require.NoError(t, err)
	assert.InDeltaSlice(t, []float64{100, 100, 100, 100, 100}, decision.Caps, 1e-9, "the loans end with the need")
}

func TestCSVPAndDAVMGiveBusyVMsALender(t *testing.T) {
	s := steady(3, 200, 130, 130, 10, 10)
	s.Problem.VMs[0].Critical, s.Problem.VMs[1].Critical = []bool{true}, []bool{true}
	for name, unserved := range map[string]float64{"ffd-dtvm": 60.0 / 280, "csvp-dtvm": 0, "ffd-davm": 0} {
		assert.InDelta(t, unserved, run(t, s, name).Timeline[19].Unserved, 1e-9, name)
	}
}

func TestDRVMEmptiesHostsAfterDepartures(t *testing.T) {
	s := steady(2, 200, 30, 30, 30, 30)
	s.Loads[1].CPU, s.Loads[3].CPU = s.Loads[1].CPU[:3], s.Loads[3].CPU[:3]
	s.Problem.Current = []problem.HostID{0, 0, 1, 1}
	assert.Equal(t, 2, run(t, s, "ffd-davm").Timeline[19].Hosts)
	assert.Equal(t, 1, run(t, s, "ffd-drvm").Timeline[19].Hosts)
}

func TestBookingByUseConsolidatesAndThenRelieves(t *testing.T) {
	s := steady(4, 100, 10, 10, 10, 10)
	for _, load := range s.Loads {
		copy(load.CPU[9:], slices.Repeat([]float32{60}, 11))
	}
	o := run(t, s, "hsdp")
	assert.Equal(t, []int{4, 1, 4}, []int{o.Timeline[0].Hosts, o.Timeline[8].Hosts, o.Timeline[19].Hosts})
	assert.Zero(t, o.Timeline[19].Unserved)
}

// The world refuses any move that breaks a rule, overdraws a reservation or cannot start in time.
func TestNoMoveIsRefusedOnAnOvercommittedFleet(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 1))
		s := steady(16, 300, make([]float32, 80)...)
		s.Problem.Rules = []problem.Rule{problem.Apart{VMs: []problem.VMID{0, 1, 2, 3, 4, 5}}}
		for vm := range s.Loads {
			s.Problem.VMs[vm].Demand[1] += random.Int64N(2)
			load, level := simulate.Load{First: random.IntN(2) * random.IntN(10)}, random.Float32()*random.Float32()
			for range 15 + random.IntN(30) {
				load.CPU = append(load.CPU, 200*level*random.Float32())
			}
			s.Loads[vm] = load
		}
		for _, name := range hsdp.Names() {
			policy, _ := hsdp.Named(name)
			o, err := simulate.Run(t.Context(), s, startsAll{policy, t})
			require.NoError(t, err)
			assert.Zero(t, o.Refused, "%s, seed %d", name, seed)
		}
	}
}

// startsAll checks that no VM waits for a second step.
type startsAll struct {
	simulate.Policy
	t *testing.T
}

func (p startsAll) Decide(ctx context.Context, c *simulate.Cluster) (simulate.Decision, error) {
	for _, vm := range c.Waiting {
		assert.Empty(p.t, c.History[vm])
	}
	return p.Policy.Decide(ctx, c)
}
