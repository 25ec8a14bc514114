// Package openstack reads a cloud from the JSON of the openstack command or of the Compute and
// Placement APIs: servers, flavours, hypervisors, services, providers with their inventories and
// allocations, server groups, aggregates and zones.
package openstack

import (
	"regexp"
	"slices"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/instances/internal/apijson"
	"github.com/stowage-solver/stowage/instances/internal/fleet"
	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/problem"
)

// The commands that messages name.
const (
	serversCommand     = "`openstack server list --all-projects --long --limit -1 -f json`"
	flavorsCommand     = "`openstack flavor list --all --long -f json`"
	hypervisorsCommand = "`openstack --os-compute-api-version 2.87 hypervisor list --long -f json`"
	providersCommand   = "`openstack resource provider list -f json`"
	inventoryCommand   = "`openstack resource provider inventory list UUID -f json > inventory-UUID.json`"
	servicesCommand    = "`openstack compute service list --service nova-compute -f json`"
	groupsCommand      = "`openstack server group list --all-projects --long -f json`"
	aggregatesCommand  = "`openstack aggregate list --long -f json`"
)

const crossAggregate = "cross-aggregate"

// Allowances lists what [export.Options.Allow] may name.
func Allowances() []string { return []string{crossAggregate} }

var (
	restMark = regexp.MustCompile(`^\s*\{\s*"(servers|servers_links|flavors|hypervisors|server_groups|aggregates|resource_providers|` +
		`resource_provider_generation|inventories|availabilityZoneInfo)"\s*:|^\s*\{\s*"services"\s*:\s*\[[^\]]*"nova-`)
	clientMark = regexp.MustCompile(`^\s*\[\s*\{[^\]]*?"(Hypervisor Hostname|Networks|Flavor|Flavor Name|Task State|Is Public|Binary|` +
		`Policy|Policies|Availability Zone|Zone Name|resource_class|generation)"\s*:`)
	// otherMark is in problem files, and in the lists of Kubernetes, which also have generations.
	otherMark = regexp.MustCompile(`"(vms|apiVersion)"\s*:`)
)

// Recognize reports whether the files are meant as an export of OpenStack.
func Recognize(files []source.File) bool {
	return slices.ContainsFunc(files, func(f source.File) bool {
		return restMark.Match(f.Head) || clientMark.Match(f.Head) && !otherMark.Match(f.Head)
	})
}

// Read makes a problem of an export. It tells the files apart by content.
func Read(files []source.File, o export.Options) (*problem.Problem, *export.Ledger, error) {
	if err := fleet.CheckRatios(o.Overcommit, "cpu", "memory", "disk"); err != nil {
		return nil, nil, err
	}
	c := &cloud{
		Builder: fleet.New(export.OpenStack), options: o, rows: map[listing][]apijson.Object{},
		nodes: map[string]*node{}, vmIDs: map[string]problem.VMID{}, allocated: map[string][]allocation{},
	}
	for _, file := range files {
		if err := c.readFile(file); err != nil {
			return nil, nil, err
		}
	}
	c.readHypervisors()
	c.readPlacement()
	c.readServers()
	c.readServices()
	c.readAggregates()
	if c.json.Err != nil {
		return nil, nil, c.json.Err
	}
	if missing := c.missing(); missing != "" {
		return nil, nil, source.Errorf(files[0].Name, 0, "the OpenStack export lacks %s. scripts/openstack-export.sh collects everything", missing)
	}
	c.addHosts()
	c.addServers()
	c.holdUnlisted()
	c.setCapacities()
	c.keepWithinMaxUnit()
	c.keepWithinBoundaries()
	c.applyGroups()
	if c.json.Err != nil {
		return nil, nil, c.json.Err
	}
	c.Problem.Migration.PerHost = 1
	c.Ledger.Notef(export.Assumed, "one migration at a time on a host, as is Nova's default")
	c.Ledger.Notef(export.Unchecked, "cells, CPU models, image properties, SR-IOV ports, network segments and custom scheduler filters")
	return c.Problem, c.Ledger, nil
}

// cloud is what the files say, and the problem that is made of it.
type cloud struct {
	fleet.Builder
	options export.Options
	json    apijson.Reader

	rows map[listing][]apijson.Object
	// lastPage says that some list of servers had no link to a next page.
	lastPage bool

	// nodes are by hypervisor hostname. Those that become hosts are also in hosts, in the problem's order.
	nodes map[string]*node
	hosts []*node
	// servers are those that become VMs, in the problem's order.
	servers []server
	// allocated has placement's allocations by consumer.
	allocated map[string][]allocation
	vmIDs     map[string]problem.VMID
}
