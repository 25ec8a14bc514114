package auto_test

import (
	"fmt"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/problem/problemtest"
	"github.com/stowage-solver/stowage/solvers/auto"
)

// carbon is what the hosts that are on emit, given in grams an hour for each host.
type carbon []int64

func (carbon) Name() string { return "carbon" }

func (c carbon) Value(_ *problem.Problem, pl problem.Placement) (grams float64) {
	for h, on := range pl.On {
		if on {
			grams += float64(c[h])
		}
	}
	return grams
}

// Bind is optional. It makes the goal fast, and gives it a bound.
func (c carbon) Bind(*problem.Problem) problem.GoalForm { return problem.GoalForm{Unit: 1, On: c} }

func Example_customGoal() {
	p, goal := fleet(), carbon{90, 70, 20, 80}
	p.Goals = []problem.Goal{goal}
	result := solve(auto.Solver{}, p)
	fmt.Println(result.Status, result.Goals[0].Value, "grams")
	fmt.Println(problemtest.CheckGoal(p, goal, 1))
	// Output:
	// optimal 20 grams
	// <nil>
}
