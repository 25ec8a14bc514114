package openstack

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/instances/internal/apijson"
	"github.com/stowage-solver/stowage/instances/internal/fleet"
	"github.com/stowage-solver/stowage/problem"
)

// fullest returns one row for each ID, in order of ID: of a listed and a shown one, that with more of the fields.
func fullest(rows []apijson.Object, fields ...[]string) []apijson.Object {
	count := func(row apijson.Object) int {
		return len(slices.DeleteFunc(slices.Clone(fields), func(names []string) bool { return !row.Has(names...) }))
	}
	byID := map[string]apijson.Object{}
	for _, row := range rows {
		if id := row.Get("ID", "id", "Name", "name").Text(); count(row) >= count(byID[id]) {
			byID[id] = row
		}
	}
	var chosen []apijson.Object
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		chosen = append(chosen, byID[id])
	}
	return chosen
}

// readAggregates gives nodes their aggregates and zones.
func (c *cloud) readAggregates() {
	find, hostFields := c.finder(), []string{"Hosts", "hosts"}
	for _, row := range c.rows[zones] {
		zone, hosts := row.Get("Zone Name", "zoneName").Text(), append(row.Get("hosts").Object().Keys(), row.Get("Host Name").Text())
		for _, host := range hosts {
			for _, n := range find(host) {
				if zone != "internal" {
					n.zone = zone
				}
			}
		}
	}
	for _, row := range fullest(c.rows[aggregates], hostFields) {
		name := row.Get("Name", "name").Text()
		if !row.Has(hostFields...) {
			row.Failf("aggregate %q lacks its hosts: add `openstack aggregate show ID -f json`", name)
		}
		c.Ledger.Count(export.Read, "aggregates", 1)
		for _, host := range row.Get(hostFields...).Words() {
			for _, n := range find(host) {
				n.aggregates = append(n.aggregates, name)
				n.zone = cmp.Or(row.Get("Availability Zone", "availability_zone").Text(), n.zone)
			}
		}
	}
	if c.rows[aggregates] == nil {
		c.Ledger.Notef(export.Unchecked, "host aggregates, as the export has none: %s lists them", aggregatesCommand)
	}
}

// keepWithinBoundaries lets a server move only among hosts like its own.
func (c *cloud) keepWithinBoundaries() {
	c.boundary("zone", "availability zone", true, func(n *node) string { return n.zone })
	c.boundary("aggregates", "set of aggregates", !c.options.Allows(crossAggregate),
		func(n *node) string { return strings.Join(slices.Sorted(slices.Values(n.aggregates)), ",") })
	c.boundary("hypervisor", "hypervisor type", true, func(n *node) string { return n.driver })
	c.boundary("cpu-vendor", "CPU vendor", true, func(n *node) string { return n.vendor })
}

// boundary labels the hosts and, if it binds and they differ, keeps each server with its host's label.
func (c *cloud) boundary(label, noun string, binds bool, of func(*node) string) {
	if !slices.ContainsFunc(c.hosts, func(n *node) bool { return of(n) != "" }) {
		return
	}
	inside := map[string][]problem.VMID{}
	for h, n := range c.hosts {
		host := &c.Problem.Hosts[h]
		if host.Labels == nil {
			host.Labels = map[string]string{}
		}
		host.Labels[label] = cmp.Or(of(n), "none")
		inside[host.Labels[label]] = nil
	}
	if !binds || len(inside) == 1 {
		return
	}
	for vm, host := range c.Problem.Current {
		if host != problem.NoHost {
			value := c.Problem.Hosts[host].Labels[label]
			inside[value] = append(inside[value], problem.VMID(vm))
		}
	}
	for _, value := range slices.Sorted(maps.Keys(inside)) {
		if vms := inside[value]; len(vms) > 0 {
			c.Rule(problem.Only{Label: noun + " " + value, VMs: vms, On: problem.Selector{Labels: map[string]string{label: value}}})
		}
	}
	c.Ledger.Notef(export.Assumed, "a server moves only to hosts with the same %s as its own", noun)
}

func (c *cloud) applyGroups() {
	memberFields, ruleFields := []string{"Members", "members"}, []string{"Rules", "rules"}
	for _, row := range fullest(c.rows[groups], memberFields, ruleFields) {
		name := row.Get("Name", "name", "ID", "id").Text()
		if !row.Has(memberFields...) {
			row.Failf("server group %q lacks its members: run %s", name, groupsCommand)
		}
		vms := fleet.Members(c.vmIDs, row.Get(memberFields...).Words())
		c.Ledger.Count(export.Read, "server groups", 1)
		switch policy := strings.Join(row.Get("Policy", "policy", "Policies", "policies").Words(), ","); {
		case len(vms) < 2:
		case policy == "anti-affinity":
			if !row.Has(ruleFields...) {
				c.Ledger.Name(export.Assumed, "anti-affinity groups allow one server a host: `openstack server group show` has max_server_per_host", name)
			}
			c.Rule(problem.Apart{Label: "server group " + name, VMs: vms, Max: mostPerHost(row.Get(ruleFields...))})
		case policy == "soft-affinity" || policy == "soft-anti-affinity":
			c.Ledger.Name(export.Unchecked, "server groups with a soft policy, which the answer may go against", name)
		case policy == "affinity":
			for _, vm := range vms {
				c.Pin(vm, "servers in an affinity group, which Nova cannot move one at a time")
			}
		default:
			for _, vm := range vms {
				c.Pin(vm, "servers in a group whose policy is not modelled")
			}
		}
	}
	if c.rows[groups] == nil {
		c.Ledger.Notef(export.Unchecked, "server groups, as the export has none: %s lists them", groupsCommand)
	}
}

// mostPerHost reads a group's max_server_per_host. Older clients print the rules as text.
func mostPerHost(rules apijson.Value) int {
	if rules.IsObject() {
		return int(amount(rules.Object().Get("max_server_per_host")))
	}
	_, text, _ := strings.Cut(rules.Text(), "max_server_per_host=")
	most, _ := strconv.Atoi(strings.Trim(text, "'"))
	return max(most, 0)
}
