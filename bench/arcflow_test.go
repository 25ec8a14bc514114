package bench

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/exact/mip"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// solveByArcFlow returns nil for a problem that is refused.
func solveByArcFlow(b *testing.B, p *problem.Problem) *solvers.Result {
	r, err := solvers.Solve(b.Context(), mip.ArcFlow{}, p, options(b, 3*time.Second))
	if errors.Is(err, mip.ErrNoHiGHS) {
		b.Skip(err)
	}
	if !errors.Is(err, solvers.ErrInvalid) {
		require.NoError(b, err)
	}
	return r
}

// BenchmarkArcFlowProofs counts the instances that arcflow proves, by default those of 20 items in 3 dimensions.
func BenchmarkArcFlowProofs(b *testing.B) {
	folder := os.Getenv("STOWAGE_INSTANCES")
	if folder == "" {
		b.Skip("set STOWAGE_INSTANCES to a folder of instances")
	}
	files := findFiles(b, folder, cmp.Or(os.Getenv("STOWAGE_MATCH"), "class*_20_3_*.vbp"))
	require.NotEmpty(b, files)
	var sums totals
	for b.Loop() {
		sums = totals{"files": float64(len(files))}
		for _, file := range files {
			p, began := load(b, file.path), time.Now()
			r := solveByArcFlow(b, p)
			sums["slowest-s"] = max(sums["slowest-s"], time.Since(began).Seconds())
			sums.count("refused", r == nil)
			sums.count("proved", r != nil && r.Status == solvers.Optimal)
			if r != nil && file.best != nil {
				require.LessOrEqual(b, r.Goals[0].Bound, file.best.known, file.path)
			}
		}
	}
	for unit, sum := range sums {
		b.ReportMetric(sum, unit)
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
		b.Run(fmt.Sprint(vms), func(b *testing.B) {
			var r *solvers.Result
			for b.Loop() {
				r = solveByArcFlow(b, p)
			}
			require.NotNil(b, r)
			b.ReportMetric(r.Goals[0].Value, "cost")
			b.ReportMetric(r.Goals[0].Bound, "bound")
		})
	}
}
