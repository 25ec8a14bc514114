package auto_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/solvertest"
)

// toTheBack starts from first fit decreasing, then moves each new VM to the last host that accepts it.
type toTheBack struct{}

func (toTheBack) Name() string { return "to-the-back" }

func (toTheBack) Place(ctx context.Context, m *problem.Model, o solvers.Options) (solvers.Answer, error) {
	start, err := heuristics.FFD.Place(ctx, m, o)
	if err != nil {
		return start, err
	}
	s := problem.NewState(m)
	s.Adopt(start.Placement)
	for u := range problem.Unit(m.Units()) {
		if m.Home(u) != problem.NoHost {
			continue
		}
		for h := problem.HostID(m.Hosts() - 1); h > s.Host(u) && ctx.Err() == nil; h-- {
			if s.Accepts(u, h) {
				s.Move(u, h)
			}
		}
	}
	return solvers.Answer{Placement: s.Snapshot()}, nil
}

func TestToTheBackConforms(t *testing.T) { solvertest.Run(t, toTheBack{}) }

func Example_customSolver() {
	result := solve(toTheBack{}, fleet())
	fmt.Println(result.Status, result.Placement.Host)
	// Output: feasible [3 3 3 3 3 3]
}
