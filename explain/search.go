package explain

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// mostSearched is the most VMs whose placements are searched in full.
const mostSearched = 200

// searcher tries every placement of a small problem, but for those that differ only by an exchange
// of like hosts or like VMs. Of each such family it reaches at least the first in dictionary order.
type searcher struct {
	*ruleIndex
	pl    problem.Placement
	order []problem.VMID
	// classes group the hosts that nothing tells apart. The first opened of each hold VMs.
	classes [][]problem.HostID
	opened  []int
	free    [][]int64
	// cellFree is by host, cell and resource.
	cellFree [][][]int64
	// anchored marks the hosts on which it matters that some VM runs now.
	anchored []bool
	// historic says that where VMs run now matters, and exchangeable that no rule is opaque.
	historic, exchangeable bool
	moves, work            int
}

// search settles whether a problem has a full solution, and returns the work that it used.
func search(p *problem.Problem, work int) (finding, int) {
	s := &searcher{ruleIndex: indexRules(p), work: work, free: make([][]int64, len(p.Hosts))}
	s.pl = p.Place(slices.Repeat([]problem.HostID{problem.NoHost}, len(p.VMs)))
	s.exchangeable = len(s.opaqueRules()) == 0
	s.historic = p.MaxMoves != nil || slices.ContainsFunc(s.shapes, func(r shape) bool { return r.historic })
	s.classify()
	for vm := range p.VMs {
		s.order = append(s.order, problem.VMID(vm))
	}
	slices.SortStableFunc(s.order, func(a, b problem.VMID) int {
		return cmp.Or(cmp.Compare(s.urgency(b), s.urgency(a)), slices.Compare(p.VMs[b].Demand, p.VMs[a].Demand))
	})
	switch {
	case s.place(0):
		return solved, work - s.work
	case s.work <= 0:
		return unsettled, work - s.work
	}
	return refuted, work - s.work
}

func (s *searcher) urgency(vm problem.VMID) int {
	if s.p.VMs[vm].Pinned {
		return 2*len(s.shapes) + 1
	}
	return len(s.mentions[vm])
}

// anchor returns a VM's current host if that bears on where it may go, or else NoHost.
func (s *searcher) anchor(vm problem.VMID) problem.HostID {
	home := s.p.Home(vm)
	if home != problem.NoHost && (s.historic || s.p.VMs[vm].Pinned || s.p.Hosts[home].State == problem.Cordoned) {
		return home
	}
	return problem.NoHost
}

func (s *searcher) classify() {
	p := s.p
	s.anchored, s.cellFree = make([]bool, len(p.Hosts)), make([][][]int64, len(p.Hosts))
	for vm := range problem.VMID(len(p.VMs)) {
		if h := s.anchor(vm); h != problem.NoHost {
			s.anchored[h] = true
		}
	}
	index := map[string]int{}
	var key []byte
	for h := range problem.HostID(len(p.Hosts)) {
		host := &p.Hosts[h]
		key = append(key[:0], byte(host.State))
		for r := range p.Resources {
			s.free[h] = append(s.free[h], host.Room(r))
			key = binary.AppendVarint(key, host.Room(r))
		}
		key = append(key, byte(len(host.Cells)))
		for _, cell := range host.Cells {
			s.cellFree[h] = append(s.cellFree[h], slices.Clone(cell))
			for _, room := range cell {
				key = binary.AppendVarint(key, room)
			}
		}
		for i := range s.shapes {
			if on := s.shapes[i].on; on != nil && on.Matches(p, h) {
				key = append(key, 1)
			} else {
				value := host.Labels[s.shapes[i].per]
				key = append(binary.AppendUvarint(append(key, 0), uint64(len(value))), value...)
			}
		}
		if s.anchored[h] || !s.exchangeable {
			key = binary.AppendVarint(key, int64(h))
		}
		class, known := index[string(key)]
		if !known {
			class, index[string(key)] = len(s.classes), len(s.classes)
			s.classes = append(s.classes, nil)
		}
		s.classes[class] = append(s.classes[class], h)
	}
	s.opened = make([]int, len(s.classes))
	s.work -= len(p.Hosts) * (len(s.shapes) + 4) / 4
}

func (s *searcher) alike(a, b problem.VMID) bool {
	return s.exchangeable && s.anchor(a) == s.anchor(b) && s.p.VMs[a].Pinned == s.p.VMs[b].Pinned &&
		s.p.VMs[a].Cells == s.p.VMs[b].Cells && (s.anchor(a) == problem.NoHost || s.p.HomeCells(a) == s.p.HomeCells(b)) &&
		slices.Equal(s.p.VMs[a].Demand, s.p.VMs[b].Demand) && slices.Equal(s.mentions[a], s.mentions[b])
}

func (s *searcher) place(depth int) bool {
	if depth == len(s.order) {
		s.work -= 4 * (len(s.p.VMs) + len(s.p.Hosts))
		whole := s.p.Place(s.pl.Host)
		whole.Cells = s.pl.Cells
		verdict, err := problem.Check(s.p, whole)
		return err == nil && verdict.Complete()
	}
	vm, first := s.order[depth], problem.HostID(0)
	if depth > 0 && s.alike(vm, s.order[depth-1]) {
		first = s.pl.Host[s.order[depth-1]]
	}
	for c, class := range s.classes {
		opened := s.opened[c]
		for i, h := range class[:min(opened+1, len(class))] {
			if s.work--; s.work <= 0 {
				return false
			}
			if h < first || !s.open(vm, h) {
				continue
			}
			s.opened[c] = max(opened, i+1)
			for cells := range s.seatings(vm, h) {
				s.shift(vm, h, problem.CellSet(cells), 1)
				if s.holds(vm) && s.place(depth+1) {
					return true
				}
				if s.shift(vm, h, problem.CellSet(cells), -1); s.work <= 0 {
					return false
				}
			}
			s.opened[c] = opened
		}
	}
	return false
}

func (s *searcher) open(vm problem.VMID, h problem.HostID) bool {
	if state := s.p.Hosts[h].State; state == problem.Drain || h != s.p.Home(vm) && (state == problem.Cordoned || s.p.VMs[vm].Pinned) {
		return false
	}
	return problem.Fits(s.p.VMs[vm].Demand, s.free[h])
}

// shift puts a VM on a host with a sign of 1, and takes it off again with -1.
func (s *searcher) shift(vm problem.VMID, h problem.HostID, cells problem.CellSet, sign int) {
	for r, quantity := range s.p.VMs[vm].Demand {
		s.free[h][r] -= int64(sign) * quantity
		for cell := range cells.All() {
			s.cellFree[h][cell][r] -= int64(sign) * s.p.CellShare(vm, h, r)
		}
	}
	if s.pl.Cells != nil {
		s.pl.Cells[vm] = cells
		s.work--
	}
	if home := s.p.Home(vm); home != problem.NoHost && (home != h || cells != s.p.HomeCells(vm)) {
		s.moves += sign
	}
	if s.pl.Host[vm] = h; sign < 0 {
		s.pl.Host[vm] = problem.NoHost
	}
}

// holds asks the VM's rules that no later VM can mend.
func (s *searcher) holds(vm problem.VMID) bool {
	if s.p.MaxMoves != nil && s.moves > *s.p.MaxMoves {
		return false
	}
	for _, m := range s.mentions[vm] {
		if s.shapes[m.rule].opaque() {
			continue
		}
		s.work -= 8 + s.size(int(m.rule))
		if len(s.p.Rules[m.rule].Check(s.p, s.pl)) > 0 {
			return false
		}
	}
	return true
}
