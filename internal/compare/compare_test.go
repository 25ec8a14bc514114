package compare_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/internal/compare"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// scripted gives the answer that is listed for the seed, and refuses any other seed.
type scripted struct {
	name    string
	answers [][]problem.HostID
	bounds  []float64
}

func (s scripted) Name() string { return s.name }

func (s scripted) Place(_ context.Context, m *problem.Model, o solvers.Options) (solvers.Answer, error) {
	if o.Seed >= uint64(len(s.answers)) {
		return solvers.Answer{}, errors.New("cannot honour the rule")
	}
	return solvers.Answer{Placement: m.Problem.Place(s.answers[o.Seed]), Bounds: s.bounds}, nil
}

func trial() compare.Trial {
	p := &problem.Problem{
		Resources: problem.Resources("cpu"),
		Hosts:     []problem.Host{{Name: "a", Capacity: []int64{2}}, {Name: "b", Capacity: []int64{2}}},
		VMs:       []problem.VM{{Name: "x", Demand: []int64{1}}, {Name: "y", Demand: []int64{1}}},
	}
	return compare.Trial{Instances: []compare.Instance{{Name: "pair", Problem: p}}, Seeds: []uint64{0, 1}, Solvers: []solvers.Solver{
		scripted{name: "tight", answers: [][]problem.HostID{{0, 0}, {0, 0}}, bounds: []float64{1}},
		scripted{name: "loose", answers: [][]problem.HostID{{0, 1}, {problem.NoHost, problem.NoHost}}},
		scripted{name: "refuser"},
	}}
}

func TestTotalsRewardNeitherFailingNorLeavingVMsOut(t *testing.T) {
	c := trial().Run(t.Context())
	require.Len(t, c.Runs, 6)
	assert.Equal(t, 0.5, c.Runs[1].Goal.Gap(), "the bound of another run counts")
	assert.True(t, math.IsInf(c.Runs[4].Goal.Bound, -1), "a partial run has no bound")
	assert.Contains(t, c.Runs[4].Why, "2 unplaced")
	for i := range c.Totals {
		c.Totals[i].Elapsed = 0
	}
	assert.Equal(t, 1, c.Shared)
	assert.Equal(t, []compare.Total{
		{Solver: "tight", Runs: 2, Complete: 2, Best: 2, Summed: true, Hosts: 1},
		{Solver: "loose", Runs: 2, Complete: 1, Summed: true, Hosts: 2, Gap: 0.5},
		{Solver: "refuser", Runs: 2},
	}, c.Totals)

	var out strings.Builder
	require.NoError(t, errors.Join(c.WriteText(&out), c.WriteCSV(&out), c.WriteJSON(&out)))
	assert.Equal(t, 6, strings.Count(out.String(), "cannot honour the rule"))
	assert.Contains(t, out.String(), "run,pair,refuser,0,failed,hosts,,,,,,,")
}

func TestAnInterruptKeepsOnlyTheRunsThatAreDone(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	interrupted := trial()
	interrupted.Starting = func(number int, _, _ string) {
		if number == 5 {
			cancel()
		}
	}
	c := interrupted.Run(ctx)
	assert.Len(t, c.Runs, 4)
	assert.Equal(t, 6, c.Planned)
	assert.Equal(t, 1, c.Totals[0].Best, "a case that not all have run has no winner")
}
