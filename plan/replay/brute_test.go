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
	"github.com/stowage-solver/stowage/solvers/solvertest"
)

// brute visits every instant of a tiny plan, and every set of failures. Sets of steps are bit masks.
// Each VM's steps must be listed in their order.
type brute struct {
	p     *problem.Problem
	steps []plan.Step
	seen  map[[2]uint]bool
}

func bruteSafe(p *problem.Problem, steps []plan.Step) bool {
	b := brute{p, steps, map[[2]uint]bool{}}
	return b.explore(0, 0) && b.survivesFailures()
}

func has(set uint, i int) bool { return set>>i&1 == 1 }

func (b brute) ready(i int, ended uint) bool {
	return !slices.ContainsFunc(b.steps[i].After, func(j int) bool { return !has(ended, j) })
}

func (b brute) explore(begun, ended uint) bool {
	if b.seen[[2]uint{begun, ended}] {
		return true
	}
	if b.seen[[2]uint{begun, ended}] = true; !b.keepsWholeRules(begun, ended) {
		return false
	}
	for i := range b.steps {
		if has(begun, i) && !b.explore(begun, ended|1<<i) {
			return false
		}
		if !has(begun, i) && b.ready(i, ended) && (!b.mayBegin(i, begun, ended) || !b.explore(begun|1<<i, ended)) {
			return false
		}
	}
	return true
}

// where returns the hosts that a VM holds, and what it takes on each.
func (b brute) where(vm problem.VMID, begun, ended uint) (hosts []problem.HostID, size []int64) {
	hosts, size = []problem.HostID{b.p.Home(vm)}, slices.Clone(b.p.VMs[vm].Demand)
	for i, step := range b.steps {
		if step.VM != vm || !has(begun, i) {
			continue
		}
		if step.Action == plan.Start {
			copy(size, step.Size)
		}
		switch {
		case step.Action == plan.Resize && !has(ended, i):
			for r := range size {
				size[r] = max(size[r], step.Size[r])
			}
		case step.Action == plan.Resize:
			copy(size, step.Size)
		case has(ended, i):
			hosts = []problem.HostID{step.To}
		default:
			hosts = append(hosts, step.To)
		}
	}
	return slices.DeleteFunc(hosts, func(h problem.HostID) bool { return h == none }), size
}

func (b brute) load(host problem.HostID, r int, begun, ended uint) (load int64) {
	for vm := range b.p.VMs {
		if hosts, size := b.where(problem.VMID(vm), begun, ended); slices.Contains(hosts, host) {
			load += size[r]
		}
	}
	return load
}

func (b brute) near(per string, x, y problem.HostID) bool {
	return x == y || per != "" && b.p.Hosts[x].Labels[per] == b.p.Hosts[y].Labels[per]
}

// domains counts those of a together rule that the hosts lie in.
func (b brute) domains(per string, hosts []problem.HostID) (count int) {
	for i, x := range hosts {
		shares := func(y problem.HostID) bool { return x == y || b.p.Hosts[x].Labels[per] != "" && b.near(per, x, y) }
		if !slices.ContainsFunc(hosts[:i], shares) {
			count++
		}
	}
	return count
}

func (b brute) hostsOf(group []problem.VMID, begun, ended uint) (all []problem.HostID) {
	for _, vm := range group {
		hosts, _ := b.where(vm, begun, ended)
		all = append(all, hosts...)
	}
	return all
}

// inFlight counts the VMs that are migrating, or are stopped and will start again.
func (b brute) inFlight(group []problem.VMID, begun, ended uint) (count int) {
	for i, step := range b.steps {
		last := i
		if step.Action == plan.Stop {
			last += 1 + slices.IndexFunc(b.steps[i+1:], func(next plan.Step) bool { return next.VM == step.VM })
		}
		if (step.Action.Transfers() || last > i) && slices.Contains(group, step.VM) && has(begun, i) && !has(ended, last) {
			count++
		}
	}
	return count
}

func (b brute) mayBegin(i int, begun, ended uint) bool {
	step, now := b.steps[i], begun|1<<i
	first := true
	for j, other := range b.steps {
		own := j < i && other.VM == step.VM && step.VM != plan.NoVM
		first = first && !own
		lights := other.Action == plan.PowerOn && other.Host == step.To && !b.p.Start().On[other.Host]
		clears := step.Action == plan.PowerOff && j != i && slices.Contains([]problem.HostID{other.From, other.To, other.Host}, step.Host)
		if (own || lights || clears) && !has(ended, j) {
			return false
		}
	}
	for h := range problem.HostID(len(b.p.Hosts)) {
		for r := range b.p.Resources {
			if load := b.load(h, r, now, ended); load > b.p.Hosts[h].Room(r) && load > b.load(h, r, begun, ended) {
				return false
			}
		}
	}
	for _, rule := range b.p.Rules {
		if budget, ok := rule.(problem.Budget); ok && b.inFlight(budget.VMs, now, ended) > budget.Max {
			return false
		}
		if service, ok := rule.(problem.Service); ok && b.served(service, now, ended) < min(problem.FullRate, b.served(service, 0, 0)) {
			return false
		}
	}
	if step.To == none {
		return true
	}
	if overloads := b.overloadsCell(i, begun, ended); overloads || step.From == step.To {
		return !overloads
	}
	breaks := func(guards, counted []problem.VMID, most int, per string, onArrival bool) bool {
		count := func(list []problem.VMID, begun uint) (n int) {
			for _, vm := range list {
				hosts, _ := b.where(vm, begun, ended)
				if slices.ContainsFunc(hosts, func(h problem.HostID) bool { return b.near(per, h, step.To) }) {
					n++
				}
			}
			return n
		}
		both := slices.Concat(guards, counted)
		enters := count(both, now) > count(both, begun) || onArrival && slices.Contains(both, step.VM)
		return enters && count(guards, now) > 0 && count(counted, now) > most
	}
	return !slices.ContainsFunc(b.p.Rules, func(rule problem.Rule) bool {
		switch rule := rule.(type) {
		case problem.Apart:
			return breaks(rule.VMs, rule.VMs, max(rule.Max, 1), rule.Per, rule.OnArrival)
		case problem.Service:
			return breaks(rule.VMs, rule.VMs, 1, "", false)
		case problem.Avoid:
			return breaks(rule.VMs, rule.Others, rule.Max, rule.Per, rule.OnArrival)
		case problem.Together:
			joins := first && step.Action == plan.Start && slices.Contains(rule.VMs, step.VM)
			return joins && b.domains(rule.Per, b.hostsOf(rule.VMs, now, ended)) > 1
		}
		return false
	})
}

func (b brute) survivesFailures() bool {
	for _, rule := range b.p.Rules {
		group, ok := rule.(problem.Together)
		if !ok {
			continue
		}
		allowed := max(1, b.domains(group.Per, b.hostsOf(group.VMs, 0, 0)))
		for failed := uint(1); failed < 1<<len(b.steps); failed++ {
			var ended uint
			for i, step := range b.steps {
				if b.ready(i, ended) && (!has(failed, i) || slices.Contains(group.VMs, step.VM)) {
					ended |= 1 << i
				}
			}
			if b.domains(group.Per, b.hostsOf(group.VMs, ended, ended)) > allowed {
				return false
			}
		}
	}
	return true
}

// wander returns a small problem in which any VM may go anywhere, and random steps with random edges.
func wander(seed uint64) (*problem.Problem, []plan.Step) {
	dice, p := rand.New(rand.NewPCG(seed, 1)), solvertest.RandomProblem(seed)
	p.MaxMoves = nil
	p.Rules = slices.DeleteFunc(p.Rules, func(rule problem.Rule) bool { return rule.Name() == "only" || rule.Name() == "never" })
	for r, rule := range p.Rules {
		switch rule := rule.(type) {
		case problem.Apart:
			rule.OnArrival = seed%3 == 0
			p.Rules[r] = rule
		case problem.Avoid:
			rule.OnArrival = seed%3 == 0
			p.Rules[r] = rule
		}
	}
	if seed%5 == 0 {
		budget := problem.Budget{Max: int(seed / 5 % 3)}
		for vm := range problem.VMID(min(len(p.VMs), 4)) {
			budget.VMs = append(budget.VMs, vm)
		}
		p.Rules = append(p.Rules, budget)
	}
	scale := 1 + 9*dice.Int64N(2)
	for h := range p.Hosts {
		p.Hosts[h].State, p.Hosts[h].Capacity = problem.Active, slices.Clone(p.Hosts[h].Capacity)
		for r := range p.Resources {
			p.Hosts[h].Capacity[r] *= scale
		}
	}
	p.Current = p.Start().Host
	for vm := range p.VMs {
		p.VMs[vm].Pinned, p.VMs[vm].Replaceable = false, true
		if dice.IntN(6) > 0 {
			p.Current[vm] = problem.HostID(dice.IntN(len(p.Hosts)))
		}
	}
	var steps []plan.Step
	at, last, density := slices.Clone(p.Current), map[problem.VMID]int{}, dice.Float64()
	for i := range 2 + dice.IntN(7) {
		vm, to := problem.VMID(dice.IntN(len(p.VMs))), problem.HostID(dice.IntN(len(p.Hosts)))
		step := migrate(vm, at[vm], to)
		switch {
		case at[vm] == none:
			step = start(vm, to)
		case dice.IntN(8) == 0:
			step, to = stop(vm, at[vm]), none
		case to == at[vm]:
			step = resize(vm, to, p.VMs[dice.IntN(len(p.VMs))].Demand)
		}
		for j := range i {
			if own, moved := last[vm]; moved && own == j || dice.Float64() < density*density {
				step.After = append(step.After, j)
			}
		}
		steps, at[vm], last[vm] = append(steps, step), to, i
	}
	return p, steps
}

// shuffled lists the same graph in another order, so that After points both ways.
func shuffled(steps []plan.Step, seed uint64) []plan.Step {
	place, mixed := rand.New(rand.NewPCG(seed, 2)).Perm(len(steps)), make([]plan.Step, len(steps))
	for i, step := range steps {
		step.After = nil
		for _, j := range steps[i].After {
			step.After = append(step.After, place[j])
		}
		mixed[place[i]] = step
	}
	return mixed
}

func TestAgreesWithBruteForceOnRandomSteps(t *testing.T) {
	verdicts := map[bool]int{}
	for seed := range uint64(8000) {
		p, steps := wander(seed)
		end := endOf(p, steps)
		if verdict, err := problem.Check(p, end); err != nil || slices.ContainsFunc(verdict.NewBreaches(), isTogether) {
			continue
		}
		safe := bruteSafe(p, steps)
		verdicts[safe]++
		for _, listed := range [][]plan.Step{steps, shuffled(steps, seed)} {
			faults := replay.Check(p, &plan.Plan{Steps: listed}, end)
			require.Equal(t, safe, len(faults) == 0, "seed %d: %v\n%+v", seed, faults, listed)
		}
	}
	assert.Greater(t, min(verdicts[true], verdicts[false]), 1000)
}

func isTogether(breach problem.Violation) bool { return breach.Rule == "together" }

func TestAgreesWithBruteForceOnPlansThatLackAnEdge(t *testing.T) {
	verdicts := map[bool]int{}
	for seed := range uint64(5000) {
		p, walk := wander(seed)
		end := endOf(p, walk)
		if verdict, err := problem.Check(p, end); err != nil || len(verdict.NewBreaches()) > 0 {
			continue
		}
		for vm := range p.VMs {
			p.VMs[vm].Replaceable = seed%4 == 0
			if end.Host[vm] == none || p.Current[vm] == none {
				delete(end.Size, problem.VMID(vm))
			}
		}
		model, err := problem.Compile(p)
		require.NoError(t, err)
		made, err := plan.Make(t.Context(), model, end, plan.Options{})
		if err != nil || len(made.Steps) > 9 {
			continue
		}
		for i, step := range made.Steps {
			for k := range step.After {
				cut := slices.Clone(made.Steps)
				cut[i].After = slices.Delete(slices.Clone(step.After), k, k+1)
				safe, faults := bruteSafe(p, cut), replay.Check(p, &plan.Plan{Steps: cut}, end)
				verdicts[safe]++
				require.Equal(t, safe, len(faults) == 0, "seed %d: %v\n%+v", seed, faults, cut)
			}
		}
	}
	assert.Greater(t, verdicts[false], 200)
}
