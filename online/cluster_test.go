package online_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/online"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/auto"
	"github.com/stowage-solver/stowage/solvers/catalog"
)

func host(h int) problem.Host {
	return problem.Host{Name: fmt.Sprint("h", h), Capacity: []int64{16, 32}, Labels: map[string]string{"zone": fmt.Sprint(h % 3)}}
}

func newCluster(t *testing.T, hosts int, o online.Options) *online.Cluster {
	c, err := online.New(problem.Resources("cpu", "memory"), o)
	require.NoError(t, err)
	for h := range hosts {
		require.NoError(t, c.AddHost(host(h)))
	}
	for i, rule := range []online.Rule{
		online.Apart("a", 1, ""), online.Apart("b", 2, "zone"), online.Together("c", ""), online.Avoid("d", "a"),
		online.Only("e", map[string]string{"zone": "1"}),
	} {
		require.NoError(t, c.AddRule(fmt.Sprint(i), rule))
	}
	return c
}

func randomVM(random *rand.Rand, name string) online.VM {
	return online.VM{
		Name: name, Demand: []int64{1 + random.Int64N(6), 1 + random.Int64N(12)},
		Groups:   []string{string(rune('a' + random.IntN(9))), string(rune('a' + random.IntN(20)))},
		Lifetime: time.Duration(random.IntN(3)) * time.Hour,
	}
}

func requireSound(t *testing.T, c *online.Cluster) *problem.Problem {
	p := c.Snapshot()
	require.NoError(t, p.Validate())
	verdict, err := problem.Check(p, p.Start())
	require.NoError(t, err)
	require.True(t, verdict.Complete(), "%v", verdict.Violations)
	return p
}

// Under any policy, a VM is placed exactly if the checker allows it on some host.
func TestPlacesWhatTheCheckerAllows(t *testing.T) {
	policies := map[string]heuristics.Policy{"default": nil}
	for _, entry := range catalog.All() {
		if policy, is := entry.Solver.(heuristics.Policy); is {
			policies[entry.Solver.Name()] = policy
		}
	}
	for name, policy := range policies {
		t.Run(name, func(t *testing.T) {
			c, random := newCluster(t, 6, online.Options{Policy: policy}), rand.New(rand.NewPCG(1, 2))
			var running []string
			refused := 0
			for step := range 400 {
				if len(running) > 0 && random.IntN(3) == 0 {
					i := random.IntN(len(running))
					require.NoError(t, c.Remove(running[i]))
					running = slices.Delete(running, i, i+1)
				}
				if step == 200 {
					lost, err := c.RemoveHost("h2")
					require.NoError(t, err)
					for _, vm := range lost {
						running = slices.DeleteFunc(running, func(name string) bool { return name == vm.Name })
					}
					require.NoError(t, c.AddHost(host(6)))
				}
				vm := randomVM(random, fmt.Sprint("vm", step))
				ranked, err := c.Rank(vm)
				require.NoError(t, err)
				for _, candidate := range ranked {
					require.NoError(t, c.Add(vm, candidate.Host))
					p := c.Snapshot()
					verdict, err := problem.Check(p, p.Start())
					require.NoError(t, err)
					require.Equal(t, verdict.Complete(), candidate.Refusal == "", "%v: %v", candidate, verdict.Violations)
					require.NoError(t, c.Remove(vm.Name))
				}
				if _, err = c.Place(vm); ranked[0].Refusal == "" {
					require.NoError(t, err)
					running = append(running, vm.Name)
				} else {
					require.ErrorIs(t, err, online.ErrRefused)
					refused++
				}
				require.Len(t, requireSound(t, c).VMs, len(running))
			}
			require.Greater(t, refused, 20)
		})
	}
}

func TestAGroupIsAllOrNothing(t *testing.T) {
	c := newCluster(t, 2, online.Options{})
	member := func(name string) online.VM {
		return online.VM{Name: name, Demand: []int64{6, 1}, Groups: []string{"c"}}
	}
	require.NoError(t, c.Add(online.VM{Name: "old", Demand: []int64{8, 1}}, "h0"))
	_, err := c.PlaceGroup(member("x"), member("y"), member("z"))
	require.ErrorIs(t, err, online.ErrRefused)
	require.Len(t, c.Snapshot().VMs, 1)

	hosts, err := c.PlaceGroup(member("x"), member("y"))
	require.NoError(t, err)
	require.Equal(t, []string{"h1", "h1"}, hosts)
}

func TestAReservationHoldsRoomUntilItEnds(t *testing.T) {
	c := newCluster(t, 2, online.Options{})
	whole := func(name string) online.VM { return online.VM{Name: name, Demand: []int64{16, 1}} }
	r, err := c.Reserve(whole("x"), whole("y"))
	require.NoError(t, err)
	require.True(t, c.Snapshot().VMs[0].Pinned)
	_, err = c.Place(whole("z"))
	require.ErrorIs(t, err, online.ErrRefused)
	r.Rollback()
	require.Error(t, r.Commit())

	r, err = c.Reserve(whole("x"), whole("y"))
	require.NoError(t, err)
	_, err = c.RemoveHost("h0")
	require.NoError(t, err)
	require.ErrorIs(t, r.Commit(), online.ErrUnknown)
	require.Empty(t, c.Snapshot().VMs)
}

func TestSolvingASnapshotBesideConcurrentUse(t *testing.T) {
	c := newCluster(t, 40, online.Options{Policy: heuristics.Fit{Choice: heuristics.WorstFit}})
	var group sync.WaitGroup
	for worker := range uint64(4) {
		group.Go(func() {
			random := rand.New(rand.NewPCG(worker, 3))
			for i := range 40 {
				vm := randomVM(random, fmt.Sprint(worker, "-", i))
				vm.Groups = nil
				_, err := c.Place(vm)
				assert.NoError(t, err)
			}
		})
	}
	group.Go(func() { c.Snapshot() })
	group.Wait()
	for worker := range 4 {
		for i := 0; i < 40; i += 2 {
			require.NoError(t, c.Remove(fmt.Sprint(worker, "-", i)))
		}
	}
	p := requireSound(t, c)
	result, err := solvers.Solve(t.Context(), auto.Solver{}, p, solvers.Options{})
	require.NoError(t, err)
	for _, step := range result.Plan.Steps {
		if step.Action.Transfers() {
			require.NoError(t, c.Move(p.VMs[step.VM].Name, p.Hosts[step.To].Name))
		}
	}
	after := requireSound(t, c)
	require.Less(t, problem.Hosts.Value(after, after.Start()), problem.Hosts.Value(p, p.Start()))
}

func TestSteadyStateAllocatesNothing(t *testing.T) {
	c := newCluster(t, 10, online.Options{})
	vm := online.VM{Name: "x", Demand: []int64{1, 1}, Groups: []string{"b", "a"}}
	require.Zero(t, testing.AllocsPerRun(100, func() {
		if _, err := c.Place(vm); err != nil || c.Remove(vm.Name) != nil {
			t.Error("the VM was not placed and removed")
		}
	}))
}

func TestVMsThatEndTogetherShareAHost(t *testing.T) {
	c := newCluster(t, 3, online.Options{})
	place := func(name string, cpu int64, lifetime time.Duration) string {
		host, err := c.Place(online.VM{Name: name, Demand: []int64{cpu, 1}, Lifetime: lifetime})
		require.NoError(t, err)
		return host
	}
	brief, lasting := place("brief", 12, time.Hour), place("lasting", 8, 1000*time.Hour)
	require.Equal(t, lasting, place("also lasting", 2, 900*time.Hour))
	require.Equal(t, brief, place("also brief", 2, time.Minute))
}
