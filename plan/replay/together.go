package replay

import (
	"fmt"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// maxOutcomes limits the ways to fail that are tried for one group. A group that starts whole and
// is safe has about one for each joint move.
const maxOutcomes = 4096

const noDomain = -1

// group is VMs that must share a domain.
type group struct {
	*checker
	vms   []problem.VMID
	per   *problem.Domains
	stays []stay
}

// outcome says how many of its steps each member of a group has done, once nothing more can run.
type outcome []int

func (c *checker) checkGatherings() {
	var stays []stay
	for vms, per := range c.model.Gatherings {
		stays = c.appendStays(stays[:0], vms, per)
		if !c.full() && slices.ContainsFunc(stays, func(s stay) bool { return s.domain != stays[0].domain }) {
			g := group{c, vms, per, stays}
			g.checkNewMembers()
			g.checkFailures()
		}
	}
}

// checkNewMembers makes sure that a new member starts only while all the others are in its domain.
func (g group) checkNewMembers() {
	for _, vm := range g.vms {
		if g.p.Home(vm) != problem.NoHost || len(g.stepsOf[vm]) == 0 {
			continue
		}
		start := g.stepsOf[vm][0]
		for _, s := range g.stays {
			if s.domain == g.per.Of(g.steps[start].To) ||
				s.leave != noStep && g.order.before(s.leave, start) || s.enter != noStep && g.order.before(start, s.enter) {
				continue
			}
			g.fault(start, "%s can run while %s is elsewhere, but they must be together", g.describe(start), g.p.VMs[s.vm].Name)
			return
		}
	}
}

// checkFailures makes sure that no failures of other VMs' steps, or of power steps, leave the group
// split, or over more domains than at the start. That also shows that it never waits for such a
// step while it is.
func (g group) checkFailures() {
	allowed := max(g.spread(make(outcome, len(g.vms))), 1)
	visited := map[int]bool{}
	for _, s := range g.stays {
		visited[s.domain] = true
	}
	if len(visited) <= allowed {
		return
	}
	seen := map[string]bool{}
	var outcomes []outcome
	var causes []int
	// note keeps an outcome that is new, and reports whether it is safe.
	note := func(o outcome, cause int) bool {
		key := fmt.Sprint(o)
		if seen[key] {
			return true
		}
		seen[key] = true
		outcomes, causes = append(outcomes, o), append(causes, cause)
		if g.spread(o) > allowed {
			g.fault(cause, "a failure of %s can leave %s split, but they must be together", g.describe(cause), g.p.ListVMs(g.vms))
			return false
		}
		return true
	}
	for _, step := range g.awaited() {
		if !note(g.without(step), step) {
			return
		}
	}
	if g.travelsInParties(outcomes) {
		return
	}
	// Any other failure, or several, has the effect of some of those together.
	single := len(outcomes)
	for i := 0; i < len(outcomes); i++ {
		if len(outcomes) > maxOutcomes {
			g.fault(causes[0], "%s must be together, but move in too many separate ways to show that no failure splits them further",
				g.p.ListVMs(g.vms))
			return
		}
		for j := range min(i, single) {
			both := slices.Clone(outcomes[i])
			for m := range both {
				both[m] = min(both[m], outcomes[j][m])
			}
			if !note(both, causes[j]) {
				return
			}
		}
	}
}

// awaited returns the steps outside the group for which its members wait directly.
func (g group) awaited() []int {
	member := make(map[problem.VMID]bool, len(g.vms))
	var steps []int
	for _, vm := range g.vms {
		member[vm] = true
		for _, i := range g.stepsOf[vm] {
			steps = append(steps, g.steps[i].After...)
		}
	}
	steps = slices.DeleteFunc(steps, func(i int) bool { return !isPower(&g.steps[i]) && member[g.steps[i].VM] })
	slices.Sort(steps)
	return slices.Compact(steps)
}

// without returns the outcome if one step fails.
func (g group) without(failed int) outcome {
	done := make(outcome, len(g.vms))
	for m, vm := range g.vms {
		steps := g.stepsOf[vm]
		for done[m] < len(steps) && !g.order.before(failed, steps[done[m]]) {
			done[m]++
		}
	}
	return done
}

// domainAfter returns where a VM is after so many of its steps.
func (g group) domainAfter(vm problem.VMID, done int) int {
	host := g.p.Home(vm)
	if done > 0 {
		_, host = hostsOf(&g.steps[g.stepsOf[vm][done-1]])
	}
	if host == problem.NoHost {
		return noDomain
	}
	return g.per.Of(host)
}

// spread counts the domains that the group is in.
func (g group) spread(o outcome) int {
	domains := make([]int, 0, len(g.vms))
	for m, vm := range g.vms {
		if domain := g.domainAfter(vm, o[m]); domain != noDomain {
			domains = append(domains, domain)
		}
	}
	slices.Sort(domains)
	return len(slices.Compact(domains))
}

// travelsInParties reports whether the members that start in one domain take the same route, and
// get equally far along it in each outcome. No failures can then part them. New members are left
// out, as they start only where all the others are, if they then stay there.
func (g group) travelsInParties(outcomes []outcome) bool {
	route := func(m, done int) []int {
		domains := make([]int, done+1)
		for i := range domains {
			domains[i] = g.domainAfter(g.vms[m], i)
		}
		return slices.Compact(domains)
	}
	leaders := map[int]int{}
	for m, vm := range g.vms {
		home, whole := g.domainAfter(vm, 0), route(m, len(g.stepsOf[vm]))
		if home == noDomain {
			if len(whole) > 2 || len(whole) == 2 && g.leftAfter(g.stepsOf[vm][0]) {
				return false
			}
			continue
		}
		leader, led := leaders[home]
		if !led {
			leaders[home] = m
			continue
		}
		parts := func(o outcome) bool { return len(route(m, o[m])) != len(route(leader, o[leader])) }
		if !slices.Equal(whole, route(leader, len(g.stepsOf[g.vms[leader]]))) || slices.ContainsFunc(outcomes, parts) {
			return false
		}
	}
	return true
}

// leftAfter reports whether a member may go elsewhere once a new one has started.
func (g group) leftAfter(start int) bool {
	return slices.ContainsFunc(g.stays, func(s stay) bool {
		return s.domain != g.per.Of(g.steps[start].To) && (s.leave == noStep || !g.order.before(s.leave, start))
	})
}
