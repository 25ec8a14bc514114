package problem

// PartedTracker is a [Tracker] whose value sums parts that do not bear on each other. Plans take the
// moves that touch one part one at a time, and leave the others free to run side by side.
type PartedTracker interface {
	Tracker
	// Parts appends the numbers of the parts that a move can change, wherever the other VMs are.
	Parts(parts []int, vm VMID, from, to HostID) []int
}

func (t *spreadTracker) Parts(parts []int, _ VMID, from, to HostID) []int {
	if left, entered := t.per.crossing(from, to); left != entered {
		return append(parts, 0)
	}
	return parts
}

func (t *requirementTracker) Parts(parts []int, vm VMID, from, to HostID) []int {
	for _, id := range t.listsOf[vm-t.first] {
		list := &t.lists[id]
		if left, entered := list.per.crossing(from, to); left == entered {
			continue
		}
		for _, ties := range [...][]tie{list.needs, list.neededBy} {
			for _, tie := range ties {
				parts = append(parts, int(tie.requirement))
			}
		}
	}
	return parts
}
