package bench

import (
	"fmt"
	"testing"
	"time"
)

// BenchmarkMix reports how far the cost of the fleet bought is above its lower bound.
func BenchmarkMix(b *testing.B) {
	for _, pods := range []int{500, 5000} {
		b.Run(fmt.Sprint(pods), func(b *testing.B) {
			p := generated(b, "mix", pods).Problem
			cost := measure(b, defaultSolver(b), p, 5*time.Second).Goals[0]
			b.ReportMetric(float64(len(p.Hosts)), "offered")
			b.ReportMetric(cost.Value, "cost")
			b.ReportMetric(100*(cost.Value/cost.Bound-1), "over-bound-%")
		})
	}
}
