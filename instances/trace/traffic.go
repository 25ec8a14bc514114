package trace

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/simulate"
)

const (
	smallestGroup, largestGroup = 3, 8
	// The peak rate of a group's links, in bytes a second, is between these.
	lowestPeak, highestPeak = 100e3, 2e6
)

var trafficPeriods = []int{6, 12, 24, 48}

// AddTraffic adds periodic traffic to a scenario. VMs that arrive together are dealt at random into
// groups of 3 to 8. In a group each VM talks to the first, and at half the rate to the one before it,
// all with the group's own period, phase and peak.
func AddTraffic(s *simulate.Scenario, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 1))
	order := random.Perm(len(s.Loads))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(s.Loads[a].First, s.Loads[b].First) })
	for len(order) > 1 {
		size := min(len(order), smallestGroup+random.IntN(largestGroup-smallestGroup+1))
		period := trafficPeriods[random.IntN(len(trafficPeriods))]
		phase, peak := random.IntN(period), lowestPeak+random.Float64()*(highestPeak-lowestPeak)
		full, half := make([]float32, period), make([]float32, period)
		for step := range period {
			full[step] = float32(peak * (0.55 + 0.45*math.Cos(2*math.Pi*float64(step+phase)/float64(period))))
			half[step] = full[step] / 2
		}
		for i := 1; i < size; i++ {
			s.Links = append(s.Links, simulate.Link{A: problem.VMID(order[0]), B: problem.VMID(order[i]), Rate: full})
			if i > 1 {
				s.Links = append(s.Links, simulate.Link{A: problem.VMID(order[i-1]), B: problem.VMID(order[i]), Rate: half})
			}
		}
		order = order[size:]
	}
}
