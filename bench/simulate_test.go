package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/instances/trace"
	"github.com/stowage-solver/stowage/simulate"
	"github.com/stowage-solver/stowage/simulate/cloudsim"
	"github.com/stowage-solver/stowage/simulate/forecast"
	"github.com/stowage-solver/stowage/simulate/loop"
	"github.com/stowage-solver/stowage/simulate/policies"
	"github.com/stowage-solver/stowage/simulate/profit"
	"github.com/stowage-solver/stowage/simulate/wbf"
)

// replayUnder times a new policy on a scenario, and reports the outcome.
func replayUnder(b *testing.B, model policies.Model, s *simulate.Scenario, policy func() simulate.Policy) {
	var o *simulate.Outcome
	for b.Loop() {
		var err error
		o, err = model(b.Context(), s, policy())
		require.NoError(b, err)
	}
	b.ReportMetric(o.EnergyKWh, "kWh")
	b.ReportMetric(o.NetworkKWh, "network-kWh")
	b.ReportMetric(float64(o.Migrations), "migrations")
	b.ReportMetric(float64(o.Refused), "refused")
	b.ReportMetric(float64(o.Shutdowns), "shutdowns")
	b.ReportMetric(100*o.SLATAH, "SLATAH-%")
	b.ReportMetric(1e6*o.SLAV(), "SLAV-ppm")
	b.ReportMetric(100*o.Unserved, "unserved-%")
}

func policyNamed(b *testing.B, name string, quirks bool) func() simulate.Policy {
	return func() simulate.Policy {
		policy, err := policies.Named(name, quirks)
		require.NoError(b, err)
		return policy
	}
}

var planetLabDays = []string{"20110303", "20110306"}

func onDefaultHosts(b *testing.B, name string) *simulate.Scenario {
	loads, err := trace.Load(public(b, "traces/"+name))
	require.NoError(b, err)
	s, err := loads.Scenario(nil)
	require.NoError(b, err)
	return s
}

// BenchmarkCloudSim repeats CloudSim's experiment. A policy that is "corrected" lacks the loop's quirks.
func BenchmarkCloudSim(b *testing.B) {
	names := [][]string{
		{"auto", "lr-mmt", "thr-mmt", "mad-mmt", "iqr-mmt", "lr-mc", "lr-mu", "static", "lr-mmt/corrected", "lrr-mmt/corrected"},
		{"auto", "lr-mmt"},
	}
	for i, day := range planetLabDays {
		loads, err := trace.Load(public(b, "traces/planetlab/"+day))
		require.NoError(b, err)
		vms, percent, err := loads.Percentages()
		require.NoError(b, err)
		s := cloudsim.Scenario(vms, percent)
		for _, name := range names[i] {
			policy, corrected := strings.CutSuffix(name, "/corrected")
			b.Run(day+"/"+name, func(b *testing.B) { replayUnder(b, cloudsim.Run, s, policyNamed(b, policy, !corrected)) })
		}
	}
}

// BenchmarkPolicies replays public traces in the sound model.
func BenchmarkPolicies(b *testing.B) {
	for _, path := range []string{"planetlab/20110303", "planetlab/20110306", "bitbrains-day.tar.gz"} {
		s := onDefaultHosts(b, path)
		for _, name := range []string{"auto", "hsdp", "auto-lean", "wbf"} {
			b.Run(strings.TrimSuffix(path, ".tar.gz")+"/"+name, func(b *testing.B) { replayUnder(b, simulate.Run, s, policyNamed(b, name, false)) })
		}
	}
}

// BenchmarkHeldOut replays traces on which no constant of a policy was tuned.
func BenchmarkHeldOut(b *testing.B) {
	compare := func(group string, s *simulate.Scenario) {
		for _, name := range []string{"auto", "hsdp", "lr-mmt"} {
			b.Run(group+"/"+name, func(b *testing.B) { replayUnder(b, simulate.Run, s, policyNamed(b, name, false)) })
		}
	}
	compare("google-2011", onDefaultHosts(b, "google-2011.tar.gz"))
	for _, kind := range []string{"daily", "ehealth", "ubiquitous"} {
		loads, err := trace.Generate(kind, 1000, 288, 2)
		require.NoError(b, err)
		s, err := loads.Scenario(nil)
		require.NoError(b, err)
		compare(kind, s)
	}
}

// BenchmarkTraceLoad reads public traces.
func BenchmarkTraceLoad(b *testing.B) {
	for _, name := range []string{"planetlab/20110303", "bitbrains-day.tar.gz", "google-2011.tar.gz", "huawei"} {
		path := public(b, "traces/"+name)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := trace.Load(path)
				require.NoError(b, err)
			}
		})
	}
}

// BenchmarkLargeDay replays a day of 100,000 VMs under our own policy.
func BenchmarkLargeDay(b *testing.B) {
	loads, err := trace.Generate("daily", 100_000, 288, 1)
	require.NoError(b, err)
	s, err := loads.Scenario(nil)
	require.NoError(b, err)
	replayUnder(b, simulate.Run, s, policyNamed(b, "auto", false))
}

// BenchmarkWBF compares the policies of Vila's thesis with MMT on PlanetLab, with generated traffic. The
// baseline "mmt" is the thesis's own loop, with the last value for a forecast and MMT for a selection.
// "wpsp-alone" differs from it only in the selection.
func BenchmarkWBF(b *testing.B) {
	baseline := func(selection loop.Selection) simulate.Policy {
		last := &wbf.Forecast{Forecaster: forecast.Last{}}
		return wbf.Policy(&loop.Loop{Label: "last", Overload: last, Selection: selection, Placement: wbf.LargestFirst{}, Interval: wbf.Interval})
	}
	for _, day := range planetLabDays {
		s := onDefaultHosts(b, "planetlab/"+day)
		trace.AddTraffic(s, 1)
		run := func(name string, policy func() simulate.Policy) {
			b.Run(day+"/"+name, func(b *testing.B) { replayUnder(b, simulate.Run, s, policy) })
		}
		run("mmt", func() simulate.Policy { return baseline(loop.MMT{}) })
		run("wpsp-alone", func() simulate.Policy { return baseline(&wbf.WPSP{}) })
		for _, name := range append(wbf.Names(), "lr-mmt") {
			run(name, policyNamed(b, name, false))
		}
	}
}

// BenchmarkProfit repeats the comparison of MaxProfit, MaxUtil and MinDelay in Koutsandria's thesis.
func BenchmarkProfit(b *testing.B) {
	for i, scenario := range profit.Scenarios() {
		for _, k := range []float64{2, 6} {
			b.Run(fmt.Sprintf("scenario=%d/k=%g", i+1, k), func(b *testing.B) {
				for b.Loop() {
					for _, policy := range profit.Policies() {
						m, err := profit.Average(scenario, policy, k, 0)
						require.NoError(b, err)
						b.ReportMetric(100*m.Utilisation, fmt.Sprint(policy, "-util-%"))
						b.ReportMetric(100*m.ResponseRate, fmt.Sprint(policy, "-response-%"))
						b.ReportMetric(100*m.Profit, fmt.Sprint(policy, "-profit-%"))
						b.ReportMetric(100*m.Accepted, fmt.Sprint(policy, "-accepted-%"))
						b.ReportMetric(m.TotalProfit, fmt.Sprint(policy, "-total"))
					}
				}
			})
		}
	}
}
