package resultfile

import (
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// Service is how a service stands in a placement.
type Service struct {
	Name string
	// VMs are those that have a host.
	VMs              []problem.VMID
	Served, Required float64
}

// ServicesOf returns how each of the problem's services stands.
func ServicesOf(p *problem.Problem, pl problem.Placement) []Service {
	var all []Service
	for _, service := range p.Services() {
		s := Service{Name: service.Label, Required: service.Rate}
		for _, vm := range service.VMs {
			if pl.Host[vm] != problem.NoHost {
				s.VMs, s.Served = append(s.VMs, vm), s.Served+service.RateOf(p.Demand(pl, vm))
			}
		}
		// The checker rounds each VM's share up to a billionth, which must not show as a shortfall.
		if service.Served(p, pl) >= problem.FullRate {
			s.Served = max(s.Served, s.Required)
		}
		all = append(all, s)
	}
	return all
}

// InService marks the VMs of all services.
func InService(p *problem.Problem) map[problem.VMID]bool {
	marked := map[problem.VMID]bool{}
	for _, service := range p.Services() {
		for _, vm := range service.VMs {
			marked[vm] = true
		}
	}
	return marked
}

// Unused reports whether a VM neither runs now nor is to be started, as with most of a service's
// spares. No output shows such a VM.
func Unused(p *problem.Problem, pl problem.Placement, vm problem.VMID) bool {
	return p.Home(vm) == problem.NoHost && pl.Stopped[vm]
}

// Resized reports whether a VM that runs before and after changes its size.
func Resized(p *problem.Problem, pl problem.Placement, vm problem.VMID) bool {
	size, sized := pl.Size[vm]
	return sized && p.Home(vm) != problem.NoHost && pl.Host[vm] != problem.NoHost && !slices.Equal(size, p.VMs[vm].Demand)
}

// resizedAndStopped writes the keys that few placements need. Each VM that a service runs gets a size.
func (d *stream) resizedAndStopped(p *problem.Problem, pl problem.Placement) {
	var sized, stopped []problem.VMID
	inService := InService(p)
	for vm := range problem.VMID(len(p.VMs)) {
		switch _, resized := pl.Size[vm]; {
		case inService[vm] && Unused(p, pl, vm):
		case pl.Stopped[vm]:
			stopped = append(stopped, vm)
		case resized || inService[vm]:
			sized = append(sized, vm)
		}
	}
	if len(sized) > 0 {
		d.key("sizes").block('{', '}', func() {
			for _, vm := range sized {
				d.key(p.VMs[vm].Name).size(p, p.Demand(pl, vm))
			}
		})
	}
	if len(stopped) > 0 {
		d.key("stopped").texts(vmNames(p, stopped))
	}
}

func (d *stream) services(services []Service, p *problem.Problem) {
	if len(services) == 0 {
		return
	}
	d.key("services").block('[', ']', func() {
		for _, service := range services {
			d.item().oneLine('{', '}', func() {
				d.key("name").text(service.Name)
				d.key("served").number(service.Served)
				d.key("required").number(service.Required)
				d.key("vms").texts(vmNames(p, service.VMs))
			})
		}
	})
}
