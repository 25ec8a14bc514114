package problem_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/problem"
)

func ExampleFragments() {
	p := &problem.Problem{
		Resources:    problem.Resources("cpu"),
		Hosts:        []problem.Host{{Name: "a", Capacity: []int64{48}, Cells: [][]int64{{24}, {24}}}},
		VMs:          []problem.VM{{Name: "small", Demand: []int64{4}}, {Name: "large", Demand: []int64{12}}},
		Current:      []problem.HostID{0, 0},
		CurrentCells: []problem.CellSet{problem.CellsOf(0), problem.CellsOf(1)},
	}
	fmt.Println((&problem.Fragments{Shape: []int64{16}}).Value(p, p.Start()))
	// Output: 0.5
}

func TestFragmentsWorkedByHand(t *testing.T) {
	cards := func(free ...int64) (cells [][]int64) {
		for _, quantity := range free {
			cells = append(cells, []int64{0, quantity})
		}
		return cells
	}
	p := &problem.Problem{Resources: problem.Resources("cpu", "nvidia.com/gpu"), Hosts: []problem.Host{
		{Name: "uneven", Capacity: []int64{100, 10}, Cells: cards(8, 1, 1)},
		{Name: "few-cpus", Capacity: []int64{20, 4}, Overhead: []int64{5, 0}},
		{Name: "cordoned", Capacity: []int64{35, 6}, State: problem.Cordoned},
		{Name: "drained", Capacity: []int64{99, 99}, State: problem.Drain},
	}}
	for _, c := range []struct {
		goal problem.Fragments
		want float64
	}{
		{problem.Fragments{Shape: []int64{0, 2}}, (2 + 0 + 6) / 20.0},
		{problem.Fragments{Shape: []int64{8, 1}}, (0 + 3 + 6) / 20.0},
		{problem.Fragments{Shape: []int64{8, 1}, Of: "CPU"}, (20 + 7 + 35) / 150.0},
		{problem.Fragments{Shape: []int64{0, 2}, Cells: 2}, (6 + 0 + 6) / 20.0},
		{problem.Fragments{Shape: []int64{0, 4}, Cells: 4}, (10 + 0 + 6) / 20.0},
		{problem.Fragments{Shape: []int64{16, 0}, Cells: 4}, (4 + 15 + 35) / 150.0},
	} {
		require.NoError(t, c.goal.Validate(p))
		assert.InDelta(t, c.want, c.goal.Value(p, p.Start()), 1e-12, "%+v", c.goal)
	}
	for want, goal := range map[string]*problem.Fragments{
		"the shape is empty":     {Shape: []int64{0, 0}},
		"1 quantities for 2":     {Shape: []int64{1}},
		"negative":               {Shape: []int64{1, -1}},
		"spreads over 65":        {Shape: []int64{1, 1}, Cells: 65},
		`measured in "disk"`:     {Shape: []int64{1, 1}, Of: "disk"},
		`measured in "cpu", but`: {Shape: []int64{0, 1}, Of: "cpu"},
	} {
		assert.ErrorContains(t, goal.Validate(p), want)
	}
}

// fragmented returns a tiny problem with hosts of none to three cells, and VMs that run or are new.
func fragmented(seed uint64) (*problem.Problem, *problem.Fragments) {
	random := rand.New(rand.NewPCG(seed, 7))
	p := &problem.Problem{Resources: problem.Resources("cpu", "memory")}
	for h := range 3 {
		host := problem.Host{Name: fmt.Sprint("host-", h), Capacity: []int64{0, 6 + random.Int64N(20)}}
		for range random.IntN(4) {
			host.Cells = append(host.Cells, []int64{3 + random.Int64N(6), 0})
			host.Capacity[0] += host.Cells[len(host.Cells)-1][0]
		}
		if host.Cells == nil {
			host.Capacity[0], host.Overhead = 6+random.Int64N(8), []int64{random.Int64N(2), 0}
		}
		if random.IntN(8) == 0 {
			host.State = problem.HostState(1 + random.IntN(2))
		}
		p.Hosts = append(p.Hosts, host)
	}
	for i := range problem.VMID(5) {
		demand := []int64{random.Int64N(6), 1 + random.Int64N(3)}
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("vm-", i), Demand: demand, Cells: 1 + random.IntN(4)/3})
		home, cells := problem.NoHost, problem.CellSet(0)
		if h := problem.HostID(random.IntN(3)); random.IntN(8) > 0 {
			if choices := cellChoices(p, i, h); len(choices) > 0 {
				home, cells, p.VMs[i].Pinned = h, choices[random.IntN(len(choices))], random.IntN(8) == 0
			}
		}
		p.Current, p.CurrentCells = append(p.Current, home), append(p.CurrentCells, cells)
	}
	if limit := random.IntN(5); limit < 4 {
		p.MaxMoves = &limit
	}
	goal := &problem.Fragments{Shape: []int64{2 + random.Int64N(5), random.Int64N(2) * 3}, Cells: 1 + random.IntN(4)/3}
	p.Goals = []problem.Goal{goal, problem.Moves}
	return p, goal
}

func cellChoices(p *problem.Problem, vm problem.VMID, h problem.HostID) (choices []problem.CellSet) {
	for cells := range problem.CellSet(1) << len(p.Hosts[h].Cells) {
		if cells.Len() == p.CellsTaken(vm, h) {
			choices = append(choices, cells)
		}
	}
	return choices
}

func TestFragmentsScoreFollowsMoves(t *testing.T) {
	for seed := range uint64(200) {
		p, goal := fragmented(seed)
		other := &problem.Fragments{Shape: []int64{3, 0}}
		sum := &problem.Weighted{Terms: []problem.WeightedGoal{
			{Goal: goal, Weight: 0.7}, {Goal: other, Weight: 2}, {Goal: problem.Moves, Weight: 0.1},
		}}
		p.Goals = []problem.Goal{goal, sum}
		m, err := problem.Compile(p)
		require.NoError(t, err)
		s, random := problem.NewState(m), rand.New(rand.NewPCG(seed, 1))
		s.Assign(m.Homes())
		for range 60 {
			u, to := problem.Unit(random.IntN(m.Units())), problem.HostID(random.IntN(m.Hosts()))
			if to == s.Host(u) || !s.Accepts(u, to) {
				continue
			}
			promised := s.Score(0) + s.Delta(0, u, to, problem.NoUnit)
			s.Move(u, to)
			require.Equal(t, promised, s.Score(0), "seed %d", seed)
			if verdict, err := problem.Check(p, s.Snapshot()); err == nil && verdict.Complete() {
				for g, goal := range p.Goals {
					require.InDelta(t, goal.Value(p, s.Snapshot()), float64(s.Score(g))*m.Goals[g].Unit, 1e-6, "seed %d, goal %d", seed, g)
				}
			}
		}
	}
}

func TestFragmentsBoundsHoldForEveryPlacement(t *testing.T) {
	solvable, tight := 0, 0
	for seed := range uint64(150) {
		p, goal := fragmented(seed)
		m, err := problem.Compile(p)
		require.NoError(t, err)
		s, form, limit := problem.NewState(m), m.Goals[0], len(p.VMs)
		if p.MaxMoves != nil {
			limit = *p.MaxMoves
		}
		var tradeoff problem.Tradeoff
		if form.Spare.Tradeoff != nil {
			tradeoff = form.Spare.Tradeoff()
		}
		var scores []int64
		var place func(u problem.Unit, moves int)
		place = func(u problem.Unit, moves int) {
			if int(u) == m.Units() {
				if scores = append(scores, s.Score(0)); s.Score(0) < tradeoff.Floor(moves) || moves < tradeoff.Moves(s.Score(0)) {
					require.Failf(t, "a placement beats the tradeoff", "seed %d: %d with %d moves, %+v, %+v", seed, s.Score(0), moves, tradeoff, goal)
				}
				return
			}
			vm := m.Members(u)[0]
			for h := range problem.HostID(m.Hosts()) {
				for _, cells := range cellChoices(p, vm, h) {
					s.MoveIn(u, h, cells)
					moved := s.Moves(u, h) + s.Shifted(u)
					if m.Allowed(u, h) && !s.Overloaded(h) && moves+moved <= limit && (moved == 0 || !m.Pinned(u)) {
						place(u+1, moves+moved)
					}
					s.Move(u, problem.NoHost)
				}
			}
		}
		if place(0, 0); len(scores) > 0 {
			solvable++
			require.LessOrEqual(t, form.Floor, slices.Min(scores), "seed %d", seed)
			if max(form.Floor, tradeoff.Floor(limit)) == slices.Min(scores) {
				tight++
			}
		}
	}
	assert.Greater(t, solvable, 50)
	assert.Greater(t, tight, solvable/2, "the bounds should mostly be the optimum")
}
