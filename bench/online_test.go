package bench

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/online"
	"github.com/stowage-solver/stowage/problem"
)

func BenchmarkMillion(b *testing.B) {
	p := generated(b, "fleet", 1_000_000).Problem
	b.Run("distinct-with-rules", func(b *testing.B) { measure(b, heuristics.FFD, p, 0) })
	p.Rules = nil
	b.Run("distinct", func(b *testing.B) { measure(b, heuristics.FFD, p, 0) })
	for vm := range p.VMs {
		p.VMs[vm].Demand = p.VMs[vm%100].Demand
	}
	b.Run("100-sizes", func(b *testing.B) { measure(b, heuristics.FFD, p, 0) })
}

func onlineCluster(b *testing.B, hosts int, capacity []int64, o online.Options) *online.Cluster {
	c, err := online.New(problem.Resources("cpu", "memory"), o)
	require.NoError(b, err)
	for h := range hosts {
		labels := map[string]string{"zone": fmt.Sprint(h % 3), "rack": fmt.Sprint(h / 20)}
		require.NoError(b, c.AddHost(problem.Host{Name: fmt.Sprint("host-", h), Capacity: capacity, Labels: labels}))
	}
	return c
}

// BenchmarkChurn removes a VM and places another, on 5,000 hosts that are 80% full. A third of the
// VMs are under 1,000 rules.
func BenchmarkChurn(b *testing.B) {
	byName := map[string]heuristics.Policy{"default": nil, "ff": heuristics.Fit{}, "bf": heuristics.Fit{Choice: heuristics.BestFit}}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		b.Run(name, func(b *testing.B) {
			const groups = 1000
			c, random := onlineCluster(b, 5000, []int64{64, 256}, online.Options{Policy: byName[name]}), rand.New(rand.NewPCG(1, 1))
			for g := range groups {
				name := fmt.Sprint("group-", g)
				rules := []online.Rule{
					online.Apart(name, 1, ""), online.Apart(name, 2, "rack"), online.Avoid(name, fmt.Sprint("group-", (g+1)%groups)),
					online.Only(name, map[string]string{"zone": fmt.Sprint(g % 3)}),
				}
				require.NoError(b, c.AddRule(name, rules[g%len(rules)]))
			}
			vms := make([]online.VM, 120_000)
			for i := range vms {
				cpus := int64(1) << random.IntN(4)
				vms[i] = online.VM{Name: fmt.Sprint("vm-", i), Demand: []int64{cpus, cpus << (1 + random.IntN(3))}}
				if i%3 == 0 {
					vms[i].Groups = []string{fmt.Sprint("group-", i/3%groups)}
				}
			}
			const running = 58_000
			for _, vm := range vms[:running] {
				_, err := c.Place(vm)
				require.NoError(b, err)
			}
			b.ReportAllocs()
			for b.Loop() {
				going, coming := random.IntN(running), running+random.IntN(len(vms)-running)
				vms[going], vms[coming] = vms[coming], vms[going]
				if err := c.Remove(vms[coming].Name); err != nil {
					b.Fatal(err)
				}
				if _, err := c.Place(vms[going]); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "pairs/s")
		})
	}
}

// traceEvent is the arrival or the end of a VM.
type traceEvent struct {
	at      float64
	vm      online.VM
	arrives bool
}

// BenchmarkArrivals replays Huawei's trace on hosts of 80 CPUs and 180 GB.
// It reports host-hours above the volume bound.
func BenchmarkArrivals(b *testing.B) {
	events := readArrivals(b)
	run := func(name string, policy heuristics.Policy, lifetime func(time.Duration) time.Duration) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				used, bound := hostHours(b, events, policy, lifetime)
				b.ReportMetric(used-bound, "excess-host-hours")
				b.ReportMetric(bound, "bound")
			}
		})
	}
	unknown, random := func(time.Duration) time.Duration { return 0 }, rand.New(rand.NewPCG(1, 1))
	run("default", nil, unknown)
	run("default-lifetimes", nil, func(exact time.Duration) time.Duration { return exact })
	run("default-rough-lifetimes", nil, func(exact time.Duration) time.Duration {
		return time.Duration(float64(exact) * math.Exp2(random.NormFloat64()))
	})
	for _, name := range []string{"ff", "nf", "bf", "wf", "hbf", "csvp", "aiatp"} {
		if policy, is := solverNamed(b, name).(heuristics.Policy); is {
			run(name, policy, unknown)
		}
	}
}

// readArrivals reads the columns vmid, cpu, mem, at and lt.
func readArrivals(b *testing.B) []traceEvent {
	rows := readCSV(b, public(b, "traces/huawei/Huawei-East-1-lt.csv"))
	var events []traceEvent
	for _, row := range rows[1:] {
		var numbers [5]float64
		for i := range numbers {
			var err error
			numbers[i], err = strconv.ParseFloat(row[i], 64)
			require.NoError(b, err)
		}
		at, lifetime := numbers[3], numbers[4]+0.001
		vm := online.VM{Name: row[0], Demand: []int64{int64(numbers[1]), int64(numbers[2])}, Lifetime: time.Duration(lifetime * 1e9)}
		events = append(events, traceEvent{at, vm, true}, traceEvent{at + lifetime, vm, false})
	}
	slices.SortStableFunc(events, func(a, b traceEvent) int { return cmp.Compare(a.at, b.at) })
	return events
}

func hostHours(b *testing.B, events []traceEvent, policy heuristics.Policy, lifetime func(time.Duration) time.Duration) (used, bound float64) {
	var now, cpus, memory float64
	clock := func() time.Time { return time.Unix(0, int64(now*1e9)) }
	c, residents := onlineCluster(b, 300, []int64{80, 180}, online.Options{Policy: policy, Now: clock}), map[string]int{}
	for _, e := range events {
		hours := (e.at - now) / 3600
		used, bound = used+float64(len(residents))*hours, bound+math.Ceil(max(cpus/80, memory/180))*hours
		now = e.at
		host, _ := c.Host(e.vm.Name)
		var err error
		sign := -1
		if e.arrives {
			e.vm.Lifetime, sign = lifetime(e.vm.Lifetime), 1
			host, err = c.Place(e.vm)
		} else {
			err = c.Remove(e.vm.Name)
		}
		if err != nil {
			b.Fatal(err)
		}
		cpus, memory = cpus+float64(sign)*float64(e.vm.Demand[0]), memory+float64(sign)*float64(e.vm.Demand[1])
		if residents[host] += sign; residents[host] == 0 {
			delete(residents, host)
		}
	}
	return used, bound
}
