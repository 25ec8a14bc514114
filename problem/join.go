package problem

import (
	"fmt"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/internal/intern"
)

// Join is the fixed PM constraint of Sridharan and Domnic's AIATP (2021, Eq. 8). While a group
// grows, its running VMs stay, and each new one goes to a host of theirs or else to the nearest by
// [Problem.Distance]: no nearer active host may be left with room for it.
//
// Only room counts, so a new VM that another rule keeps from a nearer host can be placed only once
// that host is full. VMs on a host that is drained are free, and attract none. A group with no
// running VM, or no new one, is not bound.
type Join struct {
	// Label, if any, is how messages refer to this rule.
	Label string
	VMs   []VMID
}

// Name implements [Rule].
func (j Join) Name() string { return labelled("join", j.Label) }

// Validate implements [Validator].
func (j Join) Validate(p *Problem) error { return p.validateVMList(j.VMs) }

// growth returns the VMs that stay and those that join them, or neither unless there are both.
func (j Join) growth(p *Problem) (staying, joining []VMID) {
	for _, vm := range j.VMs {
		if home := p.Home(vm); home == NoHost {
			joining = append(joining, vm)
		} else if p.Hosts[home].State != Drain {
			staying = append(staying, vm)
		}
	}
	if len(staying) == 0 || len(joining) == 0 {
		return nil, nil
	}
	return staying, joining
}

// distancesFrom returns each host's distance from the nearest home of some running VMs.
func distancesFrom(p *Problem, running []VMID) []int {
	distances := slices.Repeat([]int{len(p.Topology) + 1}, len(p.Hosts))
	type branch struct {
		parent int
		value  string
	}
	// From the root down, number the branches that hold a home. A host that is on none has -1.
	on := make([]int, len(p.Hosts))
	for level, label := range slices.Backward(p.Topology) {
		held := map[branch]int{}
		for i, vm := range running {
			held[branch{on[p.Home(vm)], p.Hosts[p.Home(vm)].Labels[label]}] = i
		}
		for h := range p.Hosts {
			if id, near := held[branch{on[h], p.Hosts[h].Labels[label]}]; near {
				on[h], distances[h] = id, level+1
			} else {
				on[h] = -1
			}
		}
	}
	for _, vm := range running {
		distances[p.Home(vm)] = 0
	}
	return distances
}

// rooms returns what each host offers to VMs.
func rooms(p *Problem) [][]int64 {
	width := len(p.Resources)
	all, byHost := make([]int64, len(p.Hosts)*width), make([][]int64, len(p.Hosts))
	for h := range byHost {
		byHost[h] = all[h*width:][:width]
		for r := range width {
			byHost[h][r] = p.Hosts[h].Room(r)
		}
	}
	return byHost
}

// deduct takes a demand, so many times, from what is free.
func deduct(free, demand []int64, times int64) {
	for r, quantity := range demand {
		free[r] -= times * quantity
	}
}

// Check implements [Rule].
func (j Join) Check(p *Problem, pl Placement) []Violation { return j.check(p, pl, &memo{}) }

func (j Join) check(p *Problem, pl Placement, shared *memo) []Violation {
	staying, joining := j.growth(p)
	if joining == nil {
		return nil
	}
	var found []Violation
	blame := func(vm VMID, message string) {
		found = append(found, Violation{Where: p.VMs[vm].Name, VMs: []VMID{vm}, Amount: 1, Message: p.VMs[vm].Name + message})
	}
	for _, vm := range staying {
		if arrives(p, pl, vm) {
			blame(vm, " moves, but must stay while its group grows")
		}
	}
	distances, free := distancesFrom(p, staying), shared.freeRoom(p, pl)
	for _, vm := range joining {
		at := pl.Host[vm]
		if at == NoHost {
			continue
		}
		for h := range p.Hosts {
			if distances[h] < distances[at] && p.Hosts[h].State == Active && Fits(p.Demand(pl, vm), free[h]) {
				blame(vm, fmt.Sprintf(" is on %s, but %s has room and is nearer to %s", p.Hosts[at].Name, p.Hosts[h].Name, p.ListVMs(staying)))
				break
			}
		}
	}
	return found
}

// Bind implements [RuleBinder].
func (j Join) Bind(f *Forms) {
	p := f.Problem()
	staying, joining := j.growth(p)
	if joining == nil {
		return
	}
	f.Restrict(Restriction{VMs: staying, Hosts: f.Select(Selector{}), OnArrival: true})
	shape := &joinShape{problem: p, distances: distancesFrom(p, staying), sizeOf: map[VMID]int32{}}
	var distinct intern.Table
	for _, vm := range joining {
		size, isNew := distinct.ID(intern.Append(nil, p.VMs[vm].Demand...))
		if isNew {
			shape.sizes = append(shape.sizes, p.VMs[vm].Demand)
		}
		shape.sizeOf[vm] = size
	}
	// Any VM that leaves a near host makes room on it, so the tracker follows them all.
	f.Track(nil, shape.start)
	f.Linear(LinearRule{
		Write: func(program Program) { shape.writeRows(program, joining) },
		Kind:  func(h HostID) int { return shape.distances[h] },
	})
}

// joinShape is the part of a bound [Join] that never changes.
type joinShape struct {
	problem   *Problem
	distances []int
	// sizes are the distinct demands of the joining VMs, which sizeOf indexes.
	sizes  [][]int64
	sizeOf map[VMID]int32
}

// joinCounter counts the joining VMs that are farther off than a host with room for them.
type joinCounter struct {
	*joinShape
	free [][]int64
	// rings is by size and then distance.
	rings [][]joinRing
}

// joinRing counts, at one distance, the hosts with room for a size and the joining VMs of that size.
type joinRing struct{ open, joined int64 }

func (shape *joinShape) start() Tracker {
	c := &joinCounter{joinShape: shape, free: rooms(shape.problem)}
	for range shape.sizes {
		c.rings = append(c.rings, make([]joinRing, len(shape.problem.Topology)+2))
	}
	for h := range c.free {
		c.countOpen(HostID(h), 1)
	}
	return c
}

func (c *joinCounter) countOpen(h HostID, sign int64) {
	for size, demand := range c.sizes {
		if c.problem.Hosts[h].State == Active && Fits(demand, c.free[h]) {
			c.rings[size][c.distances[h]].open += sign
		}
	}
}

func (c *joinCounter) add(vm VMID, h HostID, sign int64) {
	if h == NoHost {
		return
	}
	c.countOpen(h, -1)
	deduct(c.free[h], c.problem.VMs[vm].Demand, sign)
	c.countOpen(h, 1)
	if size, joins := c.sizeOf[vm]; joins {
		c.rings[size][c.distances[h]].joined += sign
	}
}

func (c *joinCounter) value() (strays int64) {
	for _, rings := range c.rings {
		nearest := math.MaxInt
		for distance, ring := range rings {
			if distance > nearest {
				strays += ring.joined
			} else if ring.open > 0 {
				nearest = distance
			}
		}
	}
	return strays
}

func (c *joinCounter) Apply(vm VMID, from, to HostID) {
	c.add(vm, from, -1)
	c.add(vm, to, 1)
}

func (c *joinCounter) Delta(vm VMID, from, to HostID) int64 {
	before := c.value()
	c.Apply(vm, from, to)
	defer c.Apply(vm, to, from)
	return c.value() - before
}

// writeRows forbids, for each size and host, that a joining VM is farther off while the host has room for it.
func (shape *joinShape) writeRows(program Program, joining []VMID) {
	p := shape.problem
	all, bySize := p.everyVM(), make([][]VMID, len(shape.sizes))
	for _, vm := range joining {
		bySize[shape.sizeOf[vm]] = append(bySize[shape.sizeOf[vm]], vm)
	}
	rings := make([][]HostID, len(p.Topology)+2)
	for h, distance := range shape.distances {
		rings[distance] = append(rings[distance], HostID(h))
	}
	for size, demand := range shape.sizes {
		for distance, ring := range rings {
			farther := program.Exceeds(Count(program, bySize[size], slices.Concat(rings[distance+1:]...)...), 0)
			for _, h := range ring {
				if len(farther) == 0 || p.Hosts[h].State != Active || program.Abandoned() {
					continue
				}
				var fits []Sum
				for r, quantity := range demand {
					if quantity > 0 {
						var freed Sum
						freed.Add(-1, loadOn(program, p, all, h, r))
						fits = append(fits, program.Exceeds(freed, float64(quantity-p.Hosts[h].Room(r)-1)))
					}
				}
				program.AtMost(farther, 0, fits...)
			}
		}
	}
}
