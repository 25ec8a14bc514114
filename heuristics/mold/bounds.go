package mold

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/exact"
	"github.com/stowage-solver/stowage/internal/whole"
	"github.com/stowage-solver/stowage/problem"
)

// Bounds returns a lower bound on each active goal. They hold only for answers that place every VM
// and break nothing.
func Bounds(m *problem.Model) []float64 {
	need := needOf(m.Problem)
	bounds := make([]float64, len(m.Problem.ActiveGoals()))
	for g := range bounds {
		switch form := &m.Goals[g]; {
		case form.Signed:
			bounds[g] = math.Inf(-1)
		case form.On != nil:
			bounds[g] = exact.ValueOf(form, need.cheapest(m, form.On))
		}
	}
	return bounds
}

// need is the least that the VMs and services take together.
type need struct {
	volume []float64
	// hosts is what the widest service needs for its VMs to be apart.
	hosts int64
}

// slack covers the rounding of floats, and of each VM's share of a rate.
const slack = 1 - 1e-7

func needOf(p *problem.Problem) need {
	n := need{volume: make([]float64, len(p.Resources))}
	molded := make([]bool, len(p.VMs))
	for _, service := range p.Services() {
		for _, vm := range service.VMs {
			molded[vm] = true
		}
		fewest := fewestVMs(service)
		rate := service.Rate * (1 - float64(len(service.VMs))/float64(problem.FullRate))
		n.hosts = max(n.hosts, fewest)
		for r := range n.volume {
			n.volume[r] += max(rate*leastPerRate(service, r), float64(fewest)*float64(service.Min[r]))
		}
	}
	for vm := range p.VMs {
		for r, quantity := range p.VMs[vm].Demand {
			if !molded[vm] {
				n.volume[r] += float64(quantity)
			}
		}
	}
	return n
}

func fewestVMs(s problem.Service) int64 {
	most := max(1, s.Share(s.Max))
	return (problem.FullRate + most - 1) / most
}

func leastPerRate(s problem.Service, r int) float64 {
	if len(s.Table) == 0 {
		return s.Per[r]
	}
	least := math.Inf(1)
	for _, row := range s.Table {
		least = min(least, float64(max(row.Size[r], s.Min[r]))/row.Rate)
	}
	return least
}

func usableHosts(m *problem.Model) []problem.HostID {
	var hosts []problem.HostID
	for h := range problem.HostID(m.Hosts()) {
		if m.Problem.Hosts[h].State != problem.Drain {
			hosts = append(hosts, h)
		}
	}
	return hosts
}

// cheapest bounds the summed charge of hosts that meet the need, by pouring each resource into
// those that offer it cheapest.
func (n need) cheapest(m *problem.Model, on []int64) int64 {
	hosts := usableHosts(m)
	pour := func(left float64, room func(problem.HostID) float64) (charge float64) {
		slices.SortFunc(hosts, func(a, b problem.HostID) int {
			return cmp.Compare(float64(on[a])/max(room(a), 1e-9), float64(on[b])/max(room(b), 1e-9))
		})
		for _, h := range hosts {
			if left > 0 && room(h) > 0 {
				charge, left = charge+float64(on[h])*min(1, left/room(h)), left-room(h)
			}
		}
		return charge
	}
	bound := pour(float64(n.hosts), func(problem.HostID) float64 { return 1 })
	for r, volume := range n.volume {
		bound = max(bound, pour(volume, func(h problem.HostID) float64 { return float64(m.Room(h)[r]) }))
	}
	var grain int64
	for _, h := range hosts {
		grain = whole.GCD(grain, on[h])
	}
	grain = max(grain, 1)
	return int64(math.Ceil(bound*slack/float64(grain))) * grain
}

// impossible says why no answer can be complete, if counting shows that.
func impossible(m *problem.Model) string {
	p, hosts := m.Problem, usableHosts(m)
	for _, service := range p.Services() {
		if fewest := fewestVMs(service); fewest > int64(min(len(hosts), len(service.VMs))) {
			return fmt.Sprintf("%s needs at least %d VMs, each on its own host, but may have %d on %d hosts",
				service.Name(), fewest, len(service.VMs), len(hosts))
		}
	}
	for r, volume := range needOf(p).volume {
		var room int64
		for _, h := range hosts {
			room += m.Room(h)[r]
		}
		if resource := p.Resources[r]; volume*slack > float64(room) {
			return fmt.Sprintf("the VMs and services need more than the hosts' %s of %s", resource.Format(room), resource.Name)
		}
	}
	return ""
}
