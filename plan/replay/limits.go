package replay

import (
	"cmp"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// checkLimits makes sure that no VM enters a domain in which a limit is then broken.
func (c *checker) checkLimits() {
	type list struct {
		first  *problem.VMID
		length int
		per    *problem.Domains
	}
	// Many rules share long lists.
	known := map[list][]stay{}
	var buffer []stay
	staysOf := func(vms []problem.VMID, per *problem.Domains) []stay {
		key := list{&vms[0], len(vms), per}
		stays, found := known[key]
		if !found {
			buffer = c.appendStays(buffer[:0], vms, per)
			stays = slices.Clone(buffer)
			slices.SortFunc(stays, func(a, b stay) int { return cmp.Or(a.domain-b.domain, a.enter-b.enter, int(a.vm-b.vm)) })
			known[key] = stays
		}
		return stays
	}
	for rule, limit := range c.model.Limits {
		guards, counted := staysOf(limit.If, limit.Per), staysOf(limit.Of, limit.Per)
		spreads := limit.Spreads()
		for len(guards) > 0 && len(counted) > 0 && !c.full() {
			domain := max(guards[0].domain, counted[0].domain)
			var guardsHere, countedHere []stay
			guardsHere, guards = staysIn(guards, domain)
			countedHere, counted = staysIn(counted, domain)
			if len(guardsHere) == 0 || len(countedHere) <= limit.Max {
				continue
			}
			found, over := c.breach(guardsHere, countedHere, limit.Max, spreads)
			if !over && limit.OnArrival {
				found, over = c.breachWithin(guardsHere, countedHere, limit)
			}
			if over {
				c.fault(found.step, "%s can break %s: it may meet %s, and the limit of %d is then exceeded by %d",
					c.describe(found.step), c.p.Rules[rule].Name(), c.others(found.step, guardsHere, countedHere), limit.Max, found.excess)
			}
		}
	}
}

// staysIn splits stays, which are in order of domain, into those in the domain and those after it.
func staysIn(stays []stay, domain int) (in, rest []stay) {
	from, _ := slices.BinarySearchFunc(stays, domain, func(s stay, domain int) int { return s.domain - domain })
	to := from
	for to < len(stays) && stays[to].domain == domain {
		to++
	}
	return stays[from:to], stays[to:]
}

// breach looks for an instant, after some VM has entered, at which one domain holds a guard and
// more than most of the counted. It then did so too when the last VM entered.
func (c *checker) breach(guards, counted []stay, most int, spreads bool) (witness, bool) {
	q := crowding(counted, most)
	if spreads {
		return c.worst.find(q)
	}
	for i, guard := range guards {
		if i > 0 && guard.enter == q.begun && guard.leave == q.unfinished {
			continue
		}
		q.begun, q.unfinished = guard.enter, guard.leave
		if found, over := c.worst.find(q); over {
			return found, true
		}
	}
	return witness{}, false
}

// crowding asks for an instant with more than most of the stays.
func crowding(counted []stay, most int) question {
	q := question{slack: int64(most), begun: noStep, unfinished: noStep}
	for _, s := range counted {
		if s.enter == noStep {
			q.slack--
		} else {
			q.changes = append(q.changes, change{s.enter, 1})
		}
		if s.leave != noStep {
			q.changes = append(q.changes, change{s.leave, -1})
		}
	}
	return q
}

// breachWithin looks for a VM that changes hosts inside a domain which starts over its limit and
// still is. That is an arrival too, though it enters nothing.
func (c *checker) breachWithin(guards, counted []stay, limit problem.Limit) (witness, bool) {
	q := crowding(counted, limit.Max)
	if q.slack >= 0 {
		return witness{}, false
	}
	// The breach lasts as long as some guard that was there at the start. A spread needs none.
	lasts := []int{noStep}
	if !limit.Spreads() {
		lasts = nil
		for _, guard := range guards {
			if guard.enter == noStep {
				lasts = append(lasts, guard.leave)
			}
		}
		slices.Sort(lasts)
		lasts = slices.Compact(lasts)
	}
	for _, s := range slices.Concat(guards, counted) {
		for _, i := range c.stepsOf[s.vm] {
			step := &c.steps[i]
			if !step.Action.Transfers() || inPlace(step) || limit.Per.Of(step.From) != s.domain || limit.Per.Of(step.To) != s.domain {
				continue
			}
			for _, leave := range lasts {
				q.begun, q.unfinished = i, leave
				if found, over := c.worst.find(q); over {
					return witness{found.excess, i}, true
				}
			}
		}
	}
	return witness{}, false
}

// others names the VMs, apart from a step's own, that may be in the domain along with it.
func (c *checker) others(step int, guards, counted []stay) string {
	var vms []problem.VMID
	for _, s := range slices.Concat(guards, counted) {
		gone := s.leave != noStep && c.order.before(s.leave, step)
		later := s.enter != noStep && c.order.before(step, s.enter)
		if s.vm != c.steps[step].VM && !gone && !later {
			vms = append(vms, s.vm)
		}
	}
	slices.Sort(vms)
	return cmp.Or(c.p.ListVMs(slices.Compact(vms)), "no other VM")
}
