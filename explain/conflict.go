package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/stowage-solver/stowage/exact"
	"github.com/stowage-solver/stowage/problem"
)

// DefaultWork is a budget for [FindConflict] that is spent in about a fifth of a second.
const DefaultWork = 2_000_000

// Conflict is a part of a problem that is proved impossible on all of the problem's hosts, even with
// every other VM, rule, pin and host state left out.
type Conflict struct {
	VMs   []string `json:"vms"`
	Rules []string `json:"rules,omitempty"`
	// Pinned names the VMs whose pins take part, and Cordoned and Draining the hosts whose states do.
	Pinned   []string `json:"pinned,omitempty"`
	Cordoned []string `json:"cordoned,omitempty"`
	Draining []string `json:"draining,omitempty"`
	// MaxMoves is the problem's limit on moves, if that takes part.
	MaxMoves *int `json:"max_moves,omitempty"`
	// Proof says how the part is known to be impossible.
	Proof string `json:"proof"`
	// Minimal says that without any one of its members, the rest is proved possible.
	Minimal bool `json:"minimal"`
	// AllVMs says that no VM could be left out, as a rule takes part that the absence of a VM may
	// break: near, skew, depends, transient, or a user's own. Minimal then speaks only of the other members.
	AllVMs bool `json:"all_vms,omitempty"`

	part part
}

// Diffuse reports whether the conflict is just a shortage among very many VMs, whose names say nothing.
func (c *Conflict) Diffuse() bool {
	return len(c.VMs) > mostSearched && c.MaxMoves == nil && len(c.Rules)+len(c.Pinned)+len(c.Cordoned)+len(c.Draining) == 0
}

// FindConflict returns a small impossible part of a valid problem, or nil if it proves none. It looks
// first at the VMs that the placement leaves out or has in breach. The same work gives the same
// result, unless the context ends first. It proves none in a problem with services.
func FindConflict(ctx context.Context, p *problem.Problem, pl problem.Placement, work int) *Conflict {
	if ctx.Err() != nil || len(p.Services()) > 0 {
		return nil
	}
	verdict, err := problem.Check(p, pl)
	if err != nil || verdict.Complete() {
		return nil
	}
	conflict, _ := findConflict(ctx, indexRules(p), suspectsOf(verdict), work)
	return conflict
}

// findConflict also reports whether it came upon a full solution of the problem.
func findConflict(ctx context.Context, rules *ruleIndex, suspects []problem.VMID, work int) (conflict *Conflict, solvable bool) {
	f := &finder{ctx: ctx, ruleIndex: rules, work: work / 4}
	if f.near(suspects) {
		f.work += work - work/4
		return f.minimise(), false
	}
	if f.work = work - work/4; ctx.Err() != nil {
		return nil, false
	}
	all := make([]problem.VMID, len(f.p.VMs))
	for vm := range all {
		all[vm] = problem.VMID(vm)
	}
	whole := f.around(all)
	verdict := f.try(whole)
	if opaque := f.opaqueRules(); verdict != refuted && len(opaque) > 0 {
		whole.terms = append(whole.terms, opaque...)
		verdict = f.try(whole)
	}
	if verdict != refuted {
		return nil, verdict == solved
	}
	return f.minimise(), false
}

type finding uint8

const (
	unsettled finding = iota
	refuted
	solved
)

// finder shrinks an impossible part by deletion, in halves and then one by one, so that it holds a
// proved conflict whenever its work runs out.
type finder struct {
	*ruleIndex
	ctx  context.Context
	work int
	// best is the latest part that was refuted, and proof says how.
	best  part
	proof string
}

func (f *finder) spent() bool { return f.work <= 0 || f.ctx.Err() != nil }

// near looks for a conflict among each suspect and the VMs that rules tie to it, ring by ring.
func (f *finder) near(suspects []problem.VMID) bool {
	for _, suspect := range suspects {
		for vms, before := []problem.VMID{suspect}, 0; len(vms) > before && len(vms) <= mostSearched; {
			if f.spent() {
				return false
			}
			if f.try(f.around(vms)) == refuted {
				return true
			}
			before, vms = len(vms), f.ring(vms)
		}
	}
	return false
}

// ring returns the VMs with those that share a rule with them, but for rules too large to search.
func (f *finder) ring(vms []problem.VMID) []problem.VMID {
	wider := slices.Clone(vms)
	for _, rule := range f.naming(vms) {
		if s := &f.shapes[rule]; !s.solitary && !s.opaque() && f.size(rule) <= mostSearched {
			wider = append(wider, slices.Concat(s.lists...)...)
		}
	}
	slices.Sort(wider)
	return slices.Compact(wider)
}

// try judges a part, and keeps it if it is impossible.
func (f *finder) try(candidate part) finding {
	if len(candidate.vms) == 0 {
		return solved
	}
	sub := f.problemOf(candidate)
	m, err := problem.Compile(sub)
	if err != nil {
		return unsettled
	}
	const compiling = 6
	f.work -= compiling * (len(sub.VMs) + len(sub.Hosts) + len(sub.Rules))
	for _, vm := range candidate.vms {
		f.work -= len(f.mentions[vm])
	}
	proof := exact.NewProver(m).Impossible()
	if proof == "" {
		if len(sub.VMs) > mostSearched {
			return unsettled
		}
		verdict, spent := search(sub, f.work/3)
		if f.work -= spent; verdict != refuted {
			return verdict
		}
		proof = "every way to place them was tried"
	}
	f.best, f.proof = candidate, proof
	return refuted
}

func (f *finder) allVMs() bool {
	return slices.ContainsFunc(f.best.terms, func(t term) bool { return t.kind == ruleTerm && f.shapes[t.index].opaque() })
}

func (f *finder) minimise() *Conflict {
	terms := func() bool {
		return shrink(f, f.best.terms, func(kept []term) part { return part{f.best.vms, kept} })
	}
	vms := func() bool {
		if f.allVMs() {
			return true
		}
		// The small go first, which leaves few.
		largest := make([]int64, len(f.p.Resources))
		for _, vm := range f.best.vms {
			for r, quantity := range f.p.VMs[vm].Demand {
				largest[r] = max(largest[r], quantity)
			}
		}
		bySize := slices.Clone(f.best.vms)
		slices.SortStableFunc(bySize, func(a, b problem.VMID) int {
			return cmp.Compare(weight(f.p.VMs[a].Demand, largest), weight(f.p.VMs[b].Demand, largest))
		})
		return shrink(f, bySize, func(kept []problem.VMID) part { return part{slices.Sorted(slices.Values(kept)), f.best.terms} })
	}
	if f.allVMs() {
		terms()
	} else if len(f.best.terms) > 0 && !f.spent() {
		f.try(part{vms: f.best.vms})
	}
	minimal := false
	// What could not be settled in a large part may be in the smaller one that is left.
	for size := -1; !minimal && size != len(f.best.vms)+len(f.best.terms); {
		size = len(f.best.vms) + len(f.best.terms)
		minimal = vms()
		f.best.terms = f.bearing(f.best)
		minimal = terms() && minimal
	}
	return f.describe(minimal)
}

// shrink drops what the conflict does not need of the members, and reports whether each one left is
// proved to be needed.
func shrink[T term | problem.VMID](f *finder, members []T, with func(kept []T) part) bool {
	for chunk := (len(members) + 1) / 2; ; chunk = (chunk + 1) / 2 {
		needed := true
		for at := 0; at < len(members); {
			if f.spent() {
				return false
			}
			kept := slices.Concat(members[:at], members[min(at+chunk, len(members)):])
			if verdict := f.try(with(kept)); verdict == refuted {
				members = kept
			} else {
				at, needed = at+chunk, needed && verdict == solved
			}
		}
		if chunk <= 1 {
			return needed
		}
	}
}

func (f *finder) describe(minimal bool) *Conflict {
	c := &Conflict{VMs: vmNames(f.p, f.best.vms), Proof: f.proof, Minimal: minimal, AllVMs: f.allVMs(), part: f.best}
	for _, t := range f.best.terms {
		switch {
		case t.kind == ruleTerm:
			c.Rules = append(c.Rules, f.ruleName(t.index))
		case t.kind == pinTerm:
			c.Pinned = append(c.Pinned, f.p.VMs[t.index].Name)
		case t.kind == movesTerm:
			c.MaxMoves = f.p.MaxMoves
		case f.p.Hosts[t.index].State == problem.Drain:
			c.Draining = append(c.Draining, f.p.Hosts[t.index].Name)
		default:
			c.Cordoned = append(c.Cordoned, f.p.Hosts[t.index].Name)
		}
	}
	return c
}

// ruleName adds its VMs to the name of a built-in rule that has no label, as many may share that name.
func (x *ruleIndex) ruleName(rule int) string {
	name, s := x.p.Rules[rule].Name(), &x.shapes[rule]
	if s.lists == nil || name[len(name)-1] == ')' {
		return name
	}
	return fmt.Sprintf("%s [%s]", name, x.p.ListVMs(slices.Concat(s.lists...)))
}
