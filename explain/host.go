package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/exact"
	"github.com/stowage-solver/stowage/headroom"
	"github.com/stowage-solver/stowage/problem"
)

// HostReport says what keeps a host in use, or that nothing does.
type HostReport struct {
	Host    string `json:"host"`
	InUse   bool   `json:"in_use"`
	Summary string `json:"summary"`
	// Reasons has at least one entry for a host in use.
	Reasons []Reason `json:"reasons,omitempty"`
	// Leaving lists the VMs that the answer moves off the host.
	Leaving  []Move `json:"leaving,omitempty"`
	CutShort bool   `json:"cut_short"`
}

// Reason is one thing that keeps a host in use.
type Reason struct {
	// Kind is keep_on, pinned, rule, size, max_moves, volume, no_room, instead, bound, spare,
	// scheduler, goal, or none.
	Kind string   `json:"kind"`
	Text string   `json:"text"`
	VMs  []string `json:"vms,omitempty"`
}

// Host explains why the answer keeps a host, or where the VMs of one that it frees go.
func (e *Explainer) Host(ctx context.Context, h problem.HostID) (*HostReport, error) {
	p, pl := e.p, e.answer.Placement
	name := p.Hosts[h].Name
	r := &HostReport{Host: name, InUse: pl.On[h] || len(e.residents[h]) > 0, CutShort: e.answer.CutShort}
	for vm := range problem.VMID(len(p.VMs)) {
		if p.Home(vm) == h && p.Moved(pl, vm) && pl.Host[vm] != h {
			r.Leaving = append(r.Leaving, Move{p.VMs[vm].Name, p.Hosts[pl.Host[vm]].Name, slices.Collect(pl.CellsOf(vm).All())})
		}
	}
	switch {
	case !r.InUse && len(r.Leaving) > 0:
		r.Summary = name + " is freed"
		return r, nil
	case !r.InUse:
		r.Summary = name + " is not in use: the answer puts no VM on it"
		return r, nil
	case p.Hosts[h].State == problem.Drain && len(e.residents[h]) > 0:
		r.Summary = fmt.Sprintf("%s is to be drained, but keeps %s", name, count(len(e.residents[h]), "VM"))
	default:
		r.Summary = fmt.Sprintf("%s stays in use, with %s", name, count(len(e.residents[h]), "VM"))
	}
	var err error
	if r.Reasons = e.anchors(h); len(r.Reasons) == 0 {
		r.Reasons, err = e.pressures(ctx, h)
	}
	return r, err
}

// anchors returns what keeps the host in use in every answer.
func (e *Explainer) anchors(h problem.HostID) []Reason {
	p, s := e.p, e.state
	var reasons []Reason
	add := func(kind, text string, vms ...problem.VMID) {
		i := slices.IndexFunc(reasons, func(r Reason) bool { return r.Text == text })
		if i < 0 {
			i, reasons = len(reasons), append(reasons, Reason{Kind: kind, Text: text})
		}
		reasons[i].VMs = append(reasons[i].VMs, vmNames(p, vms)...)
	}
	if p.Hosts[h].KeepOn {
		add("keep_on", e.held("it is marked keep_on", p.Hosts[h].Name))
	}
	work := surveyWork
	for _, u := range slices.Sorted(slices.Values(s.Residents(h))) {
		large := func(other problem.HostID) bool { return other != h && s.Holds(u, other) }
		anyLarge, anyAllowed := false, false
		for other := problem.HostID(0); int(other) < s.Hosts() && !anyAllowed; other++ {
			anyLarge, anyAllowed = anyLarge || large(other), large(other) && s.Allowed(u, other)
		}
		switch {
		case s.Pinned(u):
			for _, vm := range s.Members(u) {
				if p.VMs[vm].Pinned {
					add("pinned", e.held("pinned to it", p.VMs[vm].Name), vm)
				}
			}
		case !anyLarge:
			add("size", "no other host is large enough for", s.Members(u)...)
		case !anyAllowed:
			add("rule", "allowed on no other host that is large enough"+e.restrictions(e.survey(u, large, &work)), s.Members(u)...)
		}
	}
	running := 0
	for _, home := range p.Current {
		if home == h {
			running++
		}
	}
	if p.MaxMoves != nil && running > *p.MaxMoves {
		add("max_moves", fmt.Sprintf("emptying it takes %s, and max_moves is %d", count(running, "move"), *p.MaxMoves))
	}
	return reasons
}

// restrictions names the obstacles that no move of another VM would lift.
func (e *Explainer) restrictions(all []obstacles) string {
	for i := range all {
		all[i].short = nil
		all[i].terms = slices.DeleteFunc(all[i].terms, func(t term) bool {
			return t.kind == movesTerm || t.kind == ruleTerm && !e.rules.shapes[t.index].solitary && !e.rules.shapes[t.index].opaque()
		})
	}
	var causes []string
	for _, c := range e.closures(all) {
		causes = append(causes, c.Text)
	}
	if len(causes) == 0 {
		return ""
	}
	return ", by " + strings.Join(causes, " and ")
}

// pressures tries to empty the host while all else stays, and says what goes wrong.
func (e *Explainer) pressures(ctx context.Context, h problem.HostID) ([]Reason, error) {
	shifts, stuck := e.empty(h, false)
	if stuck == nil {
		return e.price(ctx, h, shifts)
	}
	reasons := []Reason{*stuck}
	if lack := e.lack(h); lack != "" {
		reasons[0] = Reason{Kind: "volume", Text: "the other hosts in use that its VMs may go to lack " + lack + " for them"}
	}
	if shifts, stuck = e.empty(h, true); stuck == nil && e.passes(e.p, e.emptied(h, shifts), e.residents[h]) {
		var opened []string
		for _, s := range shifts {
			if name := e.p.Hosts[s.to].Name; !e.answer.Placement.On[s.to] && !slices.Contains(opened, name) {
				opened = append(opened, name)
			}
		}
		if len(opened) > 0 {
			reasons = append(reasons, Reason{Kind: "instead", Text: "it could be emptied if " + list(opened, few) + " stayed in use instead"})
		}
	}
	return append(reasons, e.bound()...), nil
}

// empty sends the host's units, the largest first, each to the fullest host that takes it. It may
// open hosts that are off. If a unit is left over, it says why. It leaves the state as it was.
func (e *Explainer) empty(h problem.HostID, opening bool) ([]shift, *Reason) {
	s := e.state
	units := slices.Clone(s.Residents(h))
	slices.SortFunc(units, func(a, b problem.Unit) int {
		return cmp.Or(cmp.Compare(weight(s.Demand(b), s.Room(h)), weight(s.Demand(a), s.Room(h))), cmp.Compare(a, b))
	})
	var shifts []shift
	defer func() {
		for _, u := range units {
			e.putBack(u, h)
		}
	}()
	for _, u := range units {
		best, least := problem.NoHost, 0.0
		for to := range problem.HostID(s.Hosts()) {
			if to == h || !s.On(to) && !opening || !s.Fits(u, to) {
				continue
			}
			left := weight(s.Free(to), s.Room(to))
			if !s.On(to) {
				left = float64(s.Width()+1) + weight(s.Room(h), s.Room(to))
			}
			if (best == problem.NoHost || left < least) && s.Admits(u, to) {
				best, least = to, left
			}
		}
		if best == problem.NoHost {
			return nil, e.noRoom(u, shifts)
		}
		s.Move(u, best)
		shifts = append(shifts, e.shiftOf(u))
	}
	return shifts, nil
}

// noRoom says what closes the other hosts in use to a unit, once the shifts are made.
func (e *Explainer) noRoom(u problem.Unit, shifts []shift) *Reason {
	after := *e
	after.answer.Placement, after.residents = e.placementAfter(shifts), slices.Clone(e.residents)
	for _, s := range shifts {
		after.residents[s.to] = slices.Concat(after.residents[s.to], e.state.Members(s.unit))
	}
	work := surveyWork / 2
	var causes []string
	for _, c := range e.closures(after.survey(u, e.state.On, &work)) {
		causes = append(causes, fmt.Sprintf("%s: %s", count(len(c.Hosts), "host"), c.Text))
	}
	text := "no other host in use can take " + e.p.ListVMs(e.state.Members(u))
	if len(shifts) > 0 {
		text += fmt.Sprintf(" after %s from this one", count(len(e.movesOf(shifts)), "larger VM"))
	}
	if len(causes) > 0 {
		text += " (" + strings.Join(causes, "; ") + ")"
	}
	return &Reason{Kind: "no_room", Text: text}
}

// lack returns by how much the host's load exceeds all that is free where any of it may go.
func (e *Explainer) lack(h problem.HostID) string {
	s := e.state
	lack := make([]int64, s.Width())
	for r := range lack {
		lack[r] = s.Room(h)[r] - s.Free(h)[r]
	}
	for to := range problem.HostID(s.Hosts()) {
		if to != h && s.On(to) && slices.ContainsFunc(s.Residents(h), func(u problem.Unit) bool { return s.Allowed(u, to) }) {
			for r, free := range s.Free(to) {
				lack[r] -= max(free, 0)
			}
		}
	}
	return amounts(e.p, lack)
}

// bound says how the number of hosts in use compares with the fewest possible, if that is a goal.
func (e *Explainer) bound() []Reason {
	g := slices.IndexFunc(e.p.ActiveGoals(), func(goal problem.Goal) bool { return goal.Name() == problem.Hosts.Name() })
	if g < 0 {
		return nil
	}
	bound := exact.NewProver(e.state.Model).Bound(e.state, g, len(e.verdict.Violations) > 0)
	fewest, used := int(exact.ValueOf(&e.state.Goals[g], bound)), int(problem.Hosts.Value(e.p, e.answer.Placement))
	text := fmt.Sprintf("the answer uses %s, and it is proved that none uses fewer", count(used, "host"))
	if fewest < used {
		text = fmt.Sprintf("the answer uses %d hosts and the bound is %d, so a wider reshuffle is not ruled out", used, fewest)
	}
	if len(e.verdict.Unplaced) > 0 {
		text += ", for the VMs that it places"
	}
	if g > 0 {
		text += ", given the goals before hosts"
	}
	if fewest < used && e.answer.Need.Spare > 0 {
		text += "; that bound keeps no spare for " + e.answer.Need.String()
	}
	return []Reason{{Kind: "bound", Text: text}}
}

func (e *Explainer) emptied(h problem.HostID, shifts []shift) problem.Placement {
	pl := e.placementAfter(shifts)
	pl.On[h] = false
	return pl
}

// price says what would be lost by shifts that empty the host onto others in use.
func (e *Explainer) price(ctx context.Context, h problem.HostID, shifts []shift) ([]Reason, error) {
	p, pl := e.p, e.emptied(h, shifts)
	reason := func(kind, format string, args ...any) ([]Reason, error) {
		return []Reason{{Kind: kind, Text: "its VMs fit on the other hosts in use, " + fmt.Sprintf(format, args...)}}, nil
	}
	if moves := int(problem.Moves.Value(p, pl)); p.MaxMoves != nil && moves > *p.MaxMoves {
		return reason("max_moves", "but that makes %s in all, and max_moves is %d", count(moves, "move"), *p.MaxMoves)
	}
	if !e.passes(p, pl, e.residents[h]) {
		return reason("rule", "but a rule would then be broken")
	}
	spare, err := e.spare(ctx, h, pl)
	if err != nil {
		return nil, err
	}
	if spare != "" {
		return reason("spare", "but %s", spare)
	}
	gain := ""
	for _, goal := range p.ActiveGoals() {
		before, after := goal.Value(p, e.answer.Placement), goal.Value(p, pl)
		if after > before && p.Hosts[h].State != problem.Drain {
			return reason("goal", "but the goal %s would rise from %.6g to %.6g", goal.Name(), before, after)
		}
		if after < before {
			gain = goal.Name()
			break
		}
	}
	switch {
	case gain == "" && p.Hosts[h].State != problem.Drain:
		return reason("goal", "but no goal would gain")
	case e.answer.CutShort:
		return reason("none", "and the solver ran out of time before it moved them")
	case p.Plannable() && slices.ContainsFunc(e.residents[h], func(vm problem.VMID) bool { return p.VMs[vm].Evicted }):
		return reason("scheduler", "but the scheduler picks the hosts of evicted pods, so the answer leaves it slack")
	}
	return reason("none", "so the answer could free it, if the moves can be put in a safe order: %s", listMoves(e.movesOf(shifts), few))
}

// spare says why headroom forbids the placement that does without the host, or returns "".
func (e *Explainer) spare(ctx context.Context, h problem.HostID, without problem.Placement) (string, error) {
	need, cluster := e.answer.Need, e.p.Hosts[h].Labels[headroom.ClusterLabel]
	if need.Spare == 0 {
		return "", nil
	}
	own := func(f headroom.Failure) bool { return f.Cluster == "" || f.Cluster == cluster }
	after, err := headroom.Check(ctx, e.p, without, need)
	if err != nil {
		return "", err
	}
	if after.Verdict == headroom.Unknown {
		return fmt.Sprintf("it is not shown that they would then survive %s", need), nil
	}
	failure := slices.IndexFunc(after.Failures, own)
	if failure < 0 {
		return "", nil
	}
	before, err := headroom.Check(ctx, e.p, e.answer.Placement, need)
	if err != nil {
		return "", err
	}
	if i := slices.IndexFunc(before.Failures, own); i >= 0 {
		return fmt.Sprintf("even with it the answer lacks headroom: %s", before.Failures[i].Message), nil
	}
	return fmt.Sprintf("it is needed to survive %s. If it were freed, then %s", need, after.Failures[failure].Message), nil
}
