package generate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/stowage-solver/stowage/problem"
)

// The labels of generated hosts.
const (
	zoneLabel = "zone"
	rackLabel = "rack"
)

var zones = []string{"a", "b", "c"}

// builder holds an instance while it is made.
type builder struct {
	Options
	random *rand.Rand
	p      *problem.Problem
	// planted gives each VM's host in the known placement. It stays nil if there is none.
	planted []problem.HostID
}

// between returns a number from low to high, both included.
func (b *builder) between(low, high int64) int64 { return low + b.random.Int64N(high-low+1) }

func (b *builder) count(low, high int) int { return low + b.random.IntN(high-low+1) }

func (b *builder) share(low, high float64) float64 { return low + (high-low)*b.random.Float64() }

func pick[T any](b *builder, from []T) T { return from[b.random.IntN(len(from))] }

func numbered(prefix string, index int) string { return prefix + "-" + strconv.Itoa(index+1) }

func (b *builder) addHost(host problem.Host) problem.HostID {
	b.p.Hosts = append(b.p.Hosts, host)
	return problem.HostID(len(b.p.Hosts) - 1)
}

func plainHost(capacity ...int64) problem.Host { return problem.Host{Capacity: capacity, Cost: 1} }

// plant adds a VM whose host in the known placement is given.
func (b *builder) plant(demand []int64, host problem.HostID) {
	b.p.VMs = append(b.p.VMs, problem.VM{Demand: demand})
	b.planted = append(b.planted, host)
}

// scatter plants the VMs by next fit, in random order.
func (b *builder) scatter(machine problem.Host) {
	b.planted = make([]problem.HostID, len(b.p.VMs))
	host, free := b.addHost(machine), slices.Clone(machine.Capacity)
	for _, vm := range b.random.Perm(len(b.p.VMs)) {
		for !take(free, b.p.VMs[vm].Demand) {
			host = b.addHost(machine)
			copy(free, machine.Capacity)
		}
		b.planted[vm] = host
	}
}

// offer adds spare hosts until there are as many as the options ask for, or else the usual number.
func (b *builder) offer(spare problem.Host, usual int) error {
	total := usual
	if b.Hosts != 0 {
		total = b.Hosts
	}
	if total < len(b.p.Hosts) {
		return fmt.Errorf("%d hosts are too few: these %d VMs are planted on %d", total, len(b.p.VMs), len(b.p.Hosts))
	}
	for len(b.p.Hosts) < total {
		b.addHost(spare)
	}
	return nil
}

// offerMore adds a quarter more hosts than are planted, unless the options say how many.
func (b *builder) offerMore(spare problem.Host) error {
	return b.offer(spare, len(b.p.Hosts)+len(b.p.Hosts)/4+2)
}

// shuffleVMs keeps the order of the VMs from giving the planted placement away.
func (b *builder) shuffleVMs() {
	b.random.Shuffle(len(b.p.VMs), func(i, j int) {
		b.p.VMs[i], b.p.VMs[j] = b.p.VMs[j], b.p.VMs[i]
		b.planted[i], b.planted[j] = b.planted[j], b.planted[i]
	})
}

// shuffleHosts mixes the spare hosts among the planted ones.
func (b *builder) shuffleHosts() {
	order := b.random.Perm(len(b.p.Hosts))
	hosts := make([]problem.Host, len(order))
	for old, host := range b.p.Hosts {
		hosts[order[old]] = host
	}
	b.p.Hosts = hosts
	for vm, old := range b.planted {
		b.planted[vm] = problem.HostID(order[old])
	}
}

// name numbers the hosts, and the VMs that have no name yet.
func (b *builder) name() {
	for h := range b.p.Hosts {
		b.p.Hosts[h].Name = numbered("host", h)
	}
	for i := range b.p.VMs {
		if vm := &b.p.VMs[i]; vm.Name == "" {
			vm.Name = numbered("vm", i)
		}
	}
}

// label puts the hosts in racks of up to 20, and deals the racks out to the zones.
func (b *builder) label() {
	perRack := min(20, max(1, len(b.p.Hosts)/(2*len(zones))))
	var labels map[string]string
	for h := range b.p.Hosts {
		if rack := h / perRack; h%perRack == 0 {
			labels = map[string]string{rackLabel: numbered("rack", rack), zoneLabel: zones[rack%len(zones)]}
		}
		b.p.Hosts[h].Labels = labels
	}
}

// finishFleet turns planted hosts and VMs into a fleet with names, racks, zones and rules.
func (b *builder) finishFleet(rules ruleMix) {
	b.shuffleVMs()
	b.shuffleHosts()
	b.name()
	b.label()
	b.addRules(rules)
}

// run starts each VM on its planted host with the given chance.
func (b *builder) run(chance float64) {
	for vm := range b.p.VMs {
		if b.random.Float64() < chance {
			b.runOne(problem.VMID(vm))
		}
	}
}

func (b *builder) runOne(vm problem.VMID) {
	if b.p.Current == nil {
		b.p.Current = b.p.Start().Host
	}
	b.p.Current[vm] = b.planted[vm]
}

// take subtracts the demand from what is free, if it fits.
func take(free, demand []int64) bool {
	for r, quantity := range demand {
		if quantity > free[r] {
			return false
		}
	}
	for r, quantity := range demand {
		free[r] -= quantity
	}
	return true
}
