package openstack

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/instances/internal/apijson"
	"github.com/stowage-solver/stowage/problem"
)

// The resources of the problem. Disk is left out unless every host gives its own.
const (
	cpu = iota
	memory
	disk
)

// size is in placement's units: vCPUs, MiB and GiB.
type size [3]int64

var (
	classes   = []string{"VCPU", "MEMORY_MB", "DISK_GB"}
	units     = size{1, 1 << 20, 1 << 30}
	resources = []problem.Resource{{Name: "cpu"}, {Name: "memory", Bytes: true}, {Name: "disk", Bytes: true}}
	uuidText  = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
)

// maxAmount is placement's own limit.
const maxAmount = 1<<31 - 1

func amount(v apijson.Value) int64 {
	if v.Whole() > maxAmount {
		v.Failf("this is above the limit of %d", maxAmount)
		return 0
	}
	return v.Whole()
}

type inventory struct {
	total, reserved, maxUnit int64
	ratio                    float64
}

// allocation is what one consumer holds of one provider.
type allocation struct {
	// node is nil if the provider is not a compute node, but a device or shared storage.
	node *node
	size size
	// special says that it holds dedicated CPUs or a device.
	special bool
}

// readPlacement gives nodes their inventories, and gathers the allocations.
func (c *cloud) readPlacement() {
	names := map[string]string{}
	for _, row := range slices.Concat(c.rows[providers], c.rows[allocations]) {
		if row.Has("uuid") && row.Has("name") {
			names[row.Get("uuid").Text()] = row.Get("name").Text()
		}
	}
	stock := map[string]map[string]inventory{}
	for _, row := range c.rows[inventories] {
		name := providerOf(row, names)
		if stock[name] == nil {
			stock[name] = map[string]inventory{}
		}
		if row.Has("resource_class") {
			stock[name][row.Get("resource_class").Text()] = readInventory(row)
		}
		byClass := row.Get("inventories").Object()
		for _, class := range byClass.Keys() {
			stock[name][class] = readInventory(byClass.Get(class).Object())
		}
	}
	for _, name := range slices.Sorted(maps.Values(names)) {
		switch {
		case stock[name]["MEMORY_MB"].total > 0:
			c.node(name).inventories = stock[name]
			c.Ledger.Count(export.Read, "placement inventories", 1)
		case c.nodes[name] == nil:
			c.Ledger.Name(export.Skipped, "providers with no inventory of memory, such as devices and shared storage", name)
		}
	}
	read := map[string]bool{}
	for _, row := range c.rows[allocations] {
		if name := providerOf(row, names); !read[name] {
			read[name] = true
			c.readAllocations(row.Get("allocations").Object(), c.nodes[name])
		}
	}
}

// providerOf returns the name of the provider that an inventory or allocations belong to.
func providerOf(row apijson.Object, names map[string]string) string {
	uuid := cmp.Or(row.Get("uuid", "resource_provider").Text(), uuidText.FindString(strings.ToLower(filepath.Base(row.File))),
		uuidText.FindString(filepath.Base(filepath.Dir(row.File))))
	switch {
	case uuid == "":
		row.Failf("this does not say which resource provider it is of: put the provider's UUID in the file's name, as in inventory-UUID.json")
	case names[uuid] == "":
		row.Failf("resource provider %q is not in the export: add %s", uuid, providersCommand)
	}
	return names[uuid]
}

func readInventory(row apijson.Object) inventory {
	ratio, _ := row.Get("allocation_ratio").Number()
	if !row.Has("total") || !row.Has("reserved") || !row.Has("allocation_ratio") {
		row.Failf("an inventory needs total, reserved and allocation_ratio: run %s", inventoryCommand)
	}
	total := amount(row.Get("total"))
	return inventory{total, min(amount(row.Get("reserved")), total), cmp.Or(amount(row.Get("max_unit")), total), ratio}
}

func (c *cloud) readAllocations(byConsumer apijson.Object, n *node) {
	for _, consumer := range byConsumer.Keys() {
		held, a := byConsumer.Get(consumer).Object().Get("resources").Object(), allocation{node: n}
		for _, class := range held.Keys() {
			r := slices.Index(classes, class)
			if r >= 0 {
				a.size[r] = amount(held.Get(class))
			}
			a.special = a.special || r < 0 || n == nil && r != disk
		}
		c.allocated[consumer] = append(c.allocated[consumer], a)
	}
}

// quantities converts a size to the problem's resources.
func (c *cloud) quantities(s size) []int64 {
	quantities := make([]int64, len(c.Problem.Resources))
	for r := range quantities {
		quantities[r] = s[r] * units[r]
	}
	return quantities
}
