package trace

import (
	"strings"

	"github.com/stowage-solver/stowage/internal/source"
)

// isAzureReadings recognizes rows of a time, a VM, and its least, greatest and mean percentage.
func isAzureReadings(f source.File) bool {
	cells := firstRecord(f)
	return len(cells) == 5 && isNumber(cells[0]) && !isNumber(cells[1]) && isNumber(cells[4])
}

// isAlibabaUsage recognizes rows of a machine, a time, its percentage of CPU and six other figures.
func isAlibabaUsage(f source.File) bool {
	cells := firstRecord(f)
	return len(cells) == 9 && (strings.HasPrefix(cells[0], "m_") && isNumber(cells[1]) || headsAlibabaUsage(cells))
}

// headsAlibabaUsage recognizes the names of Alibaba's schema, which its own files leave out.
func headsAlibabaUsage(cells []string) bool {
	return len(cells) > 2 && strings.EqualFold(cells[0], "machine_id") && strings.EqualFold(cells[2], "cpu_util_percent")
}

// readSamples reads files in which each row is one percentage of one VM. A row that leaves it empty is a gap.
func readSamples(name, time, use int) func(*Trace, []source.File) error {
	return func(t *Trace, files []source.File) error {
		var all readings
		for _, f := range files {
			err := eachRecord(f, func(r *record) {
				if headsAlibabaUsage(r.cells) || use < len(r.cells)-1 && r.cells[use] == "" {
					return
				}
				all.add(all.vm(r.text(name, "the name"), r.file, r.line), r.number(time, "the time"), r.number(use, "the use of CPU"))
			})
			if err != nil {
				return err
			}
		}
		return all.resample(t, false)
	}
}
