package proxmox

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/instances/internal/apijson"
	"github.com/stowage-solver/stowage/instances/internal/fleet"
	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/problem"
)

// applyHA follows the HA rules, and the groups that came before them.
func (c *cluster) applyHA() error {
	members, staysPut, hasResources := map[string][]string{}, map[problem.VMID]bool{}, false
	for _, s := range c.sections {
		if s.kind != "vm" && s.kind != "ct" {
			continue
		}
		hasResources = true
		c.Ledger.Count(export.Read, "HA resources", 1)
		if group := s.settings["group"]; group != "" && s.settings["state"] != "ignored" {
			members[group] = append(members[group], s.name)
		}
		if vm, known := c.vmIDs[s.name]; known {
			staysPut[vm] = s.settings["failback"] != "" && !s.on("failback")
		}
	}
	hasRules := c.emptyList
	for _, s := range c.sections {
		var err error
		switch {
		case s.kind == "vm" || s.kind == "ct":
			continue
		case s.on("disable"):
			c.Ledger.Name(export.Skipped, "disabled HA rules", s.name)
		case s.kind == "group" && !hasResources && !c.emptyList:
			err = source.Errorf(s.file, 0, "HA groups do not list their guests: add `pvesh get /cluster/ha/resources --output-format json`")
		case s.kind == "group":
			c.Ledger.Count(export.Read, "HA groups", 1)
			fallsBack := func(problem.VMID) bool { return !s.on("nofailback") }
			err = c.nodeAffinity(s, "HA group "+s.name, fleet.Members(c.vmIDs, members[s.name]), s.on("restricted"), fallsBack)
			delete(members, s.name)
		default:
			err = c.applyRule(s, func(vm problem.VMID) bool { return !staysPut[vm] })
		}
		if hasRules = true; err != nil {
			return err
		}
	}
	for _, group := range slices.Sorted(maps.Keys(members)) {
		for _, vm := range fleet.Members(c.vmIDs, members[group]) {
			c.Pin(vm, "guests of HA groups that the export lacks: add `pvesh get /cluster/ha/groups --output-format json`")
		}
	}
	if !hasRules && slices.ContainsFunc(c.guests, func(g guest) bool { return g.haState != "" }) {
		c.Ledger.Notef(export.Unchecked, "HA rules: add `pvesh get /cluster/ha/rules --output-format json`")
	}
	return nil
}

func (c *cluster) applyRule(s section, fallsBack func(problem.VMID) bool) error {
	ids := apijson.Words(s.settings["resources"])
	if len(ids) == 0 {
		return source.Errorf(s.file, 0, "HA rule %q has no resources", s.name)
	}
	for i, id := range ids {
		ids[i] = id[strings.Index(id, ":")+1:]
		if !c.seen["guest/"+ids[i]] {
			c.Ledger.Name(export.Unchecked, "members of HA rules that the export does not list", id)
		}
	}
	label, vms, affinity := "HA rule "+s.name, fleet.Members(c.vmIDs, ids), s.settings["affinity"]
	c.Ledger.Count(export.Read, "HA rules", 1)
	switch {
	case s.kind == "node-affinity" && cmp.Or(affinity, "positive") == "positive":
		return c.nodeAffinity(s, label, vms, s.on("strict"), fallsBack)
	case s.kind == "resource-affinity" && len(vms) < 2:
	case s.kind == "resource-affinity" && affinity == "negative":
		c.Rule(problem.Apart{Label: label, VMs: vms})
	case s.kind == "resource-affinity" && affinity == "positive":
		c.Rule(problem.Together{Label: label, VMs: vms})
	default:
		for _, vm := range vms {
			c.Pin(vm, "guests under "+label+", which is of a kind that is not modelled")
		}
	}
	return nil
}

// nodeAffinity keeps guests on a strict rule's nodes. Strict or not, HA takes a guest with failback
// straight back to the available nodes of the highest priority, so it may move only among those.
func (c *cluster) nodeAffinity(s section, label string, vms []problem.VMID, strict bool, fallsBack func(problem.VMID) bool) error {
	priorities, top := map[string]int{}, math.MinInt
	for _, word := range apijson.Words(s.settings["nodes"]) {
		name, text, _ := strings.Cut(word, ":")
		priority, err := strconv.Atoi(cmp.Or(text, "0"))
		if err != nil {
			return source.Errorf(s.file, 0, "%q: the priority of node %q is not a whole number", label, name)
		}
		priorities[name] = priority
		if host, online := c.hostIDs[name]; online && c.Problem.Hosts[host].State == problem.Active {
			top = max(top, priority)
		}
	}
	if len(priorities) == 0 {
		return source.Errorf(s.file, 0, "%q has no nodes", label)
	}
	listed := func(node string) bool {
		_, has := priorities[node]
		return has
	}
	if strict {
		c.only(label, vms, false, listed)
	}
	returning := slices.DeleteFunc(slices.Clone(vms), func(vm problem.VMID) bool { return !fallsBack(vm) })
	if top != math.MinInt {
		c.only(label+" with failback", returning, true, func(node string) bool { return listed(node) && priorities[node] == top })
	}
	if !strict && len(returning) < len(vms) {
		c.Ledger.Name(export.Assumed, "HA preferences do not bind guests without failback", s.name)
	}
	return nil
}
