// Package profit schedules a stream of service requests on a fixed set of VMs, for the provider's profit.
//
// It has the policies MaxProfit, MaxUtil and MinDelay, and the scenarios and metrics of Koutsandria's thesis (2012).
// A VM shares its cores evenly among its requests. A request earns its full price if nothing slows it, and
// nothing once it takes k times as long. See docs/profit.md.
package profit

import (
	"fmt"
	"math"
	"math/rand/v2"
)

// VM serves requests from time 0 on.
type VM struct {
	Cores int
	// MIPS is the speed of each core. A request uses at most one core.
	MIPS float64
	// Transmission is the distance to the VM in seconds. MinDelay weighs it; it is no part of the processing time.
	Transmission float64
}

// Request arrives at a time in seconds, with a length in millions of instructions.
type Request struct{ Arrival, Length float64 }

// Workload is the VMs, and the requests in order of arrival.
type Workload struct {
	VMs      []VM
	Requests []Request
}

func positive(x float64) bool { return x > 0 && !math.IsInf(x, 1) }

func (w Workload) validate() error {
	if len(w.VMs) == 0 || len(w.Requests) == 0 {
		return fmt.Errorf("there are %d VMs and %d requests: give at least one of each", len(w.VMs), len(w.Requests))
	}
	for i, vm := range w.VMs {
		if vm.Cores < 1 || !positive(vm.MIPS) || vm.Transmission != 0 && !positive(vm.Transmission) {
			return fmt.Errorf("VM %d needs a core, a speed above 0 and a transmission delay of 0 or more", i)
		}
	}
	last := 0.0
	for i, request := range w.Requests {
		if !positive(request.Length) {
			return fmt.Errorf("request %d needs a length above 0", i)
		}
		if request.Arrival != last && !positive(request.Arrival-last) {
			return fmt.Errorf("request %d arrives at %g s: arrivals must be finite and in order, from 0 on", i, request.Arrival)
		}
		last = request.Arrival
	}
	return nil
}

// Range is a uniform distribution.
type Range struct{ Low, High float64 }

func (r Range) draw(random *rand.Rand) float64 { return r.Low + (r.High-r.Low)*random.Float64() }

// Scenario describes random workloads with Poisson arrivals.
type Scenario struct {
	Requests, VMs, Cores       int
	Length, MIPS, Transmission Range
	// Gap is the mean time between arrivals, in seconds.
	Gap float64
}

// Scenarios returns the seven scenarios of the thesis, in its order.
func Scenarios() []Scenario {
	near, far := Range{2, 5}, Range{5, 10}
	only := func(x float64) Range { return Range{x, x} }
	return []Scenario{
		{Requests: 100, VMs: 5, Cores: 1, Length: only(2e5), MIPS: only(1e4), Transmission: near, Gap: 3},
		{Requests: 200, VMs: 15, Cores: 1, Length: Range{2e5, 3e5}, MIPS: only(1e4), Transmission: near, Gap: 2.8},
		{Requests: 500, VMs: 10, Cores: 1, Length: only(4e5), MIPS: Range{1e4, 2e4}, Transmission: near, Gap: 3},
		{Requests: 500, VMs: 20, Cores: 1, Length: only(5e5), MIPS: Range{2e4, 4e4}, Transmission: far, Gap: 0.8},
		{Requests: 500, VMs: 20, Cores: 2, Length: only(5e5), MIPS: only(1e4), Transmission: far, Gap: 0.8},
		{Requests: 500, VMs: 15, Cores: 2, Length: only(6e5), MIPS: only(2e4), Transmission: far, Gap: 1.2},
		{Requests: 1000, VMs: 40, Cores: 2, Length: only(7e5), MIPS: only(2e4), Transmission: far, Gap: 1},
	}
}

// Draw returns the workload of one run. The same seed and run give the same workload.
func (s Scenario) Draw(seed uint64, run int) Workload {
	random := rand.New(rand.NewPCG(seed, uint64(run)))
	var w Workload
	for range s.VMs {
		w.VMs = append(w.VMs, VM{Cores: s.Cores, MIPS: s.MIPS.draw(random), Transmission: s.Transmission.draw(random)})
	}
	now := 0.0
	for range s.Requests {
		now += s.Gap * random.ExpFloat64()
		w.Requests = append(w.Requests, Request{Arrival: now, Length: s.Length.draw(random)})
	}
	return w
}
