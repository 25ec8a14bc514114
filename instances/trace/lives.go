package trace

import (
	"math"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/internal/table"
)

// life is a VM whose use never changes. Its series has only a name and a place so far.
type life struct {
	series
	cores, gibs, from, to, percent float64
}

func isAzureTable(f source.File) bool {
	cells := firstRecord(f)
	return len(cells) == 11 && !isNumber(cells[0]) && isNumber(cells[3]) && isNumber(cells[6])
}

func readAzureTable(t *Trace, files []source.File) error {
	var lives []life
	for _, f := range files {
		err := eachRecord(f, func(r *record) {
			// The largest sizes are written as >24.
			for i := range r.cells {
				r.cells[i] = strings.TrimPrefix(r.cells[i], ">")
			}
			lives = append(lives, life{
				series: series{name: strings.Clone(r.text(0, "the name")), file: r.file, line: r.line},
				cores:  r.number(9, "the cores"), gibs: r.number(10, "the memory"), from: r.number(3, "the time of creation"),
				to: r.number(4, "the time of deletion"), percent: r.number(6, "the mean use"),
			})
		})
		if err != nil {
			return err
		}
	}
	return t.addLives(lives)
}

var arrivalsLayout = table.Layout{Header: func(cells []string) bool {
	lacks := func(heading string) bool { return columnOf(cells, []string{heading}) < 0 }
	return !slices.ContainsFunc([]string{"vmid", "cpu", "mem", "at", "lt"}, lacks)
}}

func isArrivals(f source.File) bool { return len(table.Peek(f, arrivalsLayout)) > 0 }

func readArrivals(t *Trace, files []source.File) error {
	var lives []life
	err := eachTable(files, arrivalsLayout, func(arrivals *table.Table) {
		names := arrivals.Column("vmid")
		cores, gibs := plainNumbers(arrivals, "cpu"), plainNumbers(arrivals, "mem")
		at, lifetimes := plainNumbers(arrivals, "at"), plainNumbers(arrivals, "lt")
		for i, row := range arrivals.Rows {
			vm := series{name: arrivals.Text(row, names), file: arrivals.File, line: row.Line}
			lives = append(lives, life{series: vm, cores: cores[i], gibs: gibs[i], from: at[i], to: at[i] + lifetimes[i], percent: 100})
		}
	})
	if err != nil {
		return err
	}
	return t.addLives(lives)
}

func plainNumbers(t *table.Table, heading string) []float64 {
	column, values := t.Column(heading), make([]float64, len(t.Rows))
	for i, number := range t.Numbers(column, false) {
		if values[i] = number.Float(); !number.Known() || number.Unit != "" || !(values[i] >= 0 && values[i] <= maxValue) {
			t.Fail(t.Rows[i].Line, column, "write a number from 0 to %g, with no unit", maxValue)
		}
	}
	return values
}

func (t *Trace) addLives(lives []life) error {
	start, samples := math.Inf(1), 0.0
	for i := range lives {
		start = min(start, lives[i].from)
	}
	span := func(l *life) (first, steps float64) {
		first = math.Floor((l.from - start) / t.step)
		return first, max(1, math.Ceil((l.to-start)/t.step)-first)
	}
	// All are checked first, so that too large a trace is refused without filling memory.
	for i := range lives {
		l := &lives[i]
		if l.to < l.from || l.cores == 0 || l.name == "" {
			return l.errorf("a VM needs a name and a core, and cannot leave before it arrives")
		}
		first, steps := span(l)
		samples += steps
		if err := checkSize(first+steps, samples); err != nil {
			return l.errorf("%v", err)
		}
	}
	t.vms = make([]series, len(lives))
	for i := range lives {
		l := &lives[i]
		first, steps := span(l)
		l.first, l.mhz, l.memory = int(first), l.cores*coreMHz, l.gibs*gib
		l.use = slices.Repeat([]float32{float32(l.percent)}, int(steps))
		t.vms[i] = l.series
	}
	t.notef("Each VM's use is constant, in every step of %g s that its life touches. A core is %d MHz, and memory is in GiB.", t.step, coreMHz)
	return nil
}
