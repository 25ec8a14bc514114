package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/instances/generate"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// requestPatterns is Table 6.1 of Rahman's thesis: the order in which sizes arrive, and the percentage of each.
var requestPatterns = []struct {
	order    string
	percents [3]int
}{
	{"LSM", [3]int{40, 30, 30}}, {"LSM", [3]int{34, 33, 33}}, {"LMS", [3]int{10, 10, 80}},
	{"LMS", [3]int{10, 80, 10}}, {"LMS", [3]int{80, 10, 10}}, {"LMS", [3]int{20, 20, 60}},
}

// requestSizes are in tenths of a host. The thesis does not give them.
var requestSizes = map[rune][]int64{'S': {1, 2, 3}, 'M': {4, 5, 6}, 'L': {7, 8, 9}}

// tenths has a host for each VM, with a room of 10 in each resource.
func tenths(demands [][]int64) *problem.Problem {
	p := &problem.Problem{Resources: problem.Resources("cpu", "io")[:len(demands[0])]}
	for i, demand := range demands {
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("h", i), Capacity: slices.Repeat([]int64{10}, len(demand))})
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("v", i), Demand: demand})
	}
	return p
}

func patternOf1000(pattern, resources int, random *rand.Rand) *problem.Problem {
	var demands [][]int64
	for i, class := range requestPatterns[pattern].order {
		for range 10 * requestPatterns[pattern].percents[i] {
			demand := make([]int64, resources)
			for r := range demand {
				demand[r] = requestSizes[class][random.IntN(3)]
			}
			demands = append(demands, demand)
		}
	}
	return tenths(demands)
}

// freshHostsOnly is the thesis' FFD, which packs each batch on hosts that are off.
type freshHostsOnly struct {
	s     *problem.State
	hosts []problem.HostID
}

func (freshHostsOnly) NewPlacer(s *problem.State, hosts []problem.HostID) heuristics.Placer {
	return freshHostsOnly{s, hosts}
}

func (f freshHostsOnly) Place(ctx context.Context, units []problem.Unit) {
	heuristics.FFD.NewPlacer(f.s, slices.DeleteFunc(slices.Clone(f.hosts), f.s.On)).Place(ctx, units)
}

func (freshHostsOnly) Changed(problem.HostID) {}

type streamRival struct {
	name         string
	policy       heuristics.Policy
	servesUrgent bool
}

// replayWindows has a request arrive each second, in windows of 50. A fifth are urgent, and a share
// end after 100 seconds. It returns the hosts on at the end, and the mean wait of an urgent request.
func replayWindows(b *testing.B, rival streamRival, p *problem.Problem, ending float64, random *rand.Rand) (hosts, wait float64) {
	m, err := problem.Compile(p)
	require.NoError(b, err)
	s := problem.NewState(m)
	placer := rival.policy.NewPlacer(s, heuristics.HostOrder(s))
	window := heuristics.BatchWindow[problem.Unit]{Interval: 50 * time.Second}
	urgent := map[problem.Unit]bool{}
	for second := range s.Units() + 1 {
		now := time.Unix(int64(second), 0)
		if gone := problem.Unit(second - 100); gone >= 0 && random.Float64() < ending {
			h := s.Host(gone)
			s.Move(gone, problem.NoHost)
			placer.Changed(h)
		}
		if second < s.Units() {
			var startBy time.Time
			if random.IntN(5) == 0 {
				if urgent[problem.Unit(second)] = true; rival.servesUrgent {
					startBy = now
				}
			}
			window.Add(problem.Unit(second), now, startBy)
		}
		if batch := window.Take(now); len(batch) > 0 {
			placer.Place(b.Context(), batch)
			for _, u := range batch {
				require.NotEqual(b, problem.NoHost, s.Host(u))
				if urgent[u] {
					wait += float64(second - int(u))
				}
			}
		}
	}
	_, waiting := window.Next()
	require.False(b, waiting)
	return hostsOn(p, &solvers.Result{Placement: s.Snapshot()}), wait / float64(len(urgent))
}

// BenchmarkHBFPatterns repeats section 6.3.1 of the thesis. Each figure is the mean of 10 seeds.
func BenchmarkHBFPatterns(b *testing.B) {
	const seeds = 10
	rivals := []streamRival{
		{"hbf", heuristics.HBF{}, true}, {"ffd-fresh", freshHostsOnly{}, false},
		{"ffd-backfill", heuristics.FFD, false}, {"ffd-urgent", heuristics.FFD, true},
	}
	for _, c := range []struct {
		resources int
		ending    float64
	}{{1, 0}, {1, 0.2}, {2, 0.2}} {
		for pattern := range requestPatterns {
			b.Run(fmt.Sprintf("resources=%d/ending=%g/P%d", c.resources, c.ending, pattern+1), func(b *testing.B) {
				for _, rival := range rivals {
					var hosts, wait float64
					for seed := range uint64(seeds) {
						random := rand.New(rand.NewPCG(seed, 0))
						on, waited := replayWindows(b, rival, patternOf1000(pattern, c.resources, random), c.ending, random)
						hosts, wait = hosts+on, wait+waited
					}
					b.ReportMetric(hosts/seeds, rival.name+"-hosts")
					b.ReportMetric(wait/seeds, rival.name+"-wait")
				}
				b.ReportMetric(0, "ns/op")
			})
		}
	}
}

// markCritical marks each VM in each resource with some chance.
func markCritical(p *problem.Problem, chance float64, random *rand.Rand) {
	for vm := range p.VMs {
		p.VMs[vm].Critical = make([]bool, len(p.Resources))
		for r := range p.Resources {
			p.VMs[vm].Critical[r] = random.Float64() < chance
		}
	}
}

// coveredPercent is how much of the critical demand is matched by other VMs' demand on the same host.
func coveredPercent(p *problem.Problem, hosts []problem.HostID) float64 {
	var covered, total int64
	for r := range p.Resources {
		critical, others := make([]int64, len(p.Hosts)), make([]int64, len(p.Hosts))
		for vm, h := range hosts {
			if p.VMs[vm].Critical[r] {
				critical[h] += p.VMs[vm].Demand[r]
			} else {
				others[h] += p.VMs[vm].Demand[r]
			}
		}
		for h := range critical {
			covered, total = covered+min(critical[h], others[h]), total+critical[h]
		}
	}
	return 100 * float64(covered) / float64(total)
}

// BenchmarkCSVPMix has 1,000 VMs, a third of them critical in each resource. As in section 6.3.2 of
// the thesis each takes half a host, or else from 1 to 5 tenths.
func BenchmarkCSVPMix(b *testing.B) {
	for _, smallest := range []int64{5, 1} {
		for _, resources := range []int{1, 2} {
			b.Run(fmt.Sprintf("sizes=%d-5/resources=%d", smallest, resources), func(b *testing.B) {
				random, demands := rand.New(rand.NewPCG(1, 0)), make([][]int64, 1000)
				for vm := range demands {
					for range resources {
						demands[vm] = append(demands[vm], smallest+random.Int64N(6-smallest))
					}
				}
				p := tenths(demands)
				markCritical(p, 1.0/3, random)
				for _, solver := range []solvers.Solver{heuristics.CSVP{}, heuristics.FFD} {
					r, err := solvers.Solve(b.Context(), solver, p, solvers.Options{})
					require.NoError(b, err)
					b.ReportMetric(hostsOn(p, r), solver.Name()+"-hosts")
					b.ReportMetric(coveredPercent(p, r.Placement.Host), solver.Name()+"-covered-%")
				}
				b.ReportMetric(0, "ns/op")
			})
		}
	}
}

// BenchmarkHBFAndCSVPAtScale has a third of the VMs critical in each resource.
func BenchmarkHBFAndCSVPAtScale(b *testing.B) {
	for _, family := range []string{"fleet", "apps", "uniform"} {
		for _, solver := range []solvers.Solver{heuristics.HBF{}, heuristics.CSVP{}, heuristics.FFD} {
			b.Run(family+"/100000/"+solver.Name(), func(b *testing.B) {
				instance, err := generate.New(family, generate.Options{Seed: 1, VMs: 100_000})
				require.NoError(b, err)
				markCritical(instance.Problem, 1.0/3, rand.New(rand.NewPCG(1, 0)))
				measure(b, solver, instance.Problem, 0)
			})
		}
	}
}
