package problem

import "slices"

// Bare returns the model without its rations, and without the hinges of one goal, for a search that
// follows those itself. Its units are the same.
func (m *Model) Bare(goal int) *Model {
	bare, forms := *m, *m.forms
	forms.tracked = slices.DeleteFunc(slices.Clone(forms.tracked), func(t tracked) bool { return t.ration != nil })
	bare.forms, bare.Goals, bare.units, bare.trackersOf = &forms, slices.Clone(m.Goals), slices.Clone(m.units), nil
	bare.Goals[goal].Hinges = nil
	for u := range bare.units {
		bare.units[u].tracked = false
	}
	bare.formTrackers()
	return &bare
}

// Strain prices a move or swap for a search that may break rules on its way. It returns by how much
// the trackers' values and the VMs beyond the limits of a list against itself would change, if a placed
// unit moved to a host, which may be NoHost, and v, unless it is NoUnit, took its place. It reports
// false if another limit or a gathering forbids that.
func (s *State) Strain(u Unit, to HostID, v Unit) (strain int64, possible bool) {
	from := s.host[u]
	going, goes := s.crowding(u, from, to, v)
	if !goes {
		return 0, false
	}
	strain = going
	if v != NoUnit {
		coming, comes := s.crowding(v, to, from, u)
		if !comes {
			return 0, false
		}
		strain += coming
	}
	if !s.units[u].tracked && (v == NoUnit || !s.units[v].tracked) {
		return strain, true
	}
	s.rehearse(u, to, v, func(vm VMID, from, to HostID) {
		for _, t := range s.trackersOf[vm] {
			strain += s.rules[t].Delta(vm, from, to)
		}
	}, s.applyRules)
	return strain, true
}

// crowding prices the limits on u's groups. Of a group that both units are in, it counts the flow only
// for the one that has more of it.
func (s *State) crowding(u Unit, from, to HostID, v Unit) (change int64, possible bool) {
	arriving, gone := tally(s.membershipsOf(u)), tally(s.membershipsOf(v))
	for _, in := range arriving {
		group := &s.groups[in.group]
		left, entered := group.per.crossing(from, to)
		if left < 0 {
			continue
		}
		if entered >= 0 && (group.gatheredBy != noRule || len(group.links) > 0) && s.judge(u, in, to, arriving, gone) != noRule {
			return 0, false
		}
		flow := in.count - gone.count(in.group)
		if flow <= 0 || group.most.count == unlimited {
			continue
		}
		change -= int64(min(flow, max(0, s.tallies[group.per.offset+left].count(in.group)-group.most.count)))
		if entered >= 0 {
			change += int64(min(flow, max(0, s.tallies[group.per.offset+entered].count(in.group)+flow-group.most.count)))
		}
	}
	return change, true
}
