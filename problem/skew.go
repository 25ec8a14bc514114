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
func (k Skew) Check(p *Problem, pl Placement) []Violation {
	if !anyArrives(p, pl, k.VMs) {
		return nil
	}
	listed := map[HostID]bool{}
	if k.Among != nil {
		for _, h := range k.Among.Hosts {
			listed[h] = true
		}
	}
	counts := func(h HostID) bool {
		return hasDomain(p, k.Per, h) && (k.Among == nil || listed[h] || hasLabels(&p.Hosts[h], k.Among.Labels))
	}
	held := map[place]int{}
	for _, vm := range k.counted() {
		if h := pl.Host[vm]; h != NoHost && counts(h) {
			held[placeOf(p, k.Per, h)]++
		}
	}
	fewest := sync.OnceValue(func() int { return k.fewest(p, held, counts) })
	var found []Violation
	for _, vm := range k.VMs {
		if !arrives(p, pl, vm) {
			continue
		}
		h, name := pl.Host[vm], p.VMs[vm].Name
		at := placeOf(p, k.Per, h)
		message := fmt.Sprintf("%s arrives on %s, which is not among the hosts that it spreads over", name, p.Hosts[h].Name)
		if counts(h) {
			if most := max(k.Max, 1); held[at] <= most || held[at]-fewest() <= most {
				continue
			}
			message = fmt.Sprintf("%s arrives in %s, which then has %d of its group where another has %d",
				name, at.describe(p, k.Per), held[at], fewest())
		}
		found = append(found, Violation{Where: name, VMs: []VMID{vm}, Amount: 1, Message: message})
	}
	return found
}

func (k Skew) fewest(p *Problem, held map[place]int, counts func(HostID) bool) int {
	// Most spreads are over a few zones, which are quicker to compare than to hash.
	const few = 8
	used := slices.Collect(maps.Keys(held))
	for h := range HostID(len(p.Hosts)) {
		if at := placeOf(p, k.Per, h); !slices.Contains(used[:min(len(used), few)], at) && held[at] == 0 && counts(h) {
			return 0
		}
	}
	if len(held) == 0 || len(held) < k.MinDomains {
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
	shape := &skewShape{problem: p, per: f.Domains(k.Per, UnlabelledAlone), hosts: f.Labelled(k.Per), most: max(k.Max, 1)}
	if k.Among != nil {
		shape.hosts = shape.hosts.clone()
		shape.hosts.intersect(f.Select(*k.Among))
	}
	f.Restrict(Restriction{VMs: k.VMs, Hosts: shape.hosts, OnArrival: true})
	domains := shape.hosts.Len()
	if !shape.per.single {
		seen := make([]bool, shape.per.Len())
		for h := range shape.hosts.All() {
			seen[shape.per.Of(h)] = true
		}
		domains = len(slices.DeleteFunc(seen, func(used bool) bool { return !used }))
	}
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
		open := make([]bool, shape.per.Len())
		fewest := gate.fewest()
		for d := range open {
			open[d] = gate.admitsTo(vm, d, fewest)
		}
		gate.Apply(vm, NoHost, shape.problem.Home(vm))
		hosts := shape.per.hostsWhere(func(d int) bool { return open[d] })
		f.Restrict(Restriction{VMs: byDomain[domain], Hosts: hosts, OnArrival: true, Cautious: true})
	}
}

// skewCounter is both the rule's tracker and its gate.
type skewCounter struct {
	*skewShape
	// tallies has an entry for each domain that ever held a VM.
	tallies []skewTally
}

type skewTally struct {
	domain, counted, arrived int
}

func (shape *skewShape) start() *skewCounter { return &skewCounter{skewShape: shape} }

func (c *skewCounter) find(domain int) (int, bool) {
	return slices.BinarySearchFunc(c.tallies, domain, func(t skewTally, domain int) int { return t.domain - domain })
}

func (c *skewCounter) add(vm VMID, h HostID, sign int) {
	if h == NoHost || !c.hosts.Has(h) {
		return
	}
	i, known := c.find(c.per.Of(h))
	if !known {
		c.tallies = slices.Insert(c.tallies, i, skewTally{domain: c.per.Of(h)})
	}
	role := c.roles[vm]
	if role.counted {
		c.tallies[i].counted += sign
	}
	if role.judged && h != c.problem.Home(vm) {
		c.tallies[i].arrived += sign
	}
}

func (c *skewCounter) fewest() int {
	if c.domains == 0 || len(c.tallies) < c.domains {
		return 0
	}
	return slices.MinFunc(c.tallies, func(a, b skewTally) int { return a.counted - b.counted }).counted
}

func (c *skewCounter) value() int64 {
	fewest, over := c.fewest(), 0
	for _, t := range c.tallies {
		if t.arrived > 0 {
			over += max(0, t.counted-fewest-c.most)
		}
	}
	return int64(over)
}

func (c *skewCounter) Apply(vm VMID, from, to HostID) {
	c.add(vm, from, -1)
	c.add(vm, to, 1)
}

func (c *skewCounter) Delta(vm VMID, from, to HostID) int64 {
	before := c.value()
	c.Apply(vm, from, to)
	defer c.Apply(vm, to, from)
	return c.value() - before
}

func (c *skewCounter) Admits(vm VMID, from, to HostID) bool {
	if !c.roles[vm].judged {
		return true
	}
	c.add(vm, from, -1)
	defer c.add(vm, from, 1)
	return c.hosts.Has(to) && c.admitsTo(vm, c.per.Of(to), c.fewest())
}

func (c *skewCounter) admitsTo(vm VMID, domain, fewest int) bool {
	held := 0
	if i, known := c.find(domain); known {
		held = c.tallies[i].counted
	}
	if c.roles[vm].counted {
		held++
	}
	return held-fewest <= c.most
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
