package simulate_test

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
)

// churn has VMs that come and go in no order, on hosts that are slow to start and have room for three.
func churn(random *rand.Rand) *simulate.Scenario {
	p := &problem.Problem{Resources: problem.Resources("cpu", "disk"), Topology: []string{"rack", "row"}}
	s := &simulate.Scenario{Fleet: simulate.Fleet{Problem: p, Step: 100}}
	for h := range 8 {
		labels := map[string]string{"rack": fmt.Sprint(h / 2), "row": fmt.Sprint(h / 4)}
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("host-", h), Capacity: []int64{100, 3}, Labels: labels})
		s.Machines = append(s.Machines, simulate.Machine{Watts: []float64{100, 200}, StartSeconds: float64(random.IntN(150))})
	}
	for vm := range 40 {
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("vm-", vm), Demand: []int64{10, 1}, MoveSeconds: float64(1 + random.IntN(150))})
		s.Loads = append(s.Loads, simulate.Load{First: random.IntN(30), CPU: make([]float32, random.IntN(20))})
	}
	return s
}

// restless moves VMs at random, as far as its dispatcher lets it.
type restless struct {
	*testing.T
	*simulate.Dispatcher
	random   *rand.Rand
	withheld int
}

func (r *restless) Decide(_ context.Context, c *simulate.Cluster) (simulate.Decision, error) {
	byHand := simulate.Cluster{Fleet: c.Fleet, Host: c.Host}
	assert.Equal(r, byHand.Running(), c.Running())
	r.Observe(c)
	var moves []simulate.Move
	for _, vm := range slices.Concat(c.Waiting, c.Running()) {
		if to := problem.HostID(r.random.IntN(len(c.Machines))); to != c.Host[vm] && r.random.IntN(3) == 0 {
			moves = append(moves, simulate.Move{VM: vm, To: to})
		}
	}
	made := r.Dispatch(moves)
	r.withheld += len(moves) - len(made)
	return simulate.Decision{Moves: made}, nil
}

func TestAPolicyWithADispatcherIsNeverRefused(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := churn(random)
		policy := &restless{T: t, Dispatcher: simulate.NewDispatcher(&s.Fleet), random: random}
		o, err := simulate.Run(t.Context(), s, policy)
		require.NoError(t, err)
		assert.Zero(t, o.Refused, seed)
		assert.Positive(t, min(o.Migrations, policy.withheld), seed)
	}
}

func TestAHostMigratesOneVMAtATime(t *testing.T) {
	for parallel, want := range map[bool]int{false: 1, true: 2} {
		s := pair(5)
		s.Problem.VMs[0].MoveSeconds, s.ParallelMigrations = 100, parallel
		d := simulate.NewDispatcher(&s.Fleet)
		d.Observe(&simulate.Cluster{Fleet: &s.Fleet, Now: 1, Host: s.Problem.Current})
		assert.Len(t, d.Dispatch([]simulate.Move{{VM: 0, To: 1}, {VM: 1, To: 0}}), want)
	}
}

func TestTheNetworkHasTheProblemsDistances(t *testing.T) {
	s := churn(rand.New(rand.NewPCG(1, 0)))
	for a := range problem.HostID(len(s.Machines)) {
		for b := range problem.HostID(len(s.Machines)) {
			assert.Equal(t, s.Problem.Distance(a, b), s.Network().Distance(a, b))
		}
	}
}

func TestVMsThatMustShareAHostMoveAllOrNone(t *testing.T) {
	for _, c := range []struct {
		disk  int64
		moves []simulate.Move
		made  int
	}{
		{10, []simulate.Move{{VM: 0, To: 1}, {VM: 1, To: 1}}, 2},
		{10, []simulate.Move{{VM: 0, To: 1}}, 0},
		{9, []simulate.Move{{VM: 0, To: 1}, {VM: 1, To: 1}}, 0},
	} {
		s := pair(5)
		s.Problem.Current[1], s.Problem.Hosts[1].Capacity[1] = 0, c.disk
		s.Problem.Rules = []problem.Rule{problem.Together{VMs: []problem.VMID{0, 1}}}
		o, err := simulate.Run(t.Context(), s, script{1: c.moves})
		require.NoError(t, err)
		assert.Equal(t, []int{c.made, len(c.moves) - c.made}, []int{o.Migrations, o.Refused})
	}
}
