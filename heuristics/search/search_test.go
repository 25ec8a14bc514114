package search_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/heuristics/search"
	"github.com/stowage-solver/stowage/instances/generate"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/solvertest"
)

// These runs have no time limit, so their work and their answers are the same on any machine.

func solve(t *testing.T, p *problem.Problem) *solvers.Result {
	t.Helper()
	result, err := solvers.Solve(t.Context(), search.Solver{}, p, solvers.Options{Threads: 2})
	require.NoError(t, err)
	return result
}

func TestFindsPlantedPackings(t *testing.T) {
	for _, family := range []string{"triplet", "planted", "planted-flavours"} {
		instance, err := generate.New(family, generate.Options{Seed: 1, VMs: 120})
		require.NoError(t, err)
		result := solve(t, instance.Problem)
		require.True(t, result.Status.Complete(), family)
		require.LessOrEqual(t, result.Goals[0].Value, problem.Hosts.Value(instance.Problem, *instance.Planted), family)
	}
}

func TestMostlyMatchesBruteForceOnEveryGoal(t *testing.T) {
	solvable, optimal := 0, 0
	for seed := range uint64(300) {
		p := solvertest.RandomProblem(seed)
		if _, best := solvertest.BruteForce(p); best.Complete() {
			solvable++
			if solvertest.RankOf(p, solve(t, p).Placement).Compare(best) == 0 {
				optimal++
			}
		}
	}
	require.GreaterOrEqual(t, optimal*100, solvable*95, "%d of %d", optimal, solvable)
}

func cluster(hosts int, vms ...problem.VM) *problem.Problem {
	p := &problem.Problem{Resources: problem.Resources("cpu"), VMs: vms}
	for h := range hosts {
		p.Hosts = append(p.Hosts, problem.Host{Name: string(rune('a' + h)), Capacity: []int64{100}})
	}
	for vm := range vms {
		vms[vm].Name = string(rune('A' + vm))
	}
	return p
}

func sized(cpu int64) problem.VM { return problem.VM{Demand: []int64{cpu}} }

func TestBalanceTiesGoToTheMoreEvenFleet(t *testing.T) {
	p := cluster(3, sized(90), sized(20), sized(20), sized(20), sized(20))
	p.Goals, p.Current = []problem.Goal{problem.Balance}, []problem.HostID{0, 1, 1, 1, 1}
	result := solve(t, p)
	require.Equal(t, [][]int64{{90}, {40}, {40}}, p.Loads(result.Placement))

	p.Current = result.Placement.Host
	require.Equal(t, p.Current, solve(t, p).Placement.Host)
}

func TestMendingComesBeforeNewVMs(t *testing.T) {
	p := cluster(2, sized(60), sized(60), sized(70))
	p.Current = []problem.HostID{0, 0, problem.NoHost}
	result := solve(t, p)
	require.Empty(t, result.Violations)
	require.Len(t, result.Unplaced, 1)
	require.Equal(t, solvers.Infeasible, result.Status)
}

func TestEvictionsLeaveOnlyHostsThatGo(t *testing.T) {
	instance, err := generate.New("running", generate.Options{Seed: 2, Hosts: 30})
	require.NoError(t, err)
	p := instance.Problem
	for vm := range p.VMs {
		p.VMs[vm].Evicted = true
	}
	result := solve(t, p)
	require.Less(t, result.Goals[0].Value, 22.0)
	for _, step := range result.Plan.Steps {
		if step.Action.Transfers() {
			require.False(t, result.Placement.On[step.From])
		}
	}
}

// Two hosts hold the VMs only as 60+40 and 50+30+20. A scheduler that spreads puts the 40 beside
// the 50, and leaves the last one pending.
func TestEvictionsGetSlackThatMigrationsDoNot(t *testing.T) {
	p := cluster(3, sized(60), sized(50), sized(40), sized(30), sized(20))
	p.Current = []problem.HostID{0, 1, 2, 2, 2}
	p.VMs[0].Pinned, p.VMs[1].Pinned = true, true
	require.Equal(t, 2.0, solve(t, p).Goals[0].Value)
	for vm := range p.VMs {
		p.VMs[vm].Evicted = true
	}
	result := solve(t, p)
	require.Equal(t, p.Current, result.Placement.Host)
	require.Len(t, result.Notes, 1)
}
