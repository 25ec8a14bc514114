package bench

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/online"
	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/plan/replay"
	"github.com/stowage-solver/stowage/problem"
)

// numaCluster fills hosts of two NUMA nodes to about 80%, and returns twice as many VMs as run.
func numaCluster(b *testing.B, hosts int) (*online.Cluster, []online.VM) {
	c, err := online.New(problem.Resources("cpu", "memory"), online.Options{})
	require.NoError(b, err)
	for h := range hosts {
		require.NoError(b, c.AddHost(problem.Host{Name: fmt.Sprint("host-", h), Capacity: []int64{64, 256}, Cells: [][]int64{{32, 128}, {32, 128}}}))
	}
	vms, random := make([]online.VM, 23*hosts), rand.New(rand.NewPCG(1, 1))
	for i := range vms {
		cpus := int64(1) << random.IntN(4)
		vms[i] = online.VM{Name: fmt.Sprint("vm-", i), Demand: []int64{cpus, cpus << (1 + random.IntN(3))}, Cells: 1 + int(cpus/8)}
	}
	for _, vm := range vms[:len(vms)/2] {
		_, err := c.Place(vm)
		require.NoError(b, err)
	}
	return c, vms
}

// BenchmarkChurnInCells removes a VM and places another, on 5,000 hosts.
func BenchmarkChurnInCells(b *testing.B) {
	c, vms := numaCluster(b, 5000)
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		if c.Remove(vms[i%len(vms)].Name) != nil {
			b.Fatal("a VM is lost")
		}
		if _, err := c.Place(vms[(i+len(vms)/2)%len(vms)]); err != nil {
			b.Fatal(err)
		}
	}
}

// planWalk plans and replays the way to where random moves lead, each allowed at its turn and of a
// VM that has not yet moved.
func planWalk(b *testing.B, p *problem.Problem, moves int) {
	m, err := problem.Compile(p)
	require.NoError(b, err)
	s, random := problem.NewState(m), rand.New(rand.NewPCG(1, 1))
	s.Adopt(p.Start())
	for tries := 0; s.Moved() < moves && tries < 200*moves; tries++ {
		if u, h := problem.Unit(random.IntN(m.Units())), problem.HostID(random.IntN(m.Hosts())); s.Host(u) == m.Home(u) && s.Accepts(u, h) {
			s.Move(u, h)
		}
	}
	end := s.Snapshot()
	var made *plan.Plan
	b.Run("plan", func(b *testing.B) {
		for b.Loop() {
			made, err = plan.Make(b.Context(), m, end, plan.Options{})
			require.NoError(b, err)
		}
		b.ReportMetric(float64(made.Moves()), "moves")
		b.ReportMetric(float64(len(made.Waves())), "waves")
	})
	b.Run("replay", func(b *testing.B) {
		if made == nil {
			b.Skip("there is no plan")
		}
		for b.Loop() {
			require.Empty(b, replay.Check(p, made, end))
		}
	})
}

func BenchmarkPlanInCells(b *testing.B) {
	for _, hosts := range []int{100, 5000} {
		b.Run(fmt.Sprint(hosts, "-hosts"), func(b *testing.B) {
			c, _ := numaCluster(b, hosts)
			planWalk(b, c.Snapshot(), 2*hosts)
		})
	}
}

// BenchmarkPlanUnderContestRules plans under spread, depends and transient, on some ROADEF instances.
func BenchmarkPlanUnderContestRules(b *testing.B) {
	folder := public(b, "roadef")
	for _, name := range []string{"a2_3", "b_1", "b_4"} {
		b.Run(name, func(b *testing.B) {
			p := loadContest(b, folder, name)
			planWalk(b, p, len(p.VMs)/2)
		})
	}
}
