package problem

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// Near is Kubernetes' pod affinity: one of VMs may arrive only in a domain that holds another of
// Others. If it is one of Others itself and no other is in any domain, it may arrive in any. A VM
// that stays is never at fault.
type Near struct {
	// Label, if any, is how messages refer to this rule.
	Label  string
	VMs    []VMID
	Others []VMID
	// Per is the host label that forms the domains. Empty means the host itself. A host that lacks
	// the label is in none.
	Per string
}

// Name implements [Rule].
func (n Near) Name() string { return labelled("near", n.Label) }

// Validate implements [Validator].
func (n Near) Validate(p *Problem) error {
	return cmp.Or(p.validateVMList(n.VMs), p.validateVMList(n.Others), p.validateLabel(n.Per))
}

// Check implements [Rule]. It judges the end; the plan shows that the others are there in time.
func (n Near) Check(p *Problem, pl Placement) []Violation {
	if !anyArrives(p, pl, n.VMs) {
		return nil
	}
	held, isOther, everywhere := map[place]int{}, map[VMID]int{}, 0
	for _, vm := range n.Others {
		if h := pl.Host[vm]; h != NoHost && hasDomain(p, n.Per, h) {
			held[placeOf(p, n.Per, h)]++
			isOther[vm], everywhere = 1, everywhere+1
		}
	}
	var found []Violation
	for _, vm := range n.VMs {
		if !arrives(p, pl, vm) {
			continue
		}
		h, self := pl.Host[vm], isOther[vm]
		if hasDomain(p, n.Per, h) && (held[placeOf(p, n.Per, h)] > self || self == 1 && everywhere == 1) {
			continue
		}
		found = append(found, Violation{
			Where: p.VMs[vm].Name, VMs: []VMID{vm}, Amount: 1,
			Message: fmt.Sprintf("%s arrives on %s, with none of %s in its %s",
				p.VMs[vm].Name, p.Hosts[h].Name, p.ListVMs(n.Others), cmp.Or(n.Per, "host")),
		})
	}
	return found
}

// Bind implements [RuleBinder].
func (n Near) Bind(f *Forms) {
	shape := &nearShape{problem: f.Problem(), per: f.Domains(n.Per, UnlabelledAlone), hosts: f.Labelled(n.Per)}
	vms := shape.roles.assign(n.VMs, n.Others)
	f.Restrict(Restriction{VMs: n.VMs, Hosts: shape.hosts, OnArrival: true})
	f.Track(vms, func() Tracker { return shape.start() })
	f.Gate(vms, func() Gate { return shape.start() })
	domains, kind := shape.per.within(shape.hosts)
	f.Linear(LinearRule{Write: func(program Program) { n.writeRows(program, shape.problem, domains()) }, Kind: kind})

	// VMs that follow each other can only join those that are there already: none can go first.
	var followers, others []VMID
	for _, vm := range vms {
		if role := shape.roles[vm]; role.judged && role.counted {
			followers = append(followers, vm)
		} else if role.counted {
			others = append(others, vm)
		}
	}
	if held := f.byHomeDomain(n.Others, shape.per); len(others) == 0 && len(held) > 0 && len(followers) > 1 {
		hosts := f.inDomains(shape.per, slices.Sorted(maps.Keys(held)))
		f.Restrict(Restriction{VMs: followers, Hosts: hosts, OnArrival: true, Cautious: true})
	}
}

// nearShape is the part of a bound [Near] that never changes.
type nearShape struct {
	problem *Problem
	per     *Domains
	hosts   HostSet
	roles   roles
}

// nearCounter is both the rule's tracker and its gate.
type nearCounter struct {
	*nearShape
	tallies map[int]nearTally
	// everywhere counts the others in all domains.
	everywhere int
	// stranded counts the VMs that arrived where no other is. alone counts those that are others too.
	stranded, alone int
}

// nearTally counts a domain's others, and the VMs that arrived in it, which may be others too.
type nearTally struct {
	others, arrived, arrivedOthers int
}

func (shape *nearShape) start() *nearCounter {
	return &nearCounter{nearShape: shape, tallies: map[int]nearTally{}}
}

func (c *nearCounter) charge(t nearTally, sign int) {
	switch t.others {
	case 0:
		c.stranded += sign * t.arrived
	case 1:
		c.alone += sign * t.arrivedOthers
	}
}

func (c *nearCounter) add(vm VMID, h HostID, sign int) {
	if h == NoHost || !c.hosts.Has(h) {
		return
	}
	role, t := c.roles[vm], c.tallies[c.per.Of(h)]
	c.charge(t, -1)
	if role.counted {
		t.others, c.everywhere = t.others+sign, c.everywhere+sign
	}
	if role.judged && h != c.problem.Home(vm) {
		if t.arrived += sign; role.counted {
			t.arrivedOthers += sign
		}
	}
	c.charge(t, 1)
	if c.tallies[c.per.Of(h)] = t; t == (nearTally{}) {
		delete(c.tallies, c.per.Of(h))
	}
}

func (c *nearCounter) value() int64 {
	if c.everywhere == 1 {
		return int64(c.stranded)
	}
	return int64(c.stranded + c.alone)
}

func (c *nearCounter) Apply(vm VMID, from, to HostID) {
	c.add(vm, from, -1)
	c.add(vm, to, 1)
}

func (c *nearCounter) Delta(vm VMID, from, to HostID) int64 {
	before := c.value()
	c.Apply(vm, from, to)
	defer c.Apply(vm, to, from)
	return c.value() - before
}

func (c *nearCounter) Admits(vm VMID, from, to HostID) bool {
	role := c.roles[vm]
	if !role.judged {
		return true
	}
	c.add(vm, from, -1)
	defer c.add(vm, from, 1)
	return c.hosts.Has(to) && (c.tallies[c.per.Of(to)].others > 0 || role.counted && c.everywhere == 0)
}

func (n Near) writeRows(program Program, p *Problem, domains [][]HostID) {
	everywhere := slices.Concat(domains...)
	for _, vm := range n.VMs {
		if program.Abandoned() {
			return
		}
		others := slices.DeleteFunc(slices.Clone(n.Others), func(other VMID) bool { return other == vm })
		var notFirst []Sum
		if len(others) < len(n.Others) {
			notFirst = append(notFirst, program.Exceeds(Count(program, others, everywhere...), 0))
		}
		for _, hosts := range domains {
			alone := Arrivals(program, p, []VMID{vm}, hosts...)
			alone.Add(-1, Count(program, others, hosts...))
			program.AtMost(alone, 0, notFirst...)
		}
	}
}
