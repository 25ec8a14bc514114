package trace

import (
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/internal/source"
)

// maxSeriesBytes has room for the most steps that a trace may have.
const maxSeriesBytes = 64 << 20

// isSeries recognizes a file of one VM with so many percentages on each line, CPU first.
func isSeries(columns int) func(source.File) bool {
	return func(f source.File) bool {
		fields := strings.Fields(firstLine(f))
		return len(fields) == columns && !slices.ContainsFunc(fields, func(field string) bool { return !isNumber(field) })
	}
}

func readSeries(columns int) func(*Trace, []source.File) error {
	return func(t *Trace, files []source.File) error {
		samples := 0
		for _, f := range files {
			data, err := f.Bytes()
			if err != nil {
				return err
			}
			if len(data) > maxSeriesBytes {
				return source.Errorf(f.Name, 0, "the file is larger than the limit of %d MiB for one VM", maxSeriesBytes>>20)
			}
			vm, lines := vmOf(f), source.NewLines(f.Name, data)
			for line, ok := lines.Next(); ok; line, ok = lines.Next() {
				r := record{file: f.Name, line: lines.Number, cells: strings.Fields(line)}
				if len(r.cells) != columns {
					r.fail("the line has %d values, and the first has %d", len(r.cells), columns)
				}
				vm.use = append(vm.use, float32(r.number(0, "the percentage of CPU")))
				samples++
				if err := checkSize(float64(len(vm.use)), float64(samples)); err != nil {
					r.fail("%v", err)
				}
				if r.err != nil {
					return r.err
				}
			}
			if lines.Err != nil {
				return lines.Err
			}
			t.vms = append(t.vms, vm)
		}
		t.notef("The files have no times: their lines are taken to be %d s apart.", usualStep)
		if columns > 1 {
			t.notef("The column of memory use is not used: memory is reserved in full.")
		}
		return nil
	}
}
