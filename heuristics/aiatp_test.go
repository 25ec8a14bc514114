package heuristics_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/auto"
	"github.com/stowage-solver/stowage/solvers/solvertest"
)

func TestAIATPConforms(t *testing.T) { solvertest.Run(t, heuristics.AIATP{}) }

// slots is a fleet in the terms of the paper's Figure 3: hosts hold five VMs, which are known by
// the number of their request.
type slots struct {
	*heuristics.Autoscaler
	s *problem.State
}

const slotRequests, slotsPerRequest = 13, 8

// newSlots makes a host for each "rack/pod/policy", given as three letters.
func newSlots(t *testing.T, places []string, kinds map[int]heuristics.RequestKind, rules ...problem.Rule) slots {
	p := &problem.Problem{Resources: problem.Resources("slots"), Topology: []string{"rack", "pod", "policy"}, Rules: rules}
	var hosts []problem.HostID
	for h, at := range places {
		labels := map[string]string{"rack": at[:1], "pod": at[1:2], "policy": at[2:]}
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("pm", h+1), Capacity: []int64{5}, Labels: labels})
		hosts = append(hosts, problem.HostID(h))
	}
	requests := make([]heuristics.Request, slotRequests)
	for vm := range problem.VMID(slotRequests * slotsPerRequest) {
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("vm", vm), Demand: []int64{1}})
		r := int(vm) / slotsPerRequest
		requests[r] = heuristics.Request{Kind: kinds[r], VMs: append(requests[r].VMs, vm)}
	}
	m, err := problem.Compile(p)
	require.NoError(t, err)
	s := problem.NewState(m)
	return slots{heuristics.NewAutoscaler(s, hosts, requests), s}
}

// spare returns an unplaced unit for each of some requests.
func (f slots) spare(requests ...int) (units []problem.Unit) {
	for _, r := range requests {
		u := problem.Unit(r * slotsPerRequest)
		for f.s.Host(u) != problem.NoHost || slices.Contains(units, u) {
			u++
		}
		units = append(units, u)
	}
	return units
}

func (f slots) set(columns [][]int) {
	f.s.Assign(f.s.Homes())
	for h, column := range columns {
		for _, u := range f.spare(column...) {
			f.s.Move(u, problem.HostID(h))
		}
		f.Changed(problem.HostID(h))
	}
}

func (f slots) columns() [][]int {
	columns := make([][]int, f.s.Hosts())
	for u, h := range f.s.Assignment() {
		if h != problem.NoHost {
			columns[h] = append(columns[h], u/slotsPerRequest)
		}
	}
	return columns
}

func slotMove(request int, fromPM, toPM problem.HostID) []heuristics.Displacement {
	return []heuristics.Displacement{{Unit: problem.Unit(request * slotsPerRequest), From: fromPM - 1, To: toPM - 1}}
}

func TestAIATPFollowsThePapersExample(t *testing.T) {
	const as = heuristics.Autoscaling
	f := newSlots(t, []string{"aaa", "aaa", "aab", "aab", "aab"}, map[int]heuristics.RequestKind{2: as, 5: as, 7: as, 8: as, 9: as, 11: as})
	f.set([][]int{{1, 2, 2, 2, 3}, {4, 5, 5, 6}, {7, 7}, {8, 8, 8}, nil})

	moves := f.Serve(t.Context(), f.spare(2, 9, 10), []problem.Unit{8*slotsPerRequest + 2})
	assert.Equal(t, slotMove(1, 1, 2), moves)
	assert.Equal(t, [][]int{{2, 2, 2, 2, 3}, {1, 4, 5, 5, 6}, {7, 7, 9, 10}, {8, 8}, nil}, f.columns(), "the matrix of t1")

	assert.Equal(t, slotMove(3, 1, 3), f.Serve(t.Context(), f.spare(2, 12, 11, 11), nil))
	assert.Equal(t, []int{2, 2, 2, 2, 2}, f.columns()[0])

	// The matrix of t2 also moves request 10, and puts 11 elsewhere, for no reason that the paper gives.
	f.set([][]int{{2, 2, 2, 2, 2}, {4, 5, 5, 6, 1}, {7, 7, 9, 3}, {8, 8, 12}, {10, 11, 11}})
	assert.Equal(t, slotMove(4, 2, 3), f.Serve(t.Context(), f.spare(2), nil))
	assert.Equal(t, [][]int{{2, 2, 2, 2, 2}, {1, 2, 5, 5, 6}, {3, 4, 7, 7, 9}, {8, 8, 12}, {10, 11, 11}}, f.columns(), "the matrix of t3")
}

func TestAIATPTriesNeighboursInTheOrderOfFigure2(t *testing.T) {
	places := []string{"dcb", "dcb", "aaa", "aaa", "bba", "bba", "cba", "cba"} // S7, S8, then S1 to S6
	f := newSlots(t, places, map[int]heuristics.RequestKind{0: heuristics.Autoscaling})
	columns := make([][]int, len(places))
	columns[6] = []int{0, 0, 0, 0, 0}
	for i, want := range []problem.HostID{7, 4, 5, 2, 3, 0, 1} {
		f.set(columns)
		u := f.spare(0)[0]
		f.Place(t.Context(), []problem.Unit{u})
		require.Equal(t, want, f.s.Host(u))
		columns[want] = slices.Repeat([]int{i + 1}, 5)
	}
}

func TestAIATPMixesRequestsAndSplitsOnlyWhatNoHostTakes(t *testing.T) {
	const as = heuristics.Autoscaling
	f := newSlots(t, []string{"aaa", "baa", "aaa"}, map[int]heuristics.RequestKind{1: as, 2: as, 3: heuristics.Communicating})
	f.Place(t.Context(), f.spare(3, 3, 4, 5, 1, 1, 1, 2, 2))
	assert.Equal(t, [][]int{{1, 1, 1, 3, 3}, {2, 2, 4, 5}, nil}, f.columns())

	f.set(make([][]int, 3))
	f.Place(t.Context(), f.spare(1, 1, 1, 1, 1, 1, 1))
	assert.Equal(t, [][]int{{1, 1, 1, 1, 1}, nil, {1, 1}}, f.columns())
}

func TestAIATPMakesRoomOnlyAsItMay(t *testing.T) {
	kinds := map[int]heuristics.RequestKind{1: heuristics.Autoscaling, 2: heuristics.Communicating}
	stays := problem.Only{VMs: []problem.VMID{3 * slotsPerRequest}, On: problem.Selector{Hosts: []problem.HostID{0}}}
	start := [][]int{{1, 1, 2, 2, 3}, nil}

	f := newSlots(t, []string{"aaa", "aaa"}, kinds)
	f.set(start)
	assert.Equal(t, slotMove(3, 1, 2), f.Serve(t.Context(), f.spare(1), nil), "an independent VM goes first")
	f.set(start)
	f.Place(t.Context(), f.spare(1))
	assert.Equal(t, [][]int{{1, 1, 2, 2, 3}, {1}}, f.columns(), "a placer moves no other")

	f = newSlots(t, []string{"aaa", "aaa"}, kinds, stays)
	f.set(start)
	assert.Len(t, f.Serve(t.Context(), f.spare(1), nil), 2)
	assert.Equal(t, [][]int{{1, 1, 1, 3}, {2, 2}}, f.columns(), "a communicating request goes whole")
}

// growing returns a small cluster with new VMs, under both of the paper's rules.
func growing(seed uint64) *problem.Problem {
	dice := rand.New(rand.NewPCG(seed, 0))
	p := &problem.Problem{Resources: problem.Resources("cpu"), Topology: []string{"rack"}}
	for h := range 3 {
		labels := map[string]string{"rack": fmt.Sprint(h % 2)}
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("h", h), Capacity: []int64{6}, Labels: labels})
	}
	var lists [3][]problem.VMID
	for vm := range problem.VMID(5) {
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("v", vm), Demand: []int64{int64(1 + dice.IntN(3))}})
		p.Current = append(p.Current, problem.NoHost)
		if vm < 3 {
			p.Current[vm] = problem.HostID((int(vm%2) + dice.IntN(2)*int(vm/2)*2) % 3)
		}
		if group := dice.IntN(3); group < 2 {
			lists[group] = append(lists[group], vm)
		}
		if dice.IntN(3) > 0 {
			lists[2] = append(lists[2], vm)
		}
	}
	p.Rules = []problem.Rule{problem.Join{VMs: lists[0]}, problem.Join{VMs: lists[1]}, problem.Balanced{VMs: lists[2]}}
	return p
}

func TestSolversHonourAIATPsRules(t *testing.T) {
	const problems = 150
	complete, optimal := map[string]int{}, map[string]int{}
	for seed := range uint64(problems) {
		p := growing(seed)
		_, best := solvertest.BruteForce(p)
		if best.Complete() {
			complete["brute force"]++
		}
		for _, solver := range []solvers.Solver{heuristics.FFD, heuristics.AIATP{}, auto.Solver{}} {
			r, err := solvers.Solve(t.Context(), solver, p, solvers.Options{Seed: seed, Threads: 1})
			require.NoError(t, err, "%s, seed %d", solver.Name(), seed)
			rank := solvertest.RankOf(p, r.Placement)
			require.Zero(t, rank.NewBreaches, "%s, seed %d", solver.Name(), seed)
			require.False(t, r.Status == solvers.Infeasible && best.Complete(), "%s, seed %d", solver.Name(), seed)
			require.False(t, r.Status == solvers.Optimal && best.Compare(rank) < 0, "%s, seed %d", solver.Name(), seed)
			if rank.Complete() {
				complete[solver.Name()]++
			}
			if rank.Compare(best) == 0 {
				optimal[solver.Name()]++
			}
		}
	}
	t.Log("complete:", complete, "optimal:", optimal)
	for _, name := range []string{"ffd", "aiatp", "auto"} {
		assert.Equal(t, complete["brute force"], complete[name], name)
	}
}

func ExampleAutoscaler() {
	p := &problem.Problem{
		Resources: problem.Resources("cpu"),
		Hosts:     []problem.Host{{Name: "a", Capacity: []int64{8}}, {Name: "b", Capacity: []int64{8}}},
		VMs:       []problem.VM{{Name: "web-1", Demand: []int64{4}}, {Name: "web-2", Demand: []int64{4}}, {Name: "batch", Demand: []int64{2}}},
	}
	m, err := problem.Compile(p)
	if err != nil {
		panic(err)
	}
	s := problem.NewState(m)
	web := heuristics.Request{Kind: heuristics.Autoscaling, VMs: []problem.VMID{0, 1}}
	loop := heuristics.NewAutoscaler(s, heuristics.HostOrder(s), []heuristics.Request{web})

	loop.Serve(context.Background(), []problem.Unit{m.UnitOf(0), m.UnitOf(2)}, nil)
	for _, move := range loop.Serve(context.Background(), []problem.Unit{m.UnitOf(1)}, nil) {
		fmt.Println(p.ListVMs(m.Members(move.Unit)), "moves to", p.Hosts[move.To].Name)
	}
	fmt.Println("web-2 starts on", p.Hosts[s.Host(m.UnitOf(1))].Name)
	// Output:
	// batch moves to b
	// web-2 starts on a
}
