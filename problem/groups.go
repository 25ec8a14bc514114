package problem

import (
	"cmp"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/internal/intern"
)

const unlimited = math.MaxInt32

// group is a list of VMs that some rules count in each domain of one division of the hosts.
// Rules that name the same list and division share a group.
type group struct {
	vms []VMID
	per *Domains
	// most is how many of the group a domain may hold.
	most quota
	// gatheredBy is the rule that keeps the group in one domain, or -1.
	gatheredBy int32
	// links are in rising order of the other group.
	links []link
	// rivals counts the VMs that the group's limits set against one of its own.
	rivals int
}

// quota is a limit on a count, and the rule that sets it.
type quota struct {
	count, rule int32
}

func (c quota) tighten(other quota) quota {
	if other.count < c.count {
		return other
	}
	return c
}

// link holds the limits that apply in a domain where a group meets another.
type link struct {
	other        int32
	mine, theirs quota
}

// membership says how many VMs of a unit are in a group.
type membership struct {
	group, count int32
}

type groupMaker struct {
	m *Model
	// byList finds a slice that was seen before without reading it, as many rules share long lists.
	byList    map[listKey]int32
	byContent intern.Table
	key       []byte
}

type listKey struct {
	first  *VMID
	length int
	per    *Domains
}

func (g *groupMaker) groupFor(vms []VMID, per *Domains) int32 {
	list := listKey{&vms[0], len(vms), per}
	if id, known := g.byList[list]; known {
		return id
	}
	g.key = intern.Append(intern.Append(g.key[:0], per.offset), vms...)
	id, isNew := g.byContent.ID(g.key)
	if isNew {
		g.m.groups = append(g.m.groups, group{vms: vms, per: per, most: quota{count: unlimited}, gatheredBy: -1})
	}
	g.byList[list] = id
	return id
}

func (m *Model) formGroups() {
	maker := groupMaker{m: m, byList: map[listKey]int32{}}
	for _, limit := range m.forms.limits {
		guard, counted := maker.groupFor(limit.If, limit.Per), maker.groupFor(limit.Of, limit.Per)
		most, free := quota{int32(limit.Max), int32(limit.rule)}, quota{count: unlimited}
		if guard == counted {
			m.groups[guard].most = m.groups[guard].most.tighten(most)
			continue
		}
		m.groups[guard].links = append(m.groups[guard].links, link{other: counted, mine: free, theirs: most})
		m.groups[counted].links = append(m.groups[counted].links, link{other: guard, mine: most, theirs: free})
	}
	for _, gathering := range m.forms.gatherings {
		first := m.unitOf[gathering.vms[0]]
		if slices.ContainsFunc(gathering.vms, func(vm VMID) bool { return m.unitOf[vm] != first }) {
			id := maker.groupFor(gathering.vms, gathering.per)
			m.groups[id].gatheredBy = int32(gathering.rule)
		}
	}
	for g := range m.groups {
		group := &m.groups[g]
		group.links = mergeLinks(group.links)
		if group.most.count != unlimited {
			group.rivals = len(group.vms)
		}
		for _, l := range group.links {
			group.rivals += len(m.groups[l.other].vms)
		}
	}
	m.domainCount = m.forms.domainCount()
	m.formMemberships()
}

func mergeLinks(links []link) []link {
	slices.SortStableFunc(links, func(a, b link) int { return cmp.Compare(a.other, b.other) })
	merged := links[:0]
	for _, l := range links {
		if last := len(merged) - 1; last >= 0 && merged[last].other == l.other {
			merged[last].mine = merged[last].mine.tighten(l.mine)
			merged[last].theirs = merged[last].theirs.tighten(l.theirs)
		} else {
			merged = append(merged, l)
		}
	}
	return merged
}

func (m *Model) formMemberships() {
	for _, group := range m.groups {
		for _, vm := range group.vms {
			m.units[m.unitOf[vm]].memberships++
		}
	}
	next := int32(0)
	for u := range m.units {
		m.units[u].firstMembership = next
		next += m.units[u].memberships
		m.units[u].memberships = 0
	}
	m.memberships = make([]membership, next)
	for g, group := range m.groups {
		for _, vm := range group.vms {
			unit := &m.units[m.unitOf[vm]]
			end := unit.firstMembership + unit.memberships
			if unit.memberships > 0 && m.memberships[end-1].group == int32(g) {
				m.memberships[end-1].count++
				continue
			}
			m.memberships[end] = membership{group: int32(g), count: 1}
			unit.memberships++
		}
	}
}

func (m *Model) membershipsOf(u Unit) []membership {
	if u == NoUnit {
		return nil
	}
	unit := &m.units[u]
	return m.memberships[unit.firstMembership:][:unit.memberships]
}

// Rivals returns the number of VMs that limits may keep from sharing a domain with the unit.
// Units with many are best placed first.
func (m *Model) Rivals(u Unit) int {
	rivals := 0
	for _, membership := range m.membershipsOf(u) {
		rivals += m.groups[membership.group].rivals
	}
	return rivals
}

// Clash reports whether some limit forbids two different units to share a host.
func (m *Model) Clash(u, v Unit) bool {
	own, other := tally(m.membershipsOf(u)), tally(m.membershipsOf(v))
	if len(other) == 0 {
		return false
	}
	return slices.ContainsFunc(own, func(in membership) bool {
		group, mine := &m.groups[in.group], in.count+other.count(in.group)
		return mine > group.most.count || linkObjection(group.links, mine, other, own, nil) != noRule
	})
}

// SameDomains reports whether the rules on a unit see two hosts as being in the same zones and racks.
func (m *Model) SameDomains(u Unit, a, b HostID) bool {
	same := func(per *Domains) bool { return per.single || per.of[a] == per.of[b] }
	for _, per := range m.forms.domains {
		if m.units[u].tracked && !same(per) {
			return false
		}
	}
	return !slices.ContainsFunc(m.membershipsOf(u), func(in membership) bool { return !same(m.groups[in.group].per) })
}

// tally counts the VMs of each group in one domain, in rising order of group.
type tally []membership

func (t tally) find(group int32) int {
	low, high := 0, len(t)
	for high-low > 8 {
		if middle := (low + high) / 2; t[middle].group < group {
			low = middle + 1
		} else {
			high = middle
		}
	}
	for low < high && t[low].group < group {
		low++
	}
	return low
}

func (t tally) count(group int32) int32 {
	if i := t.find(group); i < len(t) && t[i].group == group {
		return t[i].count
	}
	return 0
}

func (t tally) add(group, count int32) tally {
	// A long tally keeps its zeros, so that a move between zones does not shift thousands of entries.
	const long = 256
	i := t.find(group)
	if i == len(t) || t[i].group != group {
		return slices.Insert(t, i, membership{group, count})
	}
	if t[i].count += count; t[i].count == 0 && len(t) < long {
		return slices.Delete(t, i, i+1)
	}
	return t
}

func findLink(links []link, other int32) (*link, bool) {
	low, high := 0, len(links)
	for low < high {
		if middle := (low + high) / 2; links[middle].other < other {
			low = middle + 1
		} else {
			high = middle
		}
	}
	if low == len(links) || links[low].other != other {
		return nil, false
	}
	return &links[low], true
}
