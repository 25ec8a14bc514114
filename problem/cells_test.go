package problem_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers/solvertest"
)

type cellList = []problem.CellSet

// twoCards has one host with two cards of 100, and VMs named a, b and so on that ask for shares of them.
func twoCards(shares ...int64) *problem.Problem {
	p := &problem.Problem{
		Resources: []problem.Resource{{Name: "cores"}, {Name: "gpus"}},
		Hosts:     []problem.Host{{Name: "h", Capacity: []int64{16, 200}, Cells: [][]int64{{0, 100}, {0, 100}}}},
	}
	for i, share := range shares {
		p.VMs = append(p.VMs, problem.VM{Name: string(rune('a' + i)), Demand: []int64{1, share}})
	}
	return p
}

func TestCheckNamesWhatIsWrongWithCells(t *testing.T) {
	for want, cells := range map[string]cellList{
		"cell 1 of h is overloaded: it has 100 gpus and needs 20 more": {2, 2, 0},
		"a takes 1 cell of h, but is given 2 cells":                    {3, 0b100, 0},
		"a is in cell 2 of h, which has 2 cells":                       {0b100, 1, 0},
		"c takes no cells of h, but is given 1 cell":                   {1, 2, 1},
		"a takes 1 cell of h, but is given no cells":                   nil,
	} {
		verdict, err := problem.Check(twoCards(60, 60, 0), problem.Placement{Host: hostList{0, 0, 0}, On: []bool{true}, Cells: cells})
		require.NoError(t, err)
		require.NotEmpty(t, verdict.NewBreaches(), want)
		assert.Equal(t, want, verdict.Violations[0].Message)
	}
}

func TestAChangeOfCellsIsAMoveThatAPinForbids(t *testing.T) {
	p := twoCards(60)
	p.Current, p.CurrentCells, p.VMs[0].Pinned = hostList{0}, cellList{1}, true
	pl := p.Start()
	assert.False(t, p.Moved(pl, 0))
	pl.Cells[0] = 2
	assert.True(t, p.Moved(pl, 0))
	verdict, err := problem.Check(p, pl)
	require.NoError(t, err)
	require.Len(t, verdict.Violations, 1)
	assert.Equal(t, problem.RulePinned, verdict.Violations[0].Rule)
}

func TestValidateRefusesWrongCells(t *testing.T) {
	for want, change := range map[string]func(*problem.Problem){
		"cell 1: capacity has 1 quantities": func(p *problem.Problem) { p.Hosts[0].Cells[1] = []int64{1} },
		"has 66 cells":                      func(p *problem.Problem) { p.Hosts[0].Cells = slices.Repeat(p.Hosts[0].Cells, 33) },
		"spreads over -1 cells":             func(p *problem.Problem) { p.VMs[0].Cells = -1 },
		"is given no cells":                 func(p *problem.Problem) { p.Current = hostList{0} },
		"is in cell 0, but has no host":     func(p *problem.Problem) { p.CurrentCells = cellList{1} },
	} {
		p := twoCards(60)
		change(p)
		assert.ErrorContains(t, p.Validate(), want)
	}
}

func TestFillCellsFindsWhatBestFitMisses(t *testing.T) {
	p := twoCards(50, 40, 30, 30, 30, 20)
	verdict, err := problem.Check(p, p.Place(make(hostList, 6)))
	require.NoError(t, err)
	assert.Empty(t, verdict.Violations)
}

func TestReasonsSpeakOfCards(t *testing.T) {
	m, err := problem.Compile(twoCards(40, 40, 81, 101))
	require.NoError(t, err)
	s := problem.NewState(m)
	s.MoveIn(0, 0, problem.CellsOf(0))
	s.MoveIn(1, 0, problem.CellsOf(1))
	assert.Equal(t, "has 120 gpus free, but no card has 81", s.Refusal(2, 0))
	assert.Equal(t, []string{
		"no host can take it: 1 with enough free in all, but not in the cards that it needs",
		"needs 101 gpus in one card; no host that is large enough has that",
	}, m.WhyUnplaced(s.Snapshot(), vmList{2, 3}))
}

func TestCompareTellsSpreadsApart(t *testing.T) {
	p := twoCards(80, 80, 80)
	p.VMs[1].Cells, p.VMs[2].Cells = 1, 2
	m, err := problem.Compile(p)
	require.NoError(t, err)
	assert.Zero(t, m.Compare(0, 1))
	assert.NotZero(t, m.Compare(0, 2))
}

func TestStateFollowsCellsAsTheCheckerSeesThem(t *testing.T) {
	for seed := range uint64(200) {
		p, random := solvertest.RandomProblem(solvertest.CellSeeds+seed), rand.New(rand.NewPCG(seed, 1))
		m, err := problem.Compile(p)
		require.NoError(t, err)
		s := problem.NewState(m)
		s.Assign(m.Homes())
		require.Equal(t, p.Start(), s.Snapshot(), seed)
		start := s.Layout()
		for range 30 {
			u, h := problem.Unit(random.IntN(m.Units())), problem.HostID(random.IntN(m.Hosts()))
			if members := m.Members(u); h == s.Host(u) && len(members) == 1 && s.Cells(members[0]).Len() == 1 {
				s.MoveIn(u, h, problem.CellsOf(random.IntN(m.CellCount(h))))
			} else if h != s.Host(u) {
				safe := s.Fits(u, h) && !s.Overloaded(h) && !m.Pinned(u)
				s.Move(u, h)
				require.False(t, safe && s.Overloaded(h), seed)
			}
			pl := s.Snapshot()
			require.Equal(t, int(problem.Moves.Value(p, pl)), s.Moved(), seed)
			for h, cells := range p.CellLoads(pl) {
				for cell, load := range cells {
					for r, free := range s.CellFree(problem.HostID(h), cell) {
						require.Equal(t, p.Hosts[h].Cells[cell][r]-load[r], free, seed)
					}
				}
			}
		}
		s.Restore(start)
		require.Equal(t, p.Start(), s.Snapshot(), seed)
		require.Zero(t, s.Moved(), seed)
	}
}
