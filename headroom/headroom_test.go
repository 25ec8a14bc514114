package headroom_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/headroom"
	"github.com/stowage-solver/stowage/instances/generate"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/auto"
	"github.com/stowage-solver/stowage/solvers/solvertest"
)

func randomCluster(seed uint64) *problem.Problem {
	random := rand.New(rand.NewPCG(seed, 5))
	p := &problem.Problem{Resources: problem.Resources("cpu", "memory")}
	for h := range 3 + random.IntN(2) {
		p.Hosts = append(p.Hosts, problem.Host{
			Name: fmt.Sprint("h", h), Capacity: []int64{10 + random.Int64N(6), 12}, Labels: map[string]string{"zone": fmt.Sprint(h % 2)},
		})
	}
	for vm := range 2 + random.IntN(6) {
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("v", vm), Demand: []int64{1 + random.Int64N(7), 1 + random.Int64N(6)}})
		p.Current = append(p.Current, problem.HostID(random.IntN(len(p.Hosts))))
	}
	pair := []problem.VMID{0, 1}
	p.Rules = []problem.Rule{[]problem.Rule{problem.Apart{VMs: pair}, problem.Together{VMs: pair}, problem.Apart{}}[random.IntN(3)]}
	return p
}

// survivesByBruteForce loses each set of hosts, and tries every restart against the checker.
func survivesByBruteForce(p *problem.Problem, pl problem.Placement, need headroom.Need) bool {
	for mask := range 1 << len(p.Hosts) {
		domains, whole := map[string]bool{}, true
		name := func(h int) string {
			if need.Per != "" {
				return p.Hosts[h].Labels[need.Per]
			}
			return p.Hosts[h].Name
		}
		for h := range p.Hosts {
			if mask>>h&1 == 1 {
				domains[name(h)] = true
			}
		}
		for h := range p.Hosts {
			whole = whole && domains[name(h)] == (mask>>h&1 == 1)
		}
		if !whole || len(domains) > need.Spare {
			continue
		}
		q := *p
		q.Hosts, q.VMs, q.Current = slices.Clone(p.Hosts), slices.Clone(p.VMs), slices.Clone(pl.Host)
		for h := range q.Hosts {
			if !pl.On[h] || mask>>h&1 == 1 {
				q.Hosts[h].State = problem.Drain
			}
		}
		for vm, h := range q.Current {
			q.VMs[vm].Pinned = mask>>h&1 == 0
		}
		if _, best := solvertest.BruteForce(&q); !best.Complete() {
			return false
		}
	}
	return true
}

var needs = []headroom.Need{{Spare: 1}, {Spare: 1}, {Spare: 2}, {Spare: 1, Per: "zone"}}

func TestCheckAgreesWithBruteForce(t *testing.T) {
	seen := map[headroom.Verdict]int{}
	for seed := range uint64(600) {
		p, need := randomCluster(seed), needs[seed%4]
		pl := p.Start()
		if !solvertest.RankOf(p, pl).Complete() {
			continue
		}
		report, err := headroom.Check(t.Context(), p, pl, need)
		require.NoError(t, err)
		seen[report.Verdict]++
		require.Equal(t, survivesByBruteForce(p, pl, need), report.Verdict == headroom.Survives, "seed %d: %s", seed, report.Summary)
	}
	require.Zero(t, seen[headroom.Unknown])
	require.Greater(t, min(seen[headroom.Survives], seen[headroom.Fails]), 40)
}

func TestAnswersSurviveOrKeepEveryHost(t *testing.T) {
	survived := 0
	for seed := range uint64(200) {
		p, need := randomCluster(seed), needs[seed%4]
		result, err := solvers.Solve(t.Context(), headroom.With(auto.Solver{}, need), p, solvers.Options{Threads: 1})
		require.NoError(t, err, seed)
		if !result.Status.Complete() {
			continue
		}
		if len(result.Notes) > 0 {
			require.NotContains(t, result.Placement.On, false, seed)
			continue
		}
		survived++
		require.True(t, survivesByBruteForce(p, result.Placement, need), seed)
		p.Current = result.Placement.Host
		again, err := solvers.Solve(t.Context(), headroom.With(auto.Solver{}, need), p, solvers.Options{Threads: 1})
		require.NoError(t, err, seed)
		require.LessOrEqual(t, result.Goals[0].Bound, again.Goals[0].Value, seed)
		require.True(t, again.Goals[0].Value < result.Goals[0].Value || again.Goals[1].Value == 0, seed)
	}
	require.Greater(t, survived, 80)
}

func TestEveryKindOfProblemGetsACheckedAnswer(t *testing.T) {
	for i := range uint64(200) {
		seed := i + i%2*solvertest.ArrivalSeeds
		p, need := solvertest.RandomProblem(seed), needs[i/2%4]
		result, err := solvers.Solve(t.Context(), headroom.With(auto.Solver{}, need), p, solvers.Options{Threads: 1})
		require.NoError(t, err, seed)
		_, err = headroom.Check(t.Context(), p, result.Placement, need)
		require.NoError(t, err, seed)
	}
}

func TestVolumeIsNotEnough(t *testing.T) {
	p := &problem.Problem{Resources: problem.Resources("memory"), Current: []problem.HostID{0, 1, 2}}
	for _, name := range []string{"a", "b", "c"} {
		p.Hosts = append(p.Hosts, problem.Host{Name: name, Capacity: []int64{100}})
		p.VMs = append(p.VMs, problem.VM{Name: "on-" + name, Demand: []int64{60}})
	}
	report, err := headroom.Check(t.Context(), p, p.Start(), headroom.Need{Spare: 1})
	require.NoError(t, err)
	require.Equal(t, "Would not survive the loss of a: no host that on-a may run on has room for it", report.Summary)
}

func TestManyLossesAreCoveredByStandIns(t *testing.T) {
	instance, err := generate.New("running", generate.Options{Seed: 1, Hosts: 150})
	require.NoError(t, err)
	p, need := instance.Problem, headroom.Need{Spare: 3}
	p.Rules = nil
	result, err := solvers.Solve(t.Context(), headroom.With(auto.Solver{}, need), p, solvers.Options{Threads: 1})
	require.NoError(t, err)
	require.Zero(t, result.Goals[0].Gap())
	report, err := headroom.Check(t.Context(), p, result.Placement, need)
	require.NoError(t, err)
	require.Equal(t, headroom.Survives, report.Verdict)
}
