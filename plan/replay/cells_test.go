package replay_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/plan/replay"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers/solvertest"
)

// cellLoad sums the shares of the VMs that hold a cell at an instant.
func (b brute) cellLoad(host problem.HostID, cell, r int, begun, ended uint) (load int64) {
	for vm := range problem.VMID(len(b.p.VMs)) {
		holds := b.p.Home(vm) == host && b.p.HomeCells(vm).Has(cell)
		for i, step := range b.steps {
			if step.VM == vm && has(begun, i) {
				holds = holds && !has(ended, i) || step.To == host && step.ToCells.Has(cell)
			}
		}
		if holds {
			load += b.p.CellShare(vm, host, r)
		}
	}
	return load
}

func (b brute) overloadsCell(i int, begun, ended uint) bool {
	host := b.steps[i].To
	for cell, rooms := range b.p.Hosts[host].Cells {
		for r, room := range rooms {
			if load := b.cellLoad(host, cell, r, begun|1<<i, ended); load > room && load > b.cellLoad(host, cell, r, begun, ended) {
				return true
			}
		}
	}
	return false
}

// keepsWholeRules asks spread and depends about the VMs as the ended steps left them, and counts
// for transient all that is on a host or has been on it from the start.
func (b brute) keepsWholeRules(begun, ended uint) bool {
	amount := func(breaches []problem.Violation) (sum int64) {
		for _, breach := range breaches {
			sum += breach.Amount
		}
		return sum
	}
	for _, rule := range b.p.Rules {
		switch rule := rule.(type) {
		case problem.Spread, problem.Depends:
			start, now := b.p.Start(), b.p.Start()
			for i, step := range b.steps {
				if step.VM != plan.NoVM && has(ended, i) {
					now.Host[step.VM] = step.To
				}
			}
			if amount(rule.Check(b.p, now)) > amount(rule.Check(b.p, start)) {
				return false
			}
		case problem.Transient:
			for h := range problem.HostID(len(b.p.Hosts)) {
				var held int64
				for vm := range problem.VMID(len(b.p.VMs)) {
					if hosts, size := b.where(vm, begun, ended); b.p.Home(vm) == h || slices.Contains(hosts, h) {
						held += size[rule.Resource]
					}
				}
				if held > max(b.p.Hosts[h].Room(rule.Resource), b.load(h, rule.Resource, 0, 0)) {
					return false
				}
			}
		}
	}
	return true
}

// someCells returns as many cells as a VM takes on a host, at random.
func someCells(p *problem.Problem, dice *rand.Rand, vm problem.VMID, h problem.HostID) problem.CellSet {
	return problem.CellsOf(dice.Perm(len(p.Hosts[h].Cells))[:p.CellsTaken(vm, h)]...)
}

func someVMs(p *problem.Problem, dice *rand.Rand, count int) (list vms) {
	for _, vm := range dice.Perm(len(p.VMs))[:count] {
		list = append(list, problem.VMID(vm))
	}
	slices.Sort(list)
	return list
}

// divided returns a small tight fleet in which most hosts have cells. Some start overloaded.
func divided(dice *rand.Rand) *problem.Problem {
	p := &problem.Problem{Resources: problem.Resources("cpu", "disk")}
	for h := range 1 + dice.IntN(4) {
		host := problem.Host{
			Name: fmt.Sprint("h", h), Capacity: []int64{6 + dice.Int64N(6), 6}, Labels: map[string]string{"zone": fmt.Sprint(h % 2)},
		}
		if dice.IntN(5) > 0 {
			host.Cells = slices.Repeat([][]int64{{3, 0}}, 2+dice.IntN(3))
		}
		if dice.IntN(10) == 0 {
			host.State = problem.Cordoned
		}
		p.Hosts = append(p.Hosts, host)
	}
	for vm := range problem.VMID(3 + dice.IntN(4)) {
		demand := []int64{1 + dice.Int64N(3), dice.Int64N(3)}
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("v", vm), Demand: demand, Replaceable: dice.IntN(8) == 0})
		if dice.IntN(4) == 0 {
			p.VMs[vm].Cells, demand[0] = 2, 2*demand[0]-1
		}
		p.Current = append(p.Current, problem.HostID(dice.IntN(len(p.Hosts))))
	}
	if dice.IntN(4) == 0 {
		p.Current[0] = none
	}
	p.CurrentCells = p.Place(p.Current).Cells
	for range dice.IntN(3) {
		per := []string{"", "zone"}[dice.IntN(2)]
		p.Rules = append(p.Rules, []problem.Rule{
			problem.Apart{VMs: someVMs(p, dice, 2), Per: per, OnArrival: dice.IntN(2) == 0},
			problem.Avoid{VMs: someVMs(p, dice, 1), Others: someVMs(p, dice, 2), Per: per, OnArrival: dice.IntN(2) == 0},
			problem.Together{VMs: someVMs(p, dice, 2), Per: per},
			problem.Budget{VMs: someVMs(p, dice, 3), Max: 1},
			problem.Transient{Resource: dice.IntN(2)},
			problem.Spread{VMs: someVMs(p, dice, 3), Min: 2, Per: per},
			problem.Depends{VMs: someVMs(p, dice, 1+dice.IntN(2)), Others: someVMs(p, dice, 2), Per: per},
		}[dice.IntN(7)])
	}
	return p
}

// stirred returns a placement with no new breach, some moves and swaps away from the current one.
func stirred(p *problem.Problem, dice *rand.Rand) problem.Placement {
	end := p.Start()
	for range 12 {
		next := end.Clone()
		put := func(vm problem.VMID, h problem.HostID, cells problem.CellSet) {
			if next.Host[vm] = h; next.Cells != nil {
				next.Cells[vm] = cells
			}
		}
		pair, h := someVMs(p, dice, 2), problem.HostID(dice.IntN(len(p.Hosts)))
		switch a, b := pair[0], pair[1]; dice.IntN(4) {
		case 0:
			put(b, h, someCells(p, dice, b, h))
			fallthrough
		case 1:
			put(a, h, someCells(p, dice, a, h))
		default:
			put(a, end.Host[b], end.CellsOf(b))
			put(b, end.Host[a], end.CellsOf(a))
		}
		next.On = p.Place(next.Host).On
		if verdict, err := problem.Check(p, next); err == nil && len(verdict.NewBreaches()) == 0 {
			end = next
		}
	}
	return end
}

// needsOneOrder reports whether the replay may refuse a safe plan, for leaving steps unordered.
func needsOneOrder(rule problem.Rule) bool {
	return rule.Name() == "spread" || rule.Name() == "depends"
}

func TestPlansWithCellsAgreeWithBruteForce(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(2500) {
		dice := rand.New(rand.NewPCG(seed, 3))
		p := divided(dice)
		model, err := problem.Compile(p)
		require.NoError(t, err)
		end := stirred(p, dice)
		made, err := plan.Make(t.Context(), model, end, plan.Options{})
		if stuck, is := errors.AsType[*plan.Stuck](err); is {
			seen["stuck"]++
			verdict, err := problem.Check(p, stuck.Placement(p))
			require.NoError(t, err)
			require.False(t, slices.ContainsFunc(verdict.NewBreaches(), func(b problem.Violation) bool {
				return b.Rule == problem.RuleCells || b.Rule == problem.RuleCapacity
			}), "seed %d: %v", seed, verdict)
			continue
		}
		require.NoError(t, err, "seed %d", seed)
		require.Empty(t, replay.Check(p, made, end), "seed %d: %+v", seed, made.Steps)
		if seen["planned"]++; len(made.Steps) > 7 {
			continue
		}
		require.True(t, bruteSafe(p, made.Steps), "seed %d: %+v", seed, made.Steps)
		for i, step := range made.Steps {
			if step.Action == plan.Migrate {
				seen[fmt.Sprint("in place ", step.From == step.To, ", parking ", step.Parking)]++
			}
			for k := range step.After {
				cut := slices.Clone(made.Steps)
				cut[i].After = slices.Delete(slices.Clone(step.After), k, k+1)
				safe, faults := bruteSafe(p, cut), replay.Check(p, &plan.Plan{Steps: cut}, end)
				if seen[fmt.Sprint("cut and safe ", safe)]++; !safe || !slices.ContainsFunc(p.Rules, needsOneOrder) {
					require.Equal(t, safe, len(faults) == 0, "seed %d: %v\n%+v", seed, faults, cut)
				}
			}
		}
	}
	t.Log(seen)
	assert.Len(t, seen, 8)
	assert.Greater(t, seen["planned"], 4*seen["stuck"])
}

func TestRandomStepsWithCellsAgreeWithBruteForce(t *testing.T) {
	verdicts := map[bool]int{}
	for seed := range uint64(3000) {
		dice := rand.New(rand.NewPCG(seed, 4))
		p := divided(dice)
		p.Rules = slices.DeleteFunc(p.Rules, func(rule problem.Rule) bool { return needsOneOrder(rule) || rule.Name() == "together" })
		for h := range p.Hosts {
			p.Hosts[h].State = problem.Active
		}
		var list steps
		end, last := p.Start(), map[problem.VMID]int{}
		for range 1 + dice.IntN(5) {
			vm, to := problem.VMID(dice.IntN(len(p.VMs))), problem.HostID(dice.IntN(len(p.Hosts)))
			step := migrate(vm, end.Host[vm], to)
			if step.FromCells, step.ToCells = end.CellsOf(vm), someCells(p, dice, vm, to); step.From == none {
				step.Action = plan.Start
			} else if step.From == to && step.FromCells == step.ToCells {
				continue
			}
			for j := range list {
				if own, moved := last[vm]; moved && own == j || dice.IntN(2) == 0 {
					step.After = append(step.After, j)
				}
			}
			if list, last[vm], end.Host[vm] = append(list, step), len(list), to; end.Cells != nil {
				end.Cells[vm] = step.ToCells
			}
		}
		safe, faults := bruteSafe(p, list), replay.Check(p, &plan.Plan{Steps: shuffled(list, seed)}, end)
		verdicts[safe]++
		require.Equal(t, safe, len(faults) == 0, "seed %d: %v\n%+v", seed, faults, list)
	}
	assert.Greater(t, min(verdicts[true], verdicts[false]), 500)
}

func TestWrongCellsAreNamed(t *testing.T) {
	p := fleet(1, 2, 0, 0)
	p.Hosts[0].Cells, p.CurrentCells = [][]int64{{1}, {1}, {1}}, []problem.CellSet{1, 2}
	for want, cells := range map[string][2]problem.CellSet{
		"can overload cell 1 of h0":        {1, 2},
		"names a cell that does not exist": {1, 8},
		"must name 1 of that host's cells": {1, 6},
		"goes nowhere":                     {1, 1},
		"v0 is then on cell 0 of h0":       {2, 4},
		"the placement has it on cell 0":   {1, 4},
	} {
		step := migrate(0, 0, 0)
		step.FromCells, step.ToCells = cells[0], cells[1]
		end := p.Start()
		if step.ToCells == 2 {
			end.Cells[0] = 2
		}
		assert.Contains(t, fmt.Sprint(replay.Check(p, &plan.Plan{Steps: steps{step}}, end)), want)
	}
}

// These problems start over a limit that is judged on arrival, or with a VM that avoids itself.
func TestEveryPlanThatLeavesACautiousRestrictionPasses(t *testing.T) {
	planned := 0
	for _, seed := range []uint64{4294967542, 4294967913, 4294968661, 4294971867, 4294980168} {
		p := solvertest.RandomProblem(seed)
		model, err := problem.Compile(p)
		require.NoError(t, err)
		dice := rand.New(rand.NewPCG(seed, 5))
		for range 2000 {
			hosts := p.Start().Host
			for range 3 {
				hosts[dice.IntN(len(hosts))] = problem.HostID(dice.IntN(len(p.Hosts)))
			}
			if made, err := plan.Make(t.Context(), model, p.Place(hosts), plan.Options{}); err == nil {
				planned++
				require.Empty(t, replay.Check(p, made, p.Place(hosts)), "seed %d to %v", seed, hosts)
			}
		}
	}
	assert.Greater(t, planned, 100)
}
