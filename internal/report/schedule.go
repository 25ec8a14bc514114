package report

import (
	"cmp"
	"fmt"
	"io"
	"math"

	"github.com/stowage-solver/stowage/internal/render"
)

// How many rows the tables of a schedule show.
const (
	mostPoints       = 8
	mostScheduleRows = 200
)

// scheduleView is what schedule.html is filled with. A table's first row is its header.
type scheduleView struct {
	frame
	Headline, FleetTitle, Solver string
	Figures                      []figure
	Front                        frontChart
	Gantt                        ganttChart
	Points, Tasks, Fleet         capped[[]string]
	Skipped                      []string
}

// WriteSchedule writes the page of a batch schedule, which has no script.
func WriteSchedule(w io.Writer, title string, b render.Batch) error {
	chosen := b.Front[b.Chosen]
	runs := b.RunTable(mostScheduleRows, render.Options{})
	return fill(w, "schedule.html", scheduleView{
		frame:      newFrame(cmp.Or(title, "Schedule"), "", ""),
		Headline:   b.Headline(),
		FleetTitle: b.FleetTitle(),
		Solver:     b.Solver,
		Figures: []figure{
			{Label: "Makespan", Value: render.Span(chosen.Makespan), Bound: "Lower bound " + render.Span(b.Bounds.Makespan)},
			{Label: "Energy", Value: kWh(chosen.Energy), Bound: "Lower bound " + kWh(b.Bounds.Energy)},
			{Label: "Tasks", Value: render.Whole(len(chosen.Runs)), Bound: render.Whole(len(b.Skipped)) + " more cannot run"},
		},
		Front:   frontChartOf(b),
		Gantt:   ganttOf(b),
		Points:  capped[[]string]{Shown: b.FrontTable(mostPoints), More: max(len(b.Front)-mostPoints, 0)},
		Tasks:   capped[[]string]{Shown: runs, More: len(chosen.Runs) + 1 - len(runs)},
		Fleet:   first(b.FleetTable(), mostScheduleRows),
		Skipped: b.SkippedLines(render.Options{}),
	})
}

func kWh(energy float64) string { return render.KWh(energy) + " kWh" }

// axes are the frame of a chart, in the units of its picture.
type axes struct {
	Left, Right, Top, Bottom float64
	X, Y                     []tick
}

type tick struct {
	At    float64
	Label string
}

// scale maps the values from low to high onto the picture.
type scale struct{ low, high, from, to float64 }

func (s scale) at(value float64) float64 {
	return math.Round(10*(s.from+(value-s.low)/(s.high-s.low)*(s.to-s.from))) / 10
}

// ticks marks round multiples of a unit.
func (s scale) ticks(unit float64, suffix string) []tick {
	rough := (s.high - s.low) / unit / 7
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{2, 2.5, 2} {
		if step < rough {
			step *= factor
		}
	}
	var ticks []tick
	for i := math.Ceil(s.low / unit / step); i*step*unit <= s.high; i++ {
		ticks = append(ticks, tick{s.at(i * step * unit), render.Amount("", i*step) + suffix})
	}
	return ticks
}

func (s scale) timeTicks() []tick {
	switch {
	case s.high > 3*3600:
		return s.ticks(3600, "h")
	case s.high > 3*60:
		return s.ticks(60, "m")
	}
	return s.ticks(1, "s")
}

// padded leaves a margin around the values, which may be equal.
func padded(low, high, from, to float64) scale {
	margin := cmp.Or(max((high-low)/15, high/100), 1)
	return scale{max(low-margin, 0), high + margin, from, to}
}

type frontChart struct {
	Axes   axes
	Bounds string
	Dots   []dot
	Chosen dot
}

type dot struct {
	X, Y  float64
	Label string
}

func frontChartOf(b render.Batch) frontChart {
	frame := axes{Left: 64, Right: 500, Top: 20, Bottom: 280}
	x := padded(b.Bounds.Makespan, b.Front[len(b.Front)-1].Makespan, frame.Left, frame.Right)
	y := padded(b.Bounds.Energy, b.Front[0].Energy, frame.Bottom, frame.Top)
	frame.X, frame.Y = x.timeTicks(), y.ticks(1, "")
	left, floor := x.at(b.Bounds.Makespan), y.at(b.Bounds.Energy)
	chart := frontChart{Axes: frame, Bounds: box(left-1, frame.Top, left+1, floor) + box(left-1, floor-1, frame.Right, floor+1)}
	for i, point := range b.Front {
		label := fmt.Sprintf("Point %d: %s, %s", i+1, render.Span(point.Makespan), kWh(point.Energy))
		chart.Dots = append(chart.Dots, dot{x.at(point.Makespan), y.at(point.Energy), label})
	}
	chart.Chosen = chart.Dots[b.Chosen]
	return chart
}

// box is the path of a rectangle.
func box(left, top, right, bottom float64) string {
	return fmt.Sprintf("M%.1f %.1fH%.1fV%.1fH%.1fz", left, top, right, bottom, left)
}
