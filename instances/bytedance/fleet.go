package bytedance

import (
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/instances/internal/apijson"
	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/problem"
)

const rackLabel = "rack"

// host has a host's NUMA nodes, in the order of their numbers.
type host []node

type node struct {
	number            int64
	total, free, used [2]int64
}

func (s *snapshot) readHosts(cluster apijson.Object) {
	for _, item := range need(cluster, "host_info").Items() {
		info := item.Object()
		name := need(info, "node_id").Text()
		if _, taken := s.hostIDs[name]; taken {
			info.Failf("two hosts have the node_id %q", name)
		}
		if len(s.hosts) == source.MaxHosts {
			info.Failf("more than %d hosts are not supported", source.MaxHosts)
			return
		}
		described := problem.Host{Name: name, Labels: map[string]string{}, Cost: 1}
		for label, value := range map[string]apijson.Value{"cluster": cluster.Get("cluster_name"), rackLabel: info.Get("rack_id")} {
			if value.Given() {
				described.Labels[label] = value.Text()
			}
		}
		switch status := need(info, "status"); strings.ToUpper(strings.TrimSpace(status.Text())) {
		case "ACTIVE":
		case "DISABLED", "OUTAGE":
			described.State = problem.Cordoned
		default:
			status.Failf("%q is not supported: expected ACTIVE, DISABLED or OUTAGE", status.Text())
		}
		s.hostIDs[name] = problem.HostID(len(s.hosts))
		s.problem.Hosts, s.hosts = append(s.problem.Hosts, described), append(s.hosts, readNodes(need(info, "numa")))
	}
}

func readNodes(list apijson.Value) host {
	items := list.Items()
	if len(items) == 0 || len(items) > problem.MaxCells {
		list.Failf("expected from 1 to %d NUMA nodes", problem.MaxCells)
		return nil
	}
	var nodes host
	for _, item := range items {
		info := item.Object()
		n := node{
			number: need(info, "node").Whole(),
			total:  [2]int64{cores(need(info, "total_cpu")), megabytes(need(info, "memory_huge_total_mb"))},
			free:   [2]int64{cores(need(info, "free_cpu")), megabytes(need(info, "memory_huge_free_mb"))},
		}
		at, taken := nodes.find(n.number)
		if taken {
			info.Failf("node %d is listed twice", n.number)
		}
		nodes = slices.Insert(nodes, at, n)
	}
	return nodes
}

func (h host) find(number int64) (cell int, found bool) {
	return slices.BinarySearchFunc(h, number, func(n node, number int64) int { return int(n.number - number) })
}

func (s *snapshot) readVMs(cluster apijson.Object) {
	p, uneven := s.problem, 0
	for _, item := range need(cluster, "vm_instance").Items() {
		info := item.Object()
		name, hostName := need(info, "instance_id").Text(), need(info, "host_id")
		if _, taken := s.vmIDs[name]; taken {
			info.Failf("two VMs have the instance_id %q", name)
		}
		h, known := s.hostIDs[hostName.Text()]
		if !known {
			hostName.Failf("no host has the node_id %q", hostName.Text())
			return
		}
		if len(p.VMs) == source.MaxVMs {
			info.Failf("more than %d VMs are not supported", source.MaxVMs)
			return
		}
		demand, cells, even := s.hosts[h].lodge(need(info, "numa"))
		if !even {
			uneven++
		}
		vm := problem.VM{Name: name, Demand: demand, Pinned: !migrates(info.Get("allow_migration")) || p.Hosts[h].State != problem.Active}
		if cells.Len() > 1 {
			vm.Cells = cells.Len()
		}
		s.vmIDs[name] = problem.VMID(len(p.VMs))
		p.VMs, p.Current, p.CurrentCells = append(p.VMs, vm), append(p.Current, h), append(p.CurrentCells, cells)
	}
	if uneven > 0 {
		s.notef("VMs of %s that take unequal parts of their NUMA nodes are counted as taking equal ones: %d.",
			cluster.Get("cluster_name").Text(), uneven)
	}
}

func migrates(allowed apijson.Value) bool {
	if text := allowed.Text(); allowed.Given() && !allowed.True() && text != "0" && !strings.EqualFold(text, "false") {
		allowed.Failf("expected true or false")
	}
	return !allowed.Given() || allowed.True()
}

// lodge reads a VM's parts and counts it on their nodes. It reports whether the parts are equal.
func (h host) lodge(parts apijson.Value) (demand []int64, cells problem.CellSet, even bool) {
	var sum, largest [2]int64
	for _, item := range parts.Items() {
		part := item.Object()
		number := need(part, "node")
		cell, found := h.find(number.Whole())
		if !found || cells.Has(cell) {
			number.Failf("the VM's host has no such node, or the VM lists it twice")
			continue
		}
		cells |= problem.CellsOf(cell)
		for r, quantity := range [2]int64{cores(need(part, "cpu")), megabytes(need(part, "mem_mb"))} {
			if quantity <= 0 {
				part.Failf("cpu and mem_mb must be above 0")
			}
			sum[r], largest[r] = sum[r]+quantity, max(largest[r], quantity)
		}
	}
	count := int64(cells.Len())
	if count == 0 {
		parts.Failf("the VM is on no NUMA node")
	}
	for cell := range cells.All() {
		for r, quantity := range sum {
			h[cell].used[r] += (quantity + count - 1) / count
		}
	}
	return sum[:], cells, sum == [2]int64{largest[cpu] * count, largest[memory] * count}
}

// sizeHosts gives each host its cells, once all VMs are counted.
func (s *snapshot) sizeHosts() {
	differing, inactive := 0, 0
	for h, nodes := range s.hosts {
		described := &s.problem.Hosts[h]
		described.Capacity = make([]int64, 2)
		if described.State != problem.Active {
			inactive++
		}
		for _, n := range nodes {
			room := n.used
			if described.State == problem.Active {
				room = [2]int64{max(0, room[cpu]+n.free[cpu]), max(0, room[memory]+n.free[memory])}
				if room != n.total {
					differing++
				}
			}
			described.Cells = append(described.Cells, room[:])
			described.Capacity[cpu] += room[cpu]
			described.Capacity[memory] += room[memory]
		}
	}
	if differing > 0 {
		s.notef("NUMA nodes whose stated free capacity is not their total less their VMs: %d. What is stated to be free is trusted.", differing)
	}
	if inactive > 0 {
		s.notef("Hosts that are not ACTIVE: %d. They keep their VMs, and nothing on them counts as free.", inactive)
	}
}
