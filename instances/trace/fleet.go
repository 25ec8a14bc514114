package trace

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/stowage-solver/stowage/internal/beloglazov"
	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/simulate"
)

// smallMHz and largeMHz are the CPU of the two servers, before they are scaled.
var smallMHz, largeMHz = float64(beloglazov.Servers[0].MHz), float64(beloglazov.Servers[1].MHz)

const (
	startSeconds, stopSeconds = 120, 30
	hostsPerRack, racksPerPod = 16, 8
	migrationBits             = 1e10
	// Servers grow, up to maxBaseScale times, while the mean load would still fill busyHosts of them.
	busyHosts, maxBaseScale = 32, 16
	// maxMHz and maxMemory limit one VM.
	maxMHz, maxMemory = 1e7, 64 << 40
)

// newMachine makes a host that starts at full power and stops at idle power.
func newMachine(watts []float64, start, stop float64) simulate.Machine {
	return simulate.Machine{Watts: watts, StartSeconds: start, StartJoules: start * watts[len(watts)-1], StopJoules: stop * watts[0]}
}

func powerOfTwoAbove(x float64) float64 { return math.Exp2(math.Ceil(math.Log2(max(x, 1)))) }

// defaultScenario sizes a fleet for the trace. CPU is in MHz.
func (t *Trace) defaultScenario() (*simulate.Scenario, error) {
	p := &problem.Problem{
		Resources: []problem.Resource{{Name: "cpu"}, {Name: "memory", Bytes: true}},
		VMs:       make([]problem.VM, len(t.vms)),
		Topology:  []string{"rack", "pod"},
		Migration: problem.Migration{Bandwidth: migrationBits},
	}
	s := &simulate.Scenario{Fleet: simulate.Fleet{Problem: p, Step: t.step}, Loads: make([]simulate.Load, len(t.vms))}
	peaks := make([]float64, len(t.vms))
	var cpuSteps, memorySteps float64
	unsized := 0
	for i, vm := range t.vms {
		if vm.absolute {
			return nil, vm.errorf("the use of CPU is a quantity, so it needs a problem file or an export: give one, or write percentages")
		}
		if vm.mhz == 0 {
			mhz, bytes := beloglazov.Size(i, len(t.vms))
			vm.mhz, vm.memory = float64(mhz), float64(bytes)
			unsized++
		}
		s.Loads[i] = vm.load(vm.mhz / 100)
		peaks[i] = float64(slices.Max(s.Loads[i].CPU))
		if !(max(vm.mhz, peaks[i]) <= maxMHz) || vm.memory > maxMemory {
			return nil, vm.errorf("VM %q is above the limit of %g MHz and %d TiB: check the units", vm.name, maxMHz, maxMemory>>40)
		}
		p.VMs[i] = problem.VM{Name: vm.name, Demand: []int64{int64(math.Ceil(vm.mhz)), int64(vm.memory)}}
		for _, use := range s.Loads[i].CPU {
			cpuSteps += float64(use)
		}
		memorySteps += vm.memory * float64(len(vm.use))
	}
	if unsized > 0 {
		t.notef("%d VMs have no size, and get CloudSim's four, from 500 to 2,500 MHz.", unsized)
	}
	filled := cpuSteps / float64(t.steps()) / smallMHz
	base := min(powerOfTwoAbove(filled/busyHosts/2), maxBaseScale)
	// Twice the memory that a host full of typical VMs needs, where they use at least 1% of a core.
	memoryPerMHz := min(2*memorySteps/max(cpuSteps, 1), 100*gib/coreMHz)
	classes := t.classify(s, peaks, base)
	scales := slices.Sorted(maps.Keys(classes))
	for _, scale := range scales {
		addHosts(s, classes[scale], peaks, scale, memoryPerMHz)
	}
	bySize := func(a, b problem.Host) int { return slices.Compare(a.Capacity, b.Capacity) }
	first, last := p.Hosts[0].Capacity, slices.MaxFunc(p.Hosts, bySize).Capacity
	t.notef("Fleet: %d hosts from %d MHz and %s to %d MHz and %s, with the scaled power curves of the HP ML110 G4 and G5, "+
		"%d s to start, %d to a rack, and migration at %g Gbit/s.", len(p.Hosts), first[0], p.Resources[1].Format(first[1]),
		last[0], p.Resources[1].Format(last[1]), startSeconds, hostsPerRack, migrationBits/1e9)
	return s, nil
}

// classify groups VMs by the scale of server that they need. The largest server is set by what VMs
// use and not by their sizes, as one oversized VM would otherwise bring a host that takes the whole load.
func (t *Trace) classify(s *simulate.Scenario, peaks []float64, base float64) map[float64][]int {
	scaleFor := func(mhz float64) float64 { return max(base, powerOfTwoAbove(mhz/smallMHz)) }
	largest := int64(scaleFor(slices.Max(peaks)) * smallMHz)
	classes, cut := map[float64][]int{}, 0
	for i, vm := range s.Problem.VMs {
		if vm.Demand[0] > largest {
			vm.Demand[0] = largest
			cut++
		}
		scale := scaleFor(max(peaks[i], float64(vm.Demand[0])))
		classes[scale] = append(classes[scale], i)
	}
	if cut > 0 {
		t.notef("%d VMs are sized above %d MHz but never use that much, and count as that size. Their use is unchanged.", cut, largest)
	}
	return classes
}

// addHosts adds servers of one scale, enough for the VMs at their sizes or peaks, whichever is more.
func addHosts(s *simulate.Scenario, vms []int, peaks []float64, scale, memoryPerMHz float64) {
	p := s.Problem
	memory := memoryPerMHz * scale * largeMHz
	for _, vm := range vms {
		memory = max(memory, float64(p.VMs[vm].Demand[1]))
	}
	memory = gib * powerOfTwoAbove(memory/gib)
	// VMs of which k fit a host take 1/k of one each, and each k leaves at most one host part full.
	change, kinds := make([]float64, s.Steps()+1), map[float64]bool{}
	for _, vm := range vms {
		demand, load := p.VMs[vm].Demand, s.Loads[vm]
		k := max(1, math.Floor(min(scale*smallMHz/max(peaks[vm], float64(demand[0])), memory/float64(demand[1]))))
		if k > 8 {
			k = powerOfTwoAbove(k+1) / 2
		}
		kinds[k] = true
		change[load.First] += 1 / k
		change[load.First+len(load.CPU)] -= 1 / k
	}
	var now, most float64
	for _, by := range change {
		now += by
		most = max(most, now)
	}
	var machines [2]simulate.Machine
	for i, server := range beloglazov.Servers {
		watts := slices.Clone(server.Watts)
		for at := range watts {
			watts[at] *= scale
		}
		machines[i] = newMachine(watts, startSeconds, stopSeconds)
	}
	for i := range int(math.Ceil(most)) + len(kinds) {
		machine, rack := machines[i%2], len(p.Hosts)/hostsPerRack
		p.Hosts = append(p.Hosts, problem.Host{
			Name:     source.Numbered("host", len(p.Hosts)),
			Capacity: []int64{int64(scale) * beloglazov.Servers[i%2].MHz, int64(memory)},
			Labels:   map[string]string{"rack": strconv.Itoa(rack + 1), "pod": strconv.Itoa(rack/racksPerPod + 1)},
			Power:    problem.Power{Idle: machine.Draw(0), Peak: machine.Draw(1)},
		})
		s.Machines = append(s.Machines, machine)
	}
}
