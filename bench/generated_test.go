package bench

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stowage-solver/stowage/genetic/blemo"
	"github.com/stowage-solver/stowage/genetic/gga"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/instances/generate"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/auto"
)

func BenchmarkPlanted(b *testing.B) {
	for _, family := range []string{"planted", "planted-flavours"} {
		for _, vms := range []int{100, 500, 2000, 8000} {
			b.Run(fmt.Sprint(family, "/", vms), func(b *testing.B) {
				instance := generated(b, family, vms)
				p := instance.Problem
				r := measure(b, auto.Solver{}, p, 3*time.Second)
				b.ReportMetric(hostsOn(p, r)-problem.Hosts.Value(p, *instance.Planted), "over-planted")
			})
		}
	}
}

// BenchmarkFleet packs VMs that all differ in size. The peak of memory includes the problem itself.
func BenchmarkFleet(b *testing.B) {
	run := func(name string, limit time.Duration, build func(*testing.B) *problem.Problem) {
		b.Run(fmt.Sprint(name, "/", limit), func(b *testing.B) {
			p := build(b)
			peak := watchMemory(b)
			measure(b, auto.Solver{}, p, limit)
			b.ReportMetric(float64(peak())/1e6, "peak-MB")
			b.ReportMetric(float64(len(p.Hosts)), "offered")
		})
	}
	run("100000/rules", 5*time.Second, func(b *testing.B) *problem.Problem { return generated(b, "fleet", 100_000).Problem })
	run("1000000/rules", 30*time.Second, millionVMs)
	run("1000000/no-rules", 30*time.Second, func(b *testing.B) *problem.Problem {
		p := millionVMs(b)
		p.Rules = nil
		return p
	})
}

func millionVMs(b *testing.B) *problem.Problem {
	instance, err := generate.New("fleet", generate.Options{VMs: 1_000_000, Hosts: 50_000})
	require.NoError(b, err)
	return instance.Problem
}

func BenchmarkGoals(b *testing.B) {
	for _, goal := range problem.BuiltinGoals() {
		b.Run(goal.Name(), func(b *testing.B) {
			instance := generated(b, "mixed", 1500)
			p := instance.Problem
			p.Goals = []problem.Goal{goal}
			measure(b, auto.Solver{}, p, time.Second)
			b.ReportMetric(goal.Value(p, *instance.Planted), "value-planted")
		})
	}
}

// volumeBound is the hosts that the scarcest resource needs, in a fleet of equal hosts.
func volumeBound(p *problem.Problem) float64 {
	bound := 0.0
	for r := range p.Resources {
		var total int64
		for _, vm := range p.VMs {
			total += vm.Demand[r]
		}
		bound = max(bound, math.Ceil(float64(total)/float64(p.Hosts[0].Room(r))))
	}
	return bound
}

// watchMemory samples the bytes that the process holds from the system, garbage included, until peak is called.
func watchMemory(b *testing.B) (peak func() uint64) {
	debug.FreeOSMemory()
	answer := make(chan uint64)
	go func() {
		sample := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		ticks := time.Tick(5 * time.Millisecond)
		var most uint64
		for {
			metrics.Read(sample)
			most = max(most, sample[0].Value.Uint64()-sample[1].Value.Uint64())
			select {
			case <-ticks:
			case answer <- most:
				return
			case <-b.Context().Done():
				return
			}
		}
	}()
	return func() uint64 { return <-answer }
}

// BenchmarkFlavours packs 10,000 VMs of 15 awkward sizes on 3 types of host.
func BenchmarkFlavours(b *testing.B) {
	for seed := range uint64(3) {
		for _, goal := range []problem.Goal{problem.Hosts, problem.Cost} {
			b.Run(fmt.Sprint(goal.Name(), "/seed=", seed), func(b *testing.B) {
				random := rand.New(rand.NewPCG(seed, 15))
				p := &problem.Problem{Resources: problem.Resources("cpu", "memory"), Goals: []problem.Goal{goal}}
				types := []problem.Host{
					{Capacity: []int64{48, 192}, Cost: 1}, {Capacity: []int64{64, 512}, Cost: 1.7}, {Capacity: []int64{96, 256}, Cost: 1.8},
				}
				for h := range 6000 {
					p.Hosts = append(p.Hosts, types[h%3])
					p.Hosts[h].Name = fmt.Sprint("host-", h)
				}
				flavours := make([][]int64, 15)
				for i := range flavours {
					cpus := 2 + random.Int64N(12*int64(seed+1))
					flavours[i] = []int64{cpus, cpus * (1 + random.Int64N(8))}
				}
				for vm := range 10_000 {
					p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("vm-", vm), Demand: flavours[random.IntN(len(flavours))]})
				}
				measure(b, auto.Solver{}, p, 2*time.Second)
			})
		}
	}
}

// BenchmarkGeneticConsolidate runs the genetic placers on running clusters.
func BenchmarkGeneticConsolidate(b *testing.B) {
	for _, s := range []solvers.Solver{gga.Solver{}, blemo.Solver{}} {
		for _, hosts := range []int{20, 200, 2000} {
			b.Run(fmt.Sprint(s.Name(), "/", hosts), func(b *testing.B) {
				measure(b, s, running(b, "running", hosts), time.Second)
			})
		}
	}
}
