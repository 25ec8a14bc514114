package offer

import (
	"cmp"
	"slices"

	"github.com/stowage-solver/stowage/internal/intern"
	"github.com/stowage-solver/stowage/problem"
)

// spares is how many copies each sample gets beyond the need, as room for the loss of hosts.
const spares = 2

// countCopies returns how many copies each sample gets.
func countCopies(p *problem.Problem, first int, limits map[string]int) []int {
	samples := p.Hosts[first:]
	rivals, sharing := map[string][]int{}, map[string]int{}
	class := classes(p, first)
	for s, host := range samples {
		if _, limited := limits[host.Offer]; !limited {
			rivals[class[s]] = append(rivals[class[s]], s)
		}
		sharing[host.Offer]++
	}
	crowd := crowdingOf(p)
	sizes := sizesOf(p, crowd)
	counts, dealt := make([]int, len(samples)), map[string]int{}
	for s := range samples {
		host := &samples[s]
		limit, limited := limits[host.Offer]
		beaten := slices.ContainsFunc(rivals[class[s]], func(other int) bool {
			return other != s && noWorse(&samples[other], host) && (limited || other < s || !noWorse(host, &samples[other]))
		})
		if !beaten {
			counts[s] = enough(host, sizes, crowd.tied)
		}
		if limited {
			dealt[host.Offer]++
			counts[s] = min(counts[s], (limit+sharing[host.Offer]-dealt[host.Offer])/sharing[host.Offer])
		}
	}
	keepLabels(p, first, counts, limits)
	return counts
}

// keepLabels gives one copy to a sample that has a label which rules group by, and no other host has.
func keepLabels(p *problem.Problem, first int, counts []int, limits map[string]int) {
	for label := range groupingLabels(p) {
		last := -1
		for h, host := range p.Hosts {
			limit, limited := limits[host.Offer]
			if _, has := host.Labels[label]; has && (h < first || counts[h-first] > 0) {
				last = -1
				break
			} else if has && (!limited || limit > 0) {
				last = h
			}
		}
		if last >= 0 {
			counts[last-first] = 1
		}
	}
}

func noWorse(a, b *problem.Host) bool {
	if a.Cost > b.Cost || a.Power.Idle > b.Power.Idle || a.Power.Peak > b.Power.Peak {
		return false
	}
	if !slices.EqualFunc(a.Cells, b.Cells, slices.Equal) || !slices.Equal(a.SoftCapacity, b.SoftCapacity) {
		return false
	}
	for r := range a.Capacity {
		if a.Room(r) < b.Room(r) {
			return false
		}
	}
	return true
}

// size stands for the VMs that can move and have one demand.
type size struct {
	demand        []int64
	count, closed int
	// share is the largest part of any resource of the host in hand that one of them takes.
	share float64
}

func sizesOf(p *problem.Problem, crowd crowding) []size {
	var sizes []size
	var distinct intern.Table
	var key []byte
	for v := range p.VMs {
		if vm := &p.VMs[v]; !vm.Pinned {
			key = intern.Append(key[:0], vm.Demand...)
			id, isNew := distinct.ID(key)
			if isNew {
				sizes = append(sizes, size{demand: vm.Demand})
			}
			sizes[id].count++
			sizes[id].closed = max(sizes[id].closed, crowd.closed[v])
		}
	}
	return sizes
}

// enough returns a number of copies of the host that can take whatever any number of them can.
//
// Pack any set of VMs afresh by first fit, largest share first. When a VM opens a host, each earlier
// host is either closed to it by a rule, or holds shares that add up to more than 1 less its own.
// That limits the hosts by the shares packed so far, and the limit only grows with the set.
func enough(host *problem.Host, sizes []size, tied int) int {
	fitting := make([]size, 0, len(sizes))
	for _, s := range sizes {
		fits := true
		for r, quantity := range s.demand {
			if fits = fits && quantity <= host.Room(r); fits && quantity > 0 {
				s.share = max(s.share, float64(quantity)/float64(host.Room(r)))
			}
		}
		if fits {
			fitting = append(fitting, s)
		}
	}
	if len(fitting) == 0 {
		return 0
	}
	slices.SortFunc(fitting, func(a, b size) int { return cmp.Compare(b.share, a.share) })
	hosts, vms, packed := 0, 0, 0.0
	for _, s := range fitting {
		vms, packed = vms+s.count, packed+float64(s.count)*s.share
		full := int(packed / max(1-s.share, s.share))
		hosts = max(hosts, min(hosts+s.count, full+s.closed+1))
	}
	if len(host.Cells) > 0 || host.SoftCapacity != nil {
		// Shares of the whole host say nothing of its cells, nor of how many hosts avoid overuse.
		return vms + spares
	}
	return min(vms, hosts+tied) + spares
}
