package trace

import (
	"math"
	"slices"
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

// life is a VM whose use never changes.
type life struct{ cores, gibs, from, to, percent float64 }

func isAzureTable(f source.File) bool {
	cells := firstRecord(f)
	return len(cells) == 11 && !isNumber(cells[0]) && isNumber(cells[3]) && isNumber(cells[6])
}

func azureLife(r *record) life {
	// The largest sizes are written as >24.
	for i := range r.cells {
		r.cells[i] = strings.TrimPrefix(r.cells[i], ">")
	}
	return life{
		cores: r.number(9, "the cores"), gibs: r.number(10, "the memory"), from: r.number(3, "the time of creation"),
		to: r.number(4, "the time of deletion"), percent: r.number(6, "the mean use"),
	}
}

func headsArrivals(cells []string) bool {
	return slices.EqualFunc(cells, []string{"vmid", "cpu", "mem", "at", "lt"}, strings.EqualFold)
}

func isArrivals(f source.File) bool { return headsArrivals(firstRecord(f)) }

func arrivalLife(r *record) life {
	from := r.number(3, "the arrival")
	return life{cores: r.number(1, "cpu"), gibs: r.number(2, "mem"), from: from, to: from + r.number(4, "the lifetime"), percent: 100}
}

// readLives reads files in which each row is a VM, named in the first column.
func readLives(lifeOf func(*record) life) func(*Trace, []source.File) error {
	return func(t *Trace, files []source.File) error {
		var lives []life
		start := math.Inf(1)
		for _, f := range files {
			err := eachRecord(f, func(r *record) {
				if headsArrivals(r.cells) {
					return
				}
				l := lifeOf(r)
				if l.to < l.from || l.cores == 0 {
					r.fail("a VM needs a core, and cannot leave before it arrives")
				}
				lives, start = append(lives, l), min(start, l.from)
				t.vms = append(t.vms, series{name: strings.Clone(r.text(0, "the name")), file: r.file, line: r.line})
			})
			if err != nil {
				return err
			}
		}
		samples := 0.0
		for i, l := range lives {
			vm, first := &t.vms[i], math.Floor((l.from-start)/t.step)
			steps := max(1, math.Ceil((l.to-start)/t.step)-first)
			samples += steps
			if err := checkSize(first+steps, samples); err != nil {
				return vm.errorf("%v", err)
			}
			vm.first, vm.mhz, vm.memory = int(first), l.cores*coreMHz, l.gibs*gib
			vm.use = slices.Repeat([]float32{float32(l.percent)}, int(steps))
		}
		t.notef("Each VM's use is constant, in every step of %g s that its life touches. A core is %d MHz, and memory is in GiB.", t.step, coreMHz)
		return nil
	}
}
