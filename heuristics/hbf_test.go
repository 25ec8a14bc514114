package heuristics_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers/solvertest"
)

func TestHBFConforms(t *testing.T) { solvertest.Run(t, heuristics.HBF{}) }

// evenFleet has hosts with the same room of every resource, and new VMs.
func evenFleet(hosts int, room int64, demands ...[]int64) *problem.Problem {
	width := len(demands[0])
	p := &problem.Problem{Resources: problem.Resources("cpu", "io", "memory")[:width]}
	for h := range hosts {
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("h", h), Capacity: slices.Repeat([]int64{room}, width)})
	}
	for vm, demand := range demands {
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("v", vm), Demand: demand})
	}
	return p
}

func startPlacer(t *testing.T, policy heuristics.Policy, p *problem.Problem) (*problem.State, heuristics.Placer) {
	m, err := problem.Compile(p)
	require.NoError(t, err)
	s, hosts := problem.NewState(m), make([]problem.HostID, m.Hosts())
	for h := range hosts {
		hosts[h] = problem.HostID(h)
	}
	return s, policy.NewPlacer(s, hosts)
}

// placeAfter puts the first VMs on a host each, gives the rest to a policy as a batch, and returns their hosts.
func placeAfter(t *testing.T, policy heuristics.Policy, p *problem.Problem, first int) []problem.HostID {
	s, placer := startPlacer(t, policy, p)
	var batch []problem.Unit
	for u := range problem.Unit(s.Units()) {
		if int(u) < first {
			s.Move(u, problem.HostID(u))
			placer.Changed(problem.HostID(u))
		} else {
			batch = append(batch, u)
		}
	}
	placer.Place(t.Context(), batch)
	return s.Assignment()[first:]
}

func fillHoles(t *testing.T, room int64, holes []int64, requests ...int64) []problem.HostID {
	var demands [][]int64
	for _, hole := range holes {
		demands = append(demands, []int64{room - hole})
	}
	for _, size := range requests {
		demands = append(demands, []int64{size})
	}
	return placeAfter(t, heuristics.HBF{}, evenFleet(len(demands), room, demands...), len(holes))
}

func TestHBFTakesANearPerfectHoleAndElseTheFirst(t *testing.T) {
	require.Equal(t, []problem.HostID{2}, fillHoles(t, 100, []int64{60, 42, 41}, 40))
	require.Equal(t, []problem.HostID{0}, fillHoles(t, 100, []int64{60, 43}, 40))
	require.Equal(t, []problem.HostID{2}, fillHoles(t, 100, []int64{39, 10}, 40))
	require.Equal(t, []problem.HostID{1, 0}, fillHoles(t, 10, []int64{5, 2}, 1, 5), "the thesis' example")
}

func TestHBFBackfillsThreeRequestsWheneverTwoHolesCanHoldThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		holes := []int64{1 + random.Int64N(19), 1 + random.Int64N(19)}
		requests := []int64{1 + random.Int64N(10), 1 + random.Int64N(10), 1 + random.Int64N(10)}
		possible := false
		for choice := range 8 {
			var load [2]int64
			for i, size := range requests {
				load[choice>>i&1] += size
			}
			possible = possible || load[0] <= holes[0] && load[1] <= holes[1]
		}
		require.Equal(t, possible, slices.Max(fillHoles(t, 20, holes, requests...)) < 2, "holes %v, requests %v", holes, requests)
	}
}

func TestHBFPairsTheThesisRequestsOfEqualProduct(t *testing.T) {
	p := evenFleet(4, 10, []int64{2, 4, 6}, []int64{3, 4, 4}, []int64{4, 3, 4}, []int64{6, 4, 2})
	require.Equal(t, []problem.HostID{0, 1, 1, 0}, placeAfter(t, heuristics.HBF{}, p, 0))
}

// followStream places and removes VMs one at a time, and holds each choice against the host that a
// scan ranks lowest. Hosts that are off rank after all others.
func followStream(t *testing.T, policy heuristics.Policy, rank func(*problem.State, problem.Unit, problem.HostID) int64) {
	random := rand.New(rand.NewPCG(3, 4))
	demands := make([][]int64, 1500)
	for vm := range demands {
		demands[vm] = []int64{1 + random.Int64N(8), 1 + random.Int64N(8)}
	}
	p := evenFleet(600, 16, demands...)
	p.Rules = []problem.Rule{problem.Apart{VMs: []problem.VMID{0, 1, 2, 3, 4, 5, 6, 7}}}
	for vm := range p.VMs {
		p.VMs[vm].Critical = []bool{random.IntN(3) == 0}
	}
	s, placer := startPlacer(t, policy, p)
	for u := range problem.Unit(s.Units()) {
		want, lowest := problem.NoHost, int64(1<<62)
		for h := range problem.HostID(s.Hosts()) {
			value := int64(1 << 61)
			if s.On(h) {
				value = rank(s, u, h)
			}
			if s.Accepts(u, h) && value < lowest {
				want, lowest = h, value
			}
		}
		placer.Place(t.Context(), []problem.Unit{u})
		require.Equal(t, want, s.Host(u), "VM %d", u)
		gone := problem.Unit(random.IntN(int(u) + 1))
		if h := s.Host(gone); h != problem.NoHost {
			s.Move(gone, problem.NoHost)
			placer.Changed(h)
		}
	}
}

func TestHBFMatchesAScanOnAStream(t *testing.T) {
	followStream(t, heuristics.HBF{Precision: 1.0 / 16}, func(s *problem.State, u problem.Unit, h problem.HostID) int64 {
		if cpu, io := s.Free(h)[0]-s.Demand(u)[0], s.Free(h)[1]-s.Demand(u)[1]; max(cpu, io) <= 1 {
			return cpu + io
		}
		return 100
	})
}

func TestBatchWindowHoldsAnUrgentRequestUntilItsStart(t *testing.T) {
	eight := time.Date(2020, 1, 1, 8, 0, 0, 0, time.UTC)
	window := heuristics.BatchWindow[string]{Interval: time.Hour}
	window.Add("late", eight, eight.Add(2*time.Hour))
	window.Add("a", eight, eight.Add(30*time.Minute))
	window.Add("b", eight.Add(time.Minute), eight.Add(30*time.Minute))
	require.Empty(t, window.Take(eight.Add(29*time.Minute)))
	require.Equal(t, []string{"a", "b"}, window.Take(eight.Add(30*time.Minute)))
	require.Equal(t, []string{"late"}, window.Take(eight.Add(time.Hour)))
}

// The stream of Figure 5.2 in Rahman's thesis, in which VMs 4, 7 and 9 are urgent.
func ExampleBatchWindow() {
	window := heuristics.BatchWindow[int]{Interval: time.Hour}
	for i, minute := range []int{0, 6, 21, 22, 29, 36, 44, 49, 51, 58} {
		vm, arrival := i+1, time.Date(2020, 1, 1, 8, minute, 0, 0, time.UTC)
		var startBy time.Time
		if vm == 4 || vm == 7 || vm == 9 {
			startBy = arrival
		}
		window.Add(vm, arrival, startBy)
	}
	for due, waiting := window.Next(); waiting; due, waiting = window.Next() {
		fmt.Println(due.Format("15:04"), window.Take(due))
	}
	// Output:
	// 08:22 [4]
	// 08:44 [7]
	// 08:51 [9]
	// 09:00 [1 2 3 5 6 8 10]
}
