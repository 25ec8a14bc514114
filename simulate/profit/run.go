package profit

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
)

// Metrics judge a run. All but TotalProfit are shares from 0 to 1.
type Metrics struct {
	// Utilisation is the mean over VMs, up to the last arrival or completion.
	Utilisation float64 `json:"utilisation"`
	// ResponseRate is the mean over accepted requests of the shortest possible time divided by the time taken.
	ResponseRate float64 `json:"responseRate"`
	// Profit is the mean over accepted requests, so that rejecting can raise it.
	Profit   float64 `json:"profit"`
	Accepted float64 `json:"accepted"`
	Rejected float64 `json:"rejected"`
	// TotalProfit is the sum over requests, where one that is not delayed earns 1.
	TotalProfit float64 `json:"totalProfit"`
}

// Run schedules a workload. A request's profit falls to nothing at k times its shortest time; k must be above 1.
func Run(w Workload, policy Policy, k float64) (Metrics, error) {
	if !slices.Contains(Policies(), policy) {
		return Metrics{}, fmt.Errorf("unknown policy %q: choose from %v", policy, Policies())
	}
	if !positive(k - 1) {
		return Metrics{}, fmt.Errorf("k is %g: it must be finite and above 1", k)
	}
	if err := w.validate(); err != nil {
		return Metrics{}, err
	}
	servers := make([]server, len(w.VMs))
	for i, vm := range w.VMs {
		servers[i].VM = vm
	}
	var m Metrics
	var accepted, rates, end float64
	done := func(work, took float64) {
		took = max(took, work)
		accepted++
		rates += work / took
		m.TotalProfit += max(0, 1-(took-work)/((k-1)*work))
	}
	for _, request := range w.Requests {
		for i := range servers {
			servers[i].finishBy(request.Arrival, done)
			servers[i].advance(request.Arrival)
		}
		if chosen := policy.choose(servers, request.Length, k); chosen != nil {
			chosen.admit(request.Length)
		}
	}
	for i := range servers {
		servers[i].finishBy(math.Inf(1), done)
		end = max(end, servers[i].now)
	}
	for i := range servers {
		m.Utilisation += servers[i].utilisation(end) / float64(len(servers))
	}
	m.ResponseRate = rates / max(1, accepted)
	m.Profit = m.TotalProfit / max(1, accepted)
	m.Accepted = accepted / float64(len(w.Requests))
	m.Rejected = 1 - m.Accepted
	return m, nil
}

// Runs is the number of workloads behind each of the thesis's figures.
const Runs = 100

// Average returns the mean metrics of Runs workloads of a scenario. With one seed, every policy meets the same workloads.
func Average(s Scenario, policy Policy, k float64, seed uint64) (Metrics, error) {
	var all [Runs]Metrics
	var failures [Runs]error
	var workers sync.WaitGroup
	threads := runtime.GOMAXPROCS(0)
	for first := range threads {
		workers.Go(func() {
			for run := first; run < Runs; run += threads {
				all[run], failures[run] = Run(s.Draw(seed, run), policy, k)
			}
		})
	}
	workers.Wait()
	if err := cmp.Or(failures[:]...); err != nil {
		return Metrics{}, err
	}
	mean := func(of func(Metrics) float64) (sum float64) {
		for _, m := range all {
			sum += of(m)
		}
		return sum / Runs
	}
	return Metrics{
		Utilisation:  mean(func(m Metrics) float64 { return m.Utilisation }),
		ResponseRate: mean(func(m Metrics) float64 { return m.ResponseRate }),
		Profit:       mean(func(m Metrics) float64 { return m.Profit }),
		Accepted:     mean(func(m Metrics) float64 { return m.Accepted }),
		Rejected:     mean(func(m Metrics) float64 { return m.Rejected }),
		TotalProfit:  mean(func(m Metrics) float64 { return m.TotalProfit }),
	}, nil
}
