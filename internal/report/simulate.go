package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/internal/render"
	"github.com/stowage-solver/stowage/simulate"
)

// mostSamples keeps a line small, however long the trace.
const mostSamples = 300

const replayStyle = `
svg .series { fill: none; stroke: var(--mark); stroke-width: 1.5; stroke-linejoin: round; }
svg .series:hover { stroke-width: 3; }
#metrics td:first-child, #metrics th:first-child { text-align: left; }
#metrics th::first-letter { text-transform: none; }
`

// lineColours are classes of the style sheet.
var lineColours = []string{"r0", "spare", "freed", "bought", "over", "r3", "r1", "r2"}

// replayView is what simulate.html is filled with.
type replayView struct {
	frame
	Headline string
	Metrics  capped[[]string]
	Charts   []timeChart
	// StepsInSample is how many steps each point of a line is the mean of.
	StepsInSample int
}

type timeChart struct {
	Title string
	Axes  axes
	Lines []timeLine
}

type timeLine struct{ Policy, Colour, Path string }

// WriteReplay writes the page of a simulation, which has no script.
func WriteReplay(w io.Writer, title string, r render.Replay) error {
	group := (r.Steps() + mostSamples - 1) / mostSamples
	return fill(w, "simulate.html", replayView{
		frame:         newFrame(cmp.Or(title, "Simulation"), replayStyle, ""),
		Headline:      r.Headline(),
		Metrics:       capped[[]string]{Shown: r.Table()},
		StepsInSample: group,
		Charts: []timeChart{
			chartOverTime(r, group, "Hosts on", func(p simulate.Point) float64 { return float64(p.Hosts) }),
			chartOverTime(r, group, "Power, in watts", func(p simulate.Point) float64 { return p.Watts }),
			chartOverTime(r, group, "Migrations in a step", func(p simulate.Point) float64 { return float64(p.Migrations) }),
			chartOverTime(r, group, "Unserved CPU demand, in percent", func(p simulate.Point) float64 { return 100 * p.Unserved }),
		},
	})
}

// chartOverTime draws, for each policy, the mean of a measure over each group of steps.
func chartOverTime(r render.Replay, group int, title string, measure func(simulate.Point) float64) timeChart {
	means, highest := make([][]float64, len(r.Runs)), 0.0
	for i, run := range r.Runs {
		for points := range slices.Chunk(run.Timeline, group) {
			mean := 0.0
			for _, point := range points {
				mean += measure(point) / float64(len(points))
			}
			means[i], highest = append(means[i], mean), max(highest, mean)
		}
	}
	chart := timeChart{Title: title, Axes: axes{Left: 70, Right: 1010, Top: 10, Bottom: 210}}
	x := scale{0, float64(r.Steps()) * r.Step, chart.Axes.Left, chart.Axes.Right}
	y := scale{0, cmp.Or(1.05*highest, 1), chart.Axes.Bottom, chart.Axes.Top}
	chart.Axes.X, chart.Axes.Y = x.timeTicks(), y.ticks(1, "")
	for i, run := range r.Runs {
		var path strings.Builder
		for sample, mean := range means[i] {
			if sample == 0 {
				fmt.Fprintf(&path, "M%g %g", x.from, y.at(mean))
			}
			fmt.Fprintf(&path, "V%gH%g", y.at(mean), x.at(min(float64((sample+1)*group)*r.Step, x.high)))
		}
		chart.Lines = append(chart.Lines, timeLine{run.Policy, lineColours[i%len(lineColours)], path.String()})
	}
	return chart
}
