package vsphere

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/internal/table"
	"github.com/stowage-solver/stowage/problem"
)

// size is vCPUs and MiB.
type size [2]int64

func (s *size) add(other size) {
	s[cpu] += other[cpu]
	s[memory] += other[memory]
}

type host struct {
	id problem.HostID
	place
	name, faultDomain, model string
	cores, threads, mib      int64
	// usage is the percentage of its CPU in use, or unknown.
	usage     float64
	state     problem.HostState
	processor processor
	// evc is the cluster's EVC mode, if it has one.
	evc string
	// stated is what vHost says runs here, and either part may be unknown. The sums of vInfo's rows
	// are running and registered.
	stated, running, registered size
	// fixed is what runs here, is no VM of the problem, and goes with the host.
	fixed size
	// unlisted says that VMs run here which vInfo does not show.
	unlisted bool
	// storage says that the host's disks hold a share of the cluster's data.
	storage bool
	// clusterUnknown says that vHost has no column for it.
	clusterUnknown bool
	group          *cluster
}

// cluster is the hosts between which VMs can move. A standalone host is a cluster of its own.
type cluster struct {
	place
	label string
	hosts []*host
	vms   []*vm
	// effective is the share of memory that the hypervisor leaves to VMs, or 0 if that is unknown.
	effective float64
}

func (im *importer) readHosts() {
	for _, t := range im.tabs[vHost] {
		name, placeOf := t.need("Host", "Name"), t.places("Cluster")
		cores, mib := t.cores(), t.counts(t.need("# Memory", "MemorySize", "# Memory MiB", "# Memory MB"))
		vCPUs, vRAM := t.counts(t.column("# vCPUs", "vCPUs")), t.counts(t.column("vRAM"))
		usage := t.Numbers(t.column("CPU usage %", "OverallCpuUsage"), true)
		threaded, domain := t.column("HT Active"), t.column("vSAN Fault Domain Name")
		maintenance, quarantine := t.column("in Maintenance Mode"), t.column("in Quarantine Mode")
		model, evc, maxEVC := t.column("CPU Model"), t.column("Current EVC", "CurrentEVCModeKey"), t.column("Max EVC", "MaxEVCModeKey")
		clusterUnknown := t.column("Cluster") < 0
		for i, row := range t.Rows {
			h := &host{
				id: problem.HostID(len(im.hosts)), name: t.filled(row, name), place: placeOf(row), faultDomain: t.Text(row, domain),
				cores: cores[i], threads: cores[i], mib: mib[i], usage: unknown, stated: size{vCPUs[i], vRAM[i]},
				processor: processorOf(row.Cell(maxEVC), row.Cell(model)), evc: evcMode(row.Cell(evc)), clusterUnknown: clusterUnknown,
				model: row.Cell(t.column("Model")),
			}
			if usage[i].Known() {
				h.usage = usage[i].Float()
			}
			if t.Bool(row, threaded) {
				h.threads *= 2
			}
			switch {
			case t.Bool(row, maintenance):
				h.state = problem.Drain
			case t.Bool(row, quarantine):
				h.state = problem.Cordoned
			}
			key := table.Fold(h.name)
			switch {
			case h.cores <= 0 || h.mib <= 0:
				t.Fail(row.Line, -1, `host %.60q needs a number above 0 in "# Cores" and in "# Memory"`, h.name)
			case slices.ContainsFunc(im.named[key], func(other *host) bool { return other.place == h.place }):
				t.Fail(row.Line, name, "host %.60q is listed twice: give each vCenter's export once", h.name)
			}
			im.hosts, im.named[key] = append(im.hosts, h), append(im.named[key], h)
		}
	}
}

// cores reads each host's physical cores. "# CPU" counts sockets.
func (t tab) cores() []int64 {
	sockets, each := t.column("# CPU", "NumCpu"), t.column("Cores per CPU")
	if t.column("# Cores", "NumCpuCores") >= 0 || sockets < 0 || each < 0 {
		return t.counts(t.need("# Cores", "NumCpuCores"))
	}
	cores := t.counts(sockets)
	for i, perSocket := range t.counts(each) {
		cores[i] = min(max(cores[i], 0), 1<<16) * min(perSocket, 1<<16)
	}
	return cores
}

// hostAt returns the one host that a VM's row can mean, or nil.
func (im *importer) hostAt(name string, at place) *host {
	var found *host
	for _, h := range im.named[table.Fold(name)] {
		if !h.agrees(at) {
			continue
		}
		if found != nil {
			return nil
		}
		found = h
	}
	if found != nil && found.clusterUnknown {
		found.datacenter, found.cluster = cmp.Or(found.datacenter, at.datacenter), cmp.Or(found.cluster, at.cluster)
	}
	return found
}

func (im *importer) formClusters() {
	byName := map[string][]*cluster{}
	find := func(at place, same func(place) bool) *cluster {
		key := table.Fold(at.cluster)
		if i := slices.IndexFunc(byName[key], func(c *cluster) bool { return same(c.place) }); i >= 0 {
			return byName[key][i]
		}
		c := &cluster{place: at, label: at.cluster}
		im.clusters, byName[key] = append(im.clusters, c), append(byName[key], c)
		return c
	}
	for _, h := range im.hosts {
		if h.cluster == "" {
			h.group = &cluster{place: h.place, label: h.name}
			im.clusters = append(im.clusters, h.group)
			im.ledger.Name(export.Assumed, "hosts in no cluster keep their VMs and take no others", h.name)
		} else {
			h.group = find(h.place, func(at place) bool { return at == h.place })
		}
		h.group.hosts = append(h.group.hosts, h)
	}
	for _, v := range im.vms {
		switch {
		case v.host != nil:
			v.group = v.host.group
		case v.cluster != "":
			v.group = find(v.place, v.agrees)
		default:
			im.ledger.Name(export.Assumed, "VMs with neither a known host nor a cluster may go anywhere", v.name)
			continue
		}
		v.group.vms = append(v.group.vms, v)
	}
	labels := distinct(len(im.clusters), func(i int) (string, string) {
		c := im.clusters[i]
		return c.label, strings.TrimSpace(c.vCenter + " " + c.datacenter)
	})
	for i, c := range im.clusters {
		c.label = labels[i]
	}
}

// readClusters takes the hypervisor's share of memory from vCluster.
func (im *importer) readClusters() {
	for _, t := range im.tabs[vCluster] {
		placeOf := t.places("Name", "Cluster")
		total, effective := t.counts(t.column("TotalMemory")), t.counts(t.column("Effective Memory"))
		hosts, effectiveHosts := t.counts(t.column("NumHosts")), t.counts(t.column("numEffectiveHosts"))
		for i, row := range t.Rows {
			// Effective memory leaves out whole hosts that are down or in maintenance.
			at, share := placeOf(row), float64(effective[i])/float64(total[i])
			if at.cluster == "" || effective[i] <= 0 || share < 0.5 || share > 1 || effectiveHosts[i] != unknown && effectiveHosts[i] < hosts[i] {
				continue
			}
			for _, c := range im.clusters {
				if c.cluster != "" && c.agrees(at) && !slices.ContainsFunc(c.hosts, inMaintenance) {
					c.effective = min(share, cmp.Or(c.effective, 1))
				}
			}
		}
	}
}

func inMaintenance(h *host) bool { return h.state == problem.Drain }

// readDatastores finds the hosts of vSAN datastores.
func (im *importer) readDatastores() {
	for _, t := range im.tabs[vDatastore] {
		kind, hosts, placeOf := t.column("Type"), t.column("Hosts"), t.places()
		for _, row := range t.Rows {
			if table.Key(row.Cell(kind)) != "vsan" {
				continue
			}
			for _, name := range list(row.Cell(hosts)) {
				if h := im.hostAt(name, placeOf(row)); h != nil {
					h.storage = true
				}
			}
		}
	}
	for _, h := range im.hosts {
		h.storage = h.storage || h.faultDomain != ""
	}
}

// list splits a cell that holds several values.
func list(cell string) []string {
	var items []string
	for item := range strings.FieldsFuncSeq(cell, func(r rune) bool { return r == ',' || r == ';' || r == '\n' }) {
		if item = strings.Join(strings.Fields(item), " "); item != "" {
			items = append(items, item)
		}
	}
	return items
}
