package auto

import "math"

// outlook follows one VM's demand with a slow and a quick moving average, and forecasts by the one
// that has missed less of late. Noise about a level suits the first, and lasting changes the second.
type outlook struct {
	// spread is the forecast of the next sample, and ceiling the most that the VM is expected ever to ask for.
	spread
	ceiling     float64
	seen        int
	slow, quick average
}

type average struct{ level, squaredMiss float64 }

func (a *average) add(sample, weight, missWeight float64) {
	miss := sample - a.level
	a.level += weight * miss
	a.squaredMiss += missWeight * (miss*miss - a.squaredMiss)
}

// newcomers follows the share of their size that VMs have asked for in their first step.
type newcomers struct {
	average
	seen int
}

// firstGuess stands for one such VM, until there are others.
var firstGuess = newcomers{average{level: 0.3, squaredMiss: 0.04}, 1}

func (n *newcomers) add(share float64) {
	n.seen++
	weight := max(1/float64(n.seen), missWeight)
	n.average.add(share, weight, weight)
}

// catchUp takes in the samples that are new since the last call, and forecasts the next. A VM with no
// past is taken to be like other newcomers.
func (o *outlook) catchUp(history []float32, size float64, others *newcomers) {
	if len(history) < o.seen {
		*o = outlook{}
	}
	for _, x := range history[o.seen:] {
		sample := float64(x)
		o.ceiling = max(o.ceiling, sample)
		if o.seen++; o.seen == 1 {
			others.add(min(1, sample/max(size, 1)))
			doubt := 0.4*sample + 0.03*size
			o.slow = average{sample, doubt * doubt}
			o.quick = o.slow
			continue
		}
		young := 1 / float64(o.seen)
		o.slow.add(sample, max(young, slowWeight), max(young, missWeight))
		o.quick.add(sample, max(young, quickWeight), max(young, missWeight))
	}
	if o.seen == 0 {
		o.spread = spread{others.level * size, others.squaredMiss * size * size}
	} else {
		o.spread = o.forecast(size)
	}
	o.ceiling = max(o.ceiling, size)
}

func (o *outlook) forecast(size float64) spread {
	best := o.slow
	if o.quick.squaredMiss < o.slow.squaredMiss {
		best = o.quick
	}
	// A VM that has been quiet may still burst.
	burst := burstShare * max(0, size-best.level)
	return spread{best.level, max(best.squaredMiss, burst*burst)}
}

// spread is a sum of independent forecasts.
type spread struct{ mean, variance float64 }

func (s *spread) add(other spread) { s.mean, s.variance = s.mean+other.mean, s.variance+other.variance }

// high returns the load that lies so many standard deviations above the mean.
func (s spread) high(deviations float64) float64 { return s.mean + deviations*math.Sqrt(s.variance) }
