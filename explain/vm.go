package explain

import (
	"context"
	"fmt"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// surveyWork limits the trial placements of one question to about a fifth of a second.
const surveyWork = 3_000_000

// VMReport says where a VM is, and what keeps it from the other hosts while all else stays as the
// answer has it.
type VMReport struct {
	VM      string `json:"vm"`
	Summary string `json:"summary"`
	// Current and Host are where the VM runs now and in the answer. Either may be empty.
	Current string `json:"current,omitempty"`
	Host    string `json:"host,omitempty"`
	// Cells are those that it takes on Host, if any.
	Cells []int `json:"cells,omitempty"`
	// With names the VMs that must share its host, and are judged with it.
	With []string `json:"with,omitempty"`
	// Breaches are those of the answer in which it takes part.
	Breaches []string  `json:"breaches,omitempty"`
	Open     []string  `json:"open,omitempty"`
	Closed   []Closure `json:"closed,omitempty"`
	// Unexamined counts the hosts that a very slow rule left no time for.
	Unexamined int `json:"unexamined,omitempty"`
	// Changes, each enough by itself, are given if no other host is open.
	Changes []Change `json:"changes,omitempty"`
	// Conflict is an impossible part of the problem that has this VM in it.
	Conflict *Conflict `json:"conflict,omitempty"`
	CutShort bool      `json:"cut_short"`
}

// VM explains the place of a VM, or why it has none.
func (e *Explainer) VM(ctx context.Context, vm problem.VMID) *VMReport {
	p, u := e.p, e.state.UnitOf(vm)
	r := &VMReport{VM: p.VMs[vm].Name, CutShort: e.answer.CutShort}
	r.Current, r.Host = e.hostName(p.Home(vm)), e.hostName(e.answer.Placement.Host[vm])
	r.Cells = slices.Collect(e.answer.Placement.CellsOf(vm).All())
	r.With = slices.DeleteFunc(vmNames(p, e.state.Members(u)), func(name string) bool { return name == r.VM })
	for _, breach := range e.verdict.Violations {
		if slices.Contains(breach.VMs, vm) {
			r.Breaches = append(r.Breaches, breach.Rule+": "+breach.Message)
		}
	}
	work := surveyWork
	all := e.survey(u, func(problem.HostID) bool { return true }, &work)
	if r.Unexamined = len(p.Hosts) - len(all); e.state.Host(u) != problem.NoHost {
		r.Unexamined--
	}
	for _, o := range all {
		if o.count() == 0 {
			r.Open = append(r.Open, p.Hosts[o.host].Name)
		}
	}
	r.Closed = e.closures(all)
	if len(r.Open) == 0 {
		r.Changes = e.changes(u, all)
	}
	if !e.verdict.Complete() {
		suspects := []problem.VMID{vm}
		if r.Host != "" && len(r.Breaches) == 0 {
			suspects = append(suspects, suspectsOf(e.verdict)...)
		}
		conflict, _ := findConflict(ctx, e.rules, suspects, DefaultWork)
		if conflict != nil && slices.Contains(conflict.part.vms, vm) {
			r.Conflict = conflict
		}
	}
	r.Summary = e.summarise(vm, r)
	return r
}

func (e *Explainer) summarise(vm problem.VMID, r *VMReport) string {
	pl := e.answer.Placement
	from, to := e.seatName(e.p.Home(vm), e.p.HomeCells(vm)), e.seatName(pl.Host[vm], pl.CellsOf(vm))
	switch {
	case e.answer.Placement.Stopped[vm]:
		return r.VM + " is stopped"
	case r.Host == "" && len(r.Open) > 0 && r.CutShort:
		return r.VM + " waits: the solver ran out of time before it placed it"
	case r.Host == "" && len(r.Open) > 0:
		return r.VM + " waits: the answer leaves it out, though capacity and the rules let it in"
	case r.Host == "" && r.Unexamined > 0:
		return r.VM + " waits: none of the hosts examined can take it"
	case r.Host == "":
		if reason := e.state.Homeless(e.state.UnitOf(vm)); reason != "" {
			return r.VM + " waits: it " + reason
		}
		return r.VM + " waits: no host can take it"
	case r.Current == "":
		return r.VM + " is new, and goes on " + to
	case r.Current != r.Host && e.p.Hosts[e.p.Home(vm)].State == problem.Drain:
		return fmt.Sprintf("%s moves to %s, as %s is drained", r.VM, to, r.Current)
	case r.Current != r.Host && !e.answer.Placement.On[e.p.Home(vm)]:
		return fmt.Sprintf("%s moves to %s, as %s is freed", r.VM, to, r.Current)
	case e.p.Moved(pl, vm):
		return fmt.Sprintf("%s moves from %s to %s", r.VM, from, to)
	case e.p.VMs[vm].Pinned:
		return e.held(r.VM+" stays on "+to+", where it is pinned", r.VM)
	}
	return r.VM + " stays on " + to
}

func (e *Explainer) hostName(h problem.HostID) string {
	if h == problem.NoHost {
		return ""
	}
	return e.p.Hosts[h].Name
}
