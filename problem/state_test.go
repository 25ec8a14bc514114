package problem_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers/solvertest"
)

// TestStateAgreesWithCheck walks at random over placements of new VMs, and holds each answer of the
// state against the checker and the goals' own values.
func TestStateAgreesWithCheck(t *testing.T) {
	admitted, refused := 0, 0
	for seed := range uint64(300) {
		p := solvertest.RandomProblem(seed)
		p.Current, p.MaxMoves = nil, nil
		for vm := range p.VMs {
			p.VMs[vm].Pinned = false
		}
		m, err := problem.Compile(p)
		require.NoError(t, err)
		if m.Units() == 0 || m.Hosts() == 0 {
			continue
		}
		s, random := problem.NewState(m), rand.New(rand.NewPCG(seed, 1))
		for range 40 {
			u, to, v := problem.Unit(random.IntN(m.Units())), problem.HostID(random.IntN(m.Hosts())), problem.NoUnit
			from := s.Host(u)
			if from == to {
				continue
			}
			says := s.Admits(u, to)
			after := slices.Clone(s.Assignment())
			if residents := s.Residents(to); from != nowhere && len(residents) > 0 && random.IntN(2) == 0 {
				v = residents[random.IntN(len(residents))]
				says, after[v] = s.AdmitsSwap(u, v), from
			}
			after[u] = to
			breaches := slices.DeleteFunc(verdictOn(t, p, m.Placement(after)).Violations, func(b problem.Violation) bool {
				return b.Rule == problem.RuleCapacity
			})
			// Two gathered units that swap are a form that no solver needs, and the state may refuse.
			if says || v == problem.NoUnit {
				require.Equal(t, len(breaches) == 0, says, "seed %d: %v to %v: %v", seed, s.Assignment(), after, breaches)
			}
			if !says {
				refused++
				continue
			}
			admitted++
			requireScoresFollow(t, s, u, to, v, after)
		}
	}
	require.Greater(t, min(admitted, refused), 1000)
}

func requireScoresFollow(t *testing.T, s *problem.State, u problem.Unit, to problem.HostID, v problem.Unit, after hostList) {
	expected := make([]int64, len(s.Goals))
	for g := range expected {
		expected[g] = s.Score(g) + s.Delta(g, u, to, v)
	}
	s.Assign(after)
	for g, goal := range s.Problem.ActiveGoals() {
		form := s.Goals[g]
		require.InDelta(t, goal.Value(s.Problem, s.Placement(after)), float64(s.Score(g))*form.Unit, 1e-6, goal.Name())
		if !form.Peak {
			require.InDelta(t, float64(expected[g])*form.Unit, float64(s.Score(g))*form.Unit, 1e-6, goal.Name())
		}
	}
}

func TestShareAndPortionAreInverse(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		capacity := 1 + random.Int64N(1<<random.IntN(40))
		used := random.Int64N(capacity + 1)
		share := problem.Share(used, capacity)
		require.Equal(t, used, problem.Portion(capacity, share))
		if used > 0 {
			require.Less(t, problem.Portion(capacity, share-1), used)
		}
	}
}
