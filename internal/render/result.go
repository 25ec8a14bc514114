package render

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/stowage-solver/stowage/instances/resultfile"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// Result writes the answer to a problem: the verdict, the goals, what is still wrong, the use of
// the hosts and the plan.
func Result(w io.Writer, p *problem.Problem, result *solvers.Result, o Options) error {
	pg := newPage(w, p, o)
	change := changeTo(p, result.Placement)
	if o.Verdict == "" || !result.Status.Complete() {
		o.Verdict = verdict(result, change)
	}
	pg.line(string(result.Status), ": ", o.Verdict)
	pg.line(change.summary(), " (", result.Solver, ", ", max(result.Elapsed, time.Millisecond).Round(time.Millisecond).String(), ")")
	pg.headroom(pg.Headroom)
	pg.startup()
	// A diffuse conflict would only repeat the proof above.
	if pg.Conflict != nil && !pg.Conflict.Diffuse() {
		pg.line()
		for line := range strings.SplitSeq(strings.TrimSpace(pg.Conflict.Text(pg.All)), "\n") {
			pg.line(line)
		}
	}
	pg.goals(result, change)
	pg.services(result.Placement, change.running)
	pg.fleet(result)
	pg.cautions(result)
	pg.leftOut(result.Unplaced)
	pg.breaches("Breaches that remain", result.Violations, false)
	pg.use(result.Placement)
	pg.hostList("Freed", change.freed)
	if change.running {
		pg.hostList("Empty already and not needed, so in no step of the plan", change.idle)
		pg.hostList("Brought into use", change.opened)
		pg.newVMs(change.started, result.Placement)
	}
	pg.serviceVMs(result.Placement)
	if result.Plan != nil {
		pg.plan(result)
	} else if p.NoPlan != "" {
		pg.section("No plan: ", p.NoPlan)
	}
	return pg.out.Flush()
}

// change is how a placement differs from the current one.
type change struct {
	running                 bool
	start                   problem.Placement
	hostsBefore, hostsAfter int
	placed                  int
	// idle hosts are online and empty before, and off after.
	freed, idle, opened []problem.HostID
	moved, started      []problem.VMID
	// launched counts the new VMs of services, which are not among those started.
	launched, resized, stopped int
	// shifted counts those of the moved that only change cells.
	shifted int
}

func changeTo(p *problem.Problem, pl problem.Placement) change {
	c := change{running: p.Running(), start: resultfile.Before(p)}
	inUse := p.Start().On
	for h, on := range pl.On {
		was := c.start.On[h]
		if was {
			c.hostsBefore++
		}
		if on {
			c.hostsAfter++
		}
		if inUse[h] && !on {
			c.freed = append(c.freed, problem.HostID(h))
		} else if was && !on {
			c.idle = append(c.idle, problem.HostID(h))
		}
		if on && !was {
			c.opened = append(c.opened, problem.HostID(h))
		}
	}
	inService := resultfile.InService(p)
	for i, host := range pl.Host {
		vm := problem.VMID(i)
		if host != problem.NoHost {
			c.placed++
		}
		if resultfile.Resized(p, pl, vm) {
			c.resized++
		}
		switch isNew := p.Home(vm) == problem.NoHost; {
		case host == problem.NoHost && !isNew && pl.Stopped[vm]:
			c.stopped++
		case host == problem.NoHost:
		case isNew && inService[vm]:
			c.launched++
		case isNew:
			c.started = append(c.started, vm)
		case p.Moved(pl, vm):
			if c.moved = append(c.moved, vm); host == p.Home(vm) {
				c.shifted++
			}
		}
	}
	// Where the hosts of some VMs are unknown, there is no "before" to compare with.
	c.running = c.running && (p.NoPlan == "" || len(c.started) == 0)
	return c
}

func (c change) none() bool {
	return len(c.moved)+len(c.started)+len(c.freed)+len(c.idle)+len(c.opened)+c.launched+c.resized+c.stopped == 0
}

func (c change) summary() string {
	if !c.running {
		return Counted(c.placed, "VM") + " on " + Counted(c.hostsAfter, "host")
	}
	text := fmt.Sprintf("%s before, %s after; %s moved", Counted(c.hostsBefore, "host"), Whole(c.hostsAfter), Counted(len(c.moved), "VM"))
	if c.shifted > 0 {
		text += ", " + Whole(c.shifted) + " of them within a host"
	}
	for _, part := range []struct {
		count int
		verb  string
	}{{c.resized, "resized"}, {c.launched, "started"}, {c.stopped, "stopped"}} {
		if part.count > 0 {
			text += ", " + Whole(part.count) + " " + part.verb
		}
	}
	if len(c.started) > 0 {
		text += ", " + Counted(len(c.started), "new VM") + " placed"
	}
	return text
}

// verdict says in a line what the status means for the user.
func verdict(result *solvers.Result, c change) string {
	cut := map[solvers.Stop]string{solvers.OutOfTime: "out of time", solvers.Cancelled: "interrupted"}[result.Stop]
	switch {
	case result.Status == solvers.Infeasible:
		return "impossible, because " + result.Impossible
	case result.Status == solvers.Partial && cut != "":
		return cut + ", with " + faults(len(result.Unplaced), len(result.Violations)) + "; not proved impossible"
	case result.Status == solvers.Partial:
		return "the best found has " + faults(len(result.Unplaced), len(result.Violations)) + "; not proved impossible"
	case result.Status == solvers.Optimal && c.none():
		return "nothing to do; no placement is better than the current one"
	case result.Status == solvers.Optimal:
		return "every VM is placed, and no placement is better"
	case c.none() && cut != "":
		return cut + " before anything better than the current placement was found"
	case c.none():
		return "nothing to do; no better placement was found, though one may exist"
	case cut != "":
		return "every VM is placed; " + cut + " before this was proved the best"
	}
	return "every VM is placed; a better placement may exist, within the gap below"
}

// faults counts what is wrong with a placement.
func faults(unplaced, breaches int) string {
	var parts []string
	if unplaced > 0 {
		parts = append(parts, Counted(unplaced, "VM")+" left out")
	}
	if breaches > 0 {
		parts = append(parts, Counted(breaches, "breach"))
	}
	return strings.Join(parts, " and ")
}

func (pg *page) goals(result *solvers.Result, c change) {
	goals, placements := result.Goals, []problem.Placement{result.Placement}
	rows := [][]string{{"GOAL", "VALUE", "BOUND", "GAP"}}
	if c.running {
		rows[0] = []string{"GOAL", "BEFORE", "AFTER", "BOUND", "GAP"}
		placements = []problem.Placement{c.start, result.Placement}
	}
	for i, goal := range goals {
		row := []string{goal.Name}
		switch moves := goal.Name == problem.Moves.Name(); {
		case moves && !c.running && len(goals) > 1:
			continue
		case moves && c.running:
			row = append(row, "-")
		case c.running:
			row = append(row, Amount(goal.Name, pg.p.ActiveGoals()[i].Value(pg.p, c.start)))
		}
		rows = append(rows, append(row, Amount(goal.Name, goal.Value), Amount(goal.Name, goal.Bound), Gap(goal)))
		rows = append(rows, pg.termRows(goal.Name, placements...)...)
	}
	pg.line()
	pg.table("lrrrr", rows)
}

// leftOut lists the unplaced VMs by reason, in the order in which the reasons first appear.
func (pg *page) leftOut(unplaced []solvers.Unplaced) {
	if len(unplaced) == 0 {
		return
	}
	var reasons []string
	vms := map[string][]problem.VMID{}
	for _, left := range unplaced {
		if vms[left.Reason] == nil {
			reasons = append(reasons, left.Reason)
		}
		vms[left.Reason] = append(vms[left.Reason], left.VM)
	}
	pg.section("Left out: ", Whole(len(unplaced)))
	hidden := len(unplaced)
	for _, reason := range reasons[:pg.shown(len(reasons), mostRows)] {
		pg.line("  ", pg.vmNames(vms[reason]), ": ", reason)
		hidden -= len(vms[reason])
	}
	pg.more(hidden)
}

// breaches lists violations. With dated, the new ones come first, and each says which it is.
func (pg *page) breaches(title string, violations []problem.Violation, dated bool) {
	if len(violations) == 0 {
		return
	}
	pg.section(title, ": ", Whole(len(violations)))
	shown := pg.shown(len(violations), mostRows)
	room := shown
	for _, old := range []bool{false, true} {
		age := ""
		if dated {
			age = map[bool]string{false: "new  ", true: "old  "}[old]
		}
		for _, breach := range violations {
			if breach.Old == old && room > 0 {
				pg.line("  ", age, breach.Rule, ": ", breach.Message)
				room--
			}
		}
	}
	pg.more(len(violations) - shown)
}

func (pg *page) hostList(title string, hosts []problem.HostID) {
	if len(hosts) > 0 {
		pg.section(title, ": ", pg.names(len(hosts), func(i int) string { return pg.p.Hosts[hosts[i]].Name }))
	}
}

// newVMs lists where they go.
func (pg *page) newVMs(vms []problem.VMID, pl problem.Placement) {
	if len(vms) == 0 {
		return
	}
	rows := make([][]string, pg.shown(len(vms), mostRows))
	for i := range rows {
		rows[i] = []string{"", pg.p.VMs[vms[i]].Name, "-> " + spot(pg.p, pl.Host[vms[i]], pl.CellsOf(vms[i]))}
	}
	pg.section("New VMs: ", Whole(len(vms)))
	pg.table("", rows)
	pg.more(len(vms) - len(rows))
}

// Verdict says in a line what the result's status means for the user.
func Verdict(p *problem.Problem, r *solvers.Result) string {
	return verdict(r, changeTo(p, r.Placement))
}
