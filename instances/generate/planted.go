package generate

import (
	"fmt"

	"github.com/stowage-solver/stowage/problem"
)

// leastFullPercent is how full a planted host is, at least, in every resource.
const leastFullPercent = 97

var plantedDesigns = []design{
	{
		Family: Family{"planted", "VMs of distinct sizes cut from hosts that are 97-100% full, with every kind of rule and pins"},
		vms:    500, resources: 3, build: planted,
	},
	{
		Family: Family{"fleet", "A large fleet of new VMs of distinct sizes, about 17 to a host, with rules"},
		vms:    100_000, resources: 3, build: fleet,
	},
}

// fineHost sets the resources, and returns a host whose units are so small that VMs seldom match.
func (b *builder) fineHost() problem.Host {
	names := []string{"cpu", "memory", "disk", "network"}
	capacity := []int64{64_000, 262_144, 400_000, 25_000}
	for r := len(names); r < b.Resources; r++ {
		names = append(names, fmt.Sprintf("r%d", r+1))
		capacity = append(capacity, 100_000)
	}
	b.p.Resources = problem.Resources(names[:b.Resources]...)
	return plainHost(capacity[:b.Resources]...)
}

func planted(b *builder) error {
	const fewest, most = 4, 12
	machine := b.fineHost()
	for left := b.VMs; left > 0; {
		count := left
		if left > most {
			count = b.count(fewest, min(most, left-fewest))
		}
		host := b.addHost(machine)
		for _, demand := range b.cut(machine.Capacity, count) {
			b.plant(demand, host)
		}
		left -= count
	}
	if err := b.offerMore(machine); err != nil {
		return err
	}
	b.finishFleet(denseRules)
	return nil
}

// cut divides nearly all of a capacity among VMs. A VM that is large in one resource tends to be
// large in the others, but its shape varies by a factor of up to four.
func (b *builder) cut(capacity []int64, count int) [][]int64 {
	demands, scale, weights := make([][]int64, count), make([]float64, count), make([]float64, count)
	for i := range demands {
		demands[i], scale[i] = make([]int64, len(capacity)), b.share(1, 4)
	}
	for r, whole := range capacity {
		weightLeft := 0.0
		for i := range weights {
			weights[i] = scale[i] * b.share(1, 4)
			weightLeft += weights[i]
		}
		left := b.between((whole*leastFullPercent+99)/100, whole)
		for i, weight := range weights[:count-1] {
			demands[i][r] = int64(float64(left) * weight / weightLeft)
			left -= demands[i][r]
			weightLeft -= weight
		}
		demands[count-1][r] = left
	}
	return demands
}

// fleet draws sizes with no regard to the hosts. Its known placement is only a next fit, which
// leaves much room, and serves to keep the rules from contradicting each other.
func fleet(b *builder) error {
	machine := b.fineHost()
	b.p.VMs = make([]problem.VM, 0, b.VMs)
	// Where the hosts asked for cannot hold VMs of the usual size, the VMs are smaller.
	shrink := 1.0
	if b.Hosts > 0 && b.VMs > 16*b.Hosts {
		shrink = 14 * float64(b.Hosts) / float64(b.VMs)
	}
	for range b.VMs {
		demand, scale := make([]int64, b.Resources), shrink*b.share(0.015, 0.1)
		for r, whole := range machine.Capacity {
			demand[r] = int64(float64(whole) * scale * b.share(0.4, 1.6))
		}
		b.p.VMs = append(b.p.VMs, problem.VM{Demand: demand})
	}
	b.scatter(machine)
	if err := b.offerMore(machine); err != nil {
		return err
	}
	b.finishFleet(everydayRules)
	return nil
}
