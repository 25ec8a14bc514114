package proxmox

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/instances/internal/fleet"
	"github.com/stowage-solver/stowage/problem"
)

const restartSeconds = 30

func (c *cluster) addGuests(offline map[string]bool) {
	slices.SortFunc(c.guests, func(a, b guest) int { return cmp.Or(len(a.id)-len(b.id), cmp.Compare(a.id, b.id)) })
	c.guests = slices.DeleteFunc(c.guests, func(g guest) bool {
		switch {
		case g.template:
			c.Ledger.Name(export.Skipped, "templates, which cannot be cloned while their node is off", cmp.Or(g.name, g.id))
		case offline[g.node]:
			c.Ledger.Name(export.Skipped, "guests of nodes that are not online", cmp.Or(g.name, g.id))
		}
		return g.template || offline[g.node]
	})
	names := fleet.Names(len(c.guests), func(i int) (string, string) { return c.guests[i].name, c.guests[i].id })
	for i := range c.guests {
		c.addGuest(&c.guests[i], names[i])
	}
}

func (c *cluster) addGuest(g *guest, name string) {
	if g.memory == 0 || g.cpus == 0 {
		g.row.Failf("guest %q has no maxcpu or maxmem: check that pvestatd runs on its node, then run `%s` again", name, resourcesCommand)
	} else if g.cpus > maxCPUs {
		g.row.Failf("guest %q has more CPUs than the limit of %d", name, maxCPUs)
	}
	host, known := c.hostIDs[g.node]
	if !known {
		host = problem.NoHost
		c.Problem.NoPlan = "some guests are on nodes that the export does not list"
		c.Ledger.Name(export.Assumed, "guests of nodes that the export does not list are placed as new", name)
	}
	cpus := g.cpus
	if g.kind == "lxc" && known && cpus == float64(c.nodes[host].threads) {
		cpus = max(1, math.Ceil(cpus*min(g.busy, 1)))
		c.Ledger.Name(export.Assumed, "containers with all of their node's CPUs have no limit, and count as the CPUs that they use now", name)
	}
	vm := problem.VM{
		Name: name, Demand: []int64{int64(math.Round(cpus * milli)), g.memory},
		Ref: map[string]string{"vmid": g.id, "type": g.kind},
	}
	switch {
	case g.stopped() && c.options.CountPoweredOff:
		c.Ledger.Count(export.Read, "stopped guests, at their full size", 1)
	case g.stopped():
		vm.Demand, vm.DemandWhenOn = []int64{0, 0}, vm.Demand
		c.Ledger.Count(export.Read, "stopped guests, which take no CPU or memory but move off a node that goes", 1)
	case g.kind == "lxc":
		vm.Warning, vm.MoveSeconds = "a container is shut down to move, and restarts on its new node", restartSeconds
		c.Ledger.Count(export.Read, "containers", 1)
		c.Ledger.Notef(export.Assumed, "a container takes %d s to restart on another node", restartSeconds)
	default:
		c.Ledger.Count(export.Read, "VMs", 1)
	}
	id := c.Add(vm, host)
	c.vmIDs[g.id] = id
	switch {
	case g.lock != "":
		c.Pin(id, "guests that are locked, as by a backup, snapshot or migration")
	case g.status != "running" && !g.stopped():
		c.Pin(id, "guests that are neither running nor stopped")
	case !slices.Contains([]string{"", "started", "stopped", "disabled", "ignored"}, g.haState):
		c.Pin(id, "guests that HA is working on, or has in error")
	}
}

// keepGuestsWithinNodes keeps each guest off the nodes that are physically too small for it, whatever
// the ratios, and even if it is stopped. A container may have more cores than its node.
func (c *cluster) keepGuestsWithinNodes() {
	byCPUs, byMemory := map[int64][]problem.VMID{}, map[int64][]problem.VMID{}
	for vm, g := range c.guests {
		if g.kind == "qemu" {
			byCPUs[int64(g.cpus)] = append(byCPUs[int64(g.cpus)], problem.VMID(vm))
		}
		if g.stopped() || c.options.Overcommit["memory"] > 1 {
			byMemory[g.memory] = append(byMemory[g.memory], problem.VMID(vm))
		}
	}
	for _, cpus := range slices.Sorted(maps.Keys(byCPUs)) {
		c.ArriveOnly(fmt.Sprintf("needs a node with %d CPUs", cpus), byCPUs[cpus],
			func(h problem.HostID) bool { return c.nodes[h].threads >= cpus })
	}
	for _, bytes := range slices.Sorted(maps.Keys(byMemory)) {
		c.ArriveOnly(fmt.Sprintf("needs a node with %d MiB", bytes>>20), byMemory[bytes],
			func(h problem.HostID) bool { return c.nodes[h].memory-c.Problem.Hosts[h].Overhead[memory] >= bytes })
	}
}

// applyTags follows the tags by which ProxLB is told to group, part, pin and ignore guests.
func (c *cluster) applyTags() {
	tagged, pinnedTo := map[string][]problem.VMID{}, map[string][]problem.VMID{}
	for vm, g := range c.guests {
		var nodes []string
		for _, tag := range slices.Compact(slices.Sorted(slices.Values(g.tags))) {
			if node, pins := strings.CutPrefix(tag, "plb_pin_"); pins {
				nodes = append(nodes, strings.ToLower(node))
			} else if strings.HasPrefix(tag, "plb_ignore") {
				c.Pin(problem.VMID(vm), "guests tagged plb_ignore")
			} else {
				tagged[tag] = append(tagged[tag], problem.VMID(vm))
			}
		}
		if key := strings.Join(nodes, ","); key != "" {
			pinnedTo[key] = append(pinnedTo[key], problem.VMID(vm))
		}
	}
	before := len(c.Problem.Rules)
	for _, tag := range slices.Sorted(maps.Keys(tagged)) {
		switch vms := tagged[tag]; {
		case len(vms) > 1 && strings.HasPrefix(tag, "plb_affinity"):
			c.Rule(problem.Together{Label: "tag " + tag, VMs: vms})
		case len(vms) > 1 && strings.HasPrefix(tag, "plb_anti_affinity"):
			c.Rule(problem.Apart{Label: "tag " + tag, VMs: vms})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(pinnedTo)) {
		nodes := strings.Split(key, ",")
		c.only("tag plb_pin_"+key, pinnedTo[key], false, func(node string) bool { return slices.Contains(nodes, strings.ToLower(node)) })
	}
	c.Ledger.Count(export.Read, "rules from ProxLB tags", len(c.Problem.Rules)-before)
}

// only keeps guests on the nodes that a rule lists, or where they are if none of those is online.
func (c *cluster) only(label string, vms []problem.VMID, onArrival bool, lists func(node string) bool) {
	var hosts []problem.HostID
	for h, n := range c.nodes {
		if lists(n.name) {
			hosts = append(hosts, problem.HostID(h))
		}
	}
	if len(hosts) > 0 && len(vms) > 0 {
		c.Rule(problem.Only{Label: label, VMs: vms, On: problem.Selector{Hosts: hosts}, OnArrival: onArrival})
		return
	}
	for _, vm := range vms {
		c.Pin(vm, "guests under "+label+", which names no online node")
	}
}
