package vsphere

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/internal/table"
	"github.com/stowage-solver/stowage/problem"
)

type vm struct {
	id problem.VMID
	place
	name, objectID    string
	size              size
	running, template bool
	// suspended VMs hold nothing, but must resume on a processor like the one that they left.
	suspended bool
	// evc is the least EVC mode that the VM needs, if the export says.
	evc                  string
	ruleKinds, ruleNames []string
	// pin says why the VM cannot move, as it reads on from a number.
	pin   string
	host  *host
	group *cluster
}

var (
	// vCLS VMs belong to vCenter, which moves or replaces them when a host enters maintenance mode.
	vCLS = regexp.MustCompile(`(?i)^vCLS(-[0-9a-f-]{8,}| \(\d+\))?$`)
	// The controller VMs of Nutanix, HyperFlex and SimpliVity serve their own host's disks.
	storageController = regexp.MustCompile(`(?i)^(NTNX-.*-CVM$|stCtlVM-|OmniStackVC-)`)
	ruleKindHeadings  = []string{"Cluster rule(s)", "ClusterRule"}
)

func (im *importer) readVMs() {
	seen := map[[2]string]bool{}
	for _, t := range im.tabs[vInfo] {
		name, id, placeOf := t.need("VM", "VMName", "Name"), t.column("VM ID", "ObjectID"), t.places("Cluster")
		vCPUs, mib := t.counts(t.need("CPUs")), t.counts(t.need("Memory", "Memory MiB", "Memory MB"))
		hostName, power := t.column("Host"), t.column("Powerstate")
		template, placeholder := t.column("Template"), t.column("SRM Placeholder")
		kinds, names := t.column(ruleKindHeadings...), t.column("Cluster rule name(s)", "ClusterRuleName")
		evc, pinOf := t.column("min Required EVC Mode Key"), t.pins()
		if slices.ContainsFunc(im.hosts, func(h *host) bool { return h.clusterUnknown }) {
			t.need("Cluster")
		}
		if power < 0 {
			im.ledger.Notef(export.Assumed, `every VM is on, as vInfo has no column "Powerstate"`)
		}
		for i, row := range t.Rows {
			v := &vm{
				name: t.filled(row, name), objectID: t.Text(row, id), place: placeOf(row), size: size{vCPUs[i], mib[i]},
				template: t.Bool(row, template), evc: evcMode(row.Cell(evc)), pin: pinOf(row),
				ruleKinds: list(row.Cell(kinds)), ruleNames: list(t.Text(row, names)),
			}
			v.running, v.suspended = t.power(row, power)
			v.running = v.running && !v.template
			v.host = im.hostAt(row.Cell(hostName), v.place)
			if t.Bool(row, placeholder) {
				im.ledger.Name(export.Skipped, "SRM placeholders, which are not workloads", v.name)
				continue
			}
			key := [2]string{v.vCenter + "\n" + v.name + "\n" + row.Cell(hostName), v.objectID}
			switch {
			case min(v.size[cpu], v.size[memory]) == unknown && !v.template:
				t.Fail(row.Line, -1, `VM %.60q needs a number in "CPUs" and in "Memory"`, v.name)
			case v.objectID != "" && seen[key]:
				t.Fail(row.Line, name, "VM %.60q is listed twice, with the same VM ID: remove one row", v.name)
			}
			seen[key] = true
			im.admit(v)
		}
	}
}

func (t tab) power(row table.Row, column int) (running, suspended bool) {
	state := table.Key(row.Cell(column))
	switch {
	case column < 0 || state == "poweredon" || state == "on":
		return true, false
	case state != "poweredoff" && state != "off" && state != "suspended":
		t.Fail(row.Line, column, "%.40q is not poweredOn, poweredOff or suspended", row.Cell(column))
	}
	return false, state == "suspended"
}

// pins returns what tells why a row's VM cannot move, or "".
func (t tab) pins() func(table.Row) string {
	tolerance, connection := t.column("FT State", "FaultToleranceState"), t.column("Connection state")
	passthrough, latency := t.column("Fixed Passthru HotPlug", "FixedPassthruHotPlugEnabled"), t.column("Latency Sensitivity")
	return func(row table.Row) string {
		oneOf := func(column int, keys ...string) bool { return slices.Contains(keys, table.Key(row.Cell(column))) }
		switch {
		case !oneOf(connection, "", "connected"):
			return "VMs that vCenter cannot reach"
		case !oneOf(tolerance, "", "notconfigured"):
			return "VMs with Fault Tolerance"
		case t.Bool(row, passthrough):
			return "VMs with a passthrough device"
		case oneOf(latency, "high", "3"): // Some versions write the setting's number.
			return "VMs of high latency sensitivity, which hold cores of their own"
		}
		return ""
	}
}

// admit counts a row towards its host's totals, and keeps it if it is a VM to place.
func (im *importer) admit(v *vm) {
	if h := v.host; h != nil {
		h.registered.add(v.size)
		if v.running {
			h.running.add(v.size)
		}
	}
	switch {
	case vCLS.MatchString(v.name):
		im.ledger.Count(export.Skipped, "vCLS VMs, which vCenter places itself", 1)
	case v.host != nil && storageController.MatchString(v.name):
		v.host.storage = true
		v.host.fixed.add(v.size)
		im.ledger.Name(export.Read, "storage controller VMs, as their hosts' overhead", v.name)
	default:
		if v.host == nil {
			im.homeless++
		}
		v.id = problem.VMID(len(im.vms))
		im.vms = append(im.vms, v)
	}
}

// readDevices pins the VMs whose devices tie them to a host.
func (im *importer) readDevices() {
	named := map[string][]*vm{}
	for _, v := range im.vms {
		named[v.name] = append(named[v.name], v)
	}
	pinWhere := func(t tab, reason string, tied func(table.Row) bool) {
		name, id, placeOf := t.column("VM", "VMName"), t.column("VM ID", "ObjectID"), t.places("Cluster")
		for _, row := range t.Rows {
			for _, v := range named[row.Cell(name)] {
				if tied(row) && v.agrees(placeOf(row)) && (row.Cell(id) == "" || v.objectID == "" || row.Cell(id) == v.objectID) {
					v.pin = cmp.Or(v.pin, reason)
				}
			}
		}
	}
	for _, t := range im.tabs[vDisk] {
		bus := t.column("Shared Bus")
		pinWhere(t, "VMs with a disk on a shared bus", func(row table.Row) bool {
			return !slices.Contains([]string{"", "nosharing", "0"}, table.Key(row.Cell(bus)))
		})
	}
	for _, t := range im.tabs[vUSB] {
		connected := t.column("Connected")
		pinWhere(t, "VMs with a USB device", func(row table.Row) bool { return t.Bool(row, connected) })
	}
}

// counted reports whether the VM takes its size.
func (im *importer) counted(v *vm) bool {
	return v.running || im.options.CountPoweredOff && !v.template
}

func (im *importer) addVMs() {
	p := im.problem
	names := distinct(len(im.vms), func(i int) (string, string) {
		return im.vms[i].name, cmp.Or(im.vms[i].objectID, im.vms[i].cluster)
	})
	p.VMs, p.Current = make([]problem.VM, len(im.vms)), make([]problem.HostID, len(im.vms))
	nothing := make([]int64, len(p.Resources))
	for i, v := range im.vms {
		full := []int64{v.size[cpu], v.size[memory] * mebibyte}
		p.VMs[i] = problem.VM{Name: names[i], Demand: full, Ref: ref("name", v.name, "id", v.objectID)}
		switch {
		case v.running:
			im.ledger.Count(export.Read, "running VMs", 1)
		case v.template:
			p.VMs[i].Demand = nothing
			im.ledger.Count(export.Read, "templates, which take no room but leave a host that goes", 1)
		case im.counted(v):
			im.ledger.Count(export.Read, "powered-off or suspended VMs, at their full size", 1)
		default:
			p.VMs[i].Demand, p.VMs[i].DemandWhenOn = nothing, full
			im.ledger.Count(export.Read, "powered-off or suspended VMs, which take no room but leave a host that goes", 1)
		}
		p.Current[i] = problem.NoHost
		if v.host != nil {
			p.Current[i] = v.host.id
		} else {
			im.ledger.Name(export.Assumed, "VMs name no host that vHost lists in their cluster, and are sized as new", names[i])
		}
	}
	if im.homeless > 0 {
		p.NoPlan = fmt.Sprintf("%d of %d VMs name no host that vHost lists in their cluster, as happens when an export is anonymised",
			im.homeless, len(im.vms))
	}
}

// evcMode returns a cell's EVC mode, such as intel-broadwell, or "".
func evcMode(cell string) string {
	if table.IsBlank(cell) || slices.Contains([]string{"disabled", "none"}, table.Key(cell)) {
		return ""
	}
	return strings.ToLower(cell)
}
