package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// A gauge is one thing that tempering measures on every host: a hinge of the goal, a capacity or a
// ration. It costs its weight times its level where that is above 0, and each unit raises the level
// by an amount of its own.
type gauge struct {
	// Its level is its base, plus each slope's factor times what the host has free.
	problem.Hinge
	// limit says that the level must end at 0 or below. It then has one slope.
	limit bool
	// worth is the cost of one point of level, for a limit at a firmness of 1.
	worth float64
	// usual is the mean size of the units' amounts.
	usual float64
}

// reading is a gauge on one host.
type reading struct{ level, weight float32 }

// loads holds the gauges of all hosts in flat arrays, in rough but quick numbers.
type loads struct {
	// gauges has the rations first, and then the others with those first that dismiss the most moves.
	gauges  []gauge
	rations int
	// amounts is by item and then gauge, and ends with a row of zeros. readings is by host and then gauge.
	amounts  []float32
	readings []reading
	// tolls is, for each gauge, the level that any excess is charged for on top. Without it a slight
	// excess would cost next to nothing, and stay.
	tolls []float32
	// most is the largest amount that each gauge can hold, like readings.
	most []float32
	// taken is what the arrivals on each host take of each ration.
	taken []int64
	// charge is what each host's gauges cost.
	charge []float32
	// scale is the most that a mean unit's move changes the hinges by.
	scale float64
}

func (w *worker) newLoads(items []item) loads {
	s := w.s
	var l loads
	limit := func(r int, base func(h problem.HostID) int64) gauge {
		g := gauge{Hinge: problem.Hinge{Base: make([]float64, s.Hosts()), Slopes: []problem.Slope{{Resource: r, Factor: -1}}}, limit: true}
		for h := range problem.HostID(s.Hosts()) {
			g.Base[h] = float64(base(h))
		}
		return g
	}
	for ration := range s.Rations {
		l.gauges = append(l.gauges, limit(ration.Resource, func(h problem.HostID) int64 { return -ration.Most[h] }))
	}
	l.rations = len(l.gauges)
	for _, hinge := range s.Goals[w.stage.goal].Hinges {
		l.gauges = append(l.gauges, gauge{Hinge: w.lighterSide(hinge), worth: 1})
	}
	for r := range s.Width() {
		l.gauges = append(l.gauges, limit(r, func(h problem.HostID) int64 { return w.withheld[int(h)*s.Width()+r] }))
	}
	for i := range l.gauges {
		g := &l.gauges[i]
		for _, it := range items {
			g.usual += math.Abs(g.rise(s.Demand(it.unit))) / float64(len(items))
		}
		if !g.limit {
			l.scale += g.usual
		}
	}
	return l
}

// lighterSide returns the hinge, or its mirror image if the fleet as a whole is past its bend. The two
// differ by a constant while all VMs stay placed, and a lower charge dismisses bad moves sooner.
func (w *worker) lighterSide(hinge problem.Hinge) problem.Hinge {
	g, pooled := gauge{Hinge: hinge}, 0.0
	for h := range problem.HostID(w.s.Hosts()) {
		pooled += hinge.Base[h] - g.rise(w.s.Free(h))
	}
	if pooled > 0 {
		return hinge.Times(-1)
	}
	return hinge
}

// swing returns by how much a demand changes the levels of all the hinges.
func (l *loads) swing(demand []int64) float64 {
	swing := 0.0
	for i := range l.gauges {
		if g := &l.gauges[i]; !g.limit {
			swing += math.Abs(g.rise(demand))
		}
	}
	return swing
}

// rise returns by how much a demand raises the level.
func (g *gauge) rise(demand []int64) float64 {
	rise := 0.0
	for _, slope := range g.Slopes {
		rise -= slope.Factor * float64(demand[slope.Resource])
	}
	return rise
}

// calibrate makes a mean unit's worth of excess cost the same in every resource, and fills the arrays.
func (l *loads) calibrate(s *problem.State, items []item) {
	for i := range l.gauges {
		if g := &l.gauges[i]; g.limit {
			g.worth = l.scale / float64(s.Width()) / max(g.usual, 1e-9)
		}
	}
	slices.SortStableFunc(l.gauges[l.rations:], func(a, b gauge) int { return cmp.Compare(b.worth*b.usual, a.worth*a.usual) })
	width := len(l.gauges)
	l.amounts, l.readings = make([]float32, (len(items)+1)*width), make([]reading, s.Hosts()*width)
	l.taken, l.charge = make([]int64, s.Hosts()*l.rations), make([]float32, s.Hosts())
	l.tolls, l.most = make([]float32, width), make([]float32, len(l.readings))
	for k, g := range l.gauges {
		if g.limit {
			l.tolls[k] = float32(tollShare * g.usual)
		}
		for h := range problem.HostID(s.Hosts()) {
			switch most := &l.most[int(h)*width+k]; {
			case k < l.rations:
				*most = float32(-g.Base[h])
			case g.limit:
				*most = float32(g.rise(s.Room(h)) - g.Base[h])
			default:
				*most = math.MaxFloat32
			}
		}
	}
	for i, it := range items {
		for k := range l.gauges {
			l.amounts[i*width+k] = float32(l.gauges[k].rise(s.Demand(it.unit)))
		}
	}
	for u := range problem.Unit(s.Units()) {
		l.take(s, u, s.Host(u), 1)
	}
	for h := range problem.HostID(s.Hosts()) {
		for k, g := range l.gauges {
			l.readingsOf(h)[k].weight = float32(g.worth)
			if g.limit {
				l.readingsOf(h)[k].weight *= firstFirmness
			}
		}
		l.read(s, h)
	}
}

func (l *loads) readingsOf(h problem.HostID) []reading {
	return l.readings[int(h)*len(l.gauges):][:len(l.gauges)]
}

// take counts a unit against a host's rations, or with a sign of -1 releases it.
func (l *loads) take(s *problem.State, u problem.Unit, h problem.HostID, sign int64) {
	if h == problem.NoHost || h == s.Home(u) {
		return
	}
	for k := range l.rations {
		l.taken[int(h)*l.rations+k] += sign * s.Demand(u)[l.gauges[k].Slopes[0].Resource]
	}
}

// read takes a host's levels from the state's exact numbers.
func (l *loads) read(s *problem.State, h problem.HostID) {
	readings, free := l.readingsOf(h), s.Free(h)
	var charge float32
	for k := range readings {
		g := &l.gauges[k]
		if k < l.rations {
			readings[k].level = float32(g.Base[h] + float64(l.taken[int(h)*l.rations+k]))
		} else {
			readings[k].level = float32(g.Base[h] - g.rise(free))
		}
		if r := readings[k]; r.level > 0 {
			charge += r.weight * (r.level + l.tolls[k])
		}
	}
	l.charge[h] = charge
}

// twicePositive is 2*max(x, 0) with no branch.
func twicePositive(x float32) float32 { return x + math.Float32frombits(math.Float32bits(x)&^(1<<31)) }

// price returns what two hosts' gauges would cost if item i moved from a to b, and j the other way.
// It gives up, and reports false, once that is above a limit.
func (l *loads) price(i, j int, homeI, homeJ, a, b problem.HostID, limit float32) (float32, bool) {
	width := len(l.gauges)
	going, coming := l.amounts[i*width:][:width], l.amounts[j*width:][:width]
	here, there := l.readings[int(a)*width:][:width], l.readings[int(b)*width:][:width]
	var sum float32
	limit *= 2
	if l.rations > 0 {
		// A unit takes nothing of its own host's rations.
		leavesA, entersB, leavesB, entersA := away(a, homeI), away(b, homeI), away(b, homeJ), away(a, homeJ)
		for k := range going[:l.rations] {
			sum += here[k].weight*twicePositive(here[k].level-leavesA*going[k]+entersA*coming[k]) +
				there[k].weight*twicePositive(there[k].level+entersB*going[k]-leavesB*coming[k])
		}
	}
	for k := l.rations; k < len(going) && sum <= limit; k++ {
		flow := going[k] - coming[k]
		sum += here[k].weight*twicePositive(here[k].level-flow) + there[k].weight*twicePositive(there[k].level+flow)
	}
	return sum / 2, sum <= limit
}

// toll returns the tolls that a host would owe if it gained one item and lost another, and whether the
// one that it gains would fit there alone.
func (l *loads) toll(h problem.HostID, gained, lost int, homeGained, homeLost problem.HostID) (toll float32, fits bool) {
	width := len(l.gauges)
	in, out, most := l.amounts[gained*width:][:width], l.amounts[lost*width:][:width], l.most[int(h)*width:][:width]
	enters, leaves := away(h, homeGained), away(h, homeLost)
	for k, r := range l.readingsOf(h) {
		if k == l.rations {
			enters, leaves = 1, 1
		}
		if r.level+enters*in[k]-leaves*out[k] > 0 {
			if enters*in[k] > most[k] {
				return 0, false
			}
			toll += r.weight * l.tolls[k]
		}
	}
	return toll, true
}

func away(h, home problem.HostID) float32 {
	var is int32
	if h != home {
		is = 1
	}
	return float32(is)
}

// adapt raises the weights of the limits that a host exceeds, lets the others fade to a floor, and
// reports whether it keeps them all.
func (l *loads) adapt(h problem.HostID, rise, fade, floor float32) (kept bool) {
	readings := l.readingsOf(h)
	kept = true
	for k := range readings {
		switch g, r := &l.gauges[k], &readings[k]; {
		case !g.limit:
		case r.level > 0:
			r.weight = min(r.weight*rise, mostFirmness*float32(g.worth))
			kept = false
		default:
			r.weight = max(r.weight*fade, floor*float32(g.worth))
		}
	}
	return kept
}
