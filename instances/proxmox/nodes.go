package proxmox

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/problem"
)

// The first resources of the problem. Local storage follows them.
const (
	cpu = iota
	memory
)

const (
	milli = 1000
	// maxCPUs keeps thousandths of a CPU countable.
	maxCPUs = 1 << 20
	// defaultRatio is in vCPUs a thread, which is 4 a core where a core has two threads.
	defaultRatio = 2.0
	leastReserve = 2 << 30
)

// addHosts makes a host of each node that is online, and returns the names of the others.
func (c *cluster) addHosts() (offline map[string]bool) {
	offline = map[string]bool{}
	slices.SortFunc(c.nodes, func(a, b node) int { return cmp.Compare(a.name, b.name) })
	c.nodes = slices.DeleteFunc(c.nodes, func(n node) bool {
		if n.status != "online" {
			offline[n.name] = true
			c.Ledger.Name(export.Skipped, "nodes that are not online", n.name)
		}
		return offline[n.name]
	})
	for h, n := range c.nodes {
		if n.threads == 0 || n.memory == 0 {
			n.row.Failf("node %q has no maxcpu or maxmem: Proxmox VE leaves them out for a user without Sys.Audit, so run `%s` as root",
				n.name, resourcesCommand)
		} else if n.threads > maxCPUs {
			n.row.Failf("node %q has more CPUs than the limit of %d", n.name, maxCPUs)
		}
		host := problem.Host{Name: n.name, Ref: map[string]string{"node": n.name}}
		if n.haState == "maintenance" || n.haState == "fence" {
			host.State = problem.Cordoned
			c.Ledger.Name(export.Assumed, "nodes in maintenance or being fenced take no more guests", n.name)
		}
		c.hostIDs[n.name] = problem.HostID(h)
		c.Problem.Hosts = append(c.Problem.Hosts, host)
	}
	c.Ledger.Count(export.Read, "nodes", len(c.nodes))
	return offline
}

// setCapacities applies the ratios and the reserve. Where these are our own assumptions, they never
// make a node overloaded: one that is beyond them may keep what it has.
func (c *cluster) setCapacities() {
	cpuRatio, chosen := c.options.Overcommit["cpu"]
	cpuRatio, memoryRatio := cmp.Or(cpuRatio, defaultRatio), cmp.Or(c.options.Overcommit["memory"], 1)
	cpuLoads, memoryLoads, ownUse := c.Loads(cpu), c.Loads(memory), c.ownMemoryUse()
	var vcpus, threads int64
	for h, n := range c.nodes {
		vcpus, threads = vcpus+cpuLoads[h], threads+n.threads*milli
		cpuRoom := export.Overcommitted(n.threads*milli, cpuRatio)
		if !chosen && cpuLoads[h] > cpuRoom {
			cpuRoom = cpuLoads[h]
			c.Ledger.Name(export.Assumed, "nodes already above the default vCPU ratio may stay at theirs", n.name)
		}
		reserve := min(max(leastReserve, n.memory/20, ownUse[h]), n.memory)
		switch load := memoryLoads[h]; {
		case load <= export.Overcommitted(n.memory-reserve, memoryRatio):
		case memoryRatio == 1 && load <= n.memory:
			reserve = n.memory - load
			c.Ledger.Name(export.Assumed, "nodes whose guests already reach into the reserve may stay as full as they are", n.name)
		default:
			c.Ledger.Name(export.Assumed, "nodes have more memory allocated than they offer: --overcommit memory=RATIO accepts that", n.name)
		}
		host := &c.Problem.Hosts[h]
		host.Capacity = []int64{cpuRoom, reserve + export.Overcommitted(n.memory-reserve, memoryRatio)}
		host.Overhead = []int64{0, reserve}
		c.Ledger.Describe(problem.HostID(h), export.Machine{Size: []int64{n.threads * milli, n.memory}})
	}
	c.Ledger.Notef(export.Assumed, "%g vCPUs a thread (now %.2g) and a memory ratio of %g: set them with --overcommit cpu=N,memory=N",
		cpuRatio, float64(vcpus)/float64(threads), memoryRatio)
	c.Ledger.Notef(export.Assumed, "each node keeps 2 GiB, 5%% of its memory, or what it uses beyond its guests now, whichever is most")
}

// ownMemoryUse returns what each node uses at least for itself, as for Ceph and the ZFS cache.
func (c *cluster) ownMemoryUse() []int64 {
	use := make([]int64, len(c.nodes))
	for h, n := range c.nodes {
		use[h] = n.used
	}
	for vm, g := range c.guests {
		if host := c.Problem.Current[vm]; host != problem.NoHost && !g.stopped() {
			use[host] -= cmp.Or(g.resident, g.memory)
		}
	}
	return use
}

// keepQuorum keeps a majority of all the votes on, in the nodes that are the hardest to empty.
func (c *cluster) keepQuorum(votes int) {
	need, reason := votes/2+1, "(one more failure would lose it)"
	if slices.ContainsFunc(c.guests, func(g guest) bool { return g.haState != "" }) && !c.options.Allows(bareQuorum) {
		need, reason = need+1, "with a vote to spare, as HA reboots nodes that lose it (--allow "+bareQuorum+" drops the spare)"
	}
	pinned, running := make([]int, len(c.nodes)), make([]int, len(c.nodes))
	for vm, host := range c.Problem.Current {
		if host != problem.NoHost && c.Problem.VMs[vm].Pinned {
			pinned[host] = 1
		}
		if host != problem.NoHost && !c.guests[vm].stopped() {
			running[host]++
		}
	}
	order, hosts := make([]int, len(c.nodes)), c.Problem.Hosts
	for h := range order {
		order[h] = h
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(pinned[b]-pinned[a], cmp.Compare(hosts[a].State, hosts[b].State), running[b]-running[a],
			cmp.Compare(c.nodes[b].memory, c.nodes[a].memory))
	})
	for _, h := range order[:min(need, len(order))] {
		hosts[h].KeepOn = true
		c.Ledger.Name(export.Pinned, fmt.Sprintf("of %d nodes stay on for quorum %s", votes, reason), hosts[h].Name)
	}
	c.Ledger.Notef(export.Assumed, "each node has one vote, offline nodes too, and there is no QDevice")
}
