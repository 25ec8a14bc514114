package bench

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/exact/bnb"
	"github.com/stowage-solver/stowage/instances/generate"
	"github.com/stowage-solver/stowage/solvers"
)

// BenchmarkSmallProofs counts how many of ten small problems end with a proof, with no time limit.
func BenchmarkSmallProofs(b *testing.B) {
	for _, s := range []solvers.Solver{bnb.Solver{}, defaultSolver(b)} {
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
