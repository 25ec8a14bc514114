package heuristics_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/instances/generate"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/solvertest"
)

// markedCSVP marks VMs of every kind, as the conformance suite marks none.
type markedCSVP struct{ heuristics.CSVP }

func (c markedCSVP) Place(ctx context.Context, m *problem.Model, o solvers.Options) (solvers.Answer, error) {
	p, marked := *m.Problem, *m
	p.VMs, marked.Problem = slices.Clone(p.VMs), &p
	for vm := range p.VMs {
		p.VMs[vm].Critical = []bool{vm&1 != 0, vm&2 != 0}
	}
	return c.CSVP.Place(ctx, &marked, o)
}

func TestCSVPConforms(t *testing.T) {
	t.Run("unmarked", func(t *testing.T) { solvertest.Run(t, heuristics.CSVP{}) })
	t.Run("marked", func(t *testing.T) { solvertest.Run(t, markedCSVP{}) })
}

func TestCSVPWithoutMarksIsFFD(t *testing.T) {
	instance, err := generate.New("uniform", generate.Options{Seed: 1, VMs: 300})
	require.NoError(t, err)
	want, err := solvers.Solve(t.Context(), heuristics.FFD, instance.Problem, solvers.Options{})
	require.NoError(t, err)
	got, err := solvers.Solve(t.Context(), heuristics.CSVP{}, instance.Problem, solvers.Options{})
	require.NoError(t, err)
	require.Equal(t, want.Placement.Host, got.Placement.Host)
}

// As in the thesis' experiments, each VM takes half a host.
func TestCSVPPairsOpposites(t *testing.T) {
	p := evenFleet(40, 10, slices.Repeat([][]int64{{5, 5}}, 40)...)
	for vm := range p.VMs {
		p.VMs[vm].Critical = []bool{vm/10&1 != 0, vm/10&2 != 0}
	}
	critical := make([][2]int, 20)
	for vm, h := range placeAfter(t, heuristics.CSVP{}, p, 0) {
		critical[h][0] += vm / 10 & 1
		critical[h][1] += vm / 20
	}
	require.Equal(t, slices.Repeat([][2]int{{1, 1}}, 20), critical)
}

func TestCSVPMatchesAlgorithm31OnAStream(t *testing.T) {
	followStream(t, heuristics.CSVP{}, func(s *problem.State, u problem.Unit, h problem.HostID) int64 {
		var aggregated int64
		for _, v := range s.Residents(h) {
			if s.Problem.VMs[v].Critical[0] {
				aggregated += s.Demand(v)[0]
			} else {
				aggregated -= s.Demand(v)[0]
			}
		}
		rank := -max(aggregated, -aggregated)
		if aggregated >= 1 == s.Problem.VMs[u].Critical[0] {
			rank += 100
		}
		return rank
	})
}

func ExampleCriticalByUsage() {
	demand, history := []int64{10, 64, 5}, [][]float64{{5, 9, 7}, {20, 64, 30}}
	fmt.Println(heuristics.CriticalByUsage(demand, history, heuristics.CriticalThreshold))
	// Output: [true false false]
}
