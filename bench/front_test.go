package bench

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/front"
	"github.com/stowage-solver/stowage/headroom"
	"github.com/stowage-solver/stowage/solvers"
)

// BenchmarkFront finds hosts against moves with no time limit.
func BenchmarkFront(b *testing.B) {
	for _, size := range []struct{ hosts, spare int }{{20, 0}, {500, 0}, {500, 1}, {2000, 0}} {
		b.Run(fmt.Sprintf("%d/spare=%d", size.hosts, size.spare), func(b *testing.B) {
			p := running(b, "running", size.hosts)
			var found *front.Front
			for b.Loop() {
				var err error
				found, err = front.Find(b.Context(), defaultSolver(b), p, front.Options{Need: headroom.Need{Spare: size.spare}})
				require.NoError(b, err)
			}
			proved := 0
			for _, point := range found.Points {
				if point.Status == solvers.Optimal {
					proved++
				}
			}
			b.ReportMetric(float64(len(found.Points)), "points")
			b.ReportMetric(float64(proved), "proved")
		})
	}
}
