package loop_test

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
	"github.com/stowage-solver/stowage/simulate/loop"
)

// cluster has hosts of 100 CPU and 10 disk that draw 100 to 200 W, and VMs of 50 CPU and 1 disk.
func cluster(hosts int, placement []problem.HostID, history ...[]float32) *simulate.Cluster {
	p := &problem.Problem{Resources: problem.Resources("cpu", "disk"), Current: placement}
	f := &simulate.Fleet{Problem: p, Step: 300}
	for h := range hosts {
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("h", h), Capacity: []int64{100, 10}})
		f.Machines = append(f.Machines, simulate.Machine{Watts: []float64{100, 200}})
	}
	for vm := range placement {
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("v", vm), Demand: []int64{50, 1}, MoveSeconds: 1})
	}
	return &simulate.Cluster{Fleet: f, Host: placement, History: history, Now: 1}
}

func decide(t *testing.T, name string, quirks bool, c *simulate.Cluster) []simulate.Move {
	policy, known := loop.Named(name, quirks)
	require.True(t, known)
	d, err := policy.Decide(t.Context(), c)
	require.NoError(t, err)
	return d.Moves
}

func TestOverload(t *testing.T) {
	// The median deviation is 0.1, and the interquartile range 0.2.
	swinging := slices.Repeat([]float64{0.3, 0.5}, 6)
	rising := []float64{0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8}
	spiked := []float64{0.5, 0.51, 0.5, 0.51, 0.5, 0.51, 0.5, 2, 0.5, 0.51}
	oldPeak := append([]float64{4}, slices.Repeat([]float64{0.9}, 9)...)
	for i, c := range []struct {
		test    loop.Overload
		load    float64
		history []float64
		want    bool
	}{
		{loop.THR(0.8), 0.8, nil, false}, {loop.THR(0.8), 0.81, nil, true},
		{loop.MAD(2.5), 0.74, swinging, false}, {loop.MAD(2.5), 0.76, swinging, true}, {loop.MAD(2.5), 0.74, swinging[1:], true},
		{loop.IQR(1), 0.79, swinging, false}, {loop.IQR(1), 0.81, swinging, true},
		{loop.LR{Safety: 1.17}, 0.8, rising, false}, {loop.LR{Safety: 1.18}, 0.8, rising, true},
		{loop.LR{Safety: 1.5}, 0.51, spiked, true}, {loop.LR{Safety: 1.5, Robust: true}, 0.51, spiked, false},
		{loop.LR{Safety: 1.2}, 0.9, oldPeak, true}, {loop.LR{Safety: 1.2, Unweighted: true}, 0.9, oldPeak, false},
	} {
		assert.Equal(t, c.want, c.test.Overloaded(nil, loop.Usage{Load: c.load, History: c.history}), "case %d", i)
	}
}

func TestSelection(t *testing.T) {
	// VM 3 is nearly the sum of VMs 0 and 1, and taking any one off ends the overload.
	for name, want := range map[string]problem.VMID{"thr-mmt": 2, "thr-mu": 1, "thr-mc": 3} {
		c := cluster(2, []problem.HostID{0, 0, 0, 0},
			[]float32{10, 20, 10, 20, 10, 20, 15, 20}, []float32{5, 5, 15, 15, 5, 5, 15, 10},
			[]float32{9, 30, 2, 7, 25, 3, 11, 25}, []float32{15, 26, 25, 35, 14, 25, 30, 30})
		c.Problem.VMs[2].MoveSeconds = 0.5
		assert.Equal(t, []simulate.Move{{VM: want, To: 1}}, decide(t, name, false, c), name)
	}
}

func TestOnlyTheQuirkWakesAHostForNothing(t *testing.T) {
	c := cluster(3, []problem.HostID{0, 0, 2}, []float32{25}, []float32{75}, []float32{50})
	assert.Equal(t, []simulate.Move{{VM: 0, To: 2}}, decide(t, "thr-mmt", false, c))
	assert.Equal(t, []simulate.Move{{VM: 0, To: 1}}, decide(t, "thr-mmt", true, c))
}

func TestADrainingHostIsEmptiedAndAPinnedVMStays(t *testing.T) {
	c := cluster(3, []problem.HostID{0, 1}, []float32{60}, []float32{30})
	c.Problem.Hosts[0].State, c.Problem.VMs[1].Pinned = problem.Drain, true
	assert.Equal(t, []simulate.Move{{VM: 0, To: 2}}, decide(t, "thr-mmt", false, c))
}

func TestTheSoundWorldRefusesNoMove(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	s := &simulate.Scenario{Fleet: *cluster(30, slices.Repeat([]problem.HostID{problem.NoHost}, 40)).Fleet}
	s.Problem.Rules = []problem.Rule{problem.Apart{VMs: []problem.VMID{0, 1, 2, 3, 4}}}
	for vm := range s.Problem.VMs {
		load := simulate.Load{First: random.IntN(10)}
		for range 20 + random.IntN(20) {
			load.CPU = append(load.CPU, 40*random.Float32())
		}
		s.Loads, s.Problem.VMs[vm].Demand[1] = append(s.Loads, load), 1+random.Int64N(4)
	}
	for _, name := range []string{"static", "thr-mmt", "mad-mu-ff", "iqr-mc", "lr-rs", "lrr-mmt-pabfd"} {
		policy, _ := loop.Named(name, false)
		o, err := simulate.Run(t.Context(), s, policy)
		require.NoError(t, err)
		assert.Zero(t, o.Refused, name)
		assert.Equal(t, name == "static", o.Migrations == 0, name)
		assert.Less(t, o.Unserved, 0.03, name)
	}
}

func TestUnknownNames(t *testing.T) {
	for _, name := range []string{"", "lr", "lr-mmt-", "lr-x", "x-mmt", "lr-mmt-ff-ff"} {
		_, known := loop.Named(name, false)
		assert.False(t, known, name)
	}
}

func ExampleLoop() {
	live := cluster(2, []problem.HostID{0, 1}, []float32{40}, []float32{10})
	policy := &loop.Loop{Overload: loop.THR(0.9), Selection: loop.MMT{}, Placement: loop.PABFD{}}
	decision, _ := policy.Decide(context.Background(), live)
	fmt.Printf("%+v\n", decision.Moves)
	// Output: [{VM:1 To:0}]
}

// unscreened hides which test it is, so that the loop must ask it about every host.
type unscreened struct{ loop.Overload }

func TestScreeningChangesNoAnswer(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 0))
	s := &simulate.Scenario{Fleet: *cluster(15, slices.Repeat([]problem.HostID{problem.NoHost}, 40)).Fleet}
	for range s.Problem.VMs {
		load := simulate.Load{First: random.IntN(2) * random.IntN(20)}
		for range 40 {
			load.CPU = append(load.CPU, 50*random.Float32()*random.Float32())
		}
		s.Loads = append(s.Loads, load)
	}
	for _, name := range []string{"thr", "mad", "iqr", "lr", "lrr"} {
		run := func(test loop.Overload) *simulate.Outcome {
			o, err := simulate.Run(t.Context(), s, &loop.Loop{Overload: test, Selection: loop.MMT{}, Placement: loop.PABFD{}})
			require.NoError(t, err)
			return o
		}
		test := loop.NamedOverload(name, false)
		assert.Equal(t, run(unscreened{test}), run(test), name)
	}
}
