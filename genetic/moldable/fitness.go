package moldable

import "math"

// whole is all of a host's room, in the points that the fitness counts.
const whole = 1 << 16

// bandWeights are 1/W for the paper's six bands of imbalance, in hundredths.
var bandWeights = [...]int64{100, 70, 45, 25, 10, 3}

// convergence follows the paper's fitness (Eq. 4) as hosts change. Its sums are whole numbers, so
// they do not depend on the order of the changes.
type convergence struct {
	hosts, weights int64
	// By resource, the sums over hosts of the spare share, and of it and its square times 1/W.
	spare, weighted, squared []int64
}

func newConvergence(width int) convergence {
	return convergence{spare: make([]int64, width), weighted: make([]int64, width), squared: make([]int64, width)}
}

// term is one host's part in the fitness.
type term struct {
	active, stale bool
	// spare is the share that it has free of each resource.
	spare []int64
	// weight is 1/W, or 0 if the host does not count.
	weight, overload int64
}

func (t *term) measure(free, room []int64) {
	t.stale, t.overload = false, 0
	for r, quantity := range free {
		t.spare[r] = int64(whole * float64(min(room[r], max(quantity, -quantity))) / float64(max(1, room[r])))
		if quantity < 0 {
			t.overload += 1 + t.spare[r]
			t.spare[r] = 0
		}
	}
	if t.active {
		t.weight = bandWeights[band(t.spare)]
	}
}

// add counts a host, or with a sign of -1 takes it out.
func (c *convergence) add(t *term, sign int64) {
	if t.weight == 0 {
		return
	}
	weight := sign * t.weight
	c.hosts += sign
	c.weights += weight
	for r, share := range t.spare {
		c.spare[r] += sign * share
		c.weighted[r] += weight * share
		c.squared[r] += weight * share * share
	}
}

// band returns how many fifths of their mean the standard deviation of a host's spare shares is.
func band(spare []int64) int {
	var sum, squares int64
	for _, share := range spare {
		sum += share
		squares += share * share
	}
	if sum == 0 {
		return 0
	}
	return min(len(bandWeights)-1, int(5*math.Sqrt(float64(int64(len(spare))*squares-sum*sum))/float64(sum)))
}

// value is higher the more the spare capacity gathers on few hosts, in balance.
func (c *convergence) value() float64 {
	total := 0.0
	for r := range c.spare {
		mean := float64(c.spare[r]) / float64(max(1, c.hosts))
		total += float64(c.squared[r]) - 2*mean*float64(c.weighted[r]) + mean*mean*float64(c.weights)
	}
	return total / (100 * whole * whole)
}
