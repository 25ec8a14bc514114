package problem

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// Violation is one breach of a capacity or a rule.
type Violation struct {
	// Rule is the name of the rule that is broken. [Check] fills it in.
	Rule string
	// Where tells the breach from others of the same rule: a host's name, or zone=a.
	Where string
	// VMs are those that take part in the breach.
	VMs []VMID
	// Amount says how bad the breach is, from 1 up: the VMs or the quantity over the limit.
	Amount int64
	// Message says what is wrong, in the user's names.
	Message string
	// Old says that the current placement has this breach already, with at least this amount and
	// these VMs. [Check] fills it in.
	Old bool

	// source tells apart the rules, and the resources of the capacity rule, that share a name.
	source int
}

// The names that [Check] gives to breaches of the problem itself, as opposed to its rules.
const (
	RuleCapacity = "capacity"
	RuleCells    = "cells"
	RulePinned   = "pinned"
	RuleCordoned = "cordoned"
	RuleDrain    = "drain"
	RuleRunning  = "running"
	RulePower    = "power"
	RuleMaxMoves = "max_moves"
)

// Verdict is what [Check] finds.
type Verdict struct {
	Violations []Violation
	// Unplaced lists the VMs with no host that are not stopped on purpose.
	Unplaced []VMID
}

// Complete reports whether every VM is placed and nothing is broken.
func (v Verdict) Complete() bool { return len(v.Violations) == 0 && len(v.Unplaced) == 0 }

// NewBreaches returns the violations that the current placement does not have.
func (v Verdict) NewBreaches() []Violation {
	return slices.DeleteFunc(slices.Clone(v.Violations), func(b Violation) bool { return b.Old })
}

// Check judges a placement of a valid problem from scratch, and names each violation. It returns
// an error only if the placement is not one of this problem.
func Check(p *Problem, pl Placement) (Verdict, error) {
	if err := p.validatePlacement(pl); err != nil {
		return Verdict{}, err
	}
	verdict := Verdict{Violations: p.violations(pl)}
	for vm, host := range pl.Host {
		if host == NoHost && !pl.Stopped[VMID(vm)] {
			verdict.Unplaced = append(verdict.Unplaced, VMID(vm))
		}
	}
	if len(verdict.Violations) > 0 {
		markOld(verdict.Violations, p.violations(p.Start()))
	}
	return verdict, nil
}

func (p *Problem) validatePlacement(pl Placement) error {
	if len(pl.Host) != len(p.VMs) || len(pl.On) != len(p.Hosts) {
		return fmt.Errorf("the placement has %d VMs and %d hosts, but the problem has %d and %d",
			len(pl.Host), len(pl.On), len(p.VMs), len(p.Hosts))
	}
	if pl.Cells != nil && len(pl.Cells) != len(p.VMs) {
		return fmt.Errorf("the placement has cells for %d VMs, but the problem has %d", len(pl.Cells), len(p.VMs))
	}
	for vm, host := range pl.Host {
		if host < NoHost || int(host) >= len(p.Hosts) {
			return fmt.Errorf("VM %q is placed on host %d, which does not exist", p.VMs[vm].Name, host)
		}
	}
	for vm, stopped := range pl.Stopped {
		if !p.hasVM(vm) || stopped && pl.Host[vm] != NoHost {
			return fmt.Errorf("VM %d is stopped, but does not exist or has a host", vm)
		}
	}
	total := make([]int64, len(p.Resources))
	for vm, size := range pl.Size {
		if !p.hasVM(vm) {
			return fmt.Errorf("VM %d is resized, but does not exist", vm)
		}
		if err := p.addQuantities("size", size, total); err != nil {
			return fmt.Errorf("VM %q: %w", p.VMs[vm].Name, err)
		}
	}
	return nil
}

func (p *Problem) violations(pl Placement) []Violation {
	found := p.overloads(pl)
	found = append(found, p.cellBreaches(pl)...)
	found = append(found, p.misplaced(pl)...)
	for h := range p.Hosts {
		if name := p.Hosts[h].Name; p.Hosts[h].KeepOn && !pl.On[h] {
			found = append(found, Violation{Rule: RulePower, Where: name, Amount: 1, Message: name + " must be kept on"})
		}
	}
	if moves := int(Moves.Value(p, pl)); p.MaxMoves != nil && moves > *p.MaxMoves {
		found = append(found, Violation{
			Rule: RuleMaxMoves, Amount: int64(moves - *p.MaxMoves),
			Message: fmt.Sprintf("%d VMs move, but at most %d may", moves, *p.MaxMoves),
		})
	}
	return append(found, p.brokenRules(pl)...)
}

// brokenRules asks every rule, on all cores where there are many.
func (p *Problem) brokenRules(pl Placement) []Violation {
	const rulesPerCore = 200
	byRule, cores := make([][]Violation, len(p.Rules)), min(runtime.GOMAXPROCS(0), 1+len(p.Rules)/rulesPerCore)
	ask := func(first int) {
		var shared memo
		for i := first; i < len(p.Rules); i += cores {
			for _, breach := range shared.check(p.Rules[i], p, pl) {
				breach.Rule, breach.source = p.Rules[i].Name(), i
				byRule[i] = append(byRule[i], breach)
			}
		}
	}
	var group sync.WaitGroup
	for core := 1; core < cores; core++ {
		group.Go(func() { ask(core) })
	}
	ask(0)
	group.Wait()
	return slices.Concat(byRule...)
}

func (p *Problem) overloads(pl Placement) []Violation {
	var found []Violation
	onHost := map[HostID][]int{}
	for h, load := range p.Loads(pl) {
		host := &p.Hosts[h]
		for r, resource := range p.Resources {
			excess := load[r] - host.Capacity[r]
			if excess <= 0 {
				continue
			}
			onHost[HostID(h)] = append(onHost[HostID(h)], len(found))
			found = append(found, Violation{
				Rule: RuleCapacity, Where: host.Name, Amount: excess, source: r,
				Message: fmt.Sprintf("%s is overloaded: it has %s %s and needs %s more",
					host.Name, resource.Format(host.Capacity[r]), resource.Name, resource.Format(excess)),
			})
		}
	}
	for vm, host := range pl.Host {
		for _, i := range onHost[host] {
			if p.Demand(pl, VMID(vm))[found[i].source] > 0 {
				found[i].VMs = append(found[i].VMs, VMID(vm))
			}
		}
	}
	return found
}

// misplaced finds the VMs that are where their pin, or their host's state, forbids.
func (p *Problem) misplaced(pl Placement) []Violation {
	var found []Violation
	for i, host := range pl.Host {
		vm, home := &p.VMs[i], p.Home(VMID(i))
		add := func(rule string, at HostID, format string) {
			found = append(found, Violation{
				Rule: rule, Where: vm.Name + " on " + p.Hosts[at].Name, VMs: []VMID{VMID(i)}, Amount: 1,
				Message: fmt.Sprintf(format, vm.Name, p.Hosts[at].Name),
			})
		}
		if vm.Pinned && host != home {
			add(RulePinned, home, "%s is pinned to %s, but leaves it")
		}
		switch {
		case host == NoHost:
			if home != NoHost && !pl.Stopped[VMID(i)] {
				add(RuleRunning, home, "%s runs on %s, but is left with no host")
			}
		case !pl.On[host]:
			add(RulePower, host, "%s is on %s, which is switched off")
		case p.Hosts[host].State == Drain:
			add(RuleDrain, host, "%s is on %s, which must be drained")
		case p.Hosts[host].State == Cordoned && host != home:
			add(RuleCordoned, host, "%s arrives on %s, which is cordoned")
		}
	}
	return found
}

// markOld marks each breach that is no worse than one that was there before.
func markOld(breaches, before []Violation) {
	type key struct {
		rule, where string
		source      int
	}
	earlier := map[key][]Violation{}
	for _, b := range before {
		b.VMs = slices.Sorted(slices.Values(b.VMs))
		k := key{b.Rule, b.Where, b.source}
		earlier[k] = append(earlier[k], b)
	}
	for i := range breaches {
		b := &breaches[i]
		b.Old = slices.ContainsFunc(earlier[key{b.Rule, b.Where, b.source}], func(old Violation) bool {
			return b.Amount <= old.Amount && !slices.ContainsFunc(b.VMs, func(vm VMID) bool {
				_, tookPart := slices.BinarySearch(old.VMs, vm)
				return !tookPart
			})
		})
	}
}

// ListVMs names the first few of the VMs, for a message.
func (p *Problem) ListVMs(vms []VMID) string {
	const most = 5
	names := make([]string, 0, most)
	for _, vm := range vms[:min(len(vms), most)] {
		names = append(names, p.VMs[vm].Name)
	}
	if len(vms) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(vms)-most)
	}
	return strings.Join(names, ", ")
}
