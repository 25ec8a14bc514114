package wbf_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/simulate"
	"github.com/stowage-solver/stowage/simulate/wbf"
)

func ExampleNamed() {
	for _, name := range []string{"wbf", "lr-wpsp-mdg", "holt-mmt", "lr-mmt", "holt-mmt-", "holt"} {
		_, known := wbf.Named(name)
		fmt.Println(name, known)
	}
	// Output:
	// wbf true
	// lr-wpsp-mdg true
	// holt-mmt true
	// lr-mmt false
	// holt-mmt- false
	// holt false
}

// fleet has a host of 100 CPU and 10 disk in each of the racks given, and VMs of 30 and 3.
func fleet(vms int, racks ...string) *simulate.Fleet {
	p := &problem.Problem{Resources: problem.Resources("cpu", "disk"), Topology: []string{"rack"}}
	f := &simulate.Fleet{Problem: p, Step: 300}
	for h, rack := range racks {
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint(h), Capacity: []int64{100, 10}, Labels: map[string]string{"rack": rack}})
		f.Machines = append(f.Machines, simulate.Machine{Watts: []float64{100, 200}})
	}
	for vm := range vms {
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint(vm), Demand: []int64{30, 3}, MoveSeconds: 1})
	}
	return f
}

func decide(t *testing.T, name string, c *simulate.Cluster) []simulate.Move {
	policy, known := wbf.Named(name)
	require.True(t, known)
	decision, err := policy.Decide(t.Context(), c)
	require.NoError(t, err)
	return decision.Moves
}

func TestAForecastActsBeforeTheOverload(t *testing.T) {
	rising := make([]float32, 30)
	for i := range rising {
		rising[i] = 21 + float32(i)
	}
	// The load is 91 and its deviation 7.5, so 92.5 is the limit. It will be 94.5 on average.
	c := &simulate.Cluster{
		Fleet: fleet(2, "a", "a"), Now: 30, Host: []problem.HostID{0, 0}, History: [][]float32{slices.Repeat([]float32{41}, 30), rising},
	}
	assert.Empty(t, decide(t, "wpsp", c))
	for _, name := range []string{"wf", "wbf", "holt-wpsp"} {
		assert.Equal(t, []simulate.Move{{VM: 1, To: 1}}, decide(t, name, c), name)
	}
	assert.Len(t, decide(t, "bb-neopro", c), 1)
	c.Now++
	assert.Empty(t, decide(t, "wbf", c), "between its decisions")
}

func TestWPSPSparesAVMThatTalksToItsNeighbours(t *testing.T) {
	c := &simulate.Cluster{
		Fleet: fleet(3, "a", "a"), Now: 3, Host: []problem.HostID{0, 0, 0}, History: [][]float32{{40, 40, 40}, {10, 20, 30}, {5, 10, 20}},
	}
	assert.Equal(t, []simulate.Move{{VM: 1, To: 1}}, decide(t, "thr-wpsp", c))
	c.Traffic = []problem.Flow{{A: 0, B: 1, Rate: 100}}
	assert.Equal(t, []simulate.Move{{VM: 2, To: 1}}, decide(t, "thr-wpsp", c))
}

func TestMDGTakesTheNearestHostThatIsOn(t *testing.T) {
	c := &simulate.Cluster{
		Fleet: fleet(4, "a", "b", "a", "a"), Now: 1, Host: []problem.HostID{0, 0, 1, 3}, History: [][]float32{{20}, {70}, {50}, {50}},
	}
	c.Machines[1].Watts = []float64{100, 150}
	assert.Equal(t, []simulate.Move{{VM: 0, To: 1}}, decide(t, "thr-mu-mdg", withHost(c, 3, 1, 5)))
	assert.Equal(t, []simulate.Move{{VM: 0, To: 3}}, decide(t, "thr-mu-mdg", c))
}

// withHost returns a copy in which a VM is on another host, with another demand.
func withHost(c *simulate.Cluster, vm problem.VMID, h problem.HostID, demand float32) *simulate.Cluster {
	changed := *c
	changed.Host, changed.History = slices.Clone(c.Host), slices.Clone(c.History)
	changed.Host[vm], changed.History[vm] = h, []float32{demand}
	return &changed
}

func TestPoliciesKeepRulesAndReservationsAsVMsComeAndGo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	s := &simulate.Scenario{Fleet: *fleet(24, slices.Repeat([]string{"a", "b"}, 10)...)}
	s.Problem.Rules = []problem.Rule{problem.Apart{VMs: []problem.VMID{0, 1, 2, 3, 4, 5}}}
	for vm := range problem.VMID(24) {
		load := simulate.Load{First: random.IntN(20), CPU: make([]float32, 30+random.IntN(40))}
		for i := range load.CPU {
			load.CPU[i] = 50 * random.Float32()
		}
		s.Loads = append(s.Loads, load)
		s.Links = append(s.Links, simulate.Link{A: vm, B: (vm + 1) % 24, Rate: []float32{1, 5, 2}})
	}
	for _, name := range append(wbf.Names(), "forecast-wpsp-mdg") {
		policy, _ := wbf.Named(name)
		outcome, err := simulate.Run(t.Context(), s, policy)
		require.NoError(t, err)
		assert.Zero(t, outcome.Refused, name)
		assert.Positive(t, outcome.Migrations, name)
		assert.Less(t, outcome.Unserved, 0.05, name)
	}
}
