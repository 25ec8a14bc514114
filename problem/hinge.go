package problem

import "math"

// Hinge is a part of a [GoalForm]. It charges each host, on or off, its Base plus each slope's
// factor times what it has free of that resource, or 0 if that is negative.
type Hinge struct {
	// Base is by host.
	Base   []float64
	Slopes []Slope
}

// Slope is the score of one free unit of a resource.
type Slope struct {
	Resource int
	Factor   float64
}

func (h *Hinge) score(host HostID, free []int64) int64 {
	height := h.Base[host]
	for _, slope := range h.Slopes {
		height += slope.Factor * float64(free[slope.Resource])
	}
	return int64(max(0, height) + 0.5)
}

// Times returns the hinge with its base and slopes multiplied.
func (h Hinge) Times(factor float64) Hinge {
	scaled := Hinge{Base: make([]float64, len(h.Base))}
	for host, base := range h.Base {
		scaled.Base[host] = base * factor
	}
	for _, slope := range h.Slopes {
		scaled.Slopes = append(scaled.Slopes, Slope{slope.Resource, slope.Factor * factor})
	}
	return scaled
}

// span returns the hinge of all the hosts pooled once every VM is placed, which no placement goes
// below, and a score that none exceeds.
func (h Hinge) span(p *Problem) (least, most float64) {
	for _, base := range h.Base {
		least, most = least+base, most+math.Abs(base)
	}
	for _, slope := range h.Slopes {
		var room, demand int64
		for host := range p.Hosts {
			room += p.Hosts[host].Room(slope.Resource)
		}
		for vm := range p.VMs {
			demand += p.VMs[vm].Demand[slope.Resource]
		}
		least += slope.Factor * float64(room-demand)
		most += math.Abs(slope.Factor) * float64(max(room, demand))
	}
	return max(0, least), most
}

// form states a goal whose value is the hinge times a worth.
func (h Hinge) form(p *Problem, worth float64) GoalForm {
	_, most := h.span(p)
	var factors []float64
	for _, slope := range h.Slopes {
		factors = append(factors, slope.Factor)
	}
	unit, exact := unitOfMultiples(most, factors...)
	h = h.Times(1 / unit)
	form := GoalForm{Unit: unit * worth, Hinges: []Hinge{h}}
	form.Linear = &LinearGoal{Write: func(program Program) Sum { return h.sum(program, p) }}
	if !exact {
		form.roundsEach(len(p.Hosts))
	}
	if least, _ := h.span(p); len(p.Services()) == 0 {
		form.Floor = floorOf(least, exact, len(p.Hosts))
	}
	return form
}

// floorOf leaves room for the rounding of so many parts of a score, unless they are exact.
func floorOf(least float64, exact bool, parts int) int64 {
	if exact {
		return int64(least)
	}
	return max(0, int64(least)-int64(parts))
}

func (h Hinge) sum(program Program, p *Problem) (score Sum) {
	vms := p.everyVM()
	for host := HostID(0); int(host) < len(p.Hosts) && !program.Abandoned(); host++ {
		height := Sum{{One, h.Base[host]}}
		for _, slope := range h.Slopes {
			height.Add(slope.Factor, Sum{{One, float64(p.Hosts[host].Room(slope.Resource))}})
			height.Add(-slope.Factor, loadOn(program, p, vms, host, slope.Resource))
		}
		score.Add(1, program.Max(height))
	}
	return score
}
