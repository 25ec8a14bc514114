package bench

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/explain"
	"github.com/stowage-solver/stowage/problem"
)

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
