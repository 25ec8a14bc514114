package trace

import (
	"math"
	"strings"
)

type sample struct {
	seconds float64
	use     float32
}

// readings collects samples, in any order and at any times.
type readings struct {
	vms     []series
	samples [][]sample
	index   map[string]int
}

// vm returns the index of the VM with a name, which is added if it is new.
func (r *readings) vm(name, file string, line int) int {
	i, known := r.index[name]
	if !known {
		if r.index == nil {
			r.index = map[string]int{}
		}
		name, i = strings.Clone(name), len(r.vms)
		r.index[name] = i
		r.vms, r.samples = append(r.vms, series{name: name, file: file, line: line}), append(r.samples, nil)
	}
	return i
}

func (r *readings) add(vm int, seconds, use float64) {
	r.samples[vm] = append(r.samples[vm], sample{seconds, float32(use)})
}

func span(samples []sample) (start, end float64) {
	start, end = math.Inf(1), math.Inf(-1)
	for _, s := range samples {
		start, end = min(start, s.seconds), max(end, s.seconds)
	}
	return start, end
}

// resample puts the VMs, each of which has a sample, into the trace. A step takes the mean of the samples
// nearest to it, or else the value before. A VM lives from its first sample to its last, or if
// throughout from the start of the trace to its end.
func (r *readings) resample(t *Trace, throughout bool) error {
	start, end := math.Inf(1), math.Inf(-1)
	for _, samples := range r.samples {
		from, to := span(samples)
		start, end = min(start, from), max(end, to)
	}
	stepOf := func(seconds float64) float64 { return math.Round((seconds - start) / t.step) }
	life := func(vm int) (first, last float64) {
		if throughout {
			return 0, stepOf(end)
		}
		from, to := span(r.samples[vm])
		return stepOf(from), stepOf(to)
	}
	total := 0.0
	for vm := range r.vms {
		first, last := life(vm)
		total += last - first + 1
		if err := checkSize(last+1, total); err != nil {
			return r.vms[vm].errorf("%v", err)
		}
	}
	merged, filled := 0, 0
	for i, vm := range r.vms {
		first, last := life(i)
		vm.first, vm.use = int(first), make([]float32, int(last-first)+1)
		counts, earliest := make([]int32, len(vm.use)), len(vm.use)
		for _, s := range r.samples[i] {
			at := int(stepOf(s.seconds)) - vm.first
			counts[at]++
			vm.use[at] += (s.use - vm.use[at]) / float32(counts[at])
			earliest = min(earliest, at)
		}
		for at, count := range counts {
			if count == 0 {
				vm.use[at] = vm.use[max(at-1, earliest)]
				filled++
			} else if count > 1 {
				merged++
			}
		}
		t.vms = append(t.vms, vm)
	}
	if merged+filled > 0 {
		t.notef("Resampled to steps of %g s: %d values are the mean of several samples, and %d fill a gap with the value next to it.",
			t.step, merged, filled)
	}
	return nil
}
