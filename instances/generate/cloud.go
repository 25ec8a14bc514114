package generate

import (
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

const (
	gibibyte          = 1 << 30
	vmsPerRunningHost = 15
)

var cloudDesigns = []design{
	{
		Family: Family{"planted-flavours", "Cloud flavours on three host types that are 97-100% full, with every kind of rule and pins"},
		vms:    500, resources: 2, fixedResources: true, build: plantedFlavours,
	},
	runningDesign(Family{"running", "A running cluster of cloud flavours with rules, each host 35-75% full"}, 112, 0.35, 0.75),
	runningDesign(Family{"running-full", "A running cluster of cloud flavours with rules, each host 70-95% full"}, 80, 0.70, 0.95),
	{
		Family: Family{"mixed", "A partly running cluster with host costs and power, traffic and a topology, for every goal"},
		vms:    40 * vmsPerRunningHost, resources: 2, fixedResources: true, sizedByHosts: true, build: mixed,
	},
}

// flavours lists the sizes of VM, each as often as it is to be drawn: 1 to 16 CPUs, with 2, 4 or
// 8 GiB for each.
var flavours = func() [][]int64 {
	var all [][]int64
	for _, cpus := range []int64{1, 1, 2, 2, 2, 4, 4, 4, 8, 8, 16} {
		for _, perCPU := range []int64{2, 2, 4, 4, 4, 8} {
			all = append(all, []int64{cpus, cpus * perCPU * gibibyte})
		}
	}
	return all
}()

func cloudResources() []problem.Resource {
	return []problem.Resource{{Name: "cpu"}, {Name: "memory", Bytes: true}}
}

// fill draws flavours until not even the smallest fits in what is free, which it updates.
func (b *builder) fill(free []int64) [][]int64 {
	var demands [][]int64
	for smallest := flavours[0]; free[0] >= smallest[0] && free[1] >= smallest[1]; {
		if flavour := pick(b, flavours); take(free, flavour) {
			demands = append(demands, flavour)
		}
	}
	return demands
}

// fillTightly draws flavours again and again, until they nearly use up both resources.
func (b *builder) fillTightly(capacity []int64) [][]int64 {
	for {
		free := slices.Clone(capacity)
		demands := b.fill(free)
		tight := func(r int) bool { return free[r]*100 <= capacity[r]*(100-leastFullPercent) }
		if tight(0) && tight(1) {
			return demands
		}
	}
}

// addLoaded adds a host whose fullest resource is used to a share between low and high.
func (b *builder) addLoaded(machine problem.Host, low, high float64) {
	// Rounding down to whole CPUs, or to the smallest flavour, loses less than this.
	slack := 1 / float64(machine.Capacity[0])
	share := b.share(low+slack, high)
	host := b.addHost(machine)
	for _, demand := range b.fill([]int64{int64(share * float64(machine.Capacity[0])), int64(share * float64(machine.Capacity[1]))}) {
		b.plant(demand, host)
	}
}

// plantedFlavours offers only the smallest type as spares, so that no better choice of hosts
// makes the planted number easy to reach.
func plantedFlavours(b *builder) error {
	b.p.Resources = cloudResources()
	machines := []problem.Host{plainHost(48, 192*gibibyte), plainHost(64, 320*gibibyte), plainHost(96, 320*gibibyte)}
	for len(b.p.VMs) < b.VMs {
		machine := pick(b, machines)
		host := b.addHost(machine)
		for _, demand := range b.fillTightly(machine.Capacity) {
			b.plant(demand, host)
		}
	}
	if err := b.offerMore(machines[0]); err != nil {
		return err
	}
	b.finishFleet(denseRules)
	return nil
}

func runningDesign(family Family, cpus int64, low, high float64) design {
	build := func(b *builder) error {
		b.p.Resources = cloudResources()
		machine := plainHost(cpus, 4*cpus*gibibyte)
		for range b.Hosts {
			b.addLoaded(machine, low, high)
		}
		b.finishFleet(everydayRules.withPins(0.002))
		b.run(1)
		return nil
	}
	return design{Family: family, vms: 50 * vmsPerRunningHost, resources: 2, fixedResources: true, sizedByHosts: true, build: build}
}

// mixed has host types of which none is best for every goal: the cheapest for its size draws the
// most power.
func mixed(b *builder) error {
	b.p.Resources = cloudResources()
	machines := []problem.Host{
		{Capacity: []int64{64, 256 * gibibyte}, Cost: 1, Power: problem.Power{Idle: 190, Peak: 480}},
		{Capacity: []int64{96, 768 * gibibyte}, Cost: 2.6, Power: problem.Power{Idle: 170, Peak: 560}},
		{Capacity: []int64{128, 384 * gibibyte}, Cost: 2.3, Power: problem.Power{Idle: 120, Peak: 520}},
		{Capacity: []int64{192, 768 * gibibyte}, Cost: 4.1, Power: problem.Power{Idle: 230, Peak: 900}},
	}
	for h := range b.Hosts {
		b.addLoaded(machines[h%len(machines)], 0.35, 0.8)
	}
	b.finishFleet(everydayRules.withPins(0.005))
	b.run(0.7)
	b.addTraffic()
	b.p.Topology = []string{rackLabel, zoneLabel}
	b.p.Goals = []problem.Goal{problem.Cost, problem.Moves}
	return nil
}

// addTraffic joins runs of VMs into services, with heavy flows inside each and a light one out.
func (b *builder) addTraffic() {
	flow := func(from, to int, rate int64) {
		b.p.Traffic = append(b.p.Traffic, problem.Flow{A: problem.VMID(from), B: problem.VMID(to), Rate: float64(rate)})
	}
	for first := 0; first < len(b.p.VMs); {
		end := min(len(b.p.VMs), first+b.count(3, 12))
		for vm := first + 1; vm < end; vm++ {
			flow(first, vm, b.between(50, 500))
			if vm > first+1 {
				flow(b.count(first+1, vm-1), vm, b.between(10, 200))
			}
		}
		if first > 0 {
			flow(b.random.IntN(first), first, b.between(1, 20))
		}
		first = end
	}
}
