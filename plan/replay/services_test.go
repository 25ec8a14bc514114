package replay_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/plan/replay"
	"github.com/stowage-solver/stowage/problem"
)

// served sums what a service's VMs serve at one instant.
func (b brute) served(service problem.Service, begun, ended uint) (served int64) {
	for _, vm := range service.VMs {
		up, size := b.p.Home(vm) != none, slices.Clone(b.p.VMs[vm].Demand)
		for i, step := range b.steps {
			if step.VM != vm || !has(begun, i) {
				continue
			}
			up = step.Action != plan.Stop && (has(ended, i) || step.Action == plan.Migrate || step.Action == plan.Resize)
			for r, quantity := range step.Size {
				if has(ended, i) || quantity < size[r] {
					size[r] = quantity
				}
			}
		}
		if up {
			served += service.Share(size)
		}
	}
	return served
}

// churn returns a service on roomy hosts, and random steps with random edges.
func churn(seed uint64) (*problem.Problem, []plan.Step) {
	dice := rand.New(rand.NewPCG(seed, 3))
	draw := func() []int64 { return []int64{1 + dice.Int64N(6), 1 + dice.Int64N(6)} }
	p := &problem.Problem{Resources: problem.Resources("cpu", "memory")}
	service := problem.Service{Label: "web", Min: []int64{1, 1}, Max: []int64{6, 6}, Per: []float64{1, 1}, Rate: float64(1 + dice.IntN(7))}
	if seed%3 == 0 {
		service.Per, service.Table = nil, []problem.SizedRate{{Size: service.Min, Rate: 1}, {Size: draw(), Rate: 3}, {Size: draw(), Rate: 4}}
	}
	const vms, hosts = 4, 12
	for h := range hosts {
		p.Hosts = append(p.Hosts, problem.Host{Name: string(rune('a' + h)), Capacity: []int64{100, 100}})
	}
	for vm := range problem.VMID(vms) {
		p.VMs = append(p.VMs, problem.VM{Name: string(rune('A' + vm)), Demand: draw(), Replaceable: true})
		p.Current, service.VMs = append(p.Current, problem.HostID(vm)), append(service.VMs, vm)
	}
	p.Current[0], p.Rules = none, []problem.Rule{service}
	var steps []plan.Step
	at, last, density := slices.Clone(p.Current), map[problem.VMID]int{}, dice.Float64()
	for i := range 2 + dice.IntN(6) {
		vm, to := problem.VMID(dice.IntN(vms)), problem.HostID(dice.IntN(hosts))
		step := migrate(vm, at[vm], to)
		switch kind := dice.IntN(6); {
		case at[vm] == none:
			step = start(vm, to)
		case kind == 0:
			step, to = stop(vm, at[vm]), none
		case kind > 1 || to == at[vm]:
			step, to = resize(vm, at[vm], draw()), at[vm]
		}
		for j := range i {
			if own, moved := last[vm]; moved && own == j || dice.Float64() < density {
				step.After = append(step.After, j)
			}
		}
		steps, at[vm], last[vm] = append(steps, step), to, i
	}
	return p, steps
}

func TestAgreesWithBruteForceOnServices(t *testing.T) {
	verdicts := map[bool]int{}
	for seed := range uint64(3000) {
		p, steps := churn(seed)
		safe := bruteSafe(p, steps)
		verdicts[safe]++
		for _, listed := range [][]plan.Step{steps, shuffled(steps, seed)} {
			faults := replay.Check(p, &plan.Plan{Steps: listed}, endOf(p, steps))
			require.Equal(t, safe, len(faults) == 0, "seed %d: %v\n%+v", seed, faults, listed)
		}
	}
	assert.Greater(t, min(verdicts[true], verdicts[false]), 500)
}

func TestServiceFaults(t *testing.T) {
	p := fleet(3, 10, 0, 1)
	p.VMs[0].Evicted = true
	p.Rules = []problem.Rule{problem.Service{
		Label: "web", VMs: []problem.VMID{0, 1}, Rate: 2, Min: []int64{1}, Max: []int64{4}, Per: []float64{1},
	}}
	evict := migrate(0, 0, 2)
	evict.Action = plan.Evict
	for want, step := range map[string]plan.Step{
		"a rate of 1, which is 1 too little": evict,
		"outside the range":                  resize(1, 1, []int64{5}),
	} {
		faults := replay.Check(p, &plan.Plan{Steps: steps{step}}, endOf(p, steps{step}))
		require.Len(t, faults, 1)
		assert.Contains(t, faults[0].Message, want)
		assert.Contains(t, faults[0].Message, "web")
	}
}
