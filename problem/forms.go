package problem

import (
	"fmt"
	"maps"
	"slices"

	"github.com/stowage-solver/stowage/internal/intern"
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
	gates        []gated
	// lenient says that some limit is judged only on arrival.
	lenient bool
	budgets []ruleBudget
	// linear is by the index of the rule.
	linear map[int][]LinearRule

	hostSets   []HostSet
	hostSetIDs intern.Table
	byLabel    map[string]map[string][]HostID
	selected   map[string]HostSet
	domains    map[domainsKey]*Domains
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

type gated struct {
	rule  int
	vms   []VMID
	start func() Gate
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

// Domains divides the hosts into zones, racks or the like. Get one from [Forms.Domains].
type Domains struct {
	of    []int32
	count int
	// hosts lists the hosts by domain. Those of domain d start at starts[d].
	hosts  []HostID
	starts []int32
	// single says that every domain is one host.
	single bool
	// offset is the number of domains in the divisions made before this one.
	offset int32
}

// Of returns the domain of a host, counted from 0.
func (d *Domains) Of(h HostID) int { return int(d.of[h]) }

// crossing returns the domains that a move leaves and enters, each -1 if there is none.
func (d *Domains) crossing(from, to HostID) (left, entered int32) {
	left, entered = -1, -1
	if from != NoHost {
		left = d.of[from]
	}
	if to != NoHost {
		entered = d.of[to]
	}
	if left == entered {
		return -1, -1
	}
	return left, entered
}

// Len returns the number of domains.
func (d *Domains) Len() int { return d.count }

func (d *Domains) listHosts() {
	d.hosts, d.starts = make([]HostID, len(d.of)), make([]int32, d.count+1)
	for _, domain := range d.of {
		d.starts[domain]++
	}
	for domain := range d.count {
		d.starts[domain+1] += d.starts[domain]
	}
	for h, domain := range slices.Backward(d.of) {
		d.starts[domain]--
		d.hosts[d.starts[domain]] = HostID(h)
	}
}

func (d *Domains) hostsIn(domain int32) []HostID { return d.hosts[d.starts[domain]:d.starts[domain+1]] }

func (d *Domains) hostsWhere(wanted func(domain int) bool) HostSet {
	set := NewHostSet(len(d.of))
	for h, domain := range d.of {
		if wanted(int(domain)) {
			set.Add(HostID(h))
		}
	}
	return set
}

// Unlabelled says where the hosts that lack a label belong.
type Unlabelled uint8

// The choices for hosts that lack a label.
const (
	UnlabelledShare Unlabelled = iota // all in one domain
	UnlabelledAlone                   // each in its own
)

type domainsKey struct {
	label      string
	unlabelled Unlabelled
}

func bindRules(p *Problem) *Forms {
	f := &Forms{
		problem: p, selected: map[string]HostSet{}, byLabel: map[string]map[string][]HostID{},
		domains: map[domainsKey]*Domains{},
	}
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
	id, isNew := f.hostSetIDs.ID(r.Hosts.appendKey(nil))
	if isNew {
		f.hostSets = append(f.hostSets, r.Hosts)
	}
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
			elsewhere := limit.Per.hostsWhere(func(other int) bool { return other != domain })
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
	f.gates = append(f.gates, gated{rule: f.rule, vms: vms, start: start})
}

// Budget states that at most so many of the VMs are on the move at once.
func (f *Forms) Budget(vms []VMID, most int) {
	if most == 0 {
		running := slices.DeleteFunc(slices.Clone(vms), func(vm VMID) bool { return f.problem.Home(vm) == NoHost })
		f.Restrict(Restriction{VMs: running, Hosts: NewHostSet(len(f.problem.Hosts)), OnArrival: true})
	} else if most < len(vms) {
		f.budgets = append(f.budgets, ruleBudget{rule: f.rule, vms: vms, most: most})
	}
}

// Track states a rule that the other forms cannot. Solvers make no move of the given VMs (nil
// means all) that raises the tracker's value. Each [State] calls start once, for its own tracker.
func (f *Forms) Track(vms []VMID, start func() Tracker) {
	f.tracked = append(f.tracked, tracked{rule: f.rule, vms: vms, start: start})
}

// Select returns the hosts that a selector picks. The caller must not change the set.
func (f *Forms) Select(s Selector) HostSet {
	key := fmt.Sprintf("%q", s.Labels)
	set, known := f.selected[key]
	if !known {
		set = NewHostSet(len(f.problem.Hosts))
		for _, h := range f.withOneOf(s.Labels) {
			if hasLabels(&f.problem.Hosts[h], s.Labels) {
				set.Add(h)
			}
		}
		f.selected[key] = set
	}
	if len(s.Hosts) > 0 {
		set = set.clone()
		for _, h := range s.Hosts {
			set.Add(h)
		}
	}
	return set
}

// withOneOf returns the hosts that have the rarest of some labels.
func (f *Forms) withOneOf(labels map[string]string) []HostID {
	var fewest []HostID
	first := true
	for key, value := range labels {
		if f.byLabel[key] == nil {
			f.byLabel[key] = map[string][]HostID{}
			for h := range f.problem.Hosts {
				if value, has := f.problem.Hosts[h].Labels[key]; has {
					f.byLabel[key][value] = append(f.byLabel[key][value], HostID(h))
				}
			}
		}
		if hosts := f.byLabel[key][value]; first || len(hosts) < len(fewest) {
			fewest, first = hosts, false
		}
	}
	return fewest
}

// Labelled returns the hosts that have a label, or all for the empty one. The caller must not change the set.
func (f *Forms) Labelled(label string) HostSet {
	key := "has " + label
	set, known := f.selected[key]
	if !known {
		set = NewHostSet(len(f.problem.Hosts))
		for h := range HostID(len(f.problem.Hosts)) {
			if hasDomain(f.problem, label, h) {
				set.Add(h)
			}
		}
		f.selected[key] = set
	}
	return set
}

// Domains divides the hosts by their value of a label. The empty label makes each host a domain.
func (f *Forms) Domains(label string, unlabelled Unlabelled) *Domains {
	if label == "" {
		unlabelled = UnlabelledAlone
	}
	key := domainsKey{label, unlabelled}
	if known := f.domains[key]; known != nil {
		return known
	}
	hosts := f.problem.Hosts
	d := &Domains{of: make([]int32, len(hosts)), offset: int32(f.domainCount())}
	byValue := map[string]int32{}
	for h := range hosts {
		value := hosts[h].Labels[label]
		id, known := byValue[value]
		if !known || label == "" || value == "" && unlabelled == UnlabelledAlone {
			id = int32(d.count)
			byValue[value] = id
			d.count++
		}
		d.of[h] = id
	}
	d.single = d.count == len(hosts)
	d.listHosts()
	f.domains[key] = d
	return d
}

func (f *Forms) domainCount() int {
	count := 0
	for _, d := range f.domains {
		count += d.count
	}
	return count
}
