package solvers_test

import (
	"context"
	"errors"
	"math"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// scripted gives a fixed answer, after calling first.
type scripted struct {
	hosts      []problem.HostID
	bounds     []float64
	impossible string
	err        error
	first      func(ctx context.Context, o solvers.Options)
}

func (scripted) Name() string { return "scripted" }

func (s scripted) Place(ctx context.Context, m *problem.Model, o solvers.Options) (solvers.Answer, error) {
	if s.first != nil {
		s.first(ctx, o)
	}
	return solvers.Answer{Placement: m.Problem.Place(s.hosts), Bounds: s.bounds, Impossible: s.impossible}, s.err
}

var (
	apart   = []problem.HostID{0, 1}
	stacked = []problem.HostID{0, 0}
	halfway = []problem.HostID{0, problem.NoHost}
)

// twoHosts has two VMs that do not fit on one host.
func twoHosts() *problem.Problem {
	return &problem.Problem{
		Resources: problem.Resources("cpu"),
		Hosts:     []problem.Host{{Name: "left", Capacity: []int64{8}}, {Name: "right", Capacity: []int64{8}}},
		VMs:       []problem.VM{{Name: "a", Demand: []int64{6}}, {Name: "b", Demand: []int64{4}}},
	}
}

func TestSolveSetsTheStatus(t *testing.T) {
	for _, c := range []struct {
		solver scripted
		want   solvers.Status
	}{
		{scripted{hosts: apart, bounds: []float64{2, 0}}, solvers.Optimal},
		{scripted{hosts: apart, bounds: []float64{2 + 1e-12, 0}}, solvers.Optimal},
		{scripted{hosts: apart, bounds: []float64{1, 0}}, solvers.Feasible},
		{scripted{hosts: apart, bounds: []float64{2}}, solvers.Feasible},
		{scripted{hosts: apart}, solvers.Feasible},
		{scripted{hosts: halfway, bounds: []float64{1, 0}}, solvers.Partial},
		{scripted{hosts: halfway, impossible: "too big"}, solvers.Infeasible},
	} {
		r, err := solvers.Solve(t.Context(), c.solver, twoHosts(), solvers.Options{})
		require.NoError(t, err)
		assert.Equal(t, c.want, r.Status, "%+v", c.solver)
		assert.Equal(t, c.solver.impossible, r.Impossible)
		assert.Equal(t, "scripted", r.Solver)
		assert.Equal(t, solvers.Finished, r.Stop)
	}
}

func TestSolveWithholdsAWrongAnswer(t *testing.T) {
	for want, s := range map[string]scripted{
		"left is overloaded":       {hosts: stacked},
		"the placement has 1 VMs":  {hosts: apart[:1]},
		"below its own bound of 3": {hosts: apart, bounds: []float64{3}},
		"calls impossible":         {hosts: apart, impossible: "too big"},
		"out of luck":              {hosts: apart, err: errors.New("out of luck")},
	} {
		r, err := solvers.Solve(t.Context(), s, twoHosts(), solvers.Options{})
		assert.Nil(t, r)
		assert.ErrorContains(t, err, want)
		assert.NotErrorIs(t, err, solvers.ErrInvalid)
	}
}

func TestSolveListsOldBreaches(t *testing.T) {
	p := twoHosts()
	p.Current = stacked
	r, err := solvers.Solve(t.Context(), scripted{hosts: stacked}, p, solvers.Options{})
	require.NoError(t, err)
	assert.Equal(t, solvers.Partial, r.Status)
	require.Len(t, r.Violations, 1)
	assert.Equal(t, problem.RuleCapacity, r.Violations[0].Rule)
}

func TestSolveSaysWhyAVMIsLeftOut(t *testing.T) {
	p := twoHosts()
	p.VMs[1].Demand[0] = 9
	r, err := solvers.Solve(t.Context(), scripted{hosts: halfway}, p, solvers.Options{})
	require.NoError(t, err)
	require.Len(t, r.Unplaced, 1)
	assert.Equal(t, problem.VMID(1), r.Unplaced[0].VM)
	assert.Contains(t, r.Unplaced[0].Reason, "9 cpu")
}

func TestSolveRefusesBadInput(t *testing.T) {
	for _, o := range []solvers.Options{{TimeLimit: -1}, {Threads: -1}, {Threads: solvers.MaxThreads + 1}} {
		_, err := solvers.Solve(t.Context(), scripted{hosts: apart}, twoHosts(), o)
		assert.ErrorIs(t, err, solvers.ErrInvalid)
	}
	_, err := solvers.Solve(t.Context(), scripted{}, &problem.Problem{}, solvers.Options{})
	assert.ErrorIs(t, err, solvers.ErrInvalid)
}

func TestSolveSaysWhyItStopped(t *testing.T) {
	patient := scripted{hosts: apart, first: func(ctx context.Context, _ solvers.Options) { <-ctx.Done() }}
	r, err := solvers.Solve(t.Context(), patient, twoHosts(), solvers.Options{TimeLimit: time.Millisecond})
	require.NoError(t, err)
	assert.Equal(t, solvers.OutOfTime, r.Stop)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	r, err = solvers.Solve(ctx, patient, twoHosts(), solvers.Options{})
	require.NoError(t, err)
	assert.Equal(t, solvers.Cancelled, r.Stop)
	assert.Equal(t, apart, r.Placement.Host)
}

func TestSolveFillsInThreadsAndElapsedTime(t *testing.T) {
	var heard solvers.Progress
	s := scripted{hosts: apart, first: func(_ context.Context, o solvers.Options) {
		assert.Equal(t, runtime.GOMAXPROCS(0), o.Threads)
		o.Progress(solvers.Progress{Elapsed: -1, Unplaced: 2})
	}}
	_, err := solvers.Solve(t.Context(), s, twoHosts(), solvers.Options{Progress: func(p solvers.Progress) { heard = p }})
	require.NoError(t, err)
	assert.Equal(t, 2, heard.Unplaced)
	assert.GreaterOrEqual(t, heard.Elapsed, time.Duration(0))
}

func TestGap(t *testing.T) {
	assert.Equal(t, 0.25, solvers.GoalValue{Value: 4, Bound: 3}.Gap())
	assert.Zero(t, solvers.GoalValue{}.Gap())
	assert.Equal(t, math.Inf(1), solvers.GoalValue{Value: 4, Bound: math.Inf(-1)}.Gap())
}
