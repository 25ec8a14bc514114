package problem

import (
	"cmp"
	"math"
	"slices"
	"sync"
)

// Bind implements [GoalBinder]. The score is the quantity that is of no use to the shape, and the
// unit is its share of what is free once all the VMs are placed.
func (f *Fragments) Bind(p *Problem) GoalForm {
	g := f.gauge(p)
	left, most := make([]int64, g.width), int64(0)
	for h := range p.Hosts {
		if p.Hosts[h].State != Drain {
			for r := range left {
				left[r] += p.Hosts[h].Room(r)
			}
			most += p.Hosts[h].Room(g.lead)
		}
	}
	for vm := range p.VMs {
		for r, quantity := range p.VMs[vm].Demand {
			left[r] -= quantity
		}
	}
	form := GoalForm{Unit: 1 / float64(max(most, 1)), Spare: &SpareScore{Of: g.wasted, Step: g.size, Most: most}}
	if total := left[g.lead]; total > 0 {
		form.Unit = 1 / float64(total)
		if slots, known := g.mostSlots(p); known {
			form.Floor = total - g.size*min(slots, timesIn(g.whole, left))
			form.Spare.Tradeoff = sync.OnceValue(func() Tradeoff { return g.tradeoff(p, total) })
		}
	}
	return form
}

// clearing is what taking VMs off one host can gain: at most rate slots a move, and slots in all.
type clearing struct {
	slots int64
	rate  float64
}

// mostSlots returns a number of VMs of the shape that no placement within the limit of moves has more
// room for. It knows none if the total that is free could change: where sizes can, or an overload or
// a VM on a drained host might stay.
func (g *gauge) mostSlots(p *Problem) (slots int64, known bool) {
	if len(p.Services()) > 0 {
		return 0, false
	}
	var clearings []clearing
	for h, vms := range p.nativesByHost() {
		now, c, sound := g.clearing(p, HostID(h), vms)
		if !sound {
			return 0, false
		}
		if slots += now; c.slots > 0 {
			clearings = append(clearings, c)
		}
	}
	moves := math.Inf(1)
	if p.MaxMoves != nil {
		moves = float64(*p.MaxMoves)
	}
	slices.SortFunc(clearings, func(a, b clearing) int { return cmp.Compare(b.rate, a.rate) })
	for _, c := range clearings {
		if reach := moves * c.rate; reach < float64(c.slots) {
			const roundingMargin = 1e-6
			return slots + int64(reach*(1+roundingMargin)+roundingMargin), true
		}
		slots, moves = slots+c.slots, moves-float64(c.slots)/c.rate
	}
	return slots, true
}

func (p *Problem) nativesByHost() [][]VMID {
	natives := make([][]VMID, len(p.Hosts))
	for vm, h := range p.Current {
		if h != NoHost {
			natives[h] = append(natives[h], VMID(vm))
		}
	}
	return natives
}

// clearing returns the slots that a host has now, and what moving its VMs can add if each frees as
// much as the largest. Arrivals add none. It also reports whether the host may stay as it is.
func (g *gauge) clearing(p *Problem, h HostID, vms []VMID) (now int64, c clearing, sound bool) {
	host := &p.Hosts[h]
	// The lists have the host's totals, and then its cells.
	free := slices.Concat(append([][]int64{host.Capacity}, host.Cells...)...)
	for r := range g.width {
		free[r] = host.Room(r)
	}
	emptied, largest := slices.Clone(free), make([]int64, len(free))
	for _, vm := range vms {
		take := func(at int, quantity int64) {
			if free[at] -= quantity; p.VMs[vm].Pinned {
				emptied[at] -= quantity
			} else {
				largest[at] = max(largest[at], quantity)
			}
		}
		for _, part := range g.whole {
			take(part.resource, p.VMs[vm].Demand[part.resource])
			for cell := range p.HomeCells(vm).All() {
				take((1+cell)*g.width+part.resource, p.CellShare(vm, h, part.resource))
			}
		}
	}
	if slices.Min(free[:g.width]) < 0 || host.State == Drain && len(vms) > 0 {
		return 0, c, false
	}
	now = g.slots(h, free[:g.width], free[g.width:])
	for moves := 1; moves <= len(vms); moves++ {
		for i := range free {
			free[i] = min(emptied[i], free[i]+largest[i])
		}
		c.slots = g.slots(h, free[:g.width], free[g.width:]) - now
		c.rate = max(c.rate, float64(c.slots)/float64(moves))
	}
	return now, c, true
}
