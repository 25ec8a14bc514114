package plan_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/plan/replay"
	"github.com/stowage-solver/stowage/problem"
)

const vmsPerHost, vmsPerGroup, zoneCount = 20, 10, 3

// largeFleet deals VMs out to hosts in turn, which fills them to about 70%.
func largeFleet(vms int) *problem.Problem {
	p := &problem.Problem{Resources: problem.Resources("cpu", "memory"), Topology: []string{"rack", "zone"}}
	for h := range vms / vmsPerHost {
		p.Hosts = append(p.Hosts, problem.Host{
			Name: fmt.Sprint("host-", h), Capacity: []int64{128, 512}, SoftCapacity: []int64{90, 360},
			Cost: 1.5, Power: problem.Power{Idle: 100, Peak: 300},
			Labels: map[string]string{"zone": fmt.Sprint(h % zoneCount), "rack": fmt.Sprint(h%zoneCount, "-", h/60)},
		})
	}
	random := rand.New(rand.NewPCG(1, 1))
	for vm := range vms {
		cpus := 1 + random.Int64N(8)
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("vm-", vm), Demand: []int64{cpus, 4 * cpus}, MoveCost: float64(cpus)})
		p.Current = append(p.Current, problem.HostID(vm%len(p.Hosts)))
	}
	return p
}

func vmRange(first, count, stride int) []problem.VMID {
	list := make([]problem.VMID, count)
	for i := range list {
		list[i] = problem.VMID(first + i*stride)
	}
	return list
}

// eachGroup puts every ten VMs under a rule. The rule is also given the ten that are farthest from them.
func eachGroup(rule func(p *problem.Problem, own, far []problem.VMID) problem.Rule) func(*problem.Problem) {
	return func(p *problem.Problem) {
		groups := slices.Collect(slices.Chunk(vmRange(0, len(p.VMs), 1), vmsPerGroup))
		for i, own := range groups {
			p.Rules = append(p.Rules, rule(p, own, groups[len(groups)-1-i]))
		}
	}
}

// oneRule puts a third of the VMs under a single rule.
func oneRule(rule func(third []problem.VMID) problem.Rule) func(*problem.Problem) {
	return func(p *problem.Problem) { p.Rules = []problem.Rule{rule(vmRange(0, len(p.VMs)/3, 3))} }
}

func oneGoal(goal problem.Goal) func(*problem.Problem) {
	return func(p *problem.Problem) { p.Goals = []problem.Goal{goal} }
}

type vmIDs = []problem.VMID

var scaleCases = map[string]func(*problem.Problem){
	"plain": func(*problem.Problem) {},
	"apart": eachGroup(func(_ *problem.Problem, own, _ vmIDs) problem.Rule { return problem.Apart{VMs: own} }),
	"apart-zone": eachGroup(func(_ *problem.Problem, own, _ vmIDs) problem.Rule {
		return problem.Apart{VMs: own, Max: 4, Per: "zone"}
	}),
	"apart-broken": eachGroup(func(_ *problem.Problem, own, _ vmIDs) problem.Rule {
		return problem.Apart{VMs: own, Max: 3, Per: "zone", OnArrival: true}
	}),
	"avoid": eachGroup(func(_ *problem.Problem, own, far vmIDs) problem.Rule { return problem.Avoid{VMs: own, Others: far} }),
	"together": eachGroup(func(_ *problem.Problem, own, _ vmIDs) problem.Rule {
		return problem.Together{VMs: vmIDs{own[0], own[3], own[6]}, Per: "zone"}
	}),
	"only": eachGroup(func(p *problem.Problem, own, _ vmIDs) problem.Rule {
		return problem.Only{VMs: own[:1], On: problem.Selector{Labels: map[string]string{"zone": p.Hosts[p.Home(own[0])].Labels["zone"]}}}
	}),
	"never": eachGroup(func(p *problem.Problem, own, _ vmIDs) problem.Rule {
		return problem.Never{VMs: own[1:], On: problem.Selector{Hosts: []problem.HostID{p.Home(own[0])}}}
	}),
	"budget": eachGroup(func(_ *problem.Problem, own, _ vmIDs) problem.Rule {
		return problem.Budget{VMs: own, Max: int(own[0]) / vmsPerGroup % 2}
	}),
	"skew":      eachGroup(func(_ *problem.Problem, own, _ vmIDs) problem.Rule { return problem.Skew{VMs: own, Per: "zone"} }),
	"skew-host": eachGroup(func(_ *problem.Problem, own, _ vmIDs) problem.Rule { return problem.Skew{VMs: own} }),
	"near": eachGroup(func(_ *problem.Problem, own, _ vmIDs) problem.Rule {
		return problem.Near{VMs: own, Others: own, Per: "rack"}
	}),
	"spread": eachGroup(func(_ *problem.Problem, own, _ vmIDs) problem.Rule {
		return problem.Spread{VMs: own, Min: 3, Per: "zone"}
	}),
	"depends": eachGroup(func(_ *problem.Problem, own, far vmIDs) problem.Rule {
		return problem.Depends{VMs: own, Others: far, Per: "zone"}
	}),
	"depends-broken": eachGroup(func(_ *problem.Problem, own, far vmIDs) problem.Rule {
		return problem.Depends{VMs: own, Others: far, Per: "rack"}
	}),
	"balanced":     eachGroup(func(_ *problem.Problem, own, _ vmIDs) problem.Rule { return problem.Balanced{VMs: own} }),
	"one-apart":    oneRule(func(third vmIDs) problem.Rule { return problem.Apart{VMs: third, Max: 21} }),
	"one-budget":   oneRule(func(third vmIDs) problem.Rule { return problem.Budget{VMs: third, Max: 10} }),
	"one-skew":     oneRule(func(third vmIDs) problem.Rule { return problem.Skew{VMs: third, Max: 30} }),
	"one-spread":   oneRule(func(third vmIDs) problem.Rule { return problem.Spread{VMs: third, Min: 100} }),
	"one-balanced": oneRule(func(third vmIDs) problem.Rule { return problem.Balanced{VMs: third} }),
	"transient":    oneRule(func(vmIDs) problem.Rule { return problem.Transient{Resource: 1} }),
	"join": func(p *problem.Problem) {
		for group := range 20 {
			own := vmRange(group*vmsPerGroup, vmsPerGroup, 1)
			p.Rules, p.Current[own[0]] = append(p.Rules, problem.Join{VMs: own}), problem.NoHost
		}
	},
	"cells": func(p *problem.Problem) {
		for h := range p.Hosts {
			p.Hosts[h].Cells = [][]int64{{64, 256}, {64, 256}}
		}
		p.CurrentCells = p.Place(p.Current).Cells
	},
	"cost":        oneGoal(problem.Cost),
	"energy":      oneGoal(problem.Energy),
	"balance":     oneGoal(problem.Balance),
	"move_cost":   oneGoal(problem.MoveCost),
	"group_moves": oneGoal(&problem.GroupMoves{}),
	"route_cost":  oneGoal(&problem.RouteCost{Per: "zone", Domains: []string{"0", "1"}, Costs: [][]float64{{0, 1}, {2, 0}}}),
	"fragments":   oneGoal(&problem.Fragments{Shape: []int64{16, 32}}),
	"weighted": oneGoal(&problem.Weighted{Terms: []problem.WeightedGoal{
		{Goal: problem.Overuse{}, Weight: 10}, {Goal: problem.Imbalance{Other: 1, Ratio: 5}, Weight: 0.5}, {Goal: problem.Balance, Weight: 1},
	}}),
	"traffic": func(p *problem.Problem) {
		for vm := range problem.VMID(len(p.VMs) - 1) {
			p.Traffic = append(p.Traffic, problem.Flow{A: vm, B: vm + 1, Rate: 1})
		}
		p.Goals = []problem.Goal{problem.Traffic}
	},
}

// BenchmarkScale times each stage around a solver, with each kind of rule and goal, where a tenth of the VMs move.
func BenchmarkScale(b *testing.B) {
	for _, size := range []int{10_000, 100_000, 1_000_000} {
		for _, name := range slices.Sorted(maps.Keys(scaleCases)) {
			b.Run(fmt.Sprintf("%d/%s", size, name), func(b *testing.B) {
				p := largeFleet(size)
				scaleCases[name](p)
				for b.Loop() {
					timeStages(b, p)
				}
			})
		}
	}
}

func timeStages(b *testing.B, p *problem.Problem) {
	began := time.Now()
	ended := func(stage string, err error) {
		require.NoError(b, err)
		b.ReportMetric(float64(time.Since(began).Milliseconds()), stage+"-ms")
		began = time.Now()
	}
	m, err := problem.Compile(p)
	ended("compile", err)
	s, random := problem.NewState(m), rand.New(rand.NewPCG(2, 2))
	s.Assign(m.Homes())
	for tries := 0; s.Moved() < len(p.VMs)/10 && tries < len(p.VMs); tries++ {
		u, h := problem.Unit(random.IntN(m.Units())), problem.HostID(random.IntN(m.Hosts()))
		if s.Host(u) == m.Home(u) && m.Home(u) != problem.NoHost && h != m.Home(u) && s.Accepts(u, h) {
			s.Move(u, h)
		}
	}
	end := s.Snapshot()
	ended("walk", nil)
	_, err = problem.Check(p, end)
	p.ActiveGoals()[0].Value(p, end)
	ended("check", err)
	made, err := plan.Make(b.Context(), m, end, plan.Options{})
	ended("plan", err)
	require.Empty(b, replay.Check(p, made, end))
	ended("replay", nil)
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.HeapSys>>20), "heap-MB")
	b.ReportMetric(float64(made.Moves()), "moves")
}
