package problem_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/problem"
)

// lopsidedFleet is a small random problem with one goal, whose numbers differ by many orders of magnitude.
func lopsidedFleet(dice *rand.Rand) *problem.Problem {
	number := func() float64 {
		return []float64{0, 1, 3, 0.1, 1.0 / 3, 7e-9, 1e-200, 61, 1e13 + 1, problem.MaxNumber}[dice.IntN(10)]
	}
	grain := []int64{1, 1000, 1<<30 + 1, 1<<51 + 1}[dice.IntN(4)]
	size := func(least, most int64) []int64 {
		return []int64{least + dice.Int64N(most), (least+dice.Int64N(most))*grain + dice.Int64N(3)}
	}
	scales := []int64{1, 1000, 1024, 1e9}
	p := &problem.Problem{Resources: []problem.Resource{
		{Name: "cpu", Scale: scales[dice.IntN(4)]}, {Name: "memory", Scale: scales[dice.IntN(4)], Bytes: true},
	}}
	for h := range 3 {
		idle := number()
		p.Hosts = append(p.Hosts, problem.Host{
			Name: fmt.Sprint("h", h), Capacity: size(12, 8), SoftCapacity: size(2, 8), Cost: number(),
			Power: problem.Power{Idle: idle / 2, Peak: max(idle, 1)},
		})
	}
	for vm := range problem.VMID(5) {
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("v", vm), Demand: size(1, 4), MoveCost: number()})
		p.Current = append(p.Current, problem.HostID(vm%3))
		p.Traffic = append(p.Traffic, problem.Flow{A: vm, B: (vm + 1) % 5, Rate: number()})
	}
	goals := append(problem.BuiltinGoals(),
		problem.Overuse{}, problem.Overuse{Resource: 1}, problem.Imbalance{Other: 1, Ratio: number()},
		problem.Imbalance{Resource: 1, Ratio: number()}, &problem.Fragments{Shape: []int64{3, 0}}, &problem.GroupMoves{},
		&problem.RouteCost{Domains: []string{"h0", "h1"}, Costs: [][]float64{{number(), number()}, {number(), number()}}})
	sum := &problem.Weighted{}
	for range 1 + dice.IntN(3) {
		sum.Terms = append(sum.Terms, problem.WeightedGoal{Goal: goals[dice.IntN(len(goals))], Weight: number()})
	}
	p.Goals = []problem.Goal{[]problem.Goal{sum, sum.Terms[0].Goal}[dice.IntN(2)]}
	return p
}

func TestScoresAreWithinTheirRoundingOfValues(t *testing.T) {
	for seed := range uint64(5000) {
		dice := rand.New(rand.NewPCG(seed, 1))
		p := lopsidedFleet(dice)
		m, err := problem.Compile(p)
		require.NoError(t, err)
		s, form := problem.NewState(m), m.Goals[0]
		s.Assign(m.Homes())
		for range 5 {
			value := p.Goals[0].Value(p, s.Snapshot())
			require.InDelta(t, value, float64(s.Score(0))*form.Unit, form.Rounding+1e-12*math.Abs(value), "seed %d: %+v", seed, p.Goals[0])
			require.GreaterOrEqual(t, s.Score(0), form.Floor, "seed %d: %+v", seed, p.Goals[0])
			if u, h := problem.Unit(dice.IntN(m.Units())), problem.HostID(dice.IntN(m.Hosts())); s.Fits(u, h) {
				s.Move(u, h)
			}
		}
	}
}
