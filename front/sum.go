package front

import (
	"math"

	"github.com/stowage-solver/stowage/problem"
)

// weightedSum is a goal made of others.
type weightedSum struct {
	goals   []problem.GoalBinder
	weights []float64
}

// sumOf weighs goals by shares of their ranges on the front. There is no such sum if a goal's form
// cannot be added to the others.
func (f *finder) sumOf(goals []int, shares []float64) (*weightedSum, bool) {
	sum := &weightedSum{}
	for i, g := range goals {
		binder, binds := f.goals[g].(problem.GoalBinder)
		if !binds {
			return nil, false
		}
		if low, high := f.span(g); high > low {
			sum.goals, sum.weights = append(sum.goals, binder), append(sum.weights, shares[i]/(high-low))
		}
	}
	_, adds := sum.form(f.p)
	return sum, adds && len(sum.goals) > 0
}

func (*weightedSum) Name() string { return "weighted sum" }

func (s *weightedSum) Value(p *problem.Problem, pl problem.Placement) float64 {
	total := 0.0
	for i, goal := range s.goals {
		total += s.weights[i] * goal.Value(p, pl)
	}
	return total
}

func (s *weightedSum) Bind(p *problem.Problem) problem.GoalForm {
	form, _ := s.form(p)
	return form
}

// form adds up the goals' forms. A tracker's whole-number steps cannot be scaled, so a sum has at
// most one, and counts in its unit.
func (s *weightedSum) form(p *problem.Problem) (sum problem.GoalForm, adds bool) {
	const finest, largest = 1e13, 1e18 // points of score in all
	forms := make([]problem.GoalForm, len(s.goals))
	total := 0.0
	for i, goal := range s.goals {
		form := goal.Bind(p)
		form.Unit *= s.weights[i]
		if form.Peak || form.Signed || form.Load != nil || form.Hinges != nil || form.Spare != nil ||
			form.Track != nil && sum.Track != nil || form.Usage != nil && sum.Usage != nil {
			return sum, false
		}
		if form.Track != nil {
			sum.Track, sum.Unit = form.Track, form.Unit
		}
		if form.Usage != nil {
			sum.Usage, sum.UsageOf = make([]int64, len(p.Hosts)), form.UsageOf
		}
		total += form.Unit * (sumOfScores(form.On) + sumOfScores(form.Usage) + float64(form.Move)*float64(len(p.VMs)))
		forms[i] = form
	}
	if sum.Track == nil {
		sum.Unit = total / finest
	}
	if !(total/sum.Unit < largest) {
		return sum, false
	}
	sum.On = make([]int64, len(p.Hosts))
	for _, form := range forms {
		scaled := func(score int64) int64 { return int64(math.Round(float64(score) * form.Unit / sum.Unit)) }
		sum.Move += scaled(form.Move)
		for h, score := range form.On {
			sum.On[h] += scaled(score)
		}
		for h, score := range form.Usage {
			sum.Usage[h] = scaled(score)
		}
	}
	return sum, true
}

func sumOfScores(scores []int64) (total float64) {
	for _, score := range scores {
		total += float64(score)
	}
	return total
}
