package online

import (
	"slices"

	"github.com/stowage-solver/stowage/internal/intern"
	"github.com/stowage-solver/stowage/problem"
)

// slots holds the VMs. Rules are bound to slots, not to the VMs in them, so a VM that takes a free
// slot of its class comes under the right rules with nothing compiled again.
type slots struct {
	tenants []tenant
	// demands is by slot and then resource. A free slot keeps a typical demand for policies to go by.
	demands []int64
	width   int
	byName  map[string]problem.Unit

	// ruled numbers the groups that some rule names.
	ruled    map[string]int32
	classes  []class
	classIDs map[string]int32
	key      []byte
	numbers  []int32
}

// tenant is a slot. It is free if it has no name.
type tenant struct {
	name   string
	groups []string
	class  int32
	host   problem.HostID
	pinned bool
	// span is [VM.Cells]. cells is empty until a state has chosen them, if they were not given.
	span        uint8
	cells       problem.CellSet
	reservation *Reservation
	// arrived and ends are in seconds since the cluster began. ends is 0 if it is unknown.
	arrived, ends float64
}

// class is the slots for VMs that are in the same ruled groups.
type class struct {
	groups []string
	free   []problem.Unit
	size   int
}

func newSlots(width int) slots {
	return slots{width: width, byName: map[string]problem.Unit{}, ruled: map[string]int32{}, classIDs: map[string]int32{}}
}

func (s *slots) classOf(groups []string) int32 {
	s.numbers = s.numbers[:0]
	for _, group := range groups {
		if number, ruled := s.ruled[group]; ruled {
			s.numbers = append(s.numbers, number)
		}
	}
	slices.Sort(s.numbers)
	s.key = intern.Append(s.key[:0], slices.Compact(s.numbers)...)
	id, known := s.classIDs[string(s.key)]
	if !known {
		ruled := slices.DeleteFunc(slices.Clone(groups), func(group string) bool {
			_, ruled := s.ruled[group]
			return !ruled
		})
		slices.Sort(ruled)
		id, s.classes = int32(len(s.classes)), append(s.classes, class{groups: slices.Compact(ruled)})
		s.classIDs[string(s.key)] = id
	}
	return id
}

// occupy puts a VM in a free slot, and reports whether it had to add slots for that.
func (s *slots) occupy(vm VM, now float64) (u problem.Unit, grew bool) {
	id := s.classOf(vm.Groups)
	if grew = len(s.classes[id].free) == 0; grew {
		s.grow(id, vm.Demand)
	}
	t := tenant{name: vm.Name, groups: vm.Groups, class: id, host: problem.NoHost, pinned: vm.Pinned, span: uint8(vm.Cells), arrived: now}
	if vm.Lifetime > 0 {
		t.ends = now + vm.Lifetime.Seconds()
	}
	return s.seat(t, vm.Demand), grew
}

// seat puts a tenant in a free slot of its class.
func (s *slots) seat(t tenant, demand []int64) problem.Unit {
	c := &s.classes[t.class]
	u := c.free[len(c.free)-1]
	c.free, s.tenants[u], s.byName[t.name] = c.free[:len(c.free)-1], t, u
	copy(s.demandOf(u), demand)
	return u
}

// fewestSlots is the size at which a class starts.
const fewestSlots = 8

// grow doubles a class that is full. As that costs a compilation, it also doubles the others that
// are nearly full.
func (s *slots) grow(full int32, demand []int64) {
	for id := range int32(len(s.classes)) {
		if c := &s.classes[id]; id == full || len(c.free)*3 <= c.size {
			s.addSlots(id, max(c.size, fewestSlots), demand)
		}
	}
}

func (s *slots) addSlots(id int32, count int, demand []int64) {
	c := &s.classes[id]
	for range count {
		c.free, c.size = append(c.free, problem.Unit(len(s.tenants))), c.size+1
		s.tenants, s.demands = append(s.tenants, tenant{class: id, host: problem.NoHost}), append(s.demands, demand...)
	}
}

func (s *slots) vacate(u problem.Unit) {
	t := &s.tenants[u]
	delete(s.byName, t.name)
	*t = tenant{class: t.class, host: problem.NoHost}
	s.classes[t.class].free = append(s.classes[t.class].free, u)
}

func (s *slots) vmIn(u problem.Unit) VM {
	t := &s.tenants[u]
	return VM{Name: t.name, Demand: slices.Clone(s.demandOf(u)), Cells: int(t.span), Groups: t.groups, Pinned: t.pinned}
}

func (s *slots) demandOf(u problem.Unit) []int64 { return s.demands[int(u)*s.width:][:s.width] }

// regroup sorts the VMs into classes afresh, for other ruled groups.
func (s *slots) regroup(groups []string) {
	old := *s
	*s = newSlots(old.width)
	for _, group := range groups {
		if _, known := s.ruled[group]; !known {
			s.ruled[group] = int32(len(s.ruled))
			// A VM in just this group will then find a slot ready.
			s.classOf([]string{group})
		}
	}
	if len(old.tenants) == 0 {
		return
	}
	// Each class gets its size at once, as to grow one looks at all the others.
	classOf, sizes := make([]int32, len(old.tenants)), map[int32]int{}
	for i, t := range old.tenants {
		if t.name != "" {
			classOf[i] = s.classOf(t.groups)
			sizes[classOf[i]]++
		}
	}
	for id := range int32(len(s.classes)) {
		s.addSlots(id, max(2*sizes[id], fewestSlots), old.demandOf(0))
	}
	for i, t := range old.tenants {
		if t.name != "" {
			t.class = classOf[i]
			s.seat(t, old.demandOf(problem.Unit(i)))
		}
	}
}
