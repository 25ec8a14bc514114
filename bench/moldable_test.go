package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/genetic/moldable"
	"github.com/stowage-solver/stowage/instances/generate"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/auto"
)

// moldableSeeds is how many instances each figure is the mean of.
const moldableSeeds = 3

// moldableCase is a solver on one variant of the paper's set-up.
type moldableCase struct {
	solver solvers.Solver
	setUp  generate.MoldableOptions
	limit  time.Duration
	// rigid keeps the number and sizes of the VMs as they are.
	rigid bool
}

// run reports the hosts used, their bound, and the seconds of a whole solve, with its plan.
func (c moldableCase) run(b *testing.B) {
	var hosts, bound, seconds float64
	for b.Loop() {
		hosts, bound, seconds = 0, 0, 0
		for seed := range uint64(moldableSeeds) {
			c.setUp.Seed = seed + 1
			instance, err := generate.Moldable(c.setUp)
			require.NoError(b, err)
			p := instance.Problem
			if c.rigid {
				spare := make([]bool, len(p.VMs))
				for vm, home := range p.Current {
					spare[vm] = home == problem.NoHost
				}
				p = p.WithoutVMs(spare)
			}
			r, err := solvers.Solve(b.Context(), c.solver, p, options(b, c.limit))
			require.NoError(b, err)
			require.True(b, r.Status.Complete())
			hosts, bound, seconds = hosts+r.Goals[0].Value, bound+r.Goals[0].Bound, seconds+r.Elapsed.Seconds()
		}
	}
	b.ReportMetric(hosts/moldableSeeds, "hosts")
	b.ReportMetric(bound/moldableSeeds, "bound")
	b.ReportMetric(seconds/moldableSeeds, "s/solve")
}

// BenchmarkMoldable sets the GA, run until it converges, against auto with and without molding.
func BenchmarkMoldable(b *testing.B) {
	large := generate.MoldableOptions{Hosts: 5000}
	b.Run("200/ga", moldableCase{solver: moldable.Solver{}}.run)
	b.Run("200/ga-0.5s", moldableCase{solver: moldable.Solver{}, limit: time.Second / 2}.run)
	b.Run("200/rigid", moldableCase{solver: auto.Solver{}, limit: 2 * time.Second, rigid: true}.run)
	b.Run("200/auto", moldableCase{solver: auto.Solver{}, limit: 2 * time.Second}.run)
	b.Run("5000/ga", moldableCase{solver: moldable.Solver{}, setUp: large, limit: 10 * time.Second}.run)
	b.Run("5000/auto", moldableCase{solver: auto.Solver{}, setUp: large, limit: 10 * time.Second}.run)
}

// BenchmarkMoldableSweeps repeats the paper's Figures 4, 5, 7 and 8. Each run goes on until it converges.
func BenchmarkMoldableSweeps(b *testing.B) {
	for _, hosts := range []int{50, 100, 200} {
		setUp := generate.MoldableOptions{Hosts: hosts}
		b.Run(fmt.Sprint("nodes=", hosts), moldableCase{solver: moldable.Solver{}, setUp: setUp}.run)
		b.Run(fmt.Sprint("mutation-only/nodes=", hosts), moldableCase{solver: moldable.Solver{MutationOnly: true}, setUp: setUp}.run)
	}
	for _, free := range []float64{0.1, 0.15, 0.2} {
		b.Run(fmt.Sprint("free=", free), moldableCase{solver: moldable.Solver{}, setUp: generate.MoldableOptions{Free: free}}.run)
	}
	for _, services := range []int{20, 30, 40} {
		b.Run(fmt.Sprint("services=", services), moldableCase{solver: moldable.Solver{}, setUp: generate.MoldableOptions{Services: services}}.run)
	}
}
