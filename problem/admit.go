package problem

import "slices"

const noRule = -1

// Admits reports whether the rules let a unit move to another host. It ignores capacity.
//
// Each limit that counts the unit must hold in the domain that it enters, even if the limit was
// broken before. A move within a domain is no concern of that domain's limits.
func (s *State) Admits(u Unit, to HostID) bool {
	return s.Allowed(u, to) && (!s.Social(u) || s.objection(u, to) == noRule)
}

// AdmitsSwap reports whether the rules let two placed units trade hosts.
func (s *State) AdmitsSwap(u, v Unit) bool {
	a, b := s.host[u], s.host[v]
	return s.Allowed(u, b) && s.Allowed(v, a) &&
		s.groupObjection(u, a, b, v) == noRule && s.groupObjection(v, b, a, u) == noRule &&
		s.trackerObjection(u, b, v) == noRule
}

// fewHosts is the most that are quicker to try one by one than to search an index for.
const fewHosts = 200

// Confined returns a short list that holds every host which admits an unplaced unit, if the unit's
// restrictions or a gathering give one. The list is good until the next call.
func (s *State) Confined(u Unit) ([]HostID, bool) {
	unit := &s.units[u]
	if few := s.fewTargets[unit.targets]; few != nil {
		if unit.mayStay {
			s.confined = append(append(s.confined[:0], few...), unit.home)
			return s.confined, true
		}
		return few, true
	}
	for _, membership := range s.membershipsOf(u) {
		group := &s.groups[membership.group]
		if group.gatheredBy == noRule || s.placedOf[membership.group] == 0 || s.host[u] != NoHost {
			continue
		}
		h := s.lastHostOf[membership.group]
		domain := group.per.of[h]
		if s.tallies[group.per.offset+domain].count(membership.group) == s.placedOf[membership.group] {
			if hosts := group.per.hostsIn(domain); len(hosts) <= fewHosts {
				return hosts, true
			}
		}
	}
	return nil, false
}

// Barrier returns a division of the hosts if a rule keeps an unplaced unit out of all the host's
// domain in it, and otherwise nil.
func (s *State) Barrier(u Unit, h HostID) *Domains {
	arriving := tally(s.membershipsOf(u))
	for _, membership := range arriving {
		if group := &s.groups[membership.group]; !group.per.single && s.judge(u, membership, h, arriving, nil) != noRule {
			return group.per
		}
	}
	return nil
}

// InBreach reports whether a placed unit takes part in a broken limit or gathering.
func (s *State) InBreach(u Unit) bool {
	return s.groupObjection(u, NoHost, s.host[u], u) != noRule
}

// Crowded reports whether a limit keeps a unit from a host's zone or rack, or if asked also from
// the host itself. Unlike the other questions, many goroutines may ask it of a state at rest.
func (s *State) Crowded(u Unit, to HostID, byHost bool) bool {
	arriving := tally(s.membershipsOf(u))
	for _, membership := range arriving {
		group := &s.groups[membership.group]
		domain := group.per.of[to]
		if group.per.single && !byHost || s.host[u] != NoHost && group.per.of[s.host[u]] == domain {
			continue
		}
		present := s.tallies[group.per.offset+domain]
		mine := present.count(membership.group) + membership.count
		if mine > group.most.count || linkObjection(group.links, mine, present, arriving, nil) != noRule {
			return true
		}
	}
	return false
}

// objection returns the index of a rule that refuses the move because of other units.
func (s *State) objection(u Unit, to HostID) int32 {
	if rule := s.groupObjection(u, s.host[u], to, NoUnit); rule != noRule {
		return rule
	}
	return s.trackerObjection(u, to, NoUnit)
}

// groupObjection judges u's arrival on a host while another unit, if any, leaves it.
func (s *State) groupObjection(u Unit, from, to HostID, leaving Unit) int32 {
	arriving, gone := tally(s.membershipsOf(u)), tally(s.membershipsOf(leaving))
	for _, membership := range arriving {
		if per := s.groups[membership.group].per; from != NoHost && per.of[from] == per.of[to] {
			continue
		}
		if rule := s.judge(u, membership, to, arriving, gone); rule != noRule {
			return rule
		}
	}
	return noRule
}

// judge holds one of an arriving unit's groups against the domain that it enters.
func (s *State) judge(u Unit, membership membership, to HostID, arriving, gone tally) int32 {
	group := &s.groups[membership.group]
	present := s.tallies[group.per.offset+group.per.of[to]]
	already := present.count(membership.group) - gone.count(membership.group)
	switch mine := already + membership.count; {
	case mine > group.most.count:
		return group.most.rule
	case group.gatheredBy != noRule && !s.joins(u, membership, already):
		return group.gatheredBy
	case len(group.links) > 0:
		return linkObjection(group.links, mine, present, arriving, gone)
	}
	return noRule
}

// joins reports whether a unit may enter a domain that holds so many others of its gathered group.
// A running unit may join any part of a split group, as that spreads the group no further.
func (s *State) joins(u Unit, membership membership, already int32) bool {
	others := s.placedOf[membership.group]
	if s.host[u] != NoHost {
		others -= membership.count
	}
	return already == others || already > 0 && s.units[u].home != NoHost
}

// linkObjection walks the shorter of a group's links and the domain's tally, and searches the other.
func linkObjection(links []link, mine int32, present, arriving, gone tally) int32 {
	judge := func(l *link, theirs int32) int32 {
		switch theirs += arriving.count(l.other) - gone.count(l.other); {
		case theirs == 0:
			return noRule
		case theirs > l.theirs.count:
			return l.theirs.rule
		case mine > l.mine.count:
			return l.mine.rule
		}
		return noRule
	}
	if len(links) <= len(present) {
		for i := range links {
			if rule := judge(&links[i], present.count(links[i].other)); rule != noRule {
				return rule
			}
		}
		return noRule
	}
	for _, entry := range present {
		if l, linked := findLink(links, entry.group); linked {
			if rule := judge(l, entry.count); rule != noRule {
				return rule
			}
		}
	}
	if len(arriving) == 1 {
		return noRule
	}
	for _, entry := range arriving {
		if l, linked := findLink(links, entry.group); linked {
			if rule := judge(l, present.count(entry.group)); rule != noRule {
				return rule
			}
		}
	}
	return noRule
}

type ruleChange struct {
	tracker int32
	delta   int64
}

// trackerObjection returns a tracked rule whose value would rise if u moved to a host and v, if
// any, took its place.
func (s *State) trackerObjection(u Unit, to HostID, v Unit) int32 {
	if s.trackersOf == nil {
		return noRule
	}
	s.ruleChanges = s.ruleChanges[:0]
	s.rehearse(u, to, v, func(vm VMID, from, to HostID) {
		for _, t := range s.trackersOf[vm] {
			i := slices.IndexFunc(s.ruleChanges, func(c ruleChange) bool { return c.tracker == t })
			if i < 0 {
				i, s.ruleChanges = len(s.ruleChanges), append(s.ruleChanges, ruleChange{tracker: t})
			}
			s.ruleChanges[i].delta += s.rules[t].Delta(vm, from, to)
		}
	}, s.applyRules)
	for _, change := range s.ruleChanges {
		if change.delta <= 0 {
			continue
		}
		if shared, is := s.rules[change.tracker].(*requirementTracker); is {
			return int32(shared.blamed)
		}
		return int32(s.forms.tracked[change.tracker].rule)
	}
	return noRule
}

func (s *State) applyRules(vm VMID, from, to HostID) {
	for _, t := range s.trackersOf[vm] {
		s.rules[t].Apply(vm, from, to)
	}
}

// rehearse prices the move of each VM of u, and then of v, if any, the other way. A tracker prices
// one VM at a time, so each move but the last is applied before the next, and undone at the end.
func (s *State) rehearse(u Unit, to HostID, v Unit, price, apply func(vm VMID, from, to HostID)) {
	from, going, coming := s.host[u], s.Members(u), []VMID(nil)
	if v != NoUnit {
		coming = s.Members(v)
	}
	step := func(i int) (VMID, HostID, HostID) {
		if i < len(going) {
			return going[i], from, to
		}
		return coming[i-len(going)], to, from
	}
	last := len(going) + len(coming) - 1
	for i := range last {
		price(step(i))
		apply(step(i))
	}
	price(step(last))
	for i := last - 1; i >= 0; i-- {
		vm, source, target := step(i)
		apply(vm, target, source)
	}
}

// Blockers appends the units that limits and gatherings may set against u's arrival on a host.
// Without them, only a tracked rule or u's own VMs can object. A unit may be listed twice.
func (s *State) Blockers(blockers []Unit, u Unit, to HostID) []Unit {
	for _, membership := range s.membershipsOf(u) {
		group := &s.groups[membership.group]
		domain := group.per.of[to]
		present := s.tallies[group.per.offset+domain]
		mine := present.count(membership.group) + membership.count
		if mine > group.most.count {
			blockers = s.appendInDomain(blockers, membership.group, u, to)
		}
		for _, l := range group.links {
			if theirs := present.count(l.other); theirs > l.theirs.count || theirs > 0 && mine > l.mine.count {
				blockers = s.appendInDomain(blockers, l.other, u, to)
			}
		}
		if group.gatheredBy == noRule {
			continue
		}
		for _, vm := range group.vms {
			if v := s.unitOf[vm]; v != u && s.host[v] != NoHost && group.per.of[s.host[v]] != domain {
				blockers = append(blockers, v)
			}
		}
	}
	return blockers
}

// appendInDomain appends the units of a group, other than u, that are in the host's domain.
func (s *State) appendInDomain(units []Unit, id int32, u Unit, h HostID) []Unit {
	group := &s.groups[id]
	if group.per.single {
		for _, v := range s.residents[h] {
			if v != u && tally(s.membershipsOf(v)).count(id) > 0 {
				units = append(units, v)
			}
		}
		return units
	}
	for _, vm := range group.vms {
		if v := s.unitOf[vm]; v != u && s.host[v] != NoHost && group.per.of[s.host[v]] == group.per.of[h] {
			units = append(units, v)
		}
	}
	return units
}
