package openstack

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/problem"
)

// node is a hypervisor, with all that the listings say of it.
type node struct {
	// name is the hypervisor's hostname, and service that of its nova-compute, which may differ.
	name, service             string
	zone, driver, vendor      string
	aggregates                []string
	down, disabled, bareMetal bool
	// physical is what the hypervisor reports, and inventories what placement does, by class.
	physical    size
	inventories map[string]inventory
	// guests are the IDs of its servers and running their number, if the hypervisor's row gives them.
	guests  []string
	running int64
	id      problem.HostID
}

func (n *node) sized() bool {
	return n.inventories != nil || n.physical[cpu] > 0 && n.physical[memory] > 0
}

// node returns the node of a name, which it adds if it is new.
func (c *cloud) node(name string) *node {
	if c.nodes[name] == nil {
		c.nodes[name] = &node{name: name}
	}
	return c.nodes[name]
}

func (c *cloud) sortedNodes() []*node {
	return slices.SortedFunc(maps.Values(c.nodes), func(a, b *node) int { return cmp.Compare(a.name, b.name) })
}

func (c *cloud) readHypervisors() {
	for _, row := range c.rows[hypervisors] {
		name := row.Get("Hypervisor Hostname", "hypervisor_hostname").Text()
		if name == "" {
			row.Failf("this hypervisor has no hostname")
		}
		n := c.node(name)
		n.service = cmp.Or(n.service, row.Get("service").Object().Get("host").Text())
		n.driver = cmp.Or(n.driver, row.Get("Hypervisor Type", "hypervisor_type").Text())
		n.bareMetal = strings.EqualFold(n.driver, "ironic")
		n.down = n.down || row.Get("State", "state").Text() == "down"
		n.disabled = n.disabled || row.Get("status").Text() == "disabled"
		n.running = max(n.running, row.Get("running_vms").Whole())
		if row.Has("Memory MB", "memory_mb") {
			n.physical = size{amount(row.Get("vCPUs", "vcpus")), amount(row.Get("Memory MB", "memory_mb")), amount(row.Get("local_gb"))}
		}
		if info := row.Get("cpu_info"); info.IsObject() {
			n.vendor = info.Object().Get("vendor").Text()
		}
		for _, guest := range row.Get("servers").Items() {
			n.guests = append(n.guests, guest.Object().Get("uuid").Text())
		}
	}
}

// finder returns a function that gives the nodes of a nova-compute host. A short name matches a full
// one if only one node has it, and that node's service is not known to be another.
func (c *cloud) finder() func(host string) []*node {
	exact, short := map[string][]*node{}, map[string][]*node{}
	for _, n := range c.sortedNodes() {
		key := cmp.Or(n.service, n.name)
		exact[key] = append(exact[key], n)
		if first, _, _ := strings.Cut(n.name, "."); n.service == "" {
			short[first] = append(short[first], n)
		}
	}
	return func(host string) []*node {
		first, _, _ := strings.Cut(host, ".")
		if like := short[first]; exact[host] == nil && len(like) == 1 && (first == host || first == like[0].name) {
			return like
		}
		return exact[host]
	}
}

func (c *cloud) readServices() {
	find := c.finder()
	for _, row := range c.rows[services] {
		host := row.Get("Host", "host").Text()
		switch {
		case row.Get("Binary", "binary").Text() != "nova-compute":
			c.Ledger.Count(export.Skipped, "services other than nova-compute", 1)
			continue
		case find(host) == nil:
			c.Ledger.Name(export.Skipped, "compute services with no hypervisor in the export", host)
			continue
		}
		c.Ledger.Count(export.Read, "compute services", 1)
		for _, n := range find(host) {
			n.service, n.zone = host, cmp.Or(row.Get("Zone", "zone").Text(), n.zone)
			n.down = n.down || row.Get("State", "state").Text() == "down" || row.Get("Forced Down", "forced_down").True()
			n.disabled = n.disabled || row.Get("Status", "status").Text() == "disabled"
		}
	}
	if len(c.rows[services]) == 0 {
		c.Ledger.Notef(export.Unchecked, "which compute services are disabled: add %s", servicesCommand)
	}
}

func (c *cloud) addHosts() {
	c.Problem.Resources = slices.Clone(resources)
	for _, n := range c.sortedNodes() {
		if n.bareMetal {
			c.Ledger.Name(export.Skipped, "bare-metal nodes", n.name)
			continue
		}
		host := problem.Host{Name: n.name, Ref: map[string]string{"hypervisor": n.name, "service": cmp.Or(n.service, n.name)}}
		if n.service == "" {
			c.Ledger.Count(export.Assumed, "hypervisors have a compute service of the same name", 1)
		}
		if n.down || n.disabled {
			host.State = problem.Cordoned
			c.Ledger.Name(export.Assumed, "hypervisors that are down or disabled take no more servers", n.name)
		}
		if n.stock(disk).total == 0 {
			c.Problem.Resources = c.Problem.Resources[:disk]
			c.Ledger.Notef(export.Unchecked, "disk space, as some hypervisors give none of their own: DISK_GB is in %s", inventoryCommand)
		}
		n.id, c.hosts, c.Problem.Hosts = problem.HostID(len(c.hosts)), append(c.hosts, n), append(c.Problem.Hosts, host)
	}
	c.Ledger.Count(export.Read, "hypervisors", len(c.hosts))
}
