package problem

import (
	"cmp"
	"fmt"
	"slices"
)

// Balanced is the balanced PM constraint of Sridharan and Domnic's AIATP (2021, Eq. 7): on a host
// where one of the VMs arrives, together they take at most a share of each resource. The rest is
// for VMs that can make way when these grow. One alone may take more.
//
// Eq. 7 counts requests, and wants as many others on a host as autoscaling ones. That would forbid
// a host's first VM, and the paper's own example. This is the share by which its algorithm keeps
// the constraint. As there, the VMs that a [Join] rule adds to a running group are left out.
type Balanced struct {
	// Label, if any, is how messages refer to this rule.
	Label string
	VMs   []VMID
	// Percent is the share of a host's room, up to 100. Zero means 50.
	Percent int
}

// Name implements [Rule].
func (b Balanced) Name() string { return labelled("balanced", b.Label) }

// Validate implements [Validator].
func (b Balanced) Validate(p *Problem) error {
	if b.Percent < 0 || b.Percent > 100 {
		return fmt.Errorf("percent is %d, but must be from 1 to 100", b.Percent)
	}
	return p.validateVMList(b.VMs)
}

func (b Balanced) percent() int64 { return int64(cmp.Or(b.Percent, 50)) }

// counted returns the VMs without those that join a running group.
func (b Balanced) counted(p *Problem, shared *memo) []VMID {
	additional := shared.joiningVMs(p)
	return slices.DeleteFunc(slices.Clone(b.VMs), func(vm VMID) bool { return additional[vm] })
}

// exceeded returns a resource of which a load takes more than the share, or -1.
func (b Balanced) exceeded(host *Host, load []int64) int {
	for r, quantity := range load {
		if quantity > b.shareOf(host.Room(r)) {
			return r
		}
	}
	return -1
}

func (b Balanced) shareOf(room int64) int64 { return room/100*b.percent() + room%100*b.percent()/100 }

// Check implements [Rule].
func (b Balanced) Check(p *Problem, pl Placement) []Violation { return b.check(p, pl, &memo{}) }

func (b Balanced) check(p *Problem, pl Placement, shared *memo) []Violation {
	var found []Violation
	for _, crowd := range crowdsAt(p, pl, "", b.counted(p, shared), func(place) bool { return true }) {
		host, load := &p.Hosts[crowd.at.host], make([]int64, len(p.Resources))
		for _, vm := range crowd.vms {
			deduct(load, p.Demand(pl, vm), -1)
		}
		if r := b.exceeded(host, load); r >= 0 && len(crowd.vms) > 1 && anyArrives(p, pl, crowd.vms) {
			found = append(found, Violation{
				Where: host.Name, VMs: crowd.vms, Amount: int64(len(crowd.vms) - 1),
				Message: fmt.Sprintf("%s take more than %d%% of the %s of %s", p.ListVMs(crowd.vms), b.percent(), p.Resources[r].Name, host.Name),
			})
		}
	}
	return found
}

// Bind implements [RuleBinder].
func (b Balanced) Bind(f *Forms) {
	p := f.Problem()
	if vms := b.counted(p, &f.memo); len(vms) > 1 {
		f.Track(vms, func() Tracker {
			return &balanceCounter{rule: b, problem: p, hosts: map[HostID]*balanceTally{}}
		})
		f.Linear(LinearRule{Write: func(program Program) { b.writeRows(program, p, vms) }, Kind: func(HostID) int { return 0 }})
	}
}

func (b Balanced) writeRows(program Program, p *Problem, vms []VMID) {
	for h := HostID(0); int(h) < len(p.Hosts) && !program.Abandoned(); h++ {
		several := program.Exceeds(Count(program, vms, h), 1)
		arrival := program.Exceeds(Arrivals(program, p, vms, h), 0)
		for r := range p.Resources {
			program.AtMost(loadOn(program, p, vms, h, r), float64(b.shareOf(p.Hosts[h].Room(r))), several, arrival)
		}
	}
}

// balanceCounter's value is the summed amount of the rule's violations.
type balanceCounter struct {
	rule    Balanced
	problem *Problem
	hosts   map[HostID]*balanceTally
}

type balanceTally struct {
	load                 []int64
	vms, arrived, amount int64
}

// add counts a VM on or off a host, and returns the change in value.
func (c *balanceCounter) add(vm VMID, h HostID, sign int64) int64 {
	if h == NoHost {
		return 0
	}
	t := c.hosts[h]
	if t == nil {
		t = &balanceTally{load: make([]int64, len(c.problem.Resources))}
		c.hosts[h] = t
	}
	deduct(t.load, c.problem.VMs[vm].Demand, -sign)
	if t.vms += sign; h != c.problem.Home(vm) {
		t.arrived += sign
	}
	before := t.amount
	if t.amount = 0; t.arrived > 0 && c.rule.exceeded(&c.problem.Hosts[h], t.load) >= 0 {
		t.amount = t.vms - 1
	}
	return t.amount - before
}

func (c *balanceCounter) Apply(vm VMID, from, to HostID) {
	c.add(vm, from, -1)
	c.add(vm, to, 1)
}

func (c *balanceCounter) Delta(vm VMID, from, to HostID) int64 {
	defer c.Apply(vm, to, from)
	return c.add(vm, from, -1) + c.add(vm, to, 1)
}
