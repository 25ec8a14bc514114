package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/batch"
	"github.com/stowage-solver/stowage/internal/render"
)

// What keeps the Gantt chart small, however many tasks and VMs there are.
const (
	mostBars    = 2000
	mostBoxes   = 12_000
	mostBands   = 32
	timeSlices  = 200
	barColours  = 4
	labelHeight = 13
)

type ganttChart struct {
	Axes    axes
	Height  float64
	Caption string
	Bars    []bar
}

type bar struct {
	Colour      int
	Path, Label string
}

// gantt has time across, and the fleet's cores down, VM after VM.
type gantt struct {
	render.Batch
	x, y scale
	// firstCore has an entry for each VM, and then the number of cores.
	firstCore []int
}

func ganttOf(b render.Batch) ganttChart {
	frame := axes{Left: 130, Right: 1010, Top: 8, Bottom: 8 + float64(min(max(40*len(b.VMs), 160), 480))}
	g := gantt{Batch: b, firstCore: []int{0}}
	g.x = scale{0, b.Front[b.Chosen].Makespan, frame.Left, frame.Right}
	g.y = scale{0, float64(b.Cores()), frame.Top, frame.Bottom}
	frame.X = g.x.timeTicks()
	for v, vm := range b.VMs {
		if top := g.y.at(float64(g.firstCore[v])); v == 0 || top >= frame.Y[len(frame.Y)-1].At+labelHeight {
			frame.Y = append(frame.Y, tick{top, fmt.Sprintf("%.20s", vm.Name)})
		}
		g.firstCore = append(g.firstCore, g.firstCore[v]+vm.Cores)
	}
	chart := ganttChart{Axes: frame, Height: frame.Bottom + 24, Bars: g.taskBars()}
	chart.Caption = "Each VM's cores lie below its line. A bar is a task, as high as its cores; point at it for its name."
	if chart.Bars == nil {
		chart.Bars = g.loadBars()
		chart.Caption = "There are too many tasks to draw each, so the bands show how many cores of the VMs are busy."
	}
	return chart
}

// lane is some neighbouring cores of a VM, and when they are next free.
type lane struct {
	from, to int
	free     float64
}

// taskBars gives each task particular cores. It returns nil if that takes too many shapes.
func (g gantt) taskBars() []bar {
	if len(g.Front[g.Chosen].Runs) > mostBars {
		return nil
	}
	lanes := make([][]lane, len(g.VMs))
	for v := range lanes {
		lanes[v] = []lane{{from: g.firstCore[v], to: g.firstCore[v+1]}}
	}
	var bars []bar
	boxes := 0
	for i, run := range g.ByStart() {
		var taken []lane
		for _, share := range run.Shares {
			lanes[share.VM], taken = occupy(lanes[share.VM], taken, run, share.Cores)
		}
		slices.SortFunc(taken, func(a, b lane) int { return a.from - b.from })
		taken = joined(taken)
		if boxes += len(taken); boxes > mostBoxes {
			return nil
		}
		var path strings.Builder
		for _, l := range taken {
			left, top := g.x.at(run.Start), g.y.at(float64(l.from))
			path.WriteString(box(left, top, inset(left, g.x.at(run.End)), inset(top, g.y.at(float64(l.to)))))
		}
		task := g.Tasks[run.Task]
		label := fmt.Sprintf("%s: %s, %s to %s", task.Name, render.Counted(task.Cores, "core"), render.Span(run.Start), render.Span(run.End))
		bars = append(bars, bar{i % barColours, path.String(), label})
	}
	return bars
}

// inset returns the far edge of a bar, moved to leave a gap after a large one and to keep a small one visible.
func inset(near, far float64) float64 {
	if far-near > 3 {
		return far - 0.6
	}
	return max(far, near+0.2)
}

// occupy takes the first free cores of a VM's lanes for a run, and appends them to taken.
func occupy(lanes, taken []lane, run batch.Run, cores int) (after, allTaken []lane) {
	for _, l := range lanes {
		if count := min(cores, l.to-l.from); count > 0 && l.free <= run.Start {
			used := lane{l.from, l.from + count, run.End}
			after, taken = append(after, used), append(taken, used)
			l.from, cores = used.to, cores-count
		}
		if l.from < l.to {
			after = append(after, lane{l.from, l.to, max(l.free, run.Start)})
		}
	}
	return joined(after), taken
}

// joined merges the lanes that touch and are free at the same time.
func joined(lanes []lane) []lane {
	merged := lanes[:0]
	for _, l := range lanes {
		if last := len(merged) - 1; last >= 0 && merged[last].to == l.from && merged[last].free == l.free {
			merged[last].to = l.to
		} else {
			merged = append(merged, l)
		}
	}
	return merged
}

// loadBars draws, for each band of neighbouring VMs, its mean number of busy cores in each slice of time.
func (g gantt) loadBars() []bar {
	perBand, slice := (len(g.VMs)+mostBands-1)/mostBands, g.x.high/timeSlices
	busy := make([][timeSlices]float64, (len(g.VMs)+perBand-1)/perBand)
	for _, run := range g.Front[g.Chosen].Runs {
		start, end := run.Start/slice, run.End/slice
		for t := int(start); t <= min(int(end), timeSlices-1); t++ {
			part := min(end, float64(t+1)) - max(start, float64(t))
			for _, share := range run.Shares {
				busy[share.VM/perBand][t] += part * float64(share.Cores)
			}
		}
	}
	bars := make([]bar, len(busy))
	for band := range busy {
		floor := float64(g.firstCore[min((band+1)*perBand, len(g.VMs))])
		var path strings.Builder
		fmt.Fprintf(&path, "M%g %g", g.x.from, g.y.at(floor))
		for t, cores := range busy[band] {
			fmt.Fprintf(&path, "V%gH%g", g.y.at(floor-cores), g.x.at(float64(t+1)*slice))
		}
		fmt.Fprintf(&path, "V%gz", g.y.at(floor))
		bars[band] = bar{Colour: band % 2, Path: path.String()}
	}
	return bars
}
