package trace

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/stowage-solver/stowage/internal/source"
)

const stepsPerDay = 86400 / usualStep

// pattern is a kind of load, in percent of a VM's size. Each VM draws its own level around these.
type pattern struct {
	// base is the use at night, and swing what the day adds to it.
	base, swing float64
	// A burst adds burst, for burstSteps on average, and starts in a step with burstChance.
	burst, burstSteps, burstChance float64
	// crowd is how many VMs have their bursts together.
	crowd int
}

var patterns = map[string]pattern{
	"daily":      {base: 8, swing: 35, burst: 20, burstSteps: 2, burstChance: 0.005, crowd: 1},
	"ehealth":    {base: 15, swing: 10, burst: 60, burstSteps: 6, burstChance: 0.015, crowd: 20},
	"ubiquitous": {base: 6, swing: 20, burst: 45, burstSteps: 2, burstChance: 0.08, crowd: 4},
}

// Generate makes a trace with steps of 300 s from midnight. The kinds are daily (a day and night cycle),
// ehealth (steady, with rare long surges in groups of VMs) and ubiquitous (frequent short bursts).
func Generate(kind string, vms, steps int, seed uint64) (*Trace, error) {
	shape, known := patterns[kind]
	if !known {
		return nil, fmt.Errorf("there is no generator %q: use daily, ehealth or ubiquitous", kind)
	}
	if vms < 1 || vms > source.MaxVMs || steps < 1 {
		return nil, fmt.Errorf("a trace needs from 1 to %d VMs, and at least one step", source.MaxVMs)
	}
	if err := checkSize(float64(steps), float64(steps)*float64(vms)); err != nil {
		return nil, err
	}
	t := &Trace{Format: kind, step: usualStep, vms: make([]series, vms)}
	t.notef("The load is generated (%s, seed %d), not measured.", kind, seed)
	var daylight [stepsPerDay]float64
	for step := range daylight {
		daylight[step] = (1 - math.Cos(2*math.Pi*float64(step)/stepsPerDay)) / 2
	}
	random, bursts := rand.New(rand.NewPCG(seed, 0)), make([]float64, steps)
	for i := range t.vms {
		if i%shape.crowd == 0 {
			shape.drawBursts(bursts, random)
		}
		// Each VM is busiest at some time from noon to 16:00.
		level, delay, noise := 0.5+random.Float64(), random.IntN(stepsPerDay/6), 0.0
		use := make([]float32, steps)
		for step := range use {
			noise = 0.7*noise + 6*(random.Float64()-0.5)
			usual := shape.base + shape.swing*daylight[(step+stepsPerDay-delay)%stepsPerDay]
			use[step] = float32(min(max(level*(usual+bursts[step])+noise, 0), 100))
		}
		t.vms[i] = series{name: source.Numbered("vm", i), use: use}
	}
	return t, nil
}

func (p pattern) drawBursts(bursts []float64, random *rand.Rand) {
	on := false
	for step := range bursts {
		if on {
			on = random.Float64() >= 1/p.burstSteps
		} else {
			on = random.Float64() < p.burstChance
		}
		bursts[step] = 0
		if on {
			bursts[step] = p.burst
		}
	}
}
