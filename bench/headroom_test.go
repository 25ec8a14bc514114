package bench

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/headroom"
)

// BenchmarkSpare has no time limit, so its time is what the solver takes by itself.
func BenchmarkSpare(b *testing.B) {
	for _, family := range []string{"running", "running-full"} {
		b.Run(fmt.Sprint(family, "/500"), func(b *testing.B) {
			p, need := running(b, family, 500), headroom.Need{Spare: 1}
			r := measure(b, headroom.With(defaultSolver(b), need), p, 0)
			report, err := headroom.Check(b.Context(), p, r.Placement, need)
			require.NoError(b, err)
			require.Equal(b, headroom.Survives, report.Verdict)
			b.ReportMetric(hostsOn(p, r)-volumeBound(p), "over-volume")
		})
	}
}
