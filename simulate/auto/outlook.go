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

// catchUp takes in the samples that are new since the last call, and forecasts the next.
func (o *outlook) catchUp(history []float32, size float64) {
	if len(history) < o.seen {
		*o = outlook{}
	}
	for _, x := range history[o.seen:] {
		sample := float64(x)
		o.ceiling = max(o.ceiling, sample)
		if o.seen++; o.seen == 1 {
			doubt := 0.4*sample + 0.03*size
			o.slow = average{sample, doubt * doubt}
			o.quick = o.slow
			continue
		}
		young := 1 / float64(o.seen)
		o.slow.add(sample, max(young, slowWeight), max(young, missWeight))
		o.quick.add(sample, max(young, quickWeight), max(young, missWeight))
	}
	o.mean, o.variance = o.forecast(size)
	o.ceiling = max(o.ceiling, size)
}

// forecast returns the mean and variance of the next sample. A VM with no past is guessed from its size.
func (o *outlook) forecast(size float64) (mean, variance float64) {
	if o.seen == 0 {
		return 0.3 * size, 0.04 * size * size
	}
	best := o.slow
	if o.quick.squaredMiss < o.slow.squaredMiss {
		best = o.quick
	}
	// A VM that has been quiet may still burst.
	burst := burstShare * max(0, size-best.level)
	return best.level, max(best.squaredMiss, burst*burst)
}

// spread is a sum of independent forecasts.
type spread struct{ mean, variance float64 }

func (s *spread) add(other spread) { s.mean, s.variance = s.mean+other.mean, s.variance+other.variance }

// high returns the load that lies so many standard deviations above the mean.
func (s spread) high(deviations float64) float64 { return s.mean + deviations*math.Sqrt(s.variance) }
