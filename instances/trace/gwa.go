package trace

import (
	"cmp"
	"slices"

	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/internal/table"
)

// The columns that Bitbrains and Materna, of the Grid Workloads Archive, start with.
const (
	gwaTime = iota
	gwaCores
	gwaCapacity
	gwaUse
	gwaPercent
	gwaMemory
)

var gwaHeadings = []string{
	gwaCores: "CPU cores", gwaCapacity: "CPU capacity provisioned [MHZ]", gwaUse: "CPU usage [MHZ]",
	gwaPercent: "CPU usage [%]", gwaMemory: "Memory capacity provisioned [KB]",
}

func isGWAHeader(cells []string) bool {
	same := func(a, b string) bool { return table.Key(a) == table.Key(b) }
	return len(cells) > gwaMemory && slices.EqualFunc(cells[gwaCores:gwaMemory+1], gwaHeadings[gwaCores:], same)
}

func isGWA(f source.File) bool { return isGWAHeader(firstRecord(f)) }

func readGWA(t *Trace, files []source.File) error {
	var all readings
	unsized := 0
	for _, f := range files {
		vm, samples, err := readGWAFile(f)
		if err != nil {
			return err
		}
		if vm.mhz == 0 || vm.memory == 0 {
			vm.mhz, vm.memory = cmp.Or(vm.mhz, coreMHz), cmp.Or(vm.memory, gib)
			unsized++
		}
		for i := range samples {
			samples[i].use *= float32(100 / vm.mhz)
		}
		all.vms, all.samples = append(all.vms, vm), append(all.samples, samples)
	}
	t.notef("A VM's size is the most CPU and memory provisioned for it. The use of memory, disk and network is not used.")
	if unsized > 0 {
		t.notef("%d VMs never have CPU or memory provisioned, and get one core or 1 GiB.", unsized)
	}
	if err := all.passMidnights(t); err != nil {
		return err
	}
	return all.resample(t, false)
}

// readGWAFile returns a VM and its use in MHz.
func readGWAFile(f source.File) (vm series, samples []sample, err error) {
	vm = vmOf(f)
	var used, percent float64
	err = eachRecord(f, func(r *record) {
		cell := r.text(gwaTime, "the time")
		var seconds float64
		if ok := isNumber(cell); ok {
			seconds = epochSeconds(r.number(gwaTime, "the time"))
		} else if seconds, ok = parseDate(cell); !ok {
			if !isGWAHeader(r.cells) {
				r.fail("the time is %.40q: %s", cell, timeHint)
			}
			return
		}
		column := func(c int) float64 { return r.number(c, gwaHeadings[c]) }
		use := column(gwaUse)
		vm.mhz, vm.memory = max(vm.mhz, column(gwaCapacity)), max(vm.memory, 1024*column(gwaMemory))
		used, percent = used+use, percent+column(gwaPercent)
		samples = append(samples, sample{seconds, float32(use)})
	})
	if err == nil && len(samples) == 0 {
		err = vm.errorf("the file has no samples")
	}
	// Materna gives no capacity, but the same use both in MHz and in percent.
	if vm.mhz == 0 && percent > 0 {
		vm.mhz = 100 * used / percent
	}
	return vm, samples, err
}
