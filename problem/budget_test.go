package problem_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/problem"
)

func TestABudgetOfNoneHoldsOnlyRunningVMs(t *testing.T) {
	p, all := zoned([]string{"A", "A"}, 0, nowhere)
	p.Rules = []problem.Rule{problem.Budget{VMs: all}}
	assertBreaches(t, p, hostList{0, 1})
	assertBreaches(t, p, hostList{1, 1}, "budget|v0|v0|1")
	m, err := problem.Compile(p)
	require.NoError(t, err)
	assert.True(t, m.Allowed(m.UnitOf(0), 0))
	assert.False(t, m.Allowed(m.UnitOf(0), 1))
	assert.True(t, m.Allowed(m.UnitOf(1), 1))
}

func TestOtherBudgetsLimitOnlyThePlan(t *testing.T) {
	p, all := zoned([]string{"A", "A"}, 0, 0)
	p.Rules = []problem.Rule{problem.Budget{VMs: all, Max: 2}, problem.Budget{VMs: all, Max: 1}}
	assertBreaches(t, p, hostList{1, 1})
	m, err := problem.Compile(p)
	require.NoError(t, err)
	binding := map[int]problem.Budget{}
	for rule, budget := range m.Budgets {
		binding[rule] = budget
	}
	assert.Equal(t, map[int]problem.Budget{1: {VMs: all, Max: 1}}, binding)
}
