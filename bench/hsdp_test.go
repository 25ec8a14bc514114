package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/instances/trace"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/simulate"
	"github.com/stowage-solver/stowage/simulate/hsdp"
)

// hsdpPairs is the set-up of sections 6.3.2 and 6.4 of Rahman's thesis: a day of 1,000 VMs of 5 cores on hosts of 10.
// A third are critical, with a use of low to low+0.1; a third are nearly idle; a third are between. As the
// thesis counts 70% as a VM's limit, one at that use asks for its whole size. A share of the VMs leave early.
func hsdpPairs(low, early float64) *simulate.Scenario {
	const vms, size, steps = 1000, 5000, 288
	random := rand.New(rand.NewPCG(1, 9))
	p := &problem.Problem{Resources: problem.Resources("cpu")}
	s := &simulate.Scenario{Fleet: simulate.Fleet{Problem: p, Step: 300}}
	for i := range vms {
		kind := random.IntN(3)
		use := [...]float64{low, 0.1, 0.45}[kind] + 0.1*random.Float64()
		cpu := make([]float32, steps)
		for step := range cpu {
			cpu[step] = float32(size * (use + 0.1*(random.Float64()-0.5)) / heuristics.CriticalThreshold)
		}
		if leaves := 24 + random.IntN(120); random.Float64() < early {
			cpu = cpu[:leaves]
		}
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("vm", i), Demand: []int64{size}, Critical: []bool{kind == 0}, MoveSeconds: 20})
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("host", i), Capacity: []int64{2 * size}})
		s.Loads, s.Machines = append(s.Loads, simulate.Load{CPU: cpu}), append(s.Machines, simulate.Machine{Watts: []float64{94, 135}})
	}
	return s
}

// hsdpMeter adds up the sizes of the VMs marked critical, and the CPU that their caps let them have.
type hsdpMeter struct {
	simulate.Policy
	loads        []simulate.Load
	given, sizes float64
}

func (m *hsdpMeter) Decide(ctx context.Context, c *simulate.Cluster) (simulate.Decision, error) {
	decision, err := m.Policy.Decide(ctx, c)
	for vm := range problem.VMID(len(decision.Caps)) {
		if asked, present := m.loads[vm].At(c.Now); present && slices.Contains(c.Problem.VMs[vm].Critical, true) {
			m.given, m.sizes = m.given+min(asked, decision.Caps[vm]), m.sizes+c.Size(vm)
		}
	}
	return decision, err
}

func hsdpCompare(b *testing.B, title string, s *simulate.Scenario, names ...string) {
	for _, name := range names {
		b.Run(title+"/"+name, func(b *testing.B) {
			for b.Loop() {
				policy, known := hsdp.Named(name)
				require.True(b, known)
				meter := &hsdpMeter{Policy: policy, loads: s.Loads}
				o, err := simulate.Run(b.Context(), s, meter)
				require.NoError(b, err)
				hosts := 0
				for _, point := range o.Timeline {
					hosts += point.Hosts
				}
				if meter.sizes > 0 {
					b.ReportMetric(100*meter.given/meter.sizes, "critical-%-of-size")
				}
				b.ReportMetric(float64(hosts)/float64(len(o.Timeline)), "hosts")
				b.ReportMetric(o.EnergyKWh, "kWh")
				b.ReportMetric(float64(o.Migrations), "migrations")
				b.ReportMetric(100*o.Unserved, "unserved-%")
			}
		})
	}
}

// BenchmarkHSDPLending compares CSVP and DAVM with FFD, for low, medium and highly critical VMs.
func BenchmarkHSDPLending(b *testing.B) {
	for _, low := range []float64{0.7, 0.8, 0.9} {
		hsdpCompare(b, fmt.Sprint("use=", low), hsdpPairs(low, 0), "ffd-fixed", "ffd-dtvm", "csvp-dtvm", "ffd-davm")
	}
}

// BenchmarkHSDPRepacking shows what DRVM wins back when half of the VMs leave early.
func BenchmarkHSDPRepacking(b *testing.B) {
	hsdpCompare(b, "early=0.5", hsdpPairs(0.9, 0.5), "csvp-dtvm", "ffd-davm", "ffd-drvm", "hsdp-sla")
}

// BenchmarkHSDPScenarios adds one technique at a time on loads like those of section 6.5.
func BenchmarkHSDPScenarios(b *testing.B) {
	for _, kind := range []string{"ehealth", "ubiquitous"} {
		generated, err := trace.Generate(kind, 1000, 288, 1)
		require.NoError(b, err)
		s, err := generated.Scenario(nil)
		require.NoError(b, err)
		hsdpCompare(b, kind, s, "ffd-fixed", "ffd-dtvm", "ffd-davm", "ffd-drvm", "hsdp")
	}
}
