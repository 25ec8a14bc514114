package generate

import (
	"cmp"
	"errors"
	"math"

	"github.com/stowage-solver/stowage/problem"
)

var moldableDesigns = []design{{
	Family: Family{"moldable", "A running cluster of services, whose VMs an answer may start, stop and resize"},
	vms:    200 * vmsPerMoldableHost, resources: 3, fixedResources: true, sizedByHosts: true, vmsPerHost: vmsPerMoldableHost,
	build: func(b *builder) error { return b.moldable(MoldableOptions{Hosts: b.Hosts}) },
}}

const (
	// vmsPerMoldableHost counts the spare VMs too.
	vmsPerMoldableHost = 6
	// percent is the quantity of a hundredth of a host.
	percent = 1000
	// The range of a VM's major resource, and of its others.
	leastMajor, mostMajor = 30 * percent, 60 * percent
	leastMinor, mostMinor = 1 * percent, 15 * percent
	// drawsPerHost is how many VMs are tried on each host.
	drawsPerHost = 20
)

// MoldableOptions vary the family "moldable". A zero field takes its default.
type MoldableOptions struct {
	Seed uint64
	// Hosts is 200 by default.
	Hosts int
	// Services is 30 by default, or 30 for every 200 hosts of a larger fleet.
	Services int
	// Free is the mean share that a host has left of its fullest resource, from 0 to 0.4. Each host's
	// is within half of it. The default is 0.2.
	Free float64
}

// Moldable makes the set-up of He et al., "Developing resource consolidation frameworks for moldable
// virtual machines in clouds" (2014). Each service leans on one of three resources, and needs the
// rate that its running VMs serve. No VM holds more than its rate takes.
func Moldable(o MoldableOptions) (*Instance, error) {
	if err := cmp.Or(checkSize("hosts", o.Hosts, MaxVMs/vmsPerMoldableHost), checkSize("services", o.Services, MaxVMs)); err != nil {
		return nil, err
	}
	if !(o.Free >= 0 && o.Free <= 0.4) {
		return nil, errors.New("the free share must be between 0 and 0.4")
	}
	o.Hosts = cmp.Or(o.Hosts, 200)
	b := newBuilder(Options{Seed: o.Seed})
	if err := b.moldable(o); err != nil {
		return nil, err
	}
	return b.instance(), nil
}

func (b *builder) moldable(o MoldableOptions) error {
	b.p.Resources = []problem.Resource{{Name: "cpu", Scale: percent}, {Name: "memory", Scale: percent}, {Name: "io", Scale: percent}}
	services := make([]problem.Service, cmp.Or(o.Services, max(30, o.Hosts*30/200)))
	for i := range services {
		services[i] = b.newService(i)
	}
	machine := plainHost(100*percent, 100*percent, 100*percent)
	for range o.Hosts {
		b.fillWithServices(b.addHost(machine), services, cmp.Or(o.Free, 0.2)*b.share(0.5, 1.5))
	}
	for _, service := range services {
		for range len(service.VMs) {
			b.addReplica(&service, service.Min, problem.NoHost)
		}
		if len(service.VMs) > 0 {
			b.p.Rules = append(b.p.Rules, service)
		}
	}
	b.name()
	b.run(1)
	return nil
}

// newService returns a service with no VMs, whose unit of rate takes 1% of a host's major resource.
func (b *builder) newService(index int) problem.Service {
	s := problem.Service{Label: numbered("service", index)}
	for r := range b.p.Resources {
		least, most, per := int64(leastMajor), int64(mostMajor), int64(percent)
		if r != index%len(b.p.Resources) {
			least, most, per = leastMinor, mostMinor, b.between(percent*leastMinor/leastMajor+1, percent*mostMinor/mostMajor)
		}
		s.Min, s.Max, s.Per = append(s.Min, least), append(s.Max, most), append(s.Per, float64(per))
	}
	return s
}

// fillWithServices draws VMs and keeps those that fit. It then grows them alike, within their range,
// until the host has only the free share left of some resource.
func (b *builder) fillWithServices(host problem.HostID, services []problem.Service, free float64) {
	limit := (1 - free) * 100 * percent
	rates, load := map[int]float64{}, make([]float64, len(b.p.Resources))
	var chosen []int
	for range drawsPerHost {
		i, rate := b.random.IntN(len(services)), b.share(leastMajor/percent, mostMajor/percent)
		fits := rates[i] == 0
		for r, per := range services[i].Per {
			fits = fits && load[r]+rate*per <= limit
		}
		if !fits {
			continue
		}
		chosen, rates[i] = append(chosen, i), rate
		for r, per := range services[i].Per {
			load[r] += rate * per
		}
	}
	growth := limit / max(load[0], load[1], load[2])
	for _, i := range chosen {
		// Rates in quarters add up exactly.
		service, rate := &services[i], math.Floor(4*min(rates[i]*growth, mostMajor/percent))/4
		size := make([]int64, len(load))
		for r, per := range service.Per {
			size[r] = int64(math.Ceil(rate * per))
		}
		service.Rate += rate
		b.addReplica(service, size, host)
	}
}

func (b *builder) addReplica(service *problem.Service, size []int64, host problem.HostID) {
	vm := problem.VMID(len(b.p.VMs))
	b.plant(size, host)
	b.p.VMs[vm].Name = numbered(service.Label, len(service.VMs))
	service.VMs = append(service.VMs, vm)
}
