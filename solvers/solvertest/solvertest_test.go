package solvertest_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/solvertest"
)

type solverFunc func(p *problem.Problem) solvers.Answer

func (solverFunc) Name() string { return "test" }

func (f solverFunc) Place(_ context.Context, m *problem.Model, _ solvers.Options) (solvers.Answer, error) {
	return f(m.Problem), nil
}

// weighed also counts how bad each breach is, so that a descent sees a step towards mending one.
func weighed(p *problem.Problem, pl problem.Placement) solvertest.Rank {
	rank := solvertest.RankOf(p, pl)
	verdict, _ := problem.Check(p, pl)
	for _, breach := range verdict.Violations {
		rank.OldBreaches += int(breach.Amount)
	}
	return rank
}

// descend moves one VM at a time while that betters the rank.
func descend(p *problem.Problem) solvers.Answer {
	best := p.Start()
	rank := weighed(p, best)
	for improved := true; improved; {
		improved = false
		for vm := range p.VMs {
			for h := range p.Hosts {
				hosts := best.Clone().Host
				hosts[vm] = problem.HostID(h)
				next := p.Place(hosts)
				if nextRank := weighed(p, next); nextRank.Compare(rank) < 0 {
					best, rank, improved = next, nextRank, true
					break
				}
			}
		}
	}
	return solvers.Answer{Placement: best}
}

func TestAPlainDescentConforms(t *testing.T) { solvertest.Run(t, solverFunc(descend)) }

func TestVerifyAcceptsTrueClaims(t *testing.T) {
	exact := solverFunc(func(p *problem.Problem) solvers.Answer {
		best, rank := solvertest.BruteForce(p)
		if !rank.Complete() {
			return solvers.Answer{Placement: best, Impossible: "all were tried"}
		}
		return solvers.Answer{Placement: best, Bounds: rank.Goals}
	})
	for seed := range uint64(30) {
		require.NoError(t, solvertest.Verify(t.Context(), exact, seed), "seed %d", seed)
	}
}

func TestVerifyCatchesFalseClaims(t *testing.T) {
	for want, liar := range map[string]solverFunc{
		"the problem is impossible": func(p *problem.Problem) solvers.Answer {
			return solvers.Answer{Placement: p.Start(), Impossible: "not tried"}
		},
		"this is optimal": func(p *problem.Problem) solvers.Answer {
			answer := descend(p)
			answer.Bounds = solvertest.RankOf(p, answer.Placement).Goals
			return answer
		},
		"a bound of": func(p *problem.Problem) solvers.Answer {
			answer := descend(p)
			answer.Bounds = []float64{solvertest.RankOf(p, answer.Placement).Goals[0] - 0.001}
			return answer
		},
		"changed the problem": func(p *problem.Problem) solvers.Answer {
			p.VMs[0].Name = "mine"
			return descend(p)
		},
	} {
		var complaints string
		for seed := range uint64(40) {
			complaints += fmt.Sprintln(solvertest.Verify(t.Context(), liar, seed))
		}
		assert.Contains(t, complaints, want)
	}
}

func TestRandomProblemsAreValidAndVaried(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(1000) {
		p := solvertest.RandomProblem(seed)
		require.NoError(t, p.Validate(), "seed %d", seed)
		for _, rule := range p.Rules {
			seen[rule.Name()]++
		}
		seen[p.ActiveGoals()[0].Name()]++
		seen[fmt.Sprint("running ", p.Running(), ", in breach ", solvertest.RankOf(p, p.Start()).OldBreaches > 0)]++
	}
	assert.Len(t, seen, 5+len(problem.BuiltinGoals())+3)
	for feature, count := range seen {
		assert.Greater(t, count, 50, feature)
	}
}

func ExampleBruteForce() {
	p := &problem.Problem{Resources: problem.Resources("cpu")}
	for i, size := range []int64{4, 4, 3, 3, 3, 3} {
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("vm-", i), Demand: []int64{size}})
	}
	for _, name := range []string{"a", "b", "c"} {
		p.Hosts = append(p.Hosts, problem.Host{Name: name, Capacity: []int64{10}})
	}
	best, rank := solvertest.BruteForce(p)
	fmt.Println(best.Host, "uses", rank.Goals[0], "hosts")
	// Output: [0 1 0 0 1 1] uses 2 hosts
}
