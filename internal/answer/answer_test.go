package answer

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/headroom"
	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/instances"
	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

func running(t *testing.T) *problem.Problem {
	instance, err := instances.Load(strings.NewReader(`
hosts: [{name: h, count: 3, capacity: {cpu: 4}}]
vms: [{name: a, demand: {cpu: 2}, host: h-1}, {name: b, demand: {cpu: 2}, host: h-2}]`), "-")
	require.NoError(t, err)
	return instance.Problem
}

func TestSpentBudgetIsStillALimit(t *testing.T) {
	assert.Zero(t, Budget{}.Left(time.Second))
	p := running(t)
	p.VMs[0].DemandWhenOn = p.VMs[0].Demand
	left := Budget{Began: time.Now().Add(-time.Hour), Limit: time.Second}.Left(PrintingTime(p))
	judging, sizing := HeadroomTime(left, p, headroom.Need{}), startupTime(left, p)
	assert.Positive(t, judging)
	assert.Positive(t, sizing)
	assert.Positive(t, left-judging-sizing)
}

func TestInterruptedSolveIsStillJudged(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	a, err := Solve(ctx, heuristics.FFD, running(t), headroom.Need{}, solvers.Options{}, Budget{})
	require.NoError(t, err)
	assert.Empty(t, a.Unplaced)
	assert.NotNil(t, a.Headroom)
}

func TestTargetOfAnotherProblemIsTheUsersFault(t *testing.T) {
	_, _, err := Plan(t.Context(), running(t), problem.Placement{}, headroom.Need{}, plan.Options{})
	assert.ErrorIs(t, err, solvers.ErrInvalid)
}

func TestNoWorse(t *testing.T) {
	before := []problem.Violation{{Rule: "cpu", Where: "a", Amount: 3}, {Rule: "cpu", Where: "a", Amount: 1}}
	assert.True(t, noWorse([]problem.Violation{{Rule: "cpu", Where: "a", Amount: 3}}, before))
	assert.False(t, noWorse([]problem.Violation{{Rule: "cpu", Where: "a", Amount: 4}}, before))
	assert.False(t, noWorse([]problem.Violation{{Rule: "cpu", Where: "b"}}, before))
}
