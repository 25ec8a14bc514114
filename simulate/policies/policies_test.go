package policies_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/simulate"
	"github.com/stowage-solver/stowage/simulate/policies"
)

const steps = 72

// forked returns a scenario whose loads, traffic, departures and arrivals from the step fork on depend on future.
func forked(fork int, future uint64) *simulate.Scenario {
	past, later := rand.New(rand.NewPCG(1, 0)), rand.New(rand.NewPCG(2, future))
	series := func(first, end int, most float64) (values []float32) {
		phase := 6 * past.Float64()
		for step := first; step < end; step++ {
			if step < fork {
				values = append(values, float32(most*(0.4+0.3*math.Sin(phase+float64(step)/4)+0.3*past.Float64())))
			} else {
				values = append(values, float32(most*later.Float64()))
			}
		}
		return values
	}
	p := &problem.Problem{Resources: problem.Resources("cpu", "memory")}
	s := &simulate.Scenario{Fleet: simulate.Fleet{Problem: p, Step: 300}}
	for h := range 10 {
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("host", h), Capacity: []int64{2500, 8 << 30}})
		s.Machines = append(s.Machines, simulate.Machine{Watts: []float64{80 + float64(h), 140}, StartSeconds: 30})
	}
	for vm := range 18 {
		first, end := 0, steps
		switch vm % 6 {
		case 3:
			first = fork / 2
		case 4:
			end = fork + 1 + later.IntN(5)
		case 5:
			first = fork + 1 + later.IntN(5)
		}
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("vm", vm), Demand: []int64{1000, 1 << 30}})
		s.Loads = append(s.Loads, simulate.Load{First: first, CPU: series(first, end, 1000)})
		s.Links = append(s.Links, simulate.Link{A: problem.VMID(vm), B: problem.VMID((vm + 1) % 18), Rate: series(0, steps, 1e6)})
	}
	return s
}

// recorder keeps a policy's decisions.
type recorder struct {
	simulate.Policy
	decisions []simulate.Decision
}

func (r *recorder) Decide(ctx context.Context, c *simulate.Cluster) (simulate.Decision, error) {
	d, err := r.Policy.Decide(ctx, c)
	r.decisions = append(r.decisions, simulate.Decision{Moves: slices.Clone(d.Moves), Caps: slices.Clone(d.Caps)})
	return d, err
}

func decisions(t *testing.T, policy simulate.Policy, s *simulate.Scenario) []simulate.Decision {
	r := &recorder{Policy: policy}
	_, err := simulate.Run(t.Context(), s, r)
	require.NoError(t, err)
	return r.decisions
}

func named(t *testing.T, name string) simulate.Policy {
	policy, err := policies.Named(name, false)
	require.NoError(t, err)
	return policy
}

func TestEveryPolicySeesOnlyThePast(t *testing.T) {
	for _, name := range policies.Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, fork := range []int{1, 60} {
				one, other := decisions(t, named(t, name), forked(fork, 1)), decisions(t, named(t, name), forked(fork, 2))
				assert.Equal(t, one[:fork+1], other[:fork+1], "up to step %d", fork)
				assert.NotEqual(t, one, other, "the futures must differ enough to matter")
			}
		})
	}
}

// mirror decides all that it is shown, and whatever lies behind the end of a history.
type mirror struct{}

func (mirror) Name() string { return "mirror" }

func (mirror) Decide(_ context.Context, c *simulate.Cluster) (simulate.Decision, error) {
	caps := make([]float64, len(c.Host))
	for vm, history := range c.History {
		for _, cpu := range history[:cap(history)] {
			caps[vm] += float64(cpu)
		}
	}
	for _, flow := range c.Traffic {
		caps[flow.A] += flow.Rate
	}
	return simulate.Decision{Caps: caps}, nil
}

func TestAStepShowsOnlyOnceItIsOver(t *testing.T) {
	one, other := decisions(t, mirror{}, forked(20, 1)), decisions(t, mirror{}, forked(20, 2))
	assert.Equal(t, one[:21], other[:21])
	assert.NotEqual(t, one[21], other[21])
}

func TestSideBySideIsTheSameAsOneByOne(t *testing.T) {
	names, s := []string{"lr-mmt", policies.Default, "static", "thr-rs"}, forked(30, 1)
	var all []simulate.Policy
	var alone []*simulate.Outcome
	for _, name := range names {
		outcome, err := simulate.Run(t.Context(), forked(30, 1), named(t, name))
		require.NoError(t, err)
		all, alone = append(all, named(t, name)), append(alone, outcome)
	}
	together, err := policies.Compare(t.Context(), simulate.Run, s, all...)
	require.NoError(t, err)
	assert.Equal(t, alone, together)
}

func TestAnInterruptedComparisonKeepsWhatFinished(t *testing.T) {
	model := func(ctx context.Context, s *simulate.Scenario, policy simulate.Policy) (*simulate.Outcome, error) {
		if policy.Name() == policies.Default {
			return nil, context.Canceled
		}
		return simulate.Run(ctx, s, policy)
	}
	outcomes, err := policies.Compare(t.Context(), model, forked(30, 1), named(t, policies.Default), named(t, "static"))
	require.ErrorIs(t, err, context.Canceled)
	require.Len(t, outcomes, 1)
	assert.Equal(t, "static", outcomes[0].Policy)
}

func ExampleNamed() {
	policy, _ := policies.Named("LR-MMT", false)
	fmt.Println(policy.Name())
	// Output: lr-mmt
}
