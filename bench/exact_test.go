package bench

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/exact/bnb"
	"github.com/stowage-solver/stowage/exact/mip"
	"github.com/stowage-solver/stowage/instances/generate"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/auto"
	"github.com/stowage-solver/stowage/solvers/solvertest"
)

// BenchmarkSmallProofs counts how many of ten small problems end with a proof, with no time limit.
func BenchmarkSmallProofs(b *testing.B) {
	for _, s := range []solvers.Solver{bnb.Solver{}, auto.Solver{}} {
		for _, family := range []string{"uniform", "two-types", "running"} {
			for _, vms := range []int{10, 14, 20, 30} {
				b.Run(fmt.Sprint(s.Name(), "/", family, "/", vms), func(b *testing.B) {
					var sums totals
					for b.Loop() {
						sums = totals{}
						for seed := range uint64(10) {
							instance, err := generate.New(family, generate.Options{Seed: seed, VMs: vms})
							require.NoError(b, err)
							r, err := solvers.Solve(b.Context(), s, instance.Problem, options(b, 0))
							require.NoError(b, err)
							sums.count("proved", r.Status == solvers.Optimal || r.Status == solvers.Infeasible)
						}
					}
					b.ReportMetric(sums["proved"], "proved")
				})
			}
		}
	}
}

// BenchmarkArcFlowFlavours finds the cheapest hosts of three types for VMs of 15 flavours.
func BenchmarkArcFlowFlavours(b *testing.B) {
	for _, vms := range []int{100, 10_000} {
		random := rand.New(rand.NewPCG(1, 2))
		p := &problem.Problem{Resources: problem.Resources("cpu", "memory"), Goals: []problem.Goal{problem.Cost}}
		for i := range vms {
			cores, size := int64(2)<<random.IntN(5), i%3
			p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("v", i), Demand: []int64{cores, cores * (2 << random.IntN(3))}})
			p.Hosts = append(p.Hosts, problem.Host{
				Name: fmt.Sprint("h", i), Capacity: [][]int64{{46, 180}, {62, 244}, {94, 500}}[size], Cost: []float64{10, 13, 23}[size],
			})
		}
		b.Run(fmt.Sprint(vms), func(b *testing.B) { measure(b, mip.ArcFlow{}, p, 3*time.Second) })
	}
}

// BenchmarkAutoAgainstMIP counts, of 20 instances with rules, those on which the default solver at
// 1 s is worse than mip at 60 s. STOWAGE_TIME replaces only the 60 s.
func BenchmarkAutoAgainstMIP(b *testing.B) {
	slow := options(b, time.Minute)
	quick := slow
	quick.TimeLimit = time.Second
	var worse, better, proved float64
	for b.Loop() {
		worse, better, proved = 0, 0, 0
		for _, family := range []string{"planted", "planted-flavours", "running", "mixed", "apps"} {
			for i, vms := range []int{30, 60, 120, 250} {
				instance, err := generate.New(family, generate.Options{Seed: slow.Seed + uint64(i), VMs: vms})
				require.NoError(b, err)
				p := instance.Problem
				baseline, err := solvers.Solve(b.Context(), mip.Solver{}, p, slow)
				if errors.Is(err, mip.ErrNoHiGHS) {
					b.Skip(err)
				}
				require.NoError(b, err)
				ours, err := solvers.Solve(b.Context(), auto.Solver{}, p, quick)
				require.NoError(b, err)
				switch got, other := solvertest.RankOf(p, ours.Placement), solvertest.RankOf(p, baseline.Placement); {
				case got.Compare(other) > 0:
					worse++
					b.Logf("%s with %d VMs: auto reaches %v, and mip %v", family, len(p.VMs), got, other)
				case got.Compare(other) < 0:
					better++
				}
				if baseline.Status == solvers.Optimal {
					proved++
				}
			}
		}
	}
	b.ReportMetric(worse, "auto-worse")
	b.ReportMetric(better, "auto-better")
	b.ReportMetric(proved, "mip-proved")
}
