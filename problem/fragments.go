package problem

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// Fragments is the share of free capacity that further VMs of one shape cannot use, from 0 to 1.
//
// It is measured in one resource, the leading one, while every resource of the shape limits how
// many VMs fit. With a shape of 16 CPUs, two cells with 20 and 12 free hold one such VM, so half of
// the 32 free CPUs are fragments. Hosts count whether they are on or off. All that is free on a
// cordoned host is a fragment, and a host that is being drained does not count.
type Fragments struct {
	// Shape has a quantity for each of the problem's resources.
	Shape []int64
	// Cells is over how many cells such a VM spreads, as in [VM.Cells].
	Cells int
	// Of names the leading resource. If it is empty, that is the first of the shape's resources
	// with "gpu" in its name, or else the CPU if the shape has any, or else the shape's first.
	Of string
}

// Name implements [Goal].
func (*Fragments) Name() string { return "fragments" }

// Validate implements [Validator].
func (f *Fragments) Validate(p *Problem) error {
	if err := p.addQuantities("shape", f.Shape, make([]int64, len(p.Resources))); err != nil {
		return err
	}
	switch lead := f.Leading(p); {
	case f.Cells < 0 || f.Cells > MaxCells:
		return fmt.Errorf("the shape spreads over %d cells: it must be between 1 and %d", f.Cells, MaxCells)
	case f.Of != "" && (lead < 0 || f.Shape[lead] == 0):
		return fmt.Errorf("it is measured in %q, but the shape asks for no such resource", f.Of)
	case lead < 0:
		return errors.New("the shape is empty: give the size of the VMs that should fit, such as cpu: 16")
	}
	return nil
}

// Leading returns the index of the resource that the goal is measured in, or -1 if there is none.
func (f *Fragments) Leading(p *Problem) int {
	if f.Of != "" {
		return p.ResourceNamed(f.Of)
	}
	for r, quantity := range f.Shape {
		if quantity > 0 && strings.Contains(strings.ToLower(p.Resources[r].Name), "gpu") {
			return r
		}
	}
	if cpu := p.CPU(); cpu < len(f.Shape) && f.Shape[cpu] > 0 {
		return cpu
	}
	return slices.IndexFunc(f.Shape, func(quantity int64) bool { return quantity > 0 })
}

// Value implements [Goal]. It is 0 if nothing is free.
func (f *Fragments) Value(p *Problem, pl Placement) float64 {
	gauge, cellLoads := f.gauge(p), p.CellLoads(pl)
	var wasted, total int64
	for h, free := range p.Loads(pl) {
		host := &p.Hosts[h]
		if host.State == Drain {
			continue
		}
		for r, load := range free {
			if free[r] = host.Capacity[r] - load; !pl.On[h] {
				free[r] = host.Room(r) - load
			}
		}
		cells := slices.Concat(host.Cells...)
		for i, load := range slices.Concat(cellLoads[h]...) {
			cells[i] -= load
		}
		wasted += gauge.wasted(HostID(h), free, cells)
		total += max(0, free[gauge.lead])
	}
	return float64(wasted) / float64(max(total, 1))
}

// gauge counts the VMs of a shape that fit on a host.
type gauge struct {
	// lead is the leading resource, and size what the shape takes of it.
	lead         int
	size         int64
	width, cells int
	// whole is what the shape takes of a host.
	whole []portion
	hosts []gaugedHost
}

type portion struct {
	resource int
	quantity int64
}

type gaugedHost struct {
	state HostState
	// shares is what the shape takes of each of its cells. It is empty if it takes no cell.
	shares []portion
}

func (f *Fragments) gauge(p *Problem) *gauge {
	lead := f.Leading(p)
	g := &gauge{lead: lead, size: f.Shape[lead], width: len(f.Shape), cells: cmp.Or(f.Cells, 1), hosts: make([]gaugedHost, len(p.Hosts))}
	for r, quantity := range f.Shape {
		if quantity > 0 {
			g.whole = append(g.whole, portion{r, quantity})
		}
	}
	for h := range p.Hosts {
		host := &g.hosts[h]
		host.state = p.Hosts[h].State
		for _, part := range g.whole {
			if p.Hosts[h].Divides(part.resource) {
				host.shares = append(host.shares, portion{part.resource, shareOf(part.quantity, g.cells)})
			}
		}
	}
	return g
}

// wasted returns how much of the leading resource is free on a host and of no use to the shape.
func (g *gauge) wasted(h HostID, free, cells []int64) int64 {
	if free[g.lead] <= 0 || g.hosts[h].state == Drain {
		return 0
	}
	return free[g.lead] - g.size*g.slots(h, free, cells)
}

// slots returns how many VMs of the shape fit on a host.
func (g *gauge) slots(h HostID, free, cells []int64) int64 {
	host, most := &g.hosts[h], timesIn(g.whole, free)
	if host.state != Active {
		return 0
	}
	if most == 0 || len(host.shares) == 0 {
		return most
	}
	// Each VM takes different cells, so n of them fit if the cells hold enough shares at n each.
	for {
		var shares int64
		for at := 0; at < len(cells); at += g.width {
			shares += min(most, timesIn(host.shares, cells[at:]))
		}
		if g.cells == 1 {
			return min(most, shares)
		}
		if shares/int64(g.cells) >= most {
			return most
		}
		most = shares / int64(g.cells)
	}
}

// timesIn returns how many times the portions fit in what is free.
func timesIn(portions []portion, free []int64) int64 {
	times := int64(math.MaxInt64)
	for _, part := range portions {
		if free[part.resource] < part.quantity {
			return 0
		}
		times = min(times, free[part.resource]/part.quantity)
	}
	return times
}
