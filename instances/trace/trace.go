// Package trace reads and generates records of changing load, and makes scenarios of them for package simulate.
//
// [Load] reads PlanetLab, Bitbrains, Materna, Google series, Azure, Alibaba machine usage, arrivals
// with lifetimes, and plain time,vm,cpu tables.
package trace

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/simulate"
)

const (
	// MaxSamples limits the steps of all VMs together.
	MaxSamples = 200_000_000
	// usualStep is the seconds between the samples of the public traces.
	usualStep = 300
	// coreMHz is the speed of a core where a trace counts cores: that of the slower default server.
	coreMHz = 1860
	gib     = 1 << 30
)

// Trace is the use of CPU by some VMs, at even steps.
type Trace struct {
	// Format names the kind of file, or the generator.
	Format string
	// Notes has a line for each assumption. [Trace.Scenario] adds its own, and a description of the fleet.
	Notes []string

	step float64
	vms  []series
	// scenarioNotes counts the last of Notes that the next scenario replaces.
	scenarioNotes int
}

// series is one VM's life.
type series struct {
	name string
	// file and line are where it first appears.
	file string
	line int
	// mhz and memory, in bytes, are its size, or 0 if the trace gives none.
	mhz, memory float64
	first       int
	// use is in percent of its size, or if absolute in the unit of a problem's CPU.
	use      []float32
	absolute bool
}

func (s *series) errorf(format string, args ...any) error {
	return source.Errorf(cmp.Or(s.file, "the trace"), s.line, format, args...)
}

func (t *Trace) notef(format string, args ...any) {
	t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
}

func (t *Trace) steps() int {
	steps := 0
	for i := range t.vms {
		steps = max(steps, t.vms[i].first+len(t.vms[i].use))
	}
	return steps
}

// checkSize takes floats, so that absurd counts cannot overflow on their way here.
func checkSize(steps, samples float64) error {
	if steps > simulate.MaxSteps {
		return fmt.Errorf("the trace spans %.0f steps, above the limit of %d: check its times", steps, simulate.MaxSteps)
	}
	if samples > MaxSamples {
		return fmt.Errorf("the trace has more samples than the limit of %d: take fewer VMs or a shorter time", MaxSamples)
	}
	return nil
}

// Percentages returns each VM's name and its use in every step of 300 s, from 0 to 100 percent, as
// CloudSim takes them. A VM uses nothing before it arrives and after it leaves.
func (t *Trace) Percentages() (names []string, percent [][]float32, err error) {
	if t.step != usualStep {
		return nil, nil, fmt.Errorf("the CloudSim model needs a sample every %d s, and the trace has one every %g s", usualStep, t.step)
	}
	steps := t.steps()
	if err := checkSize(float64(steps), float64(steps)*float64(len(t.vms))); err != nil {
		return nil, nil, err
	}
	for _, vm := range t.vms {
		if vm.absolute {
			return nil, nil, errors.New("the CloudSim model needs percentages, and the trace has quantities")
		}
		row := make([]float32, steps)
		for i, use := range vm.use {
			row[vm.first+i] = min(use, 100)
		}
		names, percent = append(names, vm.name), append(percent, row)
	}
	return names, percent, nil
}
