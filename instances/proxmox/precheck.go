package proxmox

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/instances/internal/apijson"
	"github.com/stowage-solver/stowage/problem"
)

var guestID = regexp.MustCompile(`\d{3,}`)

// applyPrechecks follows what Proxmox VE says of each guest's migration.
func (c *cluster) applyPrechecks() {
	checked, barredFrom, disks := map[problem.VMID]bool{}, map[string][]problem.VMID{}, map[string]map[problem.VMID]int64{}
	for _, check := range c.prechecks {
		vm, modelled := c.subject(check)
		if !modelled {
			c.Ledger.Count(export.Skipped, "prechecks of skipped guests", 1)
			continue
		}
		if checked[vm] {
			check.Failf("this is a second precheck of guest %q", c.guests[vm].id)
		}
		checked[vm] = true
		mapped := len(check.Get("mapped-resources").Items()) > 0
		if len(check.Get("local_resources").Items()) > 0 || mapped && !c.guests[vm].stopped() {
			c.Pin(vm, "guests with a device of their node, such as PCI or USB passthrough")
		}
		c.readDisks(vm, check.Get("local_disks").Items(), disks)
		if barred := c.barredNodes(vm, check); barred != "" {
			barredFrom[barred] = append(barredFrom[barred], vm)
		}
	}
	for _, barred := range slices.Sorted(maps.Keys(barredFrom)) {
		nodes := strings.Split(barred, ", ")
		c.ArriveOnly("precheck refuses "+barred, slices.Sorted(slices.Values(barredFrom[barred])),
			func(h problem.HostID) bool { return !slices.Contains(nodes, c.nodes[h].name) })
	}
	for _, storage := range slices.Sorted(maps.Keys(disks)) {
		c.addStorage(storage, disks[storage])
	}
	c.Ledger.Count(export.Read, "migration prechecks", len(checked))
	unchecked, containers := 0, 0
	for vm, g := range c.guests {
		if g.kind == "lxc" {
			containers++
		} else if !checked[problem.VMID(vm)] {
			unchecked++
		}
	}
	c.Ledger.Count(export.Unchecked, "VMs' local disks and passthrough: add "+
		"`pvesh get /nodes/NODE/qemu/VMID/migrate --output-format json > migrate-VMID.json`", unchecked)
	c.Ledger.Count(export.Unchecked, "containers' local volumes, bind mounts and devices", containers)
}

// subject finds the guest of a precheck, which only the file's name tells.
func (c *cluster) subject(check apijson.Object) (vm problem.VMID, modelled bool) {
	ids := slices.DeleteFunc(guestID.FindAllString(filepath.Base(check.File), -1), func(id string) bool { return !c.seen["guest/"+id] })
	if len(ids) != 1 {
		check.Failf("a migration precheck does not say whose it is: put the ID of one guest of the export in the file's name, as in migrate-100.json")
		return 0, false
	}
	vm, modelled = c.vmIDs[ids[0]]
	return vm, modelled
}

// barredNodes lists the other nodes that a precheck rules out. Older releases name none for a VM that runs.
func (c *cluster) barredNodes(vm problem.VMID, check apijson.Object) string {
	allowed, refused := check.Get("allowed_nodes", "allowed-nodes"), check.Get("not_allowed_nodes", "not-allowed-nodes").Object()
	allowedNames := allowed.Words()
	var barred []string
	for _, n := range c.nodes {
		switch {
		case n.name == c.guests[vm].node:
		case allowed.Given() && !slices.Contains(allowedNames, n.name), !allowed.Given() && refused.Has(n.name):
			barred = append(barred, n.name)
		}
	}
	return strings.Join(barred, ", ")
}

// readDisks adds the sizes of a VM's local disks to those of their storage.
func (c *cluster) readDisks(vm problem.VMID, rows []apijson.Value, disks map[string]map[problem.VMID]int64) {
	for _, row := range rows {
		disk := row.Object()
		storage, _, managed := strings.Cut(disk.Get("volid").Text(), ":")
		cloudInit := disk.Get("is_cloudinit").True() || strings.Contains(disk.Get("volid").Text(), "cloudinit")
		if !managed || disk.Get("cdrom").True() && !cloudInit {
			c.Pin(vm, "VMs with a local CD image or a disk of their node")
			continue
		}
		c.Problem.VMs[vm].Ref["disks"] = "local"
		if !disk.Get("size").Given() && !cloudInit {
			c.Ledger.Count(export.Unchecked, "local disks whose size the precheck does not give", 1)
		}
		if disks[storage] == nil {
			disks[storage] = map[problem.VMID]int64{}
		}
		disks[storage][vm] += disk.Get("size").Whole()
	}
}

// addStorage makes a resource of a local storage. A node offers what is free there, and what its VMs hold.
func (c *cluster) addStorage(name string, sizes map[problem.VMID]int64) {
	free := c.freeSpace[name]
	if free == nil {
		c.Ledger.Name(export.Unchecked, "local storages whose free space the export does not give (it takes Datastore.Audit)", name)
		return
	}
	p := c.Problem
	p.Resources = append(p.Resources, problem.Resource{Name: "storage-" + name, Bytes: true})
	for id := range p.VMs {
		vm, size := &p.VMs[id], sizes[problem.VMID(id)]
		if vm.Demand = append(vm.Demand, size); vm.DemandWhenOn != nil {
			vm.DemandWhenOn = append(vm.DemandWhenOn, size)
		}
	}
	for h, held := range c.Loads(len(p.Resources) - 1) {
		host := &p.Hosts[h]
		host.Capacity, host.Overhead = append(host.Capacity, free[host.Name]+held), append(host.Overhead, 0)
	}
	c.Ledger.Notef(export.Assumed, "a local disk is copied to the storage of the same name, and takes and frees its full size")
}
