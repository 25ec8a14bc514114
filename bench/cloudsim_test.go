package bench

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/instances/trace"
	"github.com/stowage-solver/stowage/simulate"
	"github.com/stowage-solver/stowage/simulate/cloudsim"
	"github.com/stowage-solver/stowage/simulate/loop"
)

// BenchmarkCloudSim repeats CloudSim's experiment on PlanetLab's day 20110303, with and without the loop's quirks.
func BenchmarkCloudSim(b *testing.B) {
	folder := os.Getenv("STOWAGE_TRACES")
	if folder == "" {
		b.Skip("STOWAGE_TRACES names no folder of traces")
	}
	day, err := trace.Load(filepath.Join(folder, "planetlab", "20110303"))
	require.NoError(b, err)
	names, percent, err := day.Percentages()
	require.NoError(b, err)
	s := cloudsim.Scenario(names, percent)
	run := func(group, name string, quirks bool) {
		b.Run(group+"/"+name, func(b *testing.B) {
			var o *simulate.Outcome
			for b.Loop() {
				policy, _ := loop.Named(name, quirks)
				o, err = cloudsim.Run(b.Context(), s, policy)
				require.NoError(b, err)
			}
			b.ReportMetric(o.EnergyKWh, "kWh")
			b.ReportMetric(float64(o.Migrations), "migrations")
			b.ReportMetric(float64(o.Shutdowns), "shutdowns")
			b.ReportMetric(100*o.SLATAH, "SLATAH%")
			b.ReportMetric(100*o.SLAV(), "SLAV%")
			b.ReportMetric(100*o.Unserved, "unserved%")
		})
	}
	for _, name := range []string{"lr-mmt", "thr-mmt", "mad-mmt", "iqr-mmt", "lr-mc", "lr-mu", "static"} {
		run("quirks", name, true)
	}
	run("corrected", "lr-mmt", false)
	run("corrected", "lrr-mmt", false)
}
