package bench

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/explain"
	"github.com/stowage-solver/stowage/front"
	"github.com/stowage-solver/stowage/headroom"
	"github.com/stowage-solver/stowage/internal/report"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/auto"
)

// BenchmarkSpare has no time limit, so its time is what the solver takes by itself.
func BenchmarkSpare(b *testing.B) {
	for _, family := range []string{"running", "running-full"} {
		b.Run(fmt.Sprint(family, "/500"), func(b *testing.B) {
			p, need := running(b, family, 500), headroom.Need{Spare: 1}
			r := measure(b, headroom.With(auto.Solver{}, need), p, 0)
			report, err := headroom.Check(b.Context(), p, r.Placement, need)
			require.NoError(b, err)
			require.Equal(b, headroom.Survives, report.Verdict)
			b.ReportMetric(hostsOn(p, r)-volumeBound(p), "over-volume")
		})
	}
}

// BenchmarkExplain times each question about some 31,000 running VMs, without the solve.
func BenchmarkExplain(b *testing.B) {
	p := running(b, "running-full", 2000)
	giant := problem.VM{Name: "giant", Demand: make([]int64, len(p.Resources))}
	for _, host := range p.Hosts {
		if slices.Compare(host.Capacity, giant.Demand) > 0 {
			giant.Demand = host.Capacity
		}
	}
	p.VMs, p.Current = append(p.VMs, giant), append(p.Current, problem.NoHost)
	ask := func(name string, question func(*explain.Explainer)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				e, err := explain.New(p, explain.Answer{Placement: p.Start()})
				require.NoError(b, err)
				question(e)
			}
		})
	}
	ask("placed-vm", func(e *explain.Explainer) { e.VM(b.Context(), 0) })
	ask("waiting-vm", func(e *explain.Explainer) { require.NotEmpty(b, e.VM(b.Context(), problem.VMID(len(p.VMs)-1)).Changes) })
	ask("host", func(e *explain.Explainer) {
		_, err := e.Host(b.Context(), 0)
		require.NoError(b, err)
	})
	b.Run("solve-for-150ms", func(b *testing.B) {
		for b.Loop() {
			_, err := explain.Solve(b.Context(), p, explain.Answer{}, 150*time.Millisecond)
			require.NoError(b, err)
		}
	})
	b.Run("conflict", func(b *testing.B) {
		pair, impossible := []problem.VMID{0, problem.VMID(len(p.VMs) - 1)}, *p
		impossible.Rules = append(slices.Clone(p.Rules), problem.Apart{VMs: pair, Per: "zone"}, problem.Together{VMs: pair, Per: "zone"})
		for b.Loop() {
			require.NotNil(b, explain.FindConflict(b.Context(), &impossible, p.Start(), explain.DefaultWork))
		}
	})
}

// BenchmarkMix reports how far the cost of the fleet bought is above its lower bound.
func BenchmarkMix(b *testing.B) {
	for _, pods := range []int{500, 5000} {
		b.Run(fmt.Sprint(pods), func(b *testing.B) {
			p := generated(b, "mix", pods).Problem
			cost := measure(b, auto.Solver{}, p, 5*time.Second).Goals[0]
			b.ReportMetric(float64(len(p.Hosts)), "offered")
			b.ReportMetric(100*(cost.Value/cost.Bound-1), "over-bound-%")
		})
	}
}

// BenchmarkFront finds hosts against moves with no time limit.
func BenchmarkFront(b *testing.B) {
	for _, size := range []struct{ hosts, spare int }{{20, 0}, {500, 0}, {500, 1}, {2000, 0}} {
		b.Run(fmt.Sprintf("%d/spare=%d", size.hosts, size.spare), func(b *testing.B) {
			p := running(b, "running", size.hosts)
			var found *front.Front
			for b.Loop() {
				var err error
				found, err = front.Find(b.Context(), auto.Solver{}, p, front.Options{Need: headroom.Need{Spare: size.spare}})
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

func BenchmarkReport(b *testing.B) {
	for _, hosts := range []int{20, 5000} {
		b.Run(fmt.Sprint(hosts), func(b *testing.B) {
			p := running(b, "running", hosts)
			result, err := solvers.Solve(b.Context(), auto.Solver{}, p, solvers.Options{TimeLimit: 4 * time.Second})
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
