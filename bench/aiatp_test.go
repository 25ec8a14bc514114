package bench

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/problem"
)

const aiatpCores = 16

// aiatpStream is one of the paper's experiments: three batches of requests.
type aiatpStream struct {
	p           *problem.Problem
	requests    []heuristics.Request
	add, remove [3][]problem.VMID
	// whole keeps together the VMs that each communicating request starts with.
	whole []problem.Rule
}

// newAIATPStream follows Tables 1 to 3. The batches ask for the cores of 10, 5 and 5 hosts, times
// a scale. There are half as many hosts again, so that no method has to refuse a VM.
func newAIATPStream(seed uint64, scale int) *aiatpStream {
	dice := rand.New(rand.NewPCG(seed, 0))
	types := [][]int64{{1, 1}, {1, 2}, {2, 4}, {2, 8}, {4, 16}}
	x := &aiatpStream{p: &problem.Problem{Resources: problem.Resources("cpu", "memory"), Topology: []string{"rack", "pod"}}}
	for h := range 30 * scale {
		labels := map[string]string{"rack": fmt.Sprint(h / 5), "pod": fmt.Sprint(h / 10)}
		x.p.Hosts = append(x.p.Hosts, problem.Host{Name: fmt.Sprint("pm", h), Capacity: []int64{aiatpCores, 64}, Labels: labels})
	}
	var scaling []int
	for slot, hosts := range []int{10, 5, 5} {
		cores, earlier := int64(hosts*scale*aiatpCores), len(scaling)
		grow := func(r *heuristics.Request, demand []int64) {
			vm := problem.VMID(len(x.p.VMs))
			x.p.VMs = append(x.p.VMs, problem.VM{Name: fmt.Sprint("vm", vm), Demand: demand})
			r.VMs, x.add[slot], cores = append(r.VMs, vm), append(x.add[slot], vm), cores-demand[0]
		}
		start := func(kind heuristics.RequestKind, vms int) {
			r, demand := heuristics.Request{Kind: kind}, types[dice.IntN(len(types))]
			for range vms {
				grow(&r, demand)
			}
			if x.requests = append(x.requests, r); kind != heuristics.Independent {
				x.whole = append(x.whole, problem.Together{VMs: slices.Clone(r.VMs)})
			}
		}
		for cores > 0 {
			switch draw := dice.IntN([]int{40, 48, 52}[slot]); {
			case draw < 9:
				scaling = append(scaling, len(x.requests))
				start(heuristics.Autoscaling, 1+dice.IntN(4))
			case draw < 20:
				start(heuristics.Communicating, 2+dice.IntN(3))
			case draw < 40:
				start(heuristics.Independent, 1+dice.IntN(3))
			case earlier > 0:
				r := &x.requests[scaling[dice.IntN(earlier)]]
				last := r.VMs[len(r.VMs)-1]
				// A request shrinks only by a VM that an earlier batch added to it.
				if draw < 48 {
					grow(r, x.p.VMs[last].Demand)
				} else if last < x.add[1][len(x.add[1])-1] && last > r.VMs[0]+problem.VMID(len(r.VMs)-1) && !slices.Contains(x.remove[slot], last) {
					x.remove[slot] = append(x.remove[slot], last)
				}
			}
		}
	}
	return x
}

// run serves the stream with a policy, or with none by AIATP's request loop.
func (x *aiatpStream) run(b *testing.B, policy heuristics.Policy, rules []problem.Rule) (s *problem.State, migrated int) {
	p := *x.p
	p.Rules = rules
	m, err := problem.Compile(&p)
	require.NoError(b, err)
	s = problem.NewState(m)
	unitsOf := func(vms []problem.VMID) (units []problem.Unit) {
		for _, vm := range vms {
			units = append(units, m.UnitOf(vm))
		}
		return slices.Compact(units)
	}
	hosts := heuristics.HostOrder(s)
	loop := heuristics.NewAutoscaler(s, hosts, x.requests)
	for slot := range x.add {
		if policy == nil {
			migrated += len(loop.Serve(b.Context(), unitsOf(x.add[slot]), unitsOf(x.remove[slot])))
			continue
		}
		for _, u := range unitsOf(x.remove[slot]) {
			s.Move(u, problem.NoHost)
		}
		policy.NewPlacer(s, hosts).Place(b.Context(), unitsOf(x.add[slot]))
	}
	require.Equal(b, len(x.remove[2]), s.Unplaced())
	return s, migrated
}

// tally adds the paper's metrics of a final state to their sums.
func (x *aiatpStream) tally(sums map[string]float64, s *problem.State, migrated int) {
	var scaling, together, strays, on, free, deviation float64
	scalingCores := make([]float64, s.Hosts())
	for _, r := range x.requests {
		counts, placed, most := map[problem.HostID]int{}, 0, 0
		for _, vm := range r.VMs {
			if h := s.Host(s.UnitOf(vm)); h != problem.NoHost && r.Kind != heuristics.Independent {
				counts[h]++
				placed, most = placed+1, max(most, counts[h])
				if r.Kind == heuristics.Autoscaling {
					scalingCores[h] += float64(x.p.VMs[vm].Demand[0])
				}
			}
		}
		if strays += float64(placed - most); r.Kind == heuristics.Autoscaling {
			if scaling++; placed == most {
				together++
			}
		}
	}
	for h := range problem.HostID(s.Hosts()) {
		if len(s.Residents(h)) > 0 {
			on, free = on+1, free+float64(s.Free(h)[0])
			deviation += math.Pow(100*scalingCores[h]/aiatpCores-50, 2)
		}
	}
	sums["hosts"] += on
	sums["utilisation-%"] += 100 - 100*free/on/aiatpCores
	sums["idle-cores"] += free
	sums["co-placed-%"] += 100 * together / max(scaling, 1)
	sums["moves-made"] += float64(migrated)
	sums["moves-needed"] += strays
	sums["imbalance"] += math.Sqrt(deviation / on)
}

// BenchmarkAIATP repeats the comparison of Sridharan and Domnic, with two more baselines: worst
// fit, for the load balancing of their Figure 1, and an FFD that keeps new requests whole.
func BenchmarkAIATP(b *testing.B) {
	const experiments = 200
	for _, method := range []struct {
		name   string
		policy heuristics.Policy
	}{
		{"aiatp", nil}, {"ffd", heuristics.FFD}, {"ffi", heuristics.Fit{Order: heuristics.Increasing}},
		{"fcfs", heuristics.Fit{}}, {"wf", heuristics.Fit{Choice: heuristics.WorstFit}}, {"ffd-whole", heuristics.FFD},
	} {
		b.Run(method.name, func(b *testing.B) {
			sums := map[string]float64{}
			for seed := range uint64(experiments) {
				x := newAIATPStream(seed, 1)
				if method.name != "ffd-whole" {
					x.whole = nil
				}
				s, migrated := x.run(b, method.policy, x.whole)
				x.tally(sums, s, migrated)
			}
			for metric, sum := range sums {
				b.ReportMetric(sum/experiments, metric)
			}
		})
	}
}

// BenchmarkAIATPScale times the request loop, with compilation, on larger fleets.
func BenchmarkAIATPScale(b *testing.B) {
	for _, scale := range []int{10, 100, 1000} {
		b.Run(fmt.Sprint(30*scale, "-hosts"), func(b *testing.B) {
			x := newAIATPStream(1, scale)
			for b.Loop() {
				x.run(b, nil, nil)
			}
			b.ReportMetric(float64(len(x.p.VMs)), "VMs")
		})
	}
}
