package bench

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/exact/mip"
	"github.com/stowage-solver/stowage/instances/generate"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/solvertest"
)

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
				ours, err := solvers.Solve(b.Context(), defaultSolver(b), p, quick)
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
