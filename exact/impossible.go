package exact

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// Impossible returns why no placement holds every VM and breaks nothing, or "" if it finds no proof.
func (p *Prover) Impossible() string {
	if p.impossibleDone {
		return p.impossible
	}
	x := p.relax(nil, false, problem.FullShare)
	proofs := []func() string{x.homelessUnit, x.clashingPins, x.tooMuchDemand, x.tooFewCells, x.tooFewDomains, x.tooFewHosts, x.tooFewMoves}
	for _, proof := range proofs {
		if p.impossible = proof(); p.impossible != "" {
			break
		}
	}
	p.impossibleDone = true
	return p.impossible
}

func (x *relaxation) homelessUnit() string {
	for u := range problem.Unit(x.Units()) {
		if !x.placed[u] {
			continue
		}
		if reason := x.homeless(u); reason != "" {
			return x.Problem.VMs[x.Members(u)[0]].Name + " " + reason
		}
	}
	return ""
}

// homeless is [problem.Model.Homeless], which looks at host after host. Where a fleet lists its small
// hosts first, that takes long, so this tries the roomiest.
func (x *relaxation) homeless(u problem.Unit) string {
	if x.roomiest == nil && len(x.usable) > 0 {
		for r := range x.Width() {
			byRoom := func(g, h problem.HostID) int { return cmp.Compare(x.roomOf(g)[r], x.roomOf(h)[r]) }
			x.roomiest = append(x.roomiest, slices.MaxFunc(x.usable, byRoom))
		}
	}
	if !x.Social(u) && slices.ContainsFunc(x.roomiest, func(h problem.HostID) bool { return x.Allowed(u, h) && x.Holds(u, h) }) {
		return ""
	}
	return x.Homeless(u)
}

// clashingPins judges the pinned VMs alone. Adding VMs mends no capacity, limit or gathering.
func (x *relaxation) clashingPins() string {
	s := problem.NewState(x.Model)
	// A VM that only shares a host with a pinned one may still change its cells.
	cellsMayChange := map[problem.HostID]bool{}
	for u := range problem.Unit(x.Units()) {
		if !x.Pinned(u) {
			continue
		}
		home := x.Home(u)
		s.MoveHome(u)
		name, host := x.Problem.VMs[x.Members(u)[0]].Name, x.Problem.Hosts[home].Name
		if slices.ContainsFunc(x.Members(u), func(vm problem.VMID) bool { return !x.Problem.VMs[vm].Pinned }) {
			cellsMayChange[home] = true
		}
		if s.Overloaded(home) && (!cellsMayChange[home] || slices.Min(s.Free(home)) < 0) {
			return fmt.Sprintf("the VMs pinned to %s overload it", host)
		}
		if !x.Lenient() && s.InBreach(u) {
			return fmt.Sprintf("%s is pinned to %s, and breaks a rule with other pinned VMs", name, host)
		}
	}
	return ""
}

// tooMuchDemand compares the VMs that share a set of hosts with what those hosts have.
func (x *relaxation) tooMuchDemand() string {
	if reason := x.shortage("the VMs", x.demand, x.usable); reason != "" {
		return reason
	}
	type class struct {
		first  problem.Unit
		vms    int
		demand []int64
	}
	var classes []*class
	byTargets := map[int]*class{}
	for u := range problem.Unit(x.Units()) {
		targets, id := x.Targets(u)
		if !x.placed[u] || x.mayStay(u) && !targets.Has(x.Home(u)) {
			continue
		}
		if byTargets[id] == nil {
			byTargets[id] = &class{first: u, demand: make([]int64, x.Width())}
			classes = append(classes, byTargets[id])
		}
		byTargets[id].vms += len(x.Members(u))
		for r, quantity := range x.Demand(u) {
			byTargets[id].demand[r] += quantity
		}
	}
	const mostLooks = 20_000_000
	for _, c := range classes[:min(len(classes), mostLooks/(x.Hosts()+1))] {
		targets, _ := x.Targets(c.first)
		who := fmt.Sprintf("%s and %d more VMs limited to the same hosts", x.Problem.VMs[x.Members(c.first)[0]].Name, c.vms-1)
		if reason := x.shortage(who, c.demand, slices.Collect(targets.All())); reason != "" {
			return reason
		}
	}
	return ""
}

func (x *relaxation) shortage(who string, demand []int64, hosts []problem.HostID) string {
	for r, resource := range x.Problem.Resources {
		var room int64
		for _, h := range hosts {
			room += x.roomOf(h)[r]
		}
		if demand[r] > room {
			return fmt.Sprintf("%s need %s %s, and the hosts open to them can give %s",
				who, resource.Format(demand[r]), resource.Name, resource.Format(room))
		}
	}
	return ""
}

// tooFewDomains finds a spread that its VMs' hosts cannot give.
func (x *relaxation) tooFewDomains() string {
	for rule, limit := range x.Limits {
		if !x.binds(limit) {
			continue
		}
		vms := slices.DeleteFunc(slices.Clone(limit.Of), func(vm problem.VMID) bool { return !x.placed[x.UnitOf(vm)] })
		domains, seenTargets := map[int]bool{}, map[int]bool{}
		enough := func() bool { return len(domains)*limit.Max >= len(vms) }
		for _, vm := range vms {
			u := x.UnitOf(vm)
			if x.mayStay(u) {
				domains[limit.Per.Of(x.Home(u))] = true
			}
			if targets, id := x.Targets(u); !seenTargets[id] {
				seenTargets[id] = true
				for h := range targets.All() {
					if domains[limit.Per.Of(h)] = true; enough() {
						break
					}
				}
			}
		}
		if !enough() {
			return fmt.Sprintf("%s allows %d of its %d VMs in one place, and only %d places are open to them",
				x.Problem.Rules[rule].Name(), limit.Max, len(vms), len(domains))
		}
	}
	return ""
}

func (x *relaxation) tooFewHosts() string {
	for _, part := range x.split() {
		if len(part.units) > 0 && x.coverOf(part, nil).fewest() > int64(len(part.hosts)) {
			return fmt.Sprintf("%s and the VMs that compete with it need more than the %d hosts open to them",
				x.Problem.VMs[x.Members(part.units[0])[0]].Name, len(part.hosts))
		}
	}
	return ""
}

func (x *relaxation) tooFewMoves() string {
	limit := x.Problem.MaxMoves
	if limit == nil {
		return ""
	}
	if moves := x.movesBound(given{moves: math.MaxInt}); moves > *limit {
		return fmt.Sprintf("at least %d VMs must move, and at most %d may", moves, *limit)
	}
	return ""
}
