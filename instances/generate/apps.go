package generate

import (
	"math"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

var appDesigns = []design{{
	Family: Family{"apps", "Replicated applications with dense anti-affinity, like Alibaba's long-running applications"},
	vms:    2000, resources: 2, fixedResources: true, build: apps,
}}

// apps scatters the replicas over a roomy fleet, and then gives each rule the tightest limit that
// this placement meets.
func apps(b *builder) error {
	b.p.Resources = problem.Resources("cpu", "memory")
	machine := plainHost(64, 128)
	replicas := b.addApps()
	b.scatter(machine)
	if err := b.offerMore(machine); err != nil {
		return err
	}
	b.shuffleHosts()
	b.name()
	var appOf []int
	for app, vms := range replicas {
		appOf = append(appOf, slices.Repeat([]int{app}, len(vms))...)
	}
	for app, vms := range replicas {
		if most := b.mostBeside(vms, vms); most < len(vms) {
			b.p.Rules = append(b.p.Rules, problem.Apart{VMs: vms, Max: most})
		}
		for range b.count(0, 5) {
			// Drawing by replica makes the large applications the ones that most others avoid.
			other := pick(b, appOf)
			if most := b.mostBeside(vms, replicas[other]); other != app && most < len(replicas[other]) {
				b.p.Rules = append(b.p.Rules, problem.Avoid{VMs: vms, Others: replicas[other], Max: most})
			}
		}
	}
	return nil
}

// addApps returns the replicas of each application. Most have a few, and a few have very many.
func (b *builder) addApps() [][]problem.VMID {
	var replicas [][]problem.VMID
	for len(b.p.VMs) < b.VMs {
		cpus := pick(b, []int64{1, 1, 2, 2, 4, 4, 4, 8, 8, 16})
		demand := []int64{cpus, cpus * pick(b, []int64{1, 1, 2, 2, 2, 4})}
		count := int(min(300, 1.5/math.Pow(1-b.random.Float64(), 0.95)))
		name := numbered("app", len(replicas))
		vms := make([]problem.VMID, min(count, 1+b.VMs/20, b.VMs-len(b.p.VMs)))
		for i := range vms {
			vms[i] = problem.VMID(len(b.p.VMs))
			b.p.VMs = append(b.p.VMs, problem.VM{Name: numbered(name, i), Demand: demand})
		}
		replicas = append(replicas, vms)
	}
	return replicas
}

// mostBeside returns the most of others that are planted on one host with any of vms.
func (b *builder) mostBeside(vms, others []problem.VMID) int {
	counts := make(map[problem.HostID]int, len(others))
	for _, vm := range others {
		counts[b.planted[vm]]++
	}
	most := 0
	for _, vm := range vms {
		most = max(most, counts[b.planted[vm]])
	}
	return most
}
