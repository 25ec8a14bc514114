package problem

// memo keeps what many rules would each work out from the whole of one problem and placement. The zero
// value is empty and ready. It is for one goroutine.
type memo struct {
	// joining marks the VMs that a [Join] adds to a running group.
	joining map[VMID]bool
	// free is what each host has left.
	free [][]int64
	// domains counts those that a [Skew] spreads over.
	domains map[skewScope]int
}

// check is the rule's Check.
func (m *memo) check(rule Rule, p *Problem, pl Placement) []Violation {
	switch rule := rule.(type) {
	case Balanced:
		return rule.check(p, pl, m)
	case Join:
		return rule.check(p, pl, m)
	case Skew:
		return rule.check(p, pl, m)
	}
	return rule.Check(p, pl)
}

func (m *memo) joiningVMs(p *Problem) map[VMID]bool {
	if m.joining != nil {
		return m.joining
	}
	m.joining = map[VMID]bool{}
	for _, rule := range p.Rules {
		if join, is := rule.(Join); is {
			_, joining := join.growth(p)
			for _, vm := range joining {
				m.joining[vm] = true
			}
		}
	}
	return m.joining
}

func (m *memo) freeRoom(p *Problem, pl Placement) [][]int64 {
	if m.free != nil {
		return m.free
	}
	m.free = rooms(p)
	for vm, h := range pl.Host {
		if h != NoHost {
			deduct(m.free[h], p.Demand(pl, VMID(vm)), 1)
		}
	}
	return m.free
}
