package bench

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/instances/trace"
	"github.com/stowage-solver/stowage/simulate"
	"github.com/stowage-solver/stowage/simulate/auto"
)

// BenchmarkLargeDay replays a day of 100,000 VMs under our own policy.
func BenchmarkLargeDay(b *testing.B) {
	load, err := trace.Generate("daily", 100_000, 288, 1)
	require.NoError(b, err)
	s, err := load.Scenario(nil)
	require.NoError(b, err)
	for b.Loop() {
		o, err := simulate.Run(b.Context(), s, auto.New())
		require.NoError(b, err)
		b.ReportMetric(o.EnergyKWh, "kWh")
		b.ReportMetric(100*o.Unserved, "unserved-%")
	}
}
