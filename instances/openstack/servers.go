package openstack

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/instances/internal/apijson"
	"github.com/stowage-solver/stowage/instances/internal/fleet"
	"github.com/stowage-solver/stowage/problem"
)

type server struct {
	id, name, status string
	// node is nil if the export has no hypervisor of the name that the server gives.
	node *node
	// hostHidden says that the row has no field for the host.
	hostHidden bool
	size       size
	// stays is why it cannot move, if so.
	stays string
}

type flavor struct {
	vcpus, ram, root, extraDisk int64
	// stays is why its servers cannot move, if so.
	stays string
	// dedicated servers take PCPU where a host has it, and aggregateBound ones ask for an aggregate's metadata.
	dedicated, aggregateBound bool
}

// unmodelledSpecs are the extra specs that tie a server to hardware that the export does not describe.
var unmodelledSpecs = []struct {
	spec  *regexp.Regexp
	stays string
}{
	{dedicatedSpec, "servers with pinned CPUs"},
	{regexp.MustCompile(`\bhw:mem_page_size=`), "servers with huge pages or a set page size"},
	{regexp.MustCompile(`\bhw:numa_`), "servers with a NUMA layout"},
	{regexp.MustCompile(`\b(pci_passthrough:|accel:|hw:pmem|hw:mem_encryption='?(?i:true))`), "servers with PCI or other devices of their host"},
	{regexp.MustCompile(`\b(resources|trait|capabilities)[\w-]*:`), "servers whose flavour asks for traits, capabilities or special resources"},
}

var dedicatedSpec = regexp.MustCompile(`\bhw:cpu_policy='?(dedicated|mixed)|\bresources:PCPU=`)

func readFlavor(row apijson.Object) flavor {
	f := flavor{
		vcpus: amount(row.Get("VCPUs", "vcpus")), ram: amount(row.Get("RAM", "ram")), root: amount(row.Get("Disk", "disk")),
		extraDisk: amount(row.Get("Ephemeral", "ephemeral", "OS-FLV-EXT-DATA:ephemeral")) + (amount(row.Get("Swap", "swap"))+1023)/1024,
	}
	if f.vcpus == 0 {
		return flavor{}
	}
	// Older clients print the specs as one text, key='value', key='value'.
	var specs strings.Builder
	if given := row.Get("Properties", "properties", "extra_specs"); given.IsObject() {
		byKey := given.Object()
		for _, key := range byKey.Keys() {
			specs.WriteString(key + "=" + byKey.Get(key).Text() + " ")
		}
	} else {
		specs.WriteString(given.Text())
	}
	if specs.Len() == 0 {
		return f
	}
	for _, u := range unmodelledSpecs {
		if f.stays == "" && u.spec.MatchString(specs.String()) {
			f.stays = u.stays
		}
	}
	f.dedicated = dedicatedSpec.MatchString(specs.String())
	f.aggregateBound = strings.Contains(specs.String(), "aggregate_instance_extra_specs:")
	return f
}

// flavorFinder returns a function that gives a server's flavour, or the zero one.
func (c *cloud) flavorFinder() func(row apijson.Object) flavor {
	byID, byName := map[string]flavor{}, map[string]flavor{}
	for _, row := range c.rows[flavors] {
		f := readFlavor(row)
		byID[row.Get("ID", "id").Text()], byName[row.Get("Name", "name").Text()] = f, f
		if !row.Has("Properties", "properties", "extra_specs") {
			c.Ledger.Notef(export.Unchecked, "NUMA, pinned CPUs, huge pages and PCI, as flavours lack their extra specs: use %s", flavorsCommand)
		}
	}
	c.Ledger.Count(export.Read, "flavours", len(c.rows[flavors]))
	return func(row apijson.Object) flavor {
		embedded := row.Get("flavor").Object()
		if embedded.Has("vcpus") {
			return readFlavor(embedded)
		}
		if id := cmp.Or(embedded.Get("id").Text(), row.Get("Flavor ID").Text()); id != "" {
			return byID[id]
		}
		name := row.Get("Flavor Name", "Flavor").Text()
		return cmp.Or(byName[name], byID[name])
	}
}

func (c *cloud) readServers() {
	flavorOf, findNodes, reportedOn, seen := c.flavorFinder(), c.finder(), map[string]*node{}, map[string]bool{}
	for _, n := range c.sortedNodes() {
		for _, id := range n.guests {
			reportedOn[id] = n
		}
	}
	for _, row := range c.rows[servers] {
		s := server{id: row.Get("ID", "id").Text(), status: strings.ToUpper(row.Get("Status", "status").Text())}
		s.name = cmp.Or(row.Get("Name", "name").Text(), s.id)
		if s.id == "" || s.status == "" {
			row.Failf("this server has no ID or no status: run %s", serversCommand)
		} else if seen[s.id] {
			row.Failf("server %q is listed twice: give one export of one cloud", s.id)
		}
		seen[s.id] = true
		hypervisor, service := row.Get("Host", "OS-EXT-SRV-ATTR:hypervisor_hostname").Text(), row.Get("OS-EXT-SRV-ATTR:host").Text()
		s.node = cmp.Or(c.nodes[hypervisor], reportedOn[s.id])
		if like := findNodes(cmp.Or(service, hypervisor)); s.node == nil && len(like) == 1 {
			s.node = like[0]
		}
		placed := s.node != nil || hypervisor != "" || service != ""
		if reason := skipReason(s, placed); reason != "" {
			c.Ledger.Name(export.Skipped, reason, s.name)
			if s.status == "UNKNOWN" {
				c.Problem.NoPlan = "some servers are in a cell that does not answer, so their hosts are not known"
			}
			continue
		}
		s.hostHidden = !placed
		if s.node != nil {
			s.node.service = cmp.Or(s.node.service, service)
			s.node.zone = cmp.Or(s.node.zone, row.Get("Availability Zone", "OS-EXT-AZ:availability_zone").Text())
		}
		c.sizeServer(&s, row, flavorOf(row))
		s.stays = cmp.Or(s.stays, stateReason(s, row))
		c.servers = append(c.servers, s)
	}
	slices.SortFunc(c.servers, func(a, b server) int { return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.id, b.id)) })
	if !c.lastPage {
		c.Problem.NoPlan = "the list of servers links to a further page, which the export lacks"
	}
}

func skipReason(s server, placed bool) string {
	switch {
	case s.status == "DELETED" || s.status == "SHELVED_OFFLOADED":
		return "servers that are deleted, or shelved and offloaded"
	case s.node != nil && s.node.bareMetal:
		return "bare-metal servers"
	case !placed && s.status == "UNKNOWN":
		return "servers in a cell that does not answer"
	case !placed && (s.status == "ERROR" || s.status == "BUILD"):
		return "servers that were never given a host"
	}
	return ""
}

func stateReason(s server, row apijson.Object) string {
	hints := row.Get("Scheduler Hints", "scheduler_hints")
	switch task := row.Get("Task State", "OS-EXT-STS:task_state").Text(); {
	case task != "" && task != "None":
		return "servers with a task under way"
	case !slices.Contains([]string{"ACTIVE", "PAUSED", "SHUTOFF"}, s.status):
		return "servers that are not ACTIVE, PAUSED or SHUTOFF"
	case row.Get("Locked", "locked").True():
		return "locked servers"
	case hints.IsObject() && slices.ContainsFunc(hints.Object().Keys(), func(key string) bool { return key != "group" }):
		return "servers with scheduler hints"
	}
	return ""
}

// sizeServer takes what placement has allocated, as a flavour can be redefined; or else what Nova would ask for.
func (c *cloud) sizeServer(s *server, row apijson.Object, f flavor) {
	s.size, s.stays = size{f.vcpus, f.ram, f.root + f.extraDisk}, f.stays
	image := row.Get("Image ID", "Image Name", "Image", "image")
	if image.Given() && !image.IsObject() && (strings.HasPrefix(image.Text(), "N/A") || image.Text() == "" && row.Has("image", "Image ID")) {
		s.size[disk] = f.extraDisk
	}
	if f.dedicated && s.node != nil && s.node.inventories["PCPU"].total > 0 {
		s.size[cpu] = 0
	}
	for _, a := range c.allocated[s.id] {
		if a.node != nil && a.node == s.node {
			s.size = a.size
		}
		if a.special {
			s.stays = cmp.Or(s.stays, "servers that hold dedicated CPUs or devices in placement")
		}
	}
	switch {
	case s.stays != "":
	case f.ram == 0:
		s.stays = "servers whose flavour is not in the export, so that its extra specs are unknown"
	case f.aggregateBound && (c.options.Allows(crossAggregate) || c.rows[aggregates] == nil):
		s.stays = "servers whose flavour asks for an aggregate"
	}
}

func (c *cloud) addServers() {
	names := fleet.Names(len(c.servers), func(i int) (string, string) { return c.servers[i].name, c.servers[i].id })
	for i, s := range c.servers {
		host := problem.NoHost
		if s.node != nil {
			host = s.node.id
		} else {
			c.Problem.NoPlan = "some servers are on hypervisors that the export does not list"
			c.Ledger.Name(export.Assumed, "servers of hypervisors that are not in "+hypervisorsCommand+" are placed as new", names[i])
		}
		vm := c.Add(problem.VM{Name: names[i], Demand: c.quantities(s.size), Ref: map[string]string{"id": s.id}}, host)
		c.vmIDs[s.id] = vm
		if s.status == "SHUTOFF" {
			c.Ledger.Count(export.Read, "SHUTOFF servers, which keep their allocation", 1)
		} else {
			c.Ledger.Count(export.Read, "servers", 1)
		}
		if s.node != nil && s.node.down {
			c.Pin(vm, "servers of hypervisors that are down, which can only be evacuated")
		} else if s.stays != "" {
			c.Pin(vm, s.stays)
		}
	}
}
