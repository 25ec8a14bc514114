package plan

import (
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// ledger follows one thing that steps take and give back: a resource of a host or of a cell, the places
// that a limit allows in a domain, or the rate that a service can spare.
type ledger struct {
	// start is the level before the first step. pending is what jobs have yet to take.
	start, pending level
	// guarded says that free may be negative while there is no guard.
	guarded bool
	// closed says that the limit is judged on arrival and is broken at the start, so that even a VM
	// that is in the domain already may change hosts only once it holds.
	closed bool
	// takers are the jobs that take from it.
	takers []jobID
	// The host and resource, or else the rule and a host of the domain.
	host           problem.HostID
	resource, rule int
	// cell is empty unless the resource is that of one cell.
	cell problem.CellSet
	// service is nil unless the ledger holds a rate.
	service *service
}

// level is how much a ledger has free, and how many VMs that set its limit off are present.
type level struct {
	free   int64
	guards int64
}

func (l level) take(c level) level { return level{l.free - c.free, l.guards + c.guards} }

func (l level) give(c level) level { return level{l.free + c.free, l.guards - c.guards} }

func (l level) plus(c level) level { return level{l.free + c.free, l.guards + c.guards} }

func (l *ledger) holds(at level) bool { return at.free >= 0 || l.guarded && at.guards == 0 }

// claim is an amount that a step takes from a ledger as it starts, or gives back as it ends.
type claim struct {
	ledger int32
	level
}

// mergeClaims sums the claims on each ledger.
func mergeClaims(claims []claim) []claim {
	slices.SortStableFunc(claims, func(a, b claim) int { return int(a.ledger - b.ledger) })
	merged := claims[:0]
	for _, c := range claims {
		if last := len(merged) - 1; last >= 0 && merged[last].ledger == c.ledger {
			merged[last].level = merged[last].plus(c.level)
		} else {
			merged = append(merged, c)
		}
	}
	return merged
}

// books holds the ledgers of a plan: first one for each host and resource, then one for each limit
// and domain where the VMs that leave and arrive cannot all be at once, and those of services, cells
// and rations.
type books struct {
	model   *problem.Model
	ledgers []ledger
	limits  []ruleLimit
	// bound lists the limits that count each VM that changes host or cells.
	bound    map[problem.VMID][]binding
	ofDomain map[limitDomain]int32
	// serviceOf is by VM, and nil if there are no services.
	serviceOf []*service
	// firstCell is the first ledger of each host's cells, and nil if no host is divided.
	firstCell []int32
	rations   []ration
}

type ruleLimit struct {
	problem.Limit
	rule    int
	spreads bool
}

// binding says how a limit counts a VM.
type binding struct {
	limit int32
	level
}

type limitDomain struct {
	limit, domain int32
}

func newBooks(m *problem.Model, from, to problem.Placement) *books {
	b := &books{model: m, bound: map[problem.VMID][]binding{}, ofDomain: map[limitDomain]int32{}}
	b.ledgers = make([]ledger, m.Hosts()*m.Width())
	for h := range problem.HostID(m.Hosts()) {
		for r, room := range m.Room(h) {
			b.ledgers[b.ofHost(h, r)] = ledger{start: level{free: room}, host: h, resource: r, rule: -1}
		}
	}
	for vm, h := range from.Host {
		if h == problem.NoHost {
			continue
		}
		for r, quantity := range m.Problem.VMs[vm].Demand {
			b.ledgers[b.ofHost(h, r)].start.free -= quantity
		}
	}
	var scratch census
	changes := func(vm problem.VMID) bool { return relocates(from, to, vm) }
	for rule, limit := range m.Limits {
		if slices.ContainsFunc(limit.Of, changes) || slices.ContainsFunc(limit.If, changes) {
			b.addLimit(ruleLimit{limit, rule, limit.Spreads()}, from, to, &scratch)
		}
	}
	b.addServices(from)
	b.addCells(from)
	b.addRations()
	return b
}

func (b *books) ofHost(h problem.HostID, r int) int32 { return int32(int(h)*b.model.Width() + r) }

// each visits the VMs that a limit counts, with how it counts them. A VM may come twice.
func (l *ruleLimit) each(visit func(vm problem.VMID, counts level)) {
	for _, vm := range l.Of {
		visit(vm, level{free: 1})
	}
	if l.spreads {
		return
	}
	for _, vm := range l.If {
		visit(vm, level{guards: 1})
	}
}

// census counts a limit's VMs by domain: those there at the start, and those that arrive.
type census struct {
	present, arriving []level
	// visited has a host of each domain that was counted in, perhaps several times.
	visited []problem.HostID
}

func (b *books) addLimit(limit ruleLimit, from, to problem.Placement, c *census) {
	id, per := int32(len(b.limits)), limit.Per
	b.limits = append(b.limits, limit)
	if len(c.present) < per.Len() {
		c.present, c.arriving = make([]level, per.Len()), make([]level, per.Len())
	}
	c.visited = c.visited[:0]
	limit.each(func(vm problem.VMID, counts level) {
		home, target := from.Host[vm], to.Host[vm]
		if home != problem.NoHost {
			c.present[per.Of(home)] = c.present[per.Of(home)].plus(counts)
			c.visited = append(c.visited, home)
		}
		if relocates(from, to, vm) {
			b.bound[vm] = append(b.bound[vm], binding{id, counts})
		}
		if target != problem.NoHost && !sameDomain(per, home, target) {
			c.arriving[per.Of(target)] = c.arriving[per.Of(target)].plus(counts)
			c.visited = append(c.visited, target)
		}
	})
	for _, h := range c.visited {
		domain := per.Of(h)
		l := ledger{start: level{free: int64(limit.Max)}.take(c.present[domain]), guarded: !limit.spreads, host: h, rule: limit.rule}
		l.closed = limit.OnArrival && !l.holds(l.start)
		if !l.holds(l.start.take(c.arriving[domain])) {
			b.ofDomain[limitDomain{id, int32(domain)}] = int32(len(b.ledgers))
			b.ledgers = append(b.ledgers, l)
		}
		c.present[domain], c.arriving[domain] = level{}, level{}
	}
}

func sameDomain(per *problem.Domains, a, b problem.HostID) bool {
	return a != problem.NoHost && b != problem.NoHost && per.Of(a) == per.Of(b)
}

// presence appends what a VM of a size holds on a host, and would not on the other host.
func (b *books) presence(claims []claim, vm problem.VMID, size []int64, h, other problem.HostID) []claim {
	if h == problem.NoHost || h == other {
		return claims
	}
	for r, quantity := range size {
		if quantity > 0 {
			claims = append(claims, claim{b.ofHost(h, r), level{free: quantity}})
		}
	}
	for _, bound := range b.bound[vm] {
		per := b.limits[bound.limit].Per
		if id, risky := b.ofDomain[limitDomain{bound.limit, int32(per.Of(h))}]; risky && !sameDomain(per, h, other) {
			claims = append(claims, claim{id, bound.level})
		}
	}
	return b.rationed(claims, vm, h)
}

// arrival appends what a VM takes to come to a host from another. That is its presence, and a claim
// of nothing, which only waits, on each closed ledger of a domain that it stays in.
func (b *books) arrival(claims []claim, vm problem.VMID, size []int64, h, from problem.HostID) []claim {
	for _, bound := range b.bound[vm] {
		if per := b.limits[bound.limit].Per; h != from && sameDomain(per, h, from) {
			if id, booked := b.ofDomain[limitDomain{bound.limit, int32(per.Of(h))}]; booked && b.ledgers[id].closed {
				claims = append(claims, claim{ledger: id})
			}
		}
	}
	return b.presence(claims, vm, size, h, from)
}

// growth returns what one size takes on a host beyond another.
func (b *books) growth(h problem.HostID, size, beyond []int64) []claim {
	var claims []claim
	for r, quantity := range size {
		if quantity > beyond[r] {
			claims = append(claims, claim{b.ofHost(h, r), level{free: quantity - beyond[r]}})
		}
	}
	return claims
}

func (b *books) startLevels() []level {
	levels := make([]level, len(b.ledgers))
	for id := range b.ledgers {
		levels[id] = b.ledgers[id].start
	}
	return levels
}

// affords reports whether the claims can be taken at these levels.
func (b *books) affords(levels []level, claims []claim) bool {
	for _, c := range claims {
		if !b.ledgers[c.ledger].holds(levels[c.ledger].take(c.level)) {
			return false
		}
	}
	return true
}

// tight reports whether some taker of a claim's ledger must wait for a giver.
func (b *books) tight(c claim) bool {
	l := &b.ledgers[c.ledger]
	return len(l.takers) > 0 && !l.holds(l.start.take(l.pending))
}
