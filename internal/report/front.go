package report

import (
	"cmp"
	"slices"

	"github.com/stowage-solver/stowage/internal/render"
	"github.com/stowage-solver/stowage/problem"
)

// front is the table of the answers that trade one goal for another.
type front struct {
	Goals []string
	Rows  []frontRow
}

type frontRow struct {
	Number       int
	Values       []string
	Status, Time string
	Chosen       bool
}

func frontOf(page Page) *front {
	if len(page.Front) == 0 {
		return nil
	}
	var f front
	for _, goal := range page.Front[0].Goals {
		f.Goals = append(f.Goals, goal.Name)
	}
	for i, answer := range page.Front {
		row := frontRow{Number: i + 1, Status: string(answer.Status), Time: "-", Chosen: answer == page.Result}
		for _, name := range f.Goals {
			goal, _ := answer.Goal(name)
			row.Values = append(row.Values, render.Amount(name, goal.Value))
		}
		if answer.Plan != nil {
			row.Time = render.Clock(answer.Plan.Seconds())
		}
		f.Rows = append(f.Rows, row)
	}
	return &f
}

// frontData is the chart of a front: its first goal against moves, or else against its second goal.
type frontData struct {
	X      string       `json:"x"`
	Y      string       `json:"y"`
	Points []frontPoint `json:"points"`
}

type frontPoint struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Number int     `json:"number"`
	Chosen bool    `json:"chosen"`
}

func frontDataOf(page Page) *frontData {
	if len(page.Front) < 2 || len(page.Front[0].Goals) < 2 {
		return nil
	}
	goals := page.Front[0].Goals
	chart := frontData{X: goals[1].Name, Y: goals[0].Name}
	if _, counted := page.Front[0].Goal(problem.Moves.Name()); counted {
		if chart.Y == problem.Moves.Name() {
			chart.Y = chart.X
		}
		chart.X = problem.Moves.Name()
	}
	for i, answer := range page.Front {
		x, _ := answer.Goal(chart.X)
		y, _ := answer.Goal(chart.Y)
		chart.Points = append(chart.Points, frontPoint{x.Value, y.Value, i + 1, answer == page.Result})
	}
	slices.SortStableFunc(chart.Points, func(a, b frontPoint) int { return cmp.Compare(a.X, b.X) })
	return &chart
}
