package bench

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stowage-solver/stowage/problem"
)

// BenchmarkFlavours packs 10,000 VMs of 15 awkward sizes on 3 types of host.
func BenchmarkFlavours(b *testing.B) {
	for seed := range uint64(3) {
		for _, goal := range []problem.Goal{problem.Hosts, problem.Cost} {
			b.Run(fmt.Sprint(goal.Name(), "/", seed), func(b *testing.B) {
				random := rand.New(rand.NewPCG(seed, 15))
				p := &problem.Problem{Resources: problem.Resources("cpu", "memory"), Goals: []problem.Goal{goal}}
				types := []problem.Host{
					{Capacity: []int64{48, 192}, Cost: 1}, {Capacity: []int64{64, 512}, Cost: 1.7}, {Capacity: []int64{96, 256}, Cost: 1.8},
				}
				for h := range 6000 {
					p.Hosts = append(p.Hosts, types[h%3])
					p.Hosts[h].Name = fmt.Sprint("host-", h)
				}
				flavours := make([][]int64, 15)
				for i := range flavours {
					cpus := 2 + random.Int64N(12*int64(seed+1))
					flavours[i] = []int64{cpus, cpus * (1 + random.Int64N(8))}
				}
				for vm := range 10_000 {
					p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("vm-", vm), Demand: flavours[random.IntN(len(flavours))]})
				}
				r := measure(b, defaultSolver(b), p, 2*time.Second)
				b.ReportMetric(r.Goals[0].Value-r.Goals[0].Bound, "over-bound")
			})
		}
	}
}
