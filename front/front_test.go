package front_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/front"
	"github.com/stowage-solver/stowage/headroom"
	"github.com/stowage-solver/stowage/instances/generate"
	"github.com/stowage-solver/stowage/plan/replay"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/auto"
	"github.com/stowage-solver/stowage/solvers/solvertest"
)

// cluster has a host of capacity 10 for each list of its VMs' sizes.
func cluster(hosts ...[]int64) *problem.Problem {
	p := &problem.Problem{Resources: problem.Resources("cpu")}
	for h, sizes := range hosts {
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("host-", h), Capacity: []int64{10}, Cost: 1})
		for _, size := range sizes {
			p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("vm-", len(p.VMs)), Demand: []int64{size}})
			p.Current = append(p.Current, problem.HostID(h))
		}
	}
	return p
}

func values(f *front.Front) (all [][2]float64) {
	for _, point := range f.Points {
		all = append(all, [2]float64{point.Goals[0].Value, point.Goals[1].Value})
	}
	return all
}

func ExampleFind() {
	p := cluster([]int64{2}, []int64{1, 1}, []int64{1, 1, 1})
	found, err := front.Find(context.Background(), auto.Solver{}, p, front.Options{})
	if err != nil {
		panic(err)
	}
	for _, point := range found.Points {
		fmt.Println("hosts:", point.Goals[0].Value, "moves:", point.Plan.Moves())
	}
	// Output:
	// hosts: 3 moves: 0
	// hosts: 2 moves: 1
	// hosts: 1 moves: 3
}

func TestSweepFindsEveryStepThatBruteForceDoes(t *testing.T) {
	for seed := range uint64(12) {
		dice := rand.New(rand.NewPCG(seed, 1))
		size := func() int64 { return 1 + dice.Int64N(3) }
		p := cluster([]int64{size()}, []int64{size()}, []int64{size(), size()}, []int64{size(), size()})
		for h := range p.Hosts {
			p.Hosts[h].Cost = float64(1 + dice.IntN(9))
		}
		p.Goals = []problem.Goal{[]problem.Goal{problem.Hosts, problem.Cost, problem.Balance}[seed%3], problem.Moves}
		var want [][2]float64
		for limit := range len(p.VMs) + 1 {
			limited := *p
			limited.MaxMoves = &limit
			if _, rank := solvertest.BruteForce(&limited); limit == 0 || [2]float64(rank.Goals) != want[len(want)-1] {
				want = append(want, [2]float64(rank.Goals))
			}
		}
		found, err := front.Find(t.Context(), auto.Solver{}, p, front.Options{Seed: seed})
		require.NoError(t, err)
		assert.Equal(t, want, values(found), "seed %d", seed)
	}
}

func TestOtherGoalsGiveSafePointsThatDoNotDominateEachOther(t *testing.T) {
	instance, err := generate.New("mixed", generate.Options{Seed: 3, VMs: 30})
	require.NoError(t, err)
	for _, goals := range [][]problem.Goal{
		{problem.Hosts, problem.Balance}, {problem.Energy, problem.Traffic}, {problem.Cost, problem.Balance, problem.Moves},
	} {
		p := *instance.Problem
		p.Goals = goals
		found, err := front.Find(t.Context(), auto.Solver{}, &p, front.Options{})
		require.NoError(t, err)
		t.Log(values(found))
		for _, point := range found.Points {
			rank := solvertest.RankOf(&p, point.Placement)
			assert.True(t, rank.Complete())
			assert.Empty(t, replay.Check(&p, point.Plan, point.Placement))
			for _, other := range found.Points {
				better := other == point
				for g, reached := range solvertest.RankOf(&p, other.Placement).Goals {
					better = better || rank.Goals[g] < reached
				}
				assert.True(t, better, "%v is dominated", rank.Goals)
			}
		}
	}
}

func TestPointsBetweenTheEnds(t *testing.T) {
	p := cluster([]int64{2}, []int64{2}, []int64{2}, []int64{2})
	p.Goals = []problem.Goal{problem.Hosts, problem.Balance}
	found, err := front.Find(t.Context(), auto.Solver{}, p, front.Options{})
	require.NoError(t, err)
	assert.Equal(t, [][2]float64{{4, 0.2}, {2, 0.4}, {1, 0.8}}, values(found))

	p = cluster([]int64{2}, nil, nil)
	for h, host := range [][2]float64{{1, 100}, {2, 20}, {10, 10}} {
		p.Hosts[h].Cost, p.Hosts[h].Power = host[0], problem.Power{Idle: host[1], Peak: host[1]}
	}
	p.Goals = []problem.Goal{problem.Cost, problem.Energy}
	found, err = front.Find(t.Context(), auto.Solver{}, p, front.Options{})
	require.NoError(t, err)
	assert.Equal(t, [][2]float64{{10, 10}, {2, 20}, {1, 100}}, values(found))
}

func TestLimitsDrainsAndSpareHostsHold(t *testing.T) {
	find := func(change func(*problem.Problem), o front.Options) [][2]float64 {
		p := cluster([]int64{2}, []int64{1, 1}, []int64{1, 1, 1})
		change(p)
		found, err := front.Find(t.Context(), auto.Solver{}, p, o)
		require.NoError(t, err)
		return values(found)
	}
	assert.Equal(t, [][2]float64{{3, 0}, {2, 1}}, find(func(p *problem.Problem) { p.MaxMoves = new(2) }, front.Options{}))
	assert.Equal(t, [][2]float64{{2, 2}, {1, 3}}, find(func(p *problem.Problem) { p.Hosts[1].State = problem.Drain }, front.Options{}))
	assert.Equal(t, [][2]float64{{3, 0}, {2, 1}}, find(func(*problem.Problem) {}, front.Options{Need: headroom.Need{Spare: 1}}))
}

func TestInterruptedSearchStillAnswers(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	found, err := front.Find(ctx, auto.Solver{}, cluster([]int64{2}, []int64{1}), front.Options{})
	require.NoError(t, err)
	assert.Len(t, found.Points, 1)
	assert.Equal(t, solvers.Cancelled, found.Stop)
}

func TestOneGoalIsInvalid(t *testing.T) {
	p := cluster([]int64{2})
	p.Goals = []problem.Goal{problem.Hosts}
	_, err := front.Find(t.Context(), auto.Solver{}, p, front.Options{})
	assert.ErrorIs(t, err, solvers.ErrInvalid)
}
