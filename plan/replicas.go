package plan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// Chooser is a way to choose, for each replaceable VM that moves, between a migration and
// deleting and creating it.
//
// Heuristic and Enumerate are from section V of He, Zou, Zhang, Chen, Jin and Jarvis, "Developing
// resource consolidation frameworks for moldable virtual machines in clouds" (FGCS, 2014). They
// depart from it in three ways. The target names each VM's host, so there is one mapping node to
// consider. A VM is created only after it is deleted, so that two copies never run. And choices
// are timed by this package's scheduler, which runs several steps on a host at once.
type Chooser string

// The ways to choose. The empty Chooser is Auto.
const (
	// Auto searches for the shortest plan, and among equals recreates the fewest VMs.
	Auto Chooser = "auto"
	// OnlyMigrate recreates no VM.
	OnlyMigrate Chooser = "migrate"
	// Heuristic migrates a VM if its target need not wait for room and migrating is quicker than
	// deleting, and otherwise recreates it.
	Heuristic Chooser = "heuristic"
	// Enumerate times every choice. It refuses more than [MaxEnumerated] VMs.
	Enumerate Chooser = "enumerate"
)

// MaxEnumerated is the most replaceable VMs for which [Enumerate] tries all choices.
const MaxEnumerated = 20

// Choosers lists the ways to choose, the default first.
func Choosers() []Chooser { return []Chooser{Auto, OnlyMigrate, Heuristic, Enumerate} }

// replaceable lists the VMs that move and may be recreated. One in a gathering or a budget may not.
func replaceable(m *problem.Model, to problem.Placement) []problem.VMID {
	var vms []problem.VMID
	for i := range m.Problem.VMs {
		vm := problem.VMID(i)
		if m.Problem.VMs[i].Replaceable && m.Problem.Moved(to, vm) && (to.Host[vm] != m.Problem.Home(vm) || mayReturn(m, vm)) {
			vms = append(vms, vm)
		}
	}
	if len(vms) == 0 {
		return nil
	}
	gathered := map[problem.VMID]bool{}
	for group := range m.Gatherings {
		maps.Copy(gathered, setOf(group))
	}
	for _, budget := range m.Budgets {
		maps.Copy(gathered, setOf(budget.VMs))
	}
	return slices.DeleteFunc(vms, func(vm problem.VMID) bool { return gathered[vm] || m.Problem.VMs[vm].Evicted })
}

func setOf(vms []problem.VMID) map[problem.VMID]bool {
	set := make(map[problem.VMID]bool, len(vms))
	for _, vm := range vms {
		set[vm] = true
	}
	return set
}

// chooser keeps the best choice that it has timed.
type chooser struct {
	ctx   context.Context
	model *problem.Model
	to    problem.Placement
	vms   []problem.VMID
	best  *timed
	err   error
	// tries is how many more choices may be timed.
	tries int
}

func choose(ctx context.Context, m *problem.Model, to problem.Placement, how Chooser) (*timed, error) {
	c := &chooser{ctx: ctx, model: m, to: to, vms: replaceable(m, to)}
	switch cmp.Or(how, Auto) {
	case OnlyMigrate:
		c.try(nil)
	case Heuristic:
		c.try(c.byRuleOfThumb())
	case Enumerate:
		if len(c.vms) > MaxEnumerated {
			return nil, fmt.Errorf("%d replaceable VMs move, but enumeration can choose for at most %d", len(c.vms), MaxEnumerated)
		}
		c.enumerate()
	case Auto:
		c.search()
	default:
		return nil, fmt.Errorf("unknown way to choose for replicas: %q", how)
	}
	if c.best == nil {
		return nil, c.err
	}
	return c.best, nil
}

// try times a choice, and reports whether it is the best so far.
func (c *chooser) try(recreate map[problem.VMID]bool) bool {
	c.tries--
	t, err := newTimed(c.ctx, c.model, c.to, recreate)
	if err != nil {
		c.err = cmp.Or(c.err, err)
		return false
	}
	if c.best != nil && cmp.Or(cmp.Compare(t.seconds, c.best.seconds), cmp.Compare(len(t.recreated), len(c.best.recreated))) >= 0 {
		return false
	}
	c.best = t
	return true
}

func (c *chooser) spent() bool { return c.tries <= 0 || c.ctx.Err() != nil }

func (c *chooser) enumerate() {
	for choice := range 1 << len(c.vms) {
		if c.ctx.Err() != nil {
			// These two are the likeliest to give a plan.
			if c.best == nil && !c.try(nil) {
				c.try(setOf(c.vms))
			}
			return
		}
		recreate := map[problem.VMID]bool{}
		for i, vm := range c.vms {
			if choice>>i&1 == 1 {
				recreate[vm] = true
			}
		}
		c.try(recreate)
	}
}

// byRuleOfThumb applies the paper's two conditions. The first is its Eq. 8 for the target.
func (c *chooser) byRuleOfThumb() map[problem.VMID]bool {
	d, recreate := newDraft(c.model, c.to, nil), map[problem.VMID]bool{}
	for _, vm := range c.vms {
		migration := &d.legs[d.travel[vm]]
		if slices.ContainsFunc(d.jobs[migration.job].takes, d.tight) || d.costs.deletion(vm) <= migration.End {
			recreate[vm] = true
		}
	}
	return recreate
}

// search recreates what ends late, changes single choices along the critical path, branches and
// bounds where the VMs are few, and lastly migrates again whatever it can at no loss.
func (c *chooser) search() {
	c.try(nil)
	if len(c.vms) == 0 || c.best == nil && !c.try(setOf(c.vms)) {
		return
	}
	size := len(c.to.Host)/8 + int(problem.Moves.Value(c.model.Problem, c.to))
	budget := max(9, 11_000/(size+20))
	c.tries = budget * 2 / 3
	// These are quick to time, and so are the choices near them, as few VMs then wait for room.
	if !c.spent() {
		c.try(c.byRuleOfThumb())
		c.try(setOf(c.vms))
	}
	c.recreateLate()
	for gained := true; gained && !c.spent(); {
		gained = c.flipCritical()
	}
	if len(c.vms) <= MaxEnumerated {
		c.tries = 10 * budget
		c.branch(c.vms, map[problem.VMID]bool{}, map[problem.HostID]float64{})
	}
	c.tries = budget / 3
	c.migrateAgain()
}

// branch tries the choices for the VMs left, but none with a step or a host's migrations that
// alone take as long as the best plan.
func (c *chooser) branch(left []problem.VMID, recreate map[problem.VMID]bool, work map[problem.HostID]float64) {
	if c.spent() {
		return
	}
	if len(left) == 0 {
		c.try(recreate)
		return
	}
	p, costs, vm := c.model.Problem, c.best.costs, left[0]
	from, to := p.Home(vm), c.to.Host[vm]
	// A resized VM travels lighter than either size, so its migration may take next to no time.
	seconds := 0.0
	if _, resized := c.to.Size[vm]; !resized {
		seconds, _ = costs.migration(vm, p.VMs[vm].Demand)
	}
	if share := seconds / float64(costs.PerHost); max(seconds, work[from]+share, work[to]+share) < c.best.seconds {
		work[from], work[to] = work[from]+share, work[to]+share
		c.branch(left[1:], recreate, work)
		work[from], work[to] = work[from]-share, work[to]-share
	}
	if costs.deletion(vm)+costs.CreateSeconds < c.best.seconds {
		recreate[vm] = true
		c.branch(left[1:], recreate, work)
		delete(recreate, vm)
	}
}

// recreateLate recreates the VMs that arrive after a time that halves its distance to the end
// whenever this brings no gain.
func (c *chooser) recreateLate() {
	for lead := 0.4; lead > 0.01 && !c.spent(); {
		t, recreate := c.best, maps.Clone(c.best.recreated)
		if recreate == nil {
			recreate = map[problem.VMID]bool{}
		}
		for _, vm := range c.vms {
			id := t.travel[vm]
			if end := t.start[id] + t.legs[id].End; end > t.seconds*(1-lead) && t.costs.deletion(vm)+t.costs.CreateSeconds < end {
				recreate[vm] = true
			}
		}
		if len(recreate) == len(t.recreated) || !c.try(recreate) {
			lead /= 2
		}
	}
}

// flipCritical changes the choice for one VM that is on the critical path or shares a host with it.
func (c *chooser) flipCritical() bool {
	p := c.best.plan()
	critical := map[problem.HostID]bool{}
	for _, i := range p.CriticalPath() {
		critical[p.Steps[i].From], critical[p.Steps[i].To] = true, true
	}
	for _, vm := range c.vms {
		if (critical[c.model.Problem.Home(vm)] || critical[c.to.Host[vm]]) && !c.spent() && c.try(c.flipped(vm)) {
			return true
		}
	}
	return false
}

// flipped returns the best choice with that for the given VMs reversed.
func (c *chooser) flipped(vms ...problem.VMID) map[problem.VMID]bool {
	recreate := setOf(vms)
	for vm := range c.best.recreated {
		if recreate[vm] {
			delete(recreate, vm)
		} else {
			recreate[vm] = true
		}
	}
	return recreate
}

// migrateAgain takes back recreations, in ever smaller batches, while the plan gets no longer.
func (c *chooser) migrateAgain() {
	for batch := (len(c.best.recreated) + 1) / 2; batch > 0; batch /= 2 {
		for vms := range slices.Chunk(slices.Sorted(maps.Keys(c.best.recreated)), batch) {
			if c.spent() {
				return
			}
			c.try(c.flipped(vms...))
		}
	}
}
