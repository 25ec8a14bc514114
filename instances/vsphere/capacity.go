package vsphere

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/problem"
)

// The policy for what the export does not give.
const (
	// usualRatio is the vCPUs a core where the export shows CPU use, and blindRatio where it does not.
	usualRatio, blindRatio = 4, 3
	// ratioGrowth is how far a cluster that is near or above those ratios may rise.
	ratioGrowth = 1.25
	// busyPercent is the CPU use that the default ratio must not be expected to pass.
	busyPercent = 80
	// usualEffective is the share of a host's memory that the hypervisor leaves to VMs.
	usualEffective = 0.95
	// leastStorageNodes is how many hosts a cluster needs to hold its own storage.
	leastStorageNodes = 3
	// unlistedMiB is more than a host's vCLS VMs take, which not every account can see.
	unlistedMiB = 512
)

// checkTotals compares vHost's totals with vInfo's rows. A host that runs more than is listed, as
// after a filtered export, keeps the difference and stays on.
func (im *importer) checkTotals() {
	if im.homeless > 0 {
		return
	}
	for _, h := range im.hosts {
		matches := func(sum size) bool {
			return (h.stated[cpu] == unknown || h.stated[cpu] == sum[cpu]) && (h.stated[memory] == unknown || h.stated[memory] == sum[memory])
		}
		extra := size{max(h.stated[cpu]-h.running[cpu], 0), max(h.stated[memory]-h.running[memory], 0)}
		switch {
		case h.stated == size{unknown, unknown}:
			im.ledger.Notef(export.Unchecked, `whether vInfo lists every VM: that takes the vHost columns "# vCPUs" and "vRAM"`)
		case matches(h.running) || matches(h.registered):
		case extra[memory] >= unlistedMiB || h.stated[memory] == unknown && extra[cpu] > 1:
			h.unlisted = true
			h.fixed.add(extra)
			h.running.add(extra)
			im.ledger.Name(export.Pinned, "hosts stay on, with room reserved, as vHost shows more running there than vInfo lists", h.name)
		default:
			im.ledger.Name(export.Assumed, "hosts whose totals in vHost differ from their VMs in vInfo go by vInfo", h.name)
		}
	}
}

// ratios returns the cluster's vCPUs a core today, and its default limit.
func (c *cluster) ratios() (today, limit float64) {
	var cores, vCPUs, busy float64
	measured := true
	for _, h := range c.hosts {
		if !inMaintenance(h) {
			cores, vCPUs, busy = cores+float64(h.cores), vCPUs+float64(h.fixed[cpu]), busy+h.usage*float64(h.cores)
			measured = measured && h.usage != unknown
		}
	}
	for _, v := range c.vms {
		if v.running {
			vCPUs += float64(v.size[cpu])
		}
	}
	today = vCPUs / max(cores, 1)
	limit = max(blindRatio, today*ratioGrowth)
	if measured {
		limit = max(usualRatio, today*ratioGrowth)
		if busy > 0 && vCPUs > 0 {
			limit = min(limit, busyPercent*vCPUs/busy)
		}
	}
	return today, max(1, math.Floor(limit*10)/10, math.Ceil(today*10)/10)
}

// addHosts sizes the hosts, by the user's ratios where those are not 0.
func (im *importer) addHosts(ratios []float64) {
	names := distinct(len(im.hosts), func(i int) (string, string) { return im.hosts[i].name, im.hosts[i].group.label })
	im.problem.Hosts = make([]problem.Host, len(im.hosts))
	im.ledger.Count(export.Read, "hosts", len(im.hosts))
	for _, c := range im.clusters {
		today, limit := c.ratios()
		ratio, effective := cmp.Or(ratios[cpu], limit), cmp.Or(c.effective, usualEffective)
		im.noteSizing(c, today, ratio, effective)
		for _, h := range c.hosts {
			vCPUs := export.Overcommitted(h.cores, ratio)
			if ratios[cpu] == 0 && h.running[cpu] > vCPUs && im.homeless == 0 {
				vCPUs = h.running[cpu]
				im.ledger.Name(export.Assumed, "hosts above their cluster's ratio may keep today's number of vCPUs", h.name)
			}
			usable := int64(float64(h.mib) * effective)
			hypervisor := (h.mib - usable) * mebibyte
			bytes := hypervisor + export.Overcommitted(usable*mebibyte, cmp.Or(ratios[memory], 1))
			im.problem.Hosts[h.id] = problem.Host{
				Name: names[h.id], Cost: 1, State: h.state, KeepOn: h.unlisted,
				Capacity: []int64{vCPUs, bytes},
				Overhead: []int64{min(h.fixed[cpu], vCPUs), min(hypervisor+h.fixed[memory]*mebibyte, bytes)},
				Labels:   ref("cluster", c.label, "datacenter", h.datacenter, "fault-domain", h.faultDomain),
				Ref:      ref("name", h.name, "vcenter", h.vCenter),
			}
			im.ledger.Describe(h.id, export.Machine{Model: h.model, Size: []int64{h.cores, h.mib * mebibyte}})
			switch h.state {
			case problem.Drain:
				im.ledger.Name(export.Assumed, "hosts in maintenance mode end empty", h.name)
			case problem.Cordoned:
				im.ledger.Name(export.Assumed, "hosts in quarantine mode take no VM", h.name)
			}
		}
		im.keepStorage(c)
	}
	if ratios[cpu] == 0 {
		im.ledger.Notef(export.Assumed, "the vCPU ratio is a default: set yours with --overcommit cpu=N")
	}
	if ratios[memory] != 0 {
		im.ledger.Notef(export.Assumed, "memory is overcommitted %g to 1", ratios[memory])
	}
}

func (im *importer) noteSizing(c *cluster, today, ratio, effective float64) {
	if len(c.hosts) == 0 {
		im.ledger.Name(export.Assumed, "clusters have VMs but no host in vHost, so those VMs fit nowhere", c.label)
		return
	}
	origin := "from vCluster"
	if c.effective == 0 {
		origin = "a default"
	}
	im.ledger.Notef(export.Assumed, "%s: up to %g vCPUs a core (%.1f today); the hypervisor takes %s of memory (%s)",
		c.label, ratio, today, fmt.Sprintf("%.1f%%", 100*(1-effective)), origin)
}

// keepStorage keeps on the hosts that hold the cluster's data, as the export does not show whether
// it would fit on fewer. With the allowance, only the largest few stay.
func (im *importer) keepStorage(c *cluster) {
	nodes := slices.DeleteFunc(slices.Clone(c.hosts), func(h *host) bool { return !h.storage })
	slices.SortStableFunc(nodes, func(a, b *host) int { return cmp.Or(cmp.Compare(a.state, b.state), cmp.Compare(b.mib, a.mib)) })
	for i, h := range nodes {
		modelled := &im.problem.Hosts[h.id]
		modelled.Ref["storage"] = "shared"
		switch {
		case !im.options.Allows(storageNodes):
			modelled.KeepOn = true
			im.ledger.Name(export.Pinned, "hosts stay on, as they hold their cluster's storage (--allow "+storageNodes+" lets them go)", h.name)
		case i < leastStorageNodes:
			modelled.KeepOn = true
			im.ledger.Name(export.Pinned, "hosts stay on, as a cluster's own storage needs three", h.name)
		default:
			im.ledger.Notef(export.Unchecked, "whether a cluster's data fits on the storage nodes that stay")
		}
	}
}
