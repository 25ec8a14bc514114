package problemfile

import (
	"fmt"
	"slices"

	"github.com/stowage-solver/stowage/internal/quantity"
	"github.com/stowage-solver/stowage/problem"
)

// termsOf returns the goals of a problem, with each sum replaced by its terms.
func termsOf(p *problem.Problem) (goals []problem.Goal) {
	for _, goal := range p.Goals {
		sum, isSum := goal.(*problem.Weighted)
		if !isSum {
			goals = append(goals, goal)
			continue
		}
		for _, term := range sum.Terms {
			goals = append(goals, term.Goal)
		}
	}
	return goals
}

func isPlain(goal problem.Goal) bool { return slices.Contains(problem.BuiltinGoals(), goal) }

func writableGoals(p *problem.Problem) error {
	for _, goal := range p.Goals {
		if sum, isSum := goal.(*problem.Weighted); isSum {
			if err := CheckSumName(sum.Label); err != nil {
				return err
			}
		}
	}
	for _, goal := range termsOf(p) {
		switch goal.(type) {
		case *problem.Fragments, problem.Overuse, problem.Imbalance, *problem.RouteCost, *problem.GroupMoves:
		default:
			if !isPlain(goal) {
				return fmt.Errorf("a problem file cannot hold the goal %s, which is not built in", goal.Name())
			}
		}
	}
	return nil
}

// statesMoveCosts reports whether the VMs' move costs mean anything. A program that has no use for them leaves all at 0.
func statesMoveCosts(p *problem.Problem) bool {
	return slices.Contains(termsOf(p), problem.MoveCost) || slices.ContainsFunc(p.VMs, func(vm problem.VM) bool { return vm.MoveCost != 0 })
}

// goals writes plain names on one line, and otherwise a line for each goal and term.
func (w *writer) goals() {
	goals := w.problem.Goals
	switch {
	case slices.ContainsFunc(goals, func(goal problem.Goal) bool { return !isPlain(goal) }):
		w.rows("goals", "[]", len(goals), func(i int) { w.goal(goals[i], 1) })
	case len(goals) > 0:
		w.section("goals").open("[")
		for _, goal := range goals {
			w.text(goal.Name())
		}
		w.close("]")
	}
}

func (w *writer) goal(goal problem.Goal, weight float64) {
	if isPlain(goal) && weight == 1 {
		w.text(goal.Name())
		return
	}
	kind := goal.Name()
	if _, isSum := goal.(*problem.Weighted); isSum {
		kind = weightedKind
	}
	w.open("{")
	w.key("kind").text(kind)
	if weight != 1 {
		w.key("weight").number(weight)
	}
	w.parameters(goal)
	w.close("}")
}

func (w *writer) parameters(goal problem.Goal) {
	resources := w.problem.Resources
	switch g := goal.(type) {
	case *problem.Fragments:
		w.sizes("shape", g.Shape, false)
		w.unlessZero("cells", float64(g.Cells))
		if g.Of != "" {
			w.key("of").text(resources[g.Leading(w.problem)].Name)
		}
	case problem.Overuse:
		w.key("resource").text(resources[g.Resource].Name)
	case problem.Imbalance:
		w.key("resource").text(resources[g.Resource].Name)
		w.key("other").text(resources[g.Other].Name)
		w.key("ratio").quantity(quantity.FormatRatio(resources[g.Resource], resources[g.Other], g.Ratio))
	case *problem.RouteCost:
		w.routeCost(g)
	case *problem.GroupMoves:
		w.key("groups").open("[")
		for _, group := range g.Groups {
			w.texts(w.groups.written(w.problem, group))
		}
		w.close("]")
	case *problem.Weighted:
		if g.Label != "" {
			w.key("name").text(g.Label)
		}
		w.key("terms").open("[")
		for _, term := range g.Terms {
			w.newLine("      ")
			w.goal(term.Goal, term.Weight)
		}
		w.close("]")
	}
}

func (w *writer) routeCost(goal *problem.RouteCost) {
	if goal.Per != "" {
		w.key("per").text(goal.Per)
	}
	w.key("domains").texts(goal.Domains)
	w.key("costs").open("[")
	for _, row := range goal.Costs {
		w.newLine("        ")
		w.open("[")
		for _, cost := range row {
			w.number(cost)
		}
		w.close("]")
	}
	w.close("]")
}
