package generate_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/instances/generate"
	"github.com/stowage-solver/stowage/problem"
)

func mustNew(t testing.TB, family string, o generate.Options) *generate.Instance {
	t.Helper()
	instance, err := generate.New(family, o)
	require.NoError(t, err)
	return instance
}

func TestEveryFamilyIsValidAndItsPlantedPlacementComplete(t *testing.T) {
	for _, family := range generate.Families() {
		t.Run(family.Name, func(t *testing.T) {
			for _, vms := range []int{1, 2, 5, 13, 100, 1000} {
				for seed := range uint64(4) {
					instance := mustNew(t, family.Name, generate.Options{Seed: seed, VMs: vms})
					p := instance.Problem
					require.NoError(t, p.Validate())
					assert.InDelta(t, vms, len(p.VMs), 35+0.15*float64(vms))
					start, err := problem.Check(p, p.Start())
					require.NoError(t, err)
					require.Empty(t, start.Violations)
					if instance.Planted != nil {
						verdict, err := problem.Check(p, *instance.Planted)
						require.NoError(t, err)
						require.True(t, verdict.Complete(), "%d VMs, seed %d: %+v", vms, seed, verdict)
					}
				}
			}
		})
	}
}

func TestTheSeedDecidesTheInstance(t *testing.T) {
	for _, family := range generate.Families() {
		first := mustNew(t, family.Name, generate.Options{Seed: 1, VMs: 200})
		assert.Equal(t, first, mustNew(t, family.Name, generate.Options{Seed: 1, VMs: 200}), family.Name)
		assert.NotEqual(t, first, mustNew(t, family.Name, generate.Options{Seed: 2, VMs: 200}), family.Name)
	}
}

// shares returns, for each planted host, the share of each resource that is in use.
func shares(instance *generate.Instance) [][]float64 {
	var all [][]float64
	for h, load := range instance.Problem.Loads(*instance.Planted) {
		if !instance.Planted.On[h] {
			continue
		}
		var host []float64
		for r, capacity := range instance.Problem.Hosts[h].Capacity {
			host = append(host, float64(load[r])/float64(capacity))
		}
		all = append(all, host)
	}
	return all
}

func TestPlantedHostsAreFull(t *testing.T) {
	for family, least := range map[string]float64{"planted": 0.97, "planted-flavours": 0.97, "triplet": 1} {
		instance := mustNew(t, family, generate.Options{VMs: 900})
		used := shares(instance)
		assert.GreaterOrEqual(t, slices.Min(slices.Concat(used...)), least, family)
		assert.Greater(t, len(instance.Problem.Hosts), len(used), family)
	}
}

func TestRunningHostsAreAsFullAsStated(t *testing.T) {
	for family, want := range map[string][2]float64{"running": {0.35, 0.75}, "running-full": {0.70, 0.95}} {
		instance := mustNew(t, family, generate.Options{Hosts: 300})
		assert.Equal(t, instance.Planted.Host, instance.Problem.Current)
		assert.InDelta(t, 15, float64(len(instance.Problem.VMs))/300, 1.5, family)
		used := shares(instance)
		require.Len(t, used, 300)
		for _, host := range used {
			require.GreaterOrEqual(t, slices.Max(host), want[0], family)
			require.LessOrEqual(t, slices.Max(host), want[1], family)
		}
	}
}

func TestPlantedHasDistinctSizesAndEveryKindOfRule(t *testing.T) {
	p := mustNew(t, "planted", generate.Options{VMs: 100}).Problem
	sizes, kinds := map[string]bool{}, map[string]bool{}
	for _, vm := range p.VMs {
		sizes[fmt.Sprint(vm.Demand)] = true
		kinds["pin"] = kinds["pin"] || vm.Pinned
	}
	for _, rule := range p.Rules {
		kind := rule.Name()
		switch rule := rule.(type) {
		case problem.Together:
			kind += "/" + rule.Per
		case problem.Apart:
			kind += "/" + rule.Per
		}
		kinds[kind] = true
	}
	assert.Len(t, sizes, 100)
	for _, kind := range []string{"pin", "together/", "together/zone", "apart/", "apart/zone", "apart/rack", "avoid", "only", "never"} {
		assert.True(t, kinds[kind], kind)
	}
}

func TestPairedClassesFollowTheirDesign(t *testing.T) {
	for _, vm := range mustNew(t, "correlated", generate.Options{}).Problem.VMs {
		assert.InDelta(t, vm.Demand[2], vm.Demand[3], 10)
	}
	for _, vm := range mustNew(t, "Anti-Correlated", generate.Options{}).Problem.VMs {
		assert.InDelta(t, 120, vm.Demand[0]+vm.Demand[1], 10)
	}
}

func TestSizesAreHonoured(t *testing.T) {
	p := mustNew(t, "planted", generate.Options{VMs: 77, Hosts: 40, Resources: 6}).Problem
	assert.Equal(t, []int{77, 40, 6}, []int{len(p.VMs), len(p.Hosts), len(p.Resources)})
}

func TestBadRequestsAreRefused(t *testing.T) {
	for _, c := range []struct {
		family  string
		options generate.Options
		want    string
	}{
		{"plant", generate.Options{}, `unknown family "plant": choose one of uniform,`},
		{"fleet", generate.Options{VMs: 1 << 30}, "number of VMs"},
		{"fleet", generate.Options{Hosts: -1}, "number of hosts is -1"},
		{"fleet", generate.Options{Resources: 1000}, "number of resources"},
		{"fleet", generate.Options{VMs: generate.MaxVMs, Resources: generate.MaxResources}, "too many"},
		{"running", generate.Options{Hosts: generate.MaxHosts}, "number of hosts"},
		{"running", generate.Options{VMs: 10, Hosts: 10}, "not both"},
		{"apps", generate.Options{Resources: 3}, "always has 2 resources"},
		{"planted", generate.Options{VMs: 100, Hosts: 3}, "3 hosts are too few"},
	} {
		_, err := generate.New(c.family, c.options)
		assert.ErrorContains(t, err, c.want)
	}
}

func BenchmarkFleet(b *testing.B) {
	for _, vms := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(vms), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				mustNew(b, "fleet", generate.Options{VMs: vms})
			}
		})
	}
}

func ExampleNew() {
	instance, err := generate.New("triplet", generate.Options{Seed: 1, VMs: 60})
	if err != nil {
		panic(err)
	}
	p := instance.Problem
	fmt.Println(len(p.VMs), "VMs fit on", problem.Hosts.Value(p, *instance.Planted), "hosts")
	// Output: 60 VMs fit on 20 hosts
}
