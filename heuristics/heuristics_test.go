package heuristics_test

import (
	"cmp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/instances/generate"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// The indexes must change nothing but the time: each heuristic is held against a plain scan.

func eachInstance(t *testing.T, solver solvers.Solver, plain func(s *problem.State, units []problem.Unit)) {
	for _, family := range []string{"uniform", "uniform-wide", "uniform-small"} {
		instance, err := generate.New(family, generate.Options{Seed: 3, VMs: 400, Resources: 4})
		require.NoError(t, err)
		p := instance.Problem
		p.Rules = []problem.Rule{problem.Apart{VMs: []problem.VMID{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}}}
		m, err := problem.Compile(p)
		require.NoError(t, err)
		s, units := problem.NewState(m), make([]problem.Unit, m.Units())
		for u := range units {
			units[u] = problem.Unit(u)
		}
		plain(s, units)
		result, err := solvers.Solve(t.Context(), solver, p, solvers.Options{})
		require.NoError(t, err)
		require.Equal(t, s.Snapshot().Host, result.Placement.Host, family)
	}
}

func TestFFDIsFirstFitDecreasing(t *testing.T) {
	eachInstance(t, heuristics.FFD, func(s *problem.State, units []problem.Unit) {
		weights := heuristics.Scarcity(s.Model)
		slices.SortFunc(units, func(u, v problem.Unit) int {
			return cmp.Compare(heuristics.Size(s.Demand(v), weights), heuristics.Size(s.Demand(u), weights))
		})
		for _, u := range units {
			h := problem.HostID(0)
			for !s.Accepts(u, h) {
				h++
			}
			s.Move(u, h)
		}
	})
}

func TestDotTakesTheLargestProduct(t *testing.T) {
	eachInstance(t, heuristics.Dot{}, func(s *problem.State, units []problem.Unit) {
		weights := heuristics.Scarcity(s.Model)
		for h := problem.HostID(0); s.Unplaced() > 0; {
			best, bestProduct := problem.NoUnit, -1.0
			for _, u := range units {
				product := 0.0
				for r, quantity := range s.Demand(u) {
					product += weights[r] * float64(s.Free(h)[r]) / float64(s.Room(h)[r]) * float64(quantity)
				}
				if product > bestProduct && s.Host(u) == problem.NoHost && s.Accepts(u, h) {
					best, bestProduct = u, product
				}
			}
			if best == problem.NoUnit {
				h++
			} else {
				s.Move(best, h)
			}
		}
	})
}

func TestCheapestFleetMixesHostsThatComplementEachOther(t *testing.T) {
	p := &problem.Problem{Resources: problem.Resources("cpu", "memory"), Goals: []problem.Goal{problem.Cost}}
	for i, host := range []problem.Host{
		{Capacity: []int64{50, 50}, Cost: 1.5}, {Capacity: []int64{50, 50}, Cost: 1.5},
		{Capacity: []int64{90, 10}, Cost: 1}, {Capacity: []int64{90, 10}, Cost: 1},
		{Capacity: []int64{10, 90}, Cost: 1}, {Capacity: []int64{10, 90}, Cost: 1},
	} {
		host.Name = string(rune('a' + i))
		p.Hosts = append(p.Hosts, host)
	}
	for i := range 20 {
		p.VMs = append(p.VMs, problem.VM{Name: string(rune('A' + i)), Demand: [][]int64{{9, 1}, {1, 9}}[i%2]})
	}
	m, err := problem.Compile(p)
	require.NoError(t, err)
	order := heuristics.CheapestFleet(m, 0, 1, func(problem.HostID) bool { return false })
	require.ElementsMatch(t, []problem.HostID{2, 4}, order[:2])
}

func TestBestAndWorstFitTakeTheExtremeHostInUse(t *testing.T) {
	for choice, sign := range map[heuristics.Choice]float64{heuristics.BestFit: 1, heuristics.WorstFit: -1} {
		eachInstance(t, heuristics.Fit{Choice: choice}, func(s *problem.State, units []problem.Unit) {
			weights, inUse := heuristics.Scarcity(s.Model), problem.HostID(0)
			for _, u := range units {
				best := inUse
				for h := range inUse {
					better := sign*heuristics.Size(s.Free(h), weights) < sign*heuristics.Size(s.Free(best), weights)
					if s.Accepts(u, h) && (best == inUse || better) {
						best = h
					}
				}
				s.Move(u, best)
				inUse = max(inUse, best+1)
			}
		})
	}
}

func TestNextFitNeverLooksBack(t *testing.T) {
	eachInstance(t, heuristics.Fit{Choice: heuristics.NextFit}, func(s *problem.State, units []problem.Unit) {
		h := problem.HostID(0)
		for _, u := range units {
			if !s.Accepts(u, h) {
				h++
			}
			s.Move(u, h)
		}
	})
}
