package openstack

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/problem"
)

// defaultReserve is the memory, in MiB, that Nova keeps for a host unless it is told otherwise.
const defaultReserve = 512

// stock returns placement's inventory of a resource or, if the node has none, its physical capacity.
func (n *node) stock(r int) inventory {
	if n.inventories != nil {
		return n.inventories[classes[r]]
	}
	physical := inventory{total: n.physical[r], maxUnit: n.physical[r], ratio: 1}
	if r == memory {
		physical.reserved = min(defaultReserve, physical.total)
	}
	return physical
}

// holdUnlisted keeps on the hosts that hold something that is not in the list of servers.
func (c *cloud) holdUnlisted() {
	listed, held := make([]int64, len(c.hosts)), make([]size, len(c.hosts))
	for _, host := range c.Problem.Current {
		if host != problem.NoHost {
			listed[host]++
		}
	}
	for consumer, all := range c.allocated {
		vm, known := c.vmIDs[consumer]
		for _, a := range all {
			if a.node != nil && !a.node.bareMetal && (!known || c.Problem.Home(vm) != a.node.id) {
				for r := range a.size {
					held[a.node.id][r] += a.size[r]
				}
			}
		}
	}
	for h, n := range c.hosts {
		host := &c.Problem.Hosts[h]
		switch {
		case held[h] != size{}:
			host.KeepOn, host.Overhead = true, c.quantities(held[h])
			c.Ledger.Name(export.Pinned, "hypervisors stay on for allocations of no server listed there, which keep their room "+
				"(a migration, another project's server, or a leak that `nova-manage placement audit` finds)", n.name)
		case max(n.running, int64(len(n.guests))) > listed[h]:
			host.KeepOn, host.State = true, problem.Cordoned
			c.Ledger.Name(export.Pinned, "hypervisors stay on and take no more, as they report servers that are not in "+serversCommand, n.name)
		}
	}
}

// setCapacities gives each host what placement admits: (total - reserved) × ratio, rounded down.
func (c *cloud) setCapacities() {
	for r, resource := range c.Problem.Resources {
		chosen := c.options.Overcommit[resource.Name]
		var ratios []float64
		for h, load := range c.Loads(r) {
			n, host := c.hosts[h], &c.Problem.Hosts[h]
			stock := n.stock(r)
			free := stock.total - stock.reserved
			// Placement truncates the plain product, so 100 × 1.15 admits 114.
			room := int64(min(float64(free)*cmp.Or(chosen, stock.ratio), maxAmount)) * units[r]
			switch {
			case n.inventories == nil && chosen == 0 && load > room:
				room = load
				c.Ledger.Name(export.Assumed, "hypervisors with no inventory may keep the "+resource.Name+" that they overcommit now", n.name)
			case n.inventories != nil && stock.total > 0:
				ratios = append(ratios, stock.ratio)
			}
			host.Capacity = append(host.Capacity, room)
			if host.Overhead != nil {
				host.Overhead[r] = min(host.Overhead[r], room)
			}
		}
		c.noteRatios(resource.Name, chosen, ratios)
	}
	for _, n := range c.hosts {
		var physical size
		for r := range c.Problem.Resources {
			physical[r] = n.stock(r).total
		}
		c.Ledger.Describe(n.id, export.Machine{Size: c.quantities(physical)})
		if n.inventories == nil {
			c.Ledger.Name(export.Assumed, fmt.Sprintf("hypervisors with no inventory offer their physical capacity less %d MiB, "+
				"times --overcommit if given: the real ratios and reserves are in %s", defaultReserve, inventoryCommand), n.name)
		}
	}
}

func (c *cloud) noteRatios(resource string, chosen float64, ratios []float64) {
	switch {
	case chosen > 0 && len(ratios) > 0 && chosen > slices.Min(ratios):
		c.Ledger.Notef(export.Assumed, "a %s ratio of %g from --overcommit: placement refuses moves beyond its own %g until that is raised",
			resource, chosen, slices.Min(ratios))
	case chosen > 0:
		c.Ledger.Notef(export.Assumed, "a %s ratio of %g from --overcommit", resource, chosen)
	case len(ratios) == 0:
	case slices.Min(ratios) == slices.Max(ratios):
		c.Ledger.Notef(export.Read, "placement's %s ratio of %g", resource, ratios[0])
	default:
		c.Ledger.Notef(export.Read, "placement's %s ratios of %g to %g", resource, slices.Min(ratios), slices.Max(ratios))
	}
}

// keepWithinMaxUnit keeps each server off the hosts that do not grant so much to one, whatever the ratios.
func (c *cloud) keepWithinMaxUnit() {
	for r, resource := range c.Problem.Resources {
		// Sizes between two hosts' limits are refused by the same hosts, and share a rule.
		limits := make([]int64, len(c.hosts))
		for h, n := range c.hosts {
			limits[h] = n.stock(r).maxUnit
		}
		steps, above := slices.Compact(slices.Sorted(slices.Values(limits))), map[int64][]problem.VMID{}
		for vm, s := range c.servers {
			if i, _ := slices.BinarySearch(steps, s.size[r]); i > 0 {
				above[steps[i-1]] = append(above[steps[i-1]], problem.VMID(vm))
			}
		}
		for _, limit := range slices.Sorted(maps.Keys(above)) {
			c.ArriveOnly(fmt.Sprintf("%s above a max_unit of %d %s", resource.Name, limit, classes[r]), above[limit],
				func(h problem.HostID) bool { return limits[h] > limit })
		}
	}
}
