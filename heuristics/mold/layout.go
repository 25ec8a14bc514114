package mold

import (
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

const (
	ordinary = -1
	noVM     = problem.NoUnit
)

// seat is where a VM is, and for one that is molded, the share of its service's rate that it must serve.
type seat struct {
	host  problem.HostID
	share int64
}

var nowhere = seat{host: problem.NoHost}

type service struct {
	problem.Service
	// least and most are the shares of VMs of the smallest and the largest size.
	least, most int64
	// typical is the size for a share halfway between.
	typical []int64
	served  int64
	placed  []problem.Unit
	// spare lists the VMs with no seat that never ran, and retired those that did.
	spare, retired []problem.Unit
}

// layout is a placement with sizes, in which hosts may be overloaded. Each VM is a unit of its own.
type layout struct {
	// rules follows the VMs' hosts. It knows nothing of their sizes.
	rules    *problem.State
	width    int
	services []service
	// serviceOf is ordinary for a pinned VM too, which keeps its size.
	serviceOf []int32
	seats     []seat
	// position is each VM's index in the one list of its service that holds it.
	position []int32
	sizes    []int64
	frees    []int64
	// holes is what each host would have free if its molded VMs had their typical sizes.
	holes []int64
	moves int

	// before holds the seats that the open transaction has changed.
	before  []change
	changed []bool
}

type change struct {
	vm problem.Unit
	seat
}

func newLayout(m *problem.Model) *layout {
	p := m.Problem
	l := &layout{
		rules: problem.NewState(m), width: m.Width(), serviceOf: slices.Repeat([]int32{ordinary}, len(p.VMs)),
		seats: slices.Repeat([]seat{nowhere}, len(p.VMs)), position: make([]int32, len(p.VMs)), changed: make([]bool, len(p.VMs)),
	}
	for vm := range p.VMs {
		l.sizes = append(l.sizes, p.VMs[vm].Demand...)
	}
	for h := range problem.HostID(m.Hosts()) {
		l.frees = append(l.frees, m.Room(h)...)
	}
	l.holes = slices.Clone(l.frees)
	for j, s := range p.Services() {
		l.services = append(l.services, service{Service: s, least: s.Share(s.Min), most: s.Share(s.Max), typical: make([]int64, l.width)})
		s.SizeFor(l.services[j].typical, (l.services[j].least+l.services[j].most)/2)
		for _, vm := range slices.Backward(s.VMs) {
			if p.VMs[vm].Pinned {
				l.services[j].served += s.Share(p.VMs[vm].Demand)
				continue
			}
			l.serviceOf[vm] = int32(j)
			l.enlist(problem.Unit(vm))
		}
	}
	return l
}

func (l *layout) size(vm problem.Unit) []int64 { return l.sizes[int(vm)*l.width:][:l.width] }

func (l *layout) free(h problem.HostID) []int64 { return l.frees[int(h)*l.width:][:l.width] }

func (l *layout) hole(h problem.HostID) []int64 { return l.holes[int(h)*l.width:][:l.width] }

func (l *layout) typical(vm problem.Unit) []int64 {
	if j := l.serviceOf[vm]; j != ordinary {
		return l.services[j].typical
	}
	return l.size(vm)
}

func (l *layout) overloaded(h problem.HostID) bool { return slices.Min(l.free(h)) < 0 }

func (l *layout) listOf(vm problem.Unit) *[]problem.Unit {
	switch s := &l.services[l.serviceOf[vm]]; {
	case l.seats[vm].host != problem.NoHost:
		return &s.placed
	case l.rules.Home(vm) == problem.NoHost:
		return &s.spare
	default:
		return &s.retired
	}
}

func (l *layout) enlist(vm problem.Unit) {
	list := l.listOf(vm)
	l.position[vm], *list = int32(len(*list)), append(*list, vm)
}

func (l *layout) delist(vm problem.Unit) {
	list := l.listOf(vm)
	last := (*list)[len(*list)-1]
	(*list)[l.position[vm]], l.position[last] = last, l.position[vm]
	*list = (*list)[:len(*list)-1]
}

// set gives a VM a seat, and if it is molded, the least size that serves its share.
func (l *layout) set(vm problem.Unit, to seat) {
	if !l.changed[vm] {
		l.changed[vm], l.before = true, append(l.before, change{vm, l.seats[vm]})
	}
	l.charge(vm, -1)
	if j := l.serviceOf[vm]; j == ordinary {
		l.seats[vm] = to
	} else {
		l.delist(vm)
		l.services[j].served += to.share - l.seats[vm].share
		l.seats[vm] = to
		l.services[j].SizeFor(l.size(vm), to.share)
		l.enlist(vm)
	}
	l.charge(vm, 1)
	l.rules.Move(vm, to.host)
}

func (l *layout) charge(vm problem.Unit, sign int64) {
	if h := l.seats[vm].host; h != problem.NoHost {
		l.moves += int(sign) * l.rules.Moves(vm, h)
		free, hole, typical := l.free(h), l.hole(h), l.typical(vm)
		for r, quantity := range l.size(vm) {
			free[r] -= sign * quantity
			hole[r] -= sign * typical[r]
		}
	}
}

func (l *layout) commit() {
	for _, c := range l.before {
		l.changed[c.vm] = false
	}
	l.before = l.before[:0]
}

func (l *layout) rollBack() {
	for _, c := range l.before {
		l.set(c.vm, c.seat)
	}
	l.commit()
}

// memberOn returns the VM that a service has on a host, or noVM.
func (l *layout) memberOn(j int32, h problem.HostID) problem.Unit {
	for _, vm := range l.rules.Residents(h) {
		if l.serviceOf[vm] == j {
			return vm
		}
	}
	return noVM
}

// shareWithin returns the greatest share that a VM no larger than the limit can serve. It changes the limit.
func (s *service) shareWithin(limit []int64) int64 {
	if !problem.Fits(s.Min, limit) {
		return 0
	}
	for r := range limit {
		limit[r] = max(limit[r], 0)
	}
	return s.Share(limit)
}

// placement gives back to each VM that stays the size that it has now, where that serves and fits.
func (l *layout) placement(seats []seat) problem.Placement {
	p := l.rules.Problem
	hosts := make([]problem.HostID, len(seats))
	for vm, to := range seats {
		hosts[vm] = to.host
		if to != l.seats[vm] {
			l.set(problem.Unit(vm), to)
		}
	}
	l.commit()
	pl, frees := p.Place(hosts), slices.Clone(l.frees)
	pl.Size = map[problem.VMID][]int64{}
	growth := make([]int64, l.width)
	for vm, at := range seats {
		if l.serviceOf[vm] == ordinary || at.host == problem.NoHost {
			continue
		}
		s, now, size := &l.services[l.serviceOf[vm]], p.VMs[vm].Demand, l.size(problem.Unit(vm))
		free := frees[int(at.host)*l.width:][:l.width]
		for r := range growth {
			growth[r] = now[r] - size[r]
		}
		if s.InRange(now) && s.Share(now) >= at.share && problem.Fits(growth, free) {
			for r := range free {
				free[r] -= growth[r]
			}
		} else if !slices.Equal(now, size) {
			pl.Size[problem.VMID(vm)] = slices.Clone(size)
		}
	}
	return pl
}
