package bench

import (
	"fmt"
	"math"
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/instances/generate"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/catalog"
)

func defaultSolver(b *testing.B) solvers.Solver {
	s, known := catalog.Named("auto")
	require.True(b, known)
	return s
}

func generated(b *testing.B, family string, vms int) *generate.Instance {
	instance, err := generate.New(family, generate.Options{Seed: 1, VMs: vms})
	require.NoError(b, err)
	return instance
}

func BenchmarkPlanted(b *testing.B) {
	for _, family := range []string{"planted", "planted-flavours"} {
		for _, vms := range []int{100, 500, 2000, 8000} {
			b.Run(fmt.Sprint(family, "/", vms), func(b *testing.B) {
				instance := generated(b, family, vms)
				p := instance.Problem
				r := measure(b, defaultSolver(b), p, 3*time.Second)
				b.ReportMetric(hostsOn(p, r)-problem.Hosts.Value(p, *instance.Planted), "over-planted")
			})
		}
	}
}

// BenchmarkFleet counts the problem itself in the peak of the heap.
func BenchmarkFleet(b *testing.B) {
	p := generated(b, "fleet", 100_000).Problem
	peakHeap := watchHeap(b)
	r := measure(b, defaultSolver(b), p, 5*time.Second)
	b.ReportMetric(float64(peakHeap())/1e6, "peak-heap-MB")
	b.ReportMetric(100*(hostsOn(p, r)/volumeBound(p)-1), "over-volume-%")
}

func BenchmarkGoals(b *testing.B) {
	for _, goal := range problem.BuiltinGoals() {
		b.Run(goal.Name(), func(b *testing.B) {
			instance := generated(b, "mixed", 1500)
			p := instance.Problem
			p.Goals = []problem.Goal{goal}
			r := measure(b, defaultSolver(b), p, time.Second)
			b.ReportMetric(r.Goals[0].Value, "value")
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

// watchHeap samples the bytes in heap objects, garbage included, until peak is called.
func watchHeap(b *testing.B) (peak func() uint64) {
	runtime.GC()
	answer := make(chan uint64)
	go func() {
		sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		ticks := time.Tick(5 * time.Millisecond)
		var most uint64
		for {
			metrics.Read(sample)
			most = max(most, sample[0].Value.Uint64())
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
