package generate

import (
	"fmt"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// vectorDesigns are plain vector packing. The numbered classes are those of Caprara and Toth
// (2001), which Panigrahy et al. (2011) widened to more dimensions. The triplets are Falkenauer's
// (1996), drawn anew in each dimension, and two-types follows set C of the VMP benchmark.
var vectorDesigns = []design{
	uniformClass("uniform", 1, 1000, 100, 400),
	uniformClass("uniform-wide", 2, 1000, 1, 1000),
	uniformClass("uniform-large", 3, 1000, 200, 800),
	uniformClass("uniform-small", 4, 1000, 50, 200),
	uniformClass("uniform-tiny", 5, 1000, 25, 100),
	uniformClass("uniform-coarse", 6, 150, 20, 100),
	pairedClass("correlated", "Caprara-Toth class 7: each second size is within 10 of the one before",
		func(first int64) int64 { return first }),
	pairedClass("anti-correlated", "Caprara-Toth class 8: each second size is within 10 of 120 less the one before",
		func(first int64) int64 { return 120 - first }),
	{
		Family: Family{"triplet", "Three VMs fill each host exactly, in every resource; the planted placement is optimal"},
		vms:    120, resources: 3, build: triplets,
	},
	{
		Family: Family{"two-types", "Nine small hosts to each large one, like set C of the VMP benchmark"},
		vms:    200, resources: 2, fixedResources: true, build: twoTypes,
	},
}

func uniformClass(name string, class int, capacity, low, high int64) design {
	summary := fmt.Sprintf("Caprara-Toth class %d: sizes from %d to %d on hosts of %d", class, low, high, capacity)
	return vectorClass(Family{name, summary}, 3, capacity, func(b *builder, _ []int64) int64 { return b.between(low, high) })
}

func pairedClass(name, summary string, centre func(first int64) int64) design {
	return vectorClass(Family{name, summary}, 4, 150, func(b *builder, before []int64) int64 {
		if len(before)%2 == 0 {
			return b.between(20, 100)
		}
		return centre(before[len(before)-1]) + b.between(-10, 10)
	})
}

// vectorClass offers a host for each VM. The function size draws a VM's next quantity.
func vectorClass(family Family, resources int, capacity int64, size func(b *builder, before []int64) int64) design {
	return design{Family: family, vms: 120, resources: resources, build: func(b *builder) error {
		for range b.VMs {
			demand := make([]int64, 0, b.Resources)
			for range b.Resources {
				demand = append(demand, size(b, demand))
			}
			b.p.VMs = append(b.p.VMs, problem.VM{Demand: demand})
		}
		return b.finishVectors(capacity)
	}}
}

func (b *builder) vectorHost(capacity int64) problem.Host {
	return plainHost(slices.Repeat([]int64{capacity}, b.Resources)...)
}

func (b *builder) finishVectors(capacity int64) error {
	for r := range b.Resources {
		b.p.Resources = append(b.p.Resources, problem.Resource{Name: fmt.Sprintf("r%d", r+1)})
	}
	err := b.offer(b.vectorHost(capacity), len(b.p.VMs))
	b.name()
	return err
}

func triplets(b *builder) error {
	const capacity = 100
	bin := b.vectorHost(capacity)
	for len(b.p.VMs) < b.VMs {
		var large, small, rest []int64
		for r := range b.Resources {
			large = append(large, b.between(38, 49))
			small = append(small, b.between(25, (capacity-large[r])/2))
			rest = append(rest, capacity-large[r]-small[r])
		}
		host := b.addHost(bin)
		b.plant(large, host)
		b.plant(small, host)
		b.plant(rest, host)
	}
	b.shuffleVMs()
	return b.finishVectors(capacity)
}

func twoTypes(b *builder) error {
	b.p.Resources = problem.Resources("cpu", "memory")
	for range b.VMs {
		b.p.VMs = append(b.p.VMs, problem.VM{Demand: []int64{b.between(1, 8), b.between(1, 32)}})
	}
	if err := b.offer(plainHost(16, 32), b.VMs); err != nil {
		return err
	}
	large := plainHost(32, 128)
	for h := len(b.p.Hosts) - len(b.p.Hosts)/10; h < len(b.p.Hosts); h++ {
		b.p.Hosts[h] = large
	}
	b.name()
	return nil
}
