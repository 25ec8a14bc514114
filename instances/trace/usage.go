package trace

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/internal/table"
)

var (
	timeHeadings = []string{"time", "timestamp", "seconds"}
	vmHeadings   = []string{"vm", "name", "pod"}
	cpuHeadings  = []string{"cpu", "cpupercent", "cpuusage"}
	usageLayout  = table.Layout{Times: true, Header: func(cells []string) bool {
		return columnOf(cells, timeHeadings) >= 0 && columnOf(cells, vmHeadings) >= 0 && columnOf(cells, cpuHeadings) >= 0
	}}
)

func columnOf(header, headings []string) int {
	return slices.IndexFunc(header, func(cell string) bool {
		return slices.Contains(headings, table.Key(strings.ReplaceAll(cell, "%", "")))
	})
}

func isUsage(f source.File) bool { return len(table.Peek(f, usageLayout)) > 0 }

// eachTable visits the tables of some files, until one fails.
func eachTable(files []source.File, layout table.Layout, visit func(*table.Table)) error {
	for _, f := range files {
		tables, err := table.Read(f, layout)
		if err != nil {
			return err
		}
		for _, t := range tables {
			if visit(t); t.Err != nil {
				return t.Err
			}
		}
	}
	return nil
}

// readUsage reads tables of time, vm and cpu. The step is the commonest gap between a VM's samples.
func readUsage(t *Trace, files []source.File) error {
	var all readings
	err := eachTable(files, usageLayout, func(usage *table.Table) {
		if all.addUsage(usage); len(usage.Header.Cells) > 3 {
			t.notef("Only the time, VM and CPU of %s are used. Other resources are reserved at each VM's size.", usage.File)
		}
	})
	if err != nil {
		return err
	}
	if err := all.passMidnights(t); err != nil {
		return err
	}
	if t.step = all.commonestGap(); t.step == 0 {
		return source.Errorf(files[0].Name, 0, "the samples are under a second apart, as when a spreadsheet saves dates as days: %s", timeHint)
	}
	return all.resample(t, true)
}

// commonestGap sorts each VM's samples, and returns the whole seconds that most often lie between two, the least of equals.
func (r *readings) commonestGap() float64 {
	best, counts := float64(usualStep), map[float64]int{}
	for _, samples := range r.samples {
		slices.SortFunc(samples, func(a, b sample) int { return cmp.Compare(a.seconds, b.seconds) })
		for i := 1; i < len(samples); i++ {
			if exact := samples[i].seconds - samples[i-1].seconds; exact > 0 {
				gap := math.Round(exact)
				if counts[gap]++; counts[gap] > counts[best] || counts[gap] == counts[best] && gap < best {
					best = gap
				}
			}
		}
	}
	return best
}

func (r *readings) addUsage(t *table.Table) {
	header := t.Header.Cells
	times, cpu := usageTimes(t, columnOf(header, timeHeadings)), columnOf(header, cpuHeadings)
	percentages := strings.Contains(header[cpu], "%") || table.Key(header[cpu]) == "cpupercent"
	names := columnOf(header, vmHeadings)
	for i, number := range t.Numbers(cpu, false) {
		row, use := t.Rows[i], number.Float()
		absolute := number.Unit != "%" && !percentages
		vm := r.vm(t.Text(row, names), t.File, row.Line)
		switch {
		case r.vms[vm].name == "":
			t.Fail(row.Line, names, "the VM has no name")
		case !number.Known() || !(use >= 0 && use <= maxValue):
			t.Fail(row.Line, cpu, "the use of CPU must be a number of 0 or more")
		case number.Unit == "m" && absolute:
			use /= 1000
		case number.Unit != "" && number.Unit != "%":
			t.Fail(row.Line, cpu, "unknown unit %.20q: write a number, thousandths as in 500m, or a percentage", number.Unit)
		}
		if len(r.samples[vm]) > 0 && r.vms[vm].absolute != absolute {
			t.Fail(row.Line, cpu, "this VM has both percentages and quantities: write one kind")
		}
		r.vms[vm].absolute = absolute
		r.add(vm, times[i], use)
	}
}

func usageTimes(t *table.Table, column int) []float64 {
	times := make([]float64, len(t.Rows))
	// The VMs mostly share their times, and to try each way of writing one is slow.
	dates := map[string]float64{}
	for i, row := range t.Rows {
		cell := t.Text(row, column)
		seconds, isDate := dates[cell]
		if !isDate && !table.IsNumber(cell) {
			if seconds, isDate = parseDate(cell); !isDate {
				t.Fail(row.Line, column, "%.40q is no time: %s", cell, timeHint)
				return times
			}
			dates[cell] = seconds
		}
		if isDate {
			// The cell is changed so that the rest of the column reads as numbers.
			times[i], row.Cells[column] = seconds, "0"
		}
	}
	// A workbook keeps a time of day as a part of a day.
	timesOfDay := true
	for i, number := range t.Numbers(column, false) {
		switch value := number.Float(); {
		case number.Unit != "" && number.Unit != "s" || !(value >= 0 && value <= maxValue):
			t.Fail(t.Rows[i].Line, column, "this is no time: %s", timeHint)
		case t.ShowsTime(t.Rows[i], column):
			times[i] += value * secondsInDay
		default:
			times[i] += epochSeconds(value)
		}
		timesOfDay = timesOfDay && (times[i] < 0 || times[i] < secondsInDay && t.ShowsTime(t.Rows[i], column))
	}
	for i := range times {
		if timesOfDay && times[i] >= 0 {
			times[i] += dateless
		}
	}
	return times
}
