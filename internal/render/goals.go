package render

import (
	"strconv"

	"github.com/stowage-solver/stowage/internal/quantity"
	"github.com/stowage-solver/stowage/problem"
)

// Term is one term of a weighted sum, for people to read.
type Term struct {
	// Name has the weight and the parameters, as in "10 × overuse of cpu".
	Name string
	// Values are what it adds to the sum in each placement.
	Values []string
}

// Terms returns the terms of the problem's goal with that name, or nothing if that is no sum.
func Terms(p *problem.Problem, name string, placements ...problem.Placement) (terms []Term) {
	for _, goal := range p.Goals {
		sum, isSum := goal.(*problem.Weighted)
		if !isSum || sum.Name() != name {
			continue
		}
		for _, weighted := range sum.Terms {
			term := Term{Name: goalText(p, weighted.Goal)}
			if weighted.Weight != 1 {
				term.Name = strconv.FormatFloat(weighted.Weight, 'f', -1, 64) + " × " + term.Name
			}
			for _, pl := range placements {
				term.Values = append(term.Values, decimal(weighted.Weight*weighted.Goal.Value(p, pl)))
			}
			terms = append(terms, term)
		}
	}
	return terms
}

// goalText tells a goal from others of its kind.
func goalText(p *problem.Problem, goal problem.Goal) string {
	switch g := goal.(type) {
	case problem.Overuse:
		return "overuse of " + p.Resources[g.Resource].Name
	case problem.Imbalance:
		resource, other := p.Resources[g.Resource], p.Resources[g.Other]
		return "imbalance of " + resource.Name + " to " + other.Name + ", 1:" + quantity.FormatRatio(resource, other, g.Ratio)
	case *problem.Fragments:
		return "fragments for " + SizeText(p.Resources, g.Shape)
	}
	return goal.Name()
}

// termRows returns a row for each term of a goal, to go below the goal's own.
func (pg *page) termRows(name string, placements ...problem.Placement) (rows [][]string) {
	for _, term := range Terms(pg.p, name, placements...) {
		rows = append(rows, append([]string{"  " + term.Name}, term.Values...))
	}
	return rows
}
