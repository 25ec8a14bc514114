package problem

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
)

// Skew is Kubernetes' topology spread: when one of VMs arrives in a domain, that domain must hold at
// most Max more of the Counted VMs than the domain with the fewest. A VM that stays is never at fault.
type Skew struct {
	// Label, if any, is how messages refer to this rule.
	Label string
	VMs   []VMID
	// Counted is the VMs that are counted. Nil means VMs.
	Counted []VMID
	// Max is the greatest skew. Zero means 1.
	Max int
	// Per is the host label that forms the domains. Empty means the host itself.
	Per string
	// Among picks the hosts that count, with the VMs on them, and on which VMs may arrive. Nil means
	// all. A host that lacks the label never counts. One that is empty, cordoned or off still does.
	Among *Selector
	// MinDomains makes the fewest count as 0 if there are fewer domains than this.
	MinDomains int
}

// Name implements [Rule].
func (k Skew) Name() string { return labelled("skew", k.Label) }

// Validate implements [Validator].
func (k Skew) Validate(p *Problem) error {
	err := cmp.Or(p.validateVMList(k.VMs), p.validateVMList(k.Counted), p.validateLabel(k.Per), validateMax(k.Max))
	if k.Among != nil {
		return cmp.Or(err, k.Among.validate(p))
	}
	return err
}

func (k Skew) counted() []VMID {
	if k.Counted == nil {
		return k.VMs
	}
	return k.Counted
}

// Check implements [Rule]. It judges the end: each domain that a VM arrives in must be within the
// skew. Whether each arrival is within it at its moment is for the plan to show.
func (k Skew) Check(p *Problem, pl Placement) []Violation { return k.check(p, pl, &memo{}) }

func (k Skew) check(p *Problem, pl Placement, shared *memo) []Violation {
	if !anyArrives(p, pl, k.VMs) {
		return nil
	}
	among := func(HostID) bool { return true }
	if k.Among != nil {
		among = k.Among.matcher(p, len(p.Hosts))
	}
	counts := func(h HostID) bool { return hasDomain(p, k.Per, h) && among(h) }
	held := map[place]int{}
	for _, vm := range k.counted() {
		if h := pl.Host[vm]; h != NoHost && counts(h) {
			held[placeOf(p, k.Per, h)]++
		}
	}
	fewest := sync.OnceValue(func() int { return k.fewest(p, held, counts, shared) })
	var found []Violation
	for _, vm := range k.VMs {
		if !arrives(p, pl, vm) {
			continue
		}
		h, name := pl.Host[vm], p.VMs[vm].Name
		at := placeOf(p, k.Per, h)
		var message string
		switch most := max(k.Max, 1); {
		case !counts(h):
			message = fmt.Sprintf("%s arrives on %s, which is not among the hosts that it spreads over", name, p.Hosts[h].Name)
		case held[at] <= most || held[at]-fewest() <= most:
			continue
		default:
			message = fmt.Sprintf("%s arrives in %s, which then has %d of its group where another has %d",
				name, at.describe(p, k.Per), held[at], fewest())
		}
		found = append(found, Violation{Where: name, VMs: []VMID{vm}, Amount: 1, Message: message})
	}
	return found
}

// skewScope is equal for two skews only if the same hosts and domains count for both.
type skewScope struct {
	per, among string
}

func (k Skew) fewest(p *Problem, held map[place]int, counts func(HostID) bool, shared *memo) int {
	scope := skewScope{per: k.Per}
	if k.Among != nil {
		scope.among = fmt.Sprintf("%q %p %d", k.Among.Labels, k.Among.Hosts, len(k.Among.Hosts))
	}
	if _, known := shared.domains[scope]; !known {
		for h := range HostID(len(p.Hosts)) {
			if held[placeOf(p, k.Per, h)] == 0 && counts(h) {
				return 0
			}
		}
		if shared.domains == nil {
			shared.domains = map[skewScope]int{}
		}
		shared.domains[scope] = len(held)
	}
	if len(held) < max(1, shared.domains[scope], k.MinDomains) {
		return 0
	}
	return slices.Min(slices.Collect(maps.Values(held)))
}

func hasDomain(p *Problem, per string, h HostID) bool {
	return per == "" || p.Hosts[h].Labels[per] != ""
}

// Bind implements [RuleBinder].
func (k Skew) Bind(f *Forms) {
	p := f.Problem()
	shape := &skewShape{problem: p, per: f.Domains(k.Per, UnlabelledAlone), hosts: f.Labelled(k.Per)}
	shape.most = max(1, min(k.Max, len(p.VMs)))
	if k.Among != nil {
		shape.hosts = shape.hosts.clone()
		shape.hosts.intersect(f.Select(*k.Among))
	}
	f.Restrict(Restriction{VMs: k.VMs, Hosts: shape.hosts, OnArrival: true})
	domains := f.span(shape.hosts, shape.per)
	// Where some domain must be empty, the fewest is always 0, and the skew is a plain limit.
	neverFull := domains > len(k.counted()) || domains < k.MinDomains
	if neverFull && shape.per.single && slices.Equal(k.VMs, k.counted()) {
		f.Limit(Limit{If: k.VMs, Of: k.VMs, Max: shape.most, Per: shape.per, OnArrival: true})
		return
	}
	if !neverFull {
		shape.domains = domains
	}
	vms := shape.roles.assign(k.VMs, k.counted())
	f.Track(vms, func() Tracker { return shape.start() })
	f.Gate(vms, func() Gate { return shape.start() })
	counting, kind := shape.per.within(shape.hosts)
	f.Linear(LinearRule{Write: func(program Program) { shape.writeRows(program, k, counting()) }, Kind: kind})
	if !shape.per.single {
		shape.keepToOpenDomains(f, k.VMs, vms)
	}
}

// roles says which VMs a rule judges as they arrive, and which it counts.
type roles map[VMID]struct{ judged, counted bool }

// assign fills in the roles, and returns the VMs that have one.
func (r *roles) assign(judged, counted []VMID) []VMID {
	*r = roles{}
	for _, vm := range judged {
		(*r)[vm] = struct{ judged, counted bool }{judged: true}
	}
	for _, vm := range counted {
		role := (*r)[vm]
		role.counted = true
		(*r)[vm] = role
	}
	return slices.Sorted(maps.Keys(*r))
}

// skewShape is the part of a bound [Skew] that never changes.
type skewShape struct {
	problem *Problem
	per     *Domains
	hosts   HostSet
	most    int
	// domains is their number, or 0 if the fewest is always 0.
	domains int
	roles   roles
}

// keepToOpenDomains lets a running VM go only where it could go first of all. That is more than the
// rule asks, but two VMs that would trade zones can pass the gate in neither order.
func (shape *skewShape) keepToOpenDomains(f *Forms, judged, all []VMID) {
	gate := shape.start()
	for _, vm := range all {
		gate.Apply(vm, NoHost, shape.problem.Home(vm))
	}
	byDomain := f.byHomeDomain(judged, shape.per)
	for _, domain := range slices.Sorted(maps.Keys(byDomain)) {
		vm := byDomain[domain][0]
		gate.Apply(vm, shape.problem.Home(vm), NoHost)
		// A domain that holds none is always open.
		var closed []int
		for _, held := range gate.counted {
			if !gate.admitsTo(vm, held.group) {
				closed = append(closed, int(held.group))
			}
		}
		gate.Apply(vm, NoHost, shape.problem.Home(vm))
		hosts := f.outsideDomains(shape.per, closed)
		f.Restrict(Restriction{VMs: byDomain[domain], Hosts: hosts, OnArrival: true, Cautious: true})
	}
}

func (shape *skewShape) writeRows(program Program, k Skew, domains [][]HostID) {
	held := make([]Sum, len(domains))
	for d, hosts := range domains {
		held[d] = Count(program, k.counted(), hosts...)
	}
	// The fewest that a domain holds is all the counted VMs, less the most that one lacks.
	var lessFewest Sum
	if shape.domains > 0 {
		all, lacks := Sum{{One, float64(len(k.counted()))}}, make([]Sum, len(domains))
		for d := range lacks {
			lacks[d].Add(1, all)
			lacks[d].Add(-1, held[d])
		}
		lessFewest.Add(1, program.Max(lacks...))
		lessFewest.Add(-1, all)
	}
	for d, hosts := range domains {
		arrival := program.Exceeds(Arrivals(program, shape.problem, k.VMs, hosts...), 0)
		program.AtMost(slices.Concat(held[d], lessFewest), float64(shape.most), arrival)
	}
}
