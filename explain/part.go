package explain

import (
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// part is some of a problem's VMs, in order, and of the terms that bind them. It has all the hosts.
// A part with an opaque rule has all the VMs too.
type part struct {
	vms   []problem.VMID
	terms []term
}

// term is a condition that a user could lift.
type term struct {
	kind termKind
	// index is that of the rule, the pinned VM, or the host that is cordoned or draining.
	index int
}

type termKind uint8

const (
	ruleTerm termKind = iota
	pinTerm
	stateTerm
	movesTerm
)

// around returns the VMs with every term that binds them, but for the opaque rules.
func (x *ruleIndex) around(vms []problem.VMID) part {
	var terms []term
	for _, rule := range x.naming(vms) {
		if !x.shapes[rule].opaque() {
			terms = append(terms, term{ruleTerm, rule})
		}
	}
	for _, vm := range vms {
		if x.p.VMs[vm].Pinned {
			terms = append(terms, term{pinTerm, int(vm)})
		}
	}
	for h := range x.p.Hosts {
		if x.p.Hosts[h].State != problem.Active {
			terms = append(terms, term{stateTerm, h})
		}
	}
	if x.p.MaxMoves != nil {
		terms = append(terms, term{kind: movesTerm})
	}
	return part{vms, terms}
}

func (x *ruleIndex) opaqueRules() []term {
	var terms []term
	for rule := range x.shapes {
		if x.shapes[rule].opaque() {
			terms = append(terms, term{ruleTerm, rule})
		}
	}
	return terms
}

// bearing returns the part's terms without the rules and pins of VMs that it lacks.
func (x *ruleIndex) bearing(pt part) []term {
	named := x.naming(pt.vms)
	return slices.DeleteFunc(slices.Clone(pt.terms), func(t term) bool {
		bears := true
		if t.kind == pinTerm {
			_, bears = slices.BinarySearch(pt.vms, problem.VMID(t.index))
		} else if t.kind == ruleTerm && !x.shapes[t.index].opaque() {
			_, bears = slices.BinarySearch(named, t.index)
		}
		return !bears
	})
}

// problemOf returns the part as a problem of its own.
func (x *ruleIndex) problemOf(pt part) *problem.Problem {
	p := x.p
	sub := &problem.Problem{Resources: p.Resources, Hosts: slices.Clone(p.Hosts), Topology: p.Topology, Migration: p.Migration}
	for h := range sub.Hosts {
		sub.Hosts[h].State = problem.Active
	}
	sub.VMs, sub.Current = make([]problem.VM, len(pt.vms)), make([]problem.HostID, len(pt.vms))
	lists := map[int32]*[2][]problem.VMID{}
	for i, vm := range pt.vms {
		sub.VMs[i], sub.Current[i] = p.VMs[vm], p.Home(vm)
		sub.VMs[i].Pinned = false
		if p.CurrentCells != nil {
			sub.CurrentCells = append(sub.CurrentCells, p.CurrentCells[vm])
		}
		for _, m := range x.mentions[vm] {
			if lists[m.rule] == nil {
				lists[m.rule] = new([2][]problem.VMID)
			}
			lists[m.rule][m.list] = append(lists[m.rule][m.list], problem.VMID(i))
		}
	}
	for _, t := range pt.terms {
		switch t.kind {
		case movesTerm:
			sub.MaxMoves = p.MaxMoves
		case stateTerm:
			sub.Hosts[t.index].State = p.Hosts[t.index].State
		case pinTerm:
			if i, has := slices.BinarySearch(pt.vms, problem.VMID(t.index)); has {
				sub.VMs[i].Pinned = true
			}
		case ruleTerm:
			switch s, l := &x.shapes[t.index], lists[int32(t.index)]; {
			case s.opaque():
				sub.Rules, sub.Traffic = append(sub.Rules, p.Rules[t.index]), p.Traffic
			case l != nil && len(l[0]) > 0 && len(l[len(s.lists)-1]) > 0:
				sub.Rules = append(sub.Rules, s.with(l[:]))
			}
		}
	}
	return sub
}
