package bench

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/simulate/profit"
)

// BenchmarkProfit repeats the comparison of MaxProfit, MaxUtil and MinDelay in Koutsandria's thesis.
func BenchmarkProfit(b *testing.B) {
	for i, scenario := range profit.Scenarios() {
		for _, k := range []float64{2, 6} {
			for _, policy := range profit.Policies() {
				b.Run(fmt.Sprintf("scenario=%d/k=%g/%s", i+1, k, policy), func(b *testing.B) {
					var m profit.Metrics
					for b.Loop() {
						var err error
						m, err = profit.Average(scenario, policy, k, 0)
						require.NoError(b, err)
					}
					b.ReportMetric(100*m.Utilisation, "util-%")
					b.ReportMetric(100*m.ResponseRate, "response-%")
					b.ReportMetric(100*m.Profit, "profit-%")
					b.ReportMetric(100*m.Accepted, "accepted-%")
					b.ReportMetric(m.TotalProfit, "total-profit")
				})
			}
		}
	}
}
