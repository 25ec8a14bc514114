package bench

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/internal/report"
	"github.com/stowage-solver/stowage/solvers"
)

func BenchmarkReport(b *testing.B) {
	for _, hosts := range []int{20, 5000} {
		b.Run(fmt.Sprint(hosts), func(b *testing.B) {
			p := running(b, "running", hosts)
			result, err := solvers.Solve(b.Context(), defaultSolver(b), p, solvers.Options{TimeLimit: 4 * time.Second})
			require.NoError(b, err)
			var page bytes.Buffer
			for b.Loop() {
				page.Reset()
				require.NoError(b, report.Write(&page, report.Page{Problem: p, Result: result}))
			}
			b.ReportMetric(float64(page.Len())/1e3, "kB")
			b.ReportMetric(float64(len(p.VMs)), "VMs")
			b.ReportMetric(float64(len(result.Plan.Steps)), "steps")
		})
	}
}
