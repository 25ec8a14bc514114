package openstack

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/instances/internal/apijson"
	"github.com/stowage-solver/stowage/internal/source"
)

// listing is a kind of row, named by its key in a REST body.
type listing string

const (
	servers     listing = "servers"
	flavors     listing = "flavors"
	hypervisors listing = "hypervisors"
	services    listing = "services"
	groups      listing = "server_groups"
	aggregates  listing = "aggregates"
	zones       listing = "availabilityZoneInfo"
	providers   listing = "resource_providers"
	// A row of these two is a whole REST body, or what the client prints.
	inventories listing = "inventories"
	allocations listing = "allocations"
)

// tellingFields tell what a row from the client, or one object, is. The first that match decide.
var tellingFields = []struct {
	kind   listing
	fields []string
}{
	{inventories, []string{"inventories", "resource_class"}},
	{allocations, []string{"allocations"}},
	{providers, []string{"generation"}},
	{hypervisors, []string{"Hypervisor Hostname"}},
	{services, []string{"Binary", "binary"}},
	{zones, []string{"Zone Name"}},
	{groups, []string{"Policy", "Policies", "policy", "policies"}},
	{servers, []string{"Networks", "Flavor", "Flavor Name", "Flavor ID", "Task State", "OS-EXT-STS:vm_state"}},
	{flavors, []string{"RAM", "ram"}},
	{aggregates, []string{"Availability Zone", "availability_zone"}},
}

const foreignFiles = "files that are not used"

func (c *cloud) readFile(file source.File) error {
	if !apijson.Starts(file.Head) {
		if filepath.Ext(file.Name) == ".json" {
			return source.Errorf(file.Name, 1, "this is empty or not JSON: see that its command succeeds, with -f json")
		}
		c.Ledger.Name(export.Skipped, foreignFiles, filepath.Base(file.Name))
		return nil
	}
	data, err := file.Bytes()
	if err != nil {
		return err
	}
	for _, document := range c.json.Documents(file.Name, source.Text(data)) {
		if !c.readDocument(document) {
			c.Ledger.Name(export.Skipped, foreignFiles, filepath.Base(file.Name))
		}
	}
	return c.json.Err
}

// readDocument sorts a document's rows by kind, and reports whether it knew them.
func (c *cloud) readDocument(document apijson.Value) (known bool) {
	if document.IsList() {
		items := document.Items()
		for _, item := range items {
			known = c.readRow(item.Object()) || known
		}
		return known || len(items) == 0
	}
	body := document.Object()
	for _, kind := range []listing{servers, flavors, hypervisors, services, groups, aggregates, zones, providers} {
		if list := body.Get(string(kind)); list.IsList() {
			known = true
			c.rows[kind] = slices.Grow(c.rows[kind], 1)
			for _, item := range list.Items() {
				c.rows[kind] = append(c.rows[kind], item.Object())
			}
			c.lastPage = c.lastPage || kind == servers && len(body.Get("servers_links").Items()) == 0
		}
	}
	return known || c.readRow(body)
}

func (c *cloud) readRow(row apijson.Object) (known bool) {
	for _, telling := range tellingFields {
		if row.Has(telling.fields...) {
			c.rows[telling.kind] = append(c.rows[telling.kind], row)
			c.lastPage = c.lastPage || telling.kind == servers
			return true
		}
	}
	return false
}

// missing names all that the export needs and does not have, with the commands that supply it.
func (c *cloud) missing() string {
	var lacks, unsized, hostless, flavorless []string
	usable := 0
	for _, n := range c.sortedNodes() {
		if !n.bareMetal {
			usable++
		}
		if !n.bareMetal && !n.sized() {
			unsized = append(unsized, n.name)
		}
	}
	for _, s := range c.servers {
		if s.hostHidden {
			hostless = append(hostless, s.name)
		}
		if s.size[memory] == 0 {
			flavorless = append(flavorless, s.name)
		}
	}
	if usable == 0 {
		lacks = append(lacks, "hypervisors: add "+hypervisorsCommand)
	}
	if len(unsized) > 0 {
		lacks = append(lacks, fmt.Sprintf("the capacity of %s: add %s with %s, or %s",
			some("hypervisor", unsized), providersCommand, inventoryCommand, hypervisorsCommand))
	}
	if len(c.servers) == 0 {
		lacks = append(lacks, "servers that hold room on a hypervisor: add "+serversCommand)
	}
	if len(hostless) > 0 {
		lacks = append(lacks, fmt.Sprintf("the host of %s: run %s as an administrator", some("server", hostless), serversCommand))
	}
	if len(flavorless) > 0 {
		lacks = append(lacks, fmt.Sprintf("the size of %s: add %s or, if the flavour was deleted, "+
			"`openstack resource provider show --allocations UUID -f json`", some("server", flavorless), flavorsCommand))
	}
	return strings.Join(lacks, "; and ")
}

func some(noun string, names []string) string {
	if len(names) == 1 {
		return fmt.Sprintf("%s %q", noun, names[0])
	}
	return fmt.Sprintf("%s %q and %d more", noun, names[0], len(names)-1)
}
