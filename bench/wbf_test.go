package bench

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/instances/trace"
	"github.com/stowage-solver/stowage/simulate"
	"github.com/stowage-solver/stowage/simulate/forecast"
	"github.com/stowage-solver/stowage/simulate/loop"
	"github.com/stowage-solver/stowage/simulate/wbf"
)

// BenchmarkWBF compares the policies of Vila's thesis with MMT on PlanetLab, with generated traffic. The
// baseline "mmt" is the thesis's own loop, with the last value for a forecast and MMT for a selection.
// "wpsp-alone" differs from it only in the selection.
func BenchmarkWBF(b *testing.B) {
	folder := os.Getenv("STOWAGE_TRACES")
	if folder == "" {
		b.Skip("STOWAGE_TRACES names no folder of traces")
	}
	policy := func(name string) simulate.Policy {
		if p, known := wbf.Named(name); known {
			return p
		}
		if p, known := loop.Named(name, false); known {
			return p
		}
		last := &wbf.Forecast{Forecaster: forecast.Last{}}
		selection := map[string]loop.Selection{"mmt": loop.MMT{}, "wpsp-alone": &wbf.WPSP{}}[name]
		return wbf.Policy(&loop.Loop{Label: name, Overload: last, Selection: selection, Placement: wbf.LargestFirst{}, Interval: wbf.Interval})
	}
	for _, day := range []string{"20110303", "20110306"} {
		loads, err := trace.Load(filepath.Join(folder, "planetlab", day))
		require.NoError(b, err)
		s, err := loads.Scenario(nil)
		require.NoError(b, err)
		trace.AddTraffic(s, 1)
		for _, name := range append([]string{"lr-mmt", "mmt", "wpsp-alone"}, wbf.Names()...) {
			b.Run(day+"/"+name, func(b *testing.B) {
				var o *simulate.Outcome
				for b.Loop() {
					o, err = simulate.Run(b.Context(), s, policy(name))
					require.NoError(b, err)
				}
				b.ReportMetric(o.EnergyKWh, "kWh")
				b.ReportMetric(o.NetworkKWh, "network-kWh")
				b.ReportMetric(float64(o.Migrations), "migrations")
				b.ReportMetric(float64(o.Refused), "refused")
				b.ReportMetric(100*o.SLATAH, "SLATAH-%")
				b.ReportMetric(100*o.Unserved, "unserved-%")
			})
		}
	}
}
