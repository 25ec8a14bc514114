package problem

import (
	"maps"
	"slices"
)

// Forms collects what rules state about themselves when a problem is compiled. Search, bounds and
// planning all work from these few forms, and know no rule by its type.
//
// It keeps the slices that it is given, which must not change afterwards.
type Forms struct {
	problem *Problem
	// rule is the index of the rule being bound.
	rule int

	restrictions []restriction
	gatherings   []gathering
	limits       []ruleLimit
	tracked      []tracked
	requirements []ruleRequirement
	gates        []GatedRule
	// lenient says that some limit is judged only on arrival.
	lenient bool
	budgets []ruleBudget
	// linear is by the index of the rule.
	linear map[int][]LinearRule

	sets    hostSets
	domains map[domainsKey]*Domains
	memo    memo
}

type restriction struct {
	rule                int
	vms                 []VMID
	hosts               int32
	onArrival, cautious bool
}

type gathering struct {
	rule int
	vms  []VMID
	per  *Domains
}

type ruleLimit struct {
	Limit
	rule int
}

type tracked struct {
	rule int
	// vms is nil for a tracker that follows every VM.
	vms   []VMID
	start func() Tracker
	// sharers are the other rules that the tracker serves.
	sharers []int
	// ration is set if that is what the tracker follows.
	ration *Ration
}

type ruleBudget struct {
	rule int
	vms  []VMID
	most int
}

// Restriction says that VMs run only on some hosts.
type Restriction struct {
	VMs   []VMID
	Hosts HostSet
	// OnArrival lets a VM stay on its current host all the same.
	OnArrival bool
	// Cautious says that this forbids more than the rule does, to keep solvers to answers that a
	// plan can reach. Bounds ignore it.
	Cautious bool
}

// Limit says that a domain with any VM of If holds at most Max VMs of Of.
type Limit struct {
	If, Of []VMID
	Max    int
	Per    *Domains
	// OnArrival lets a domain stay over the limit as long as none of the VMs in it is new or has moved.
	OnArrival bool
}

// Spreads reports whether the limit is on a list of VMs against itself.
func (l Limit) Spreads() bool { return slices.Equal(l.If, l.Of) }

func bindRules(p *Problem) *Forms {
	f := &Forms{problem: p, sets: newHostSets(), domains: map[domainsKey]*Domains{}}
	for i, rule := range p.Rules {
		f.rule = i
		if binder, ok := rule.(RuleBinder); ok {
			binder.Bind(f)
		} else {
			f.Track(nil, func() Tracker { return newRuleOracle(p, rule) })
		}
	}
	f.trackRequirements()
	return f
}

// Problem returns the problem being compiled.
func (f *Forms) Problem() *Problem { return f.problem }

// Restrict states a restriction.
func (f *Forms) Restrict(r Restriction) {
	id := f.sets.number(r.Hosts)
	f.restrictions = append(f.restrictions, restriction{rule: f.rule, vms: r.VMs, hosts: id, onArrival: r.OnArrival, cautious: r.Cautious})
}

// Gather states that those of the VMs that are placed share one domain.
func (f *Forms) Gather(vms []VMID, per *Domains) {
	if len(vms) > 1 {
		f.gatherings = append(f.gatherings, gathering{rule: f.rule, vms: vms, per: per})
	}
}

// Limit states a limit on the VMs that share a domain.
func (f *Forms) Limit(limit Limit) {
	if len(limit.If) > 0 && len(limit.Of) > limit.Max {
		f.limits = append(f.limits, ruleLimit{Limit: limit, rule: f.rule})
		f.lenient = f.lenient || limit.OnArrival
		if limit.OnArrival && !limit.Per.single {
			f.closeCrowdedDomains(limit)
		}
	}
}

// closeCrowdedDomains keeps VMs from moving within a domain that starts over a limit. Other limits
// allow that, but under this one it is an arrival.
func (f *Forms) closeCrowdedDomains(limit Limit) {
	guards, counted := f.byHomeDomain(limit.If, limit.Per), f.byHomeDomain(limit.Of, limit.Per)
	for _, domain := range slices.Sorted(maps.Keys(guards)) {
		if len(counted[domain]) > limit.Max {
			elsewhere := f.outsideDomains(limit.Per, []int{domain})
			f.Restrict(Restriction{VMs: slices.Concat(guards[domain], counted[domain]), Hosts: elsewhere, OnArrival: true, Cautious: true})
		}
	}
}

func (f *Forms) byHomeDomain(vms []VMID, per *Domains) map[int][]VMID {
	byDomain := map[int][]VMID{}
	for _, vm := range vms {
		if home := f.problem.Home(vm); home != NoHost {
			byDomain[per.Of(home)] = append(byDomain[per.Of(home)], vm)
		}
	}
	return byDomain
}

// Gate states a test for each arrival of the given VMs, which is told of all their moves. Plans
// take those VMs' steps one at a time. Solvers do not see it, so state other forms too that keep
// them to placements which can pass.
func (f *Forms) Gate(vms []VMID, start func() Gate) {
	f.gates = append(f.gates, GatedRule{Rule: f.rule, VMs: vms, Start: start})
}

// Budget states that at most so many of the VMs are on the move at once.
func (f *Forms) Budget(vms []VMID, most int) {
	if most == 0 {
		running := slices.DeleteFunc(slices.Clone(vms), func(vm VMID) bool { return f.problem.Home(vm) == NoHost })
		f.Restrict(Restriction{VMs: running, Hosts: f.Select(Selector{}), OnArrival: true})
	} else if most < len(vms) {
		f.budgets = append(f.budgets, ruleBudget{rule: f.rule, vms: vms, most: most})
	}
}

// Track states a rule that the other forms cannot. Solvers make no move of the given VMs (nil
// means all) that raises the tracker's value. Each [State] calls start once, for its own tracker.
func (f *Forms) Track(vms []VMID, start func() Tracker) {
	f.tracked = append(f.tracked, tracked{rule: f.rule, vms: vms, start: start})
}
