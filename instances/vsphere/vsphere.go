// Package vsphere reads RVTools exports of VMware vSphere: a workbook, or its tabs as CSV files.
package vsphere

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/instances/internal/overcommit"
	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/problem"
)

// The resources, by index.
const (
	cpu = iota
	memory
)

const mebibyte = 1 << 20

// storageNodes is the allowance to give up hosts that hold a share of their cluster's storage.
const storageNodes = "storage-nodes"

// Allowances lists what [export.Options.Allow] can allow.
func Allowances() []string { return []string{storageNodes} }

type importer struct {
	options  export.Options
	ledger   *export.Ledger
	problem  *problem.Problem
	tabs     map[string][]tab
	hosts    []*host
	named    map[string][]*host // by folded name
	clusters []*cluster
	// vms are those of the problem, in its order.
	vms []*vm
	// homeless counts the VMs that name no known host.
	homeless int
}

// Read turns an export into a problem in which each VM stays in its cluster. Every host has the
// label "cluster", with a value that no other cluster has.
func Read(files []source.File, o export.Options) (*problem.Problem, *export.Ledger, error) {
	tabs, err := readTabs(files)
	if err != nil {
		return nil, nil, err
	}
	p := &problem.Problem{Platform: export.VSphere, Resources: []problem.Resource{cpu: {Name: "cpu"}, memory: {Name: "memory", Bytes: true}}}
	ratios, err := overcommit.Ratios(p, o)
	if err != nil {
		return nil, nil, err
	}
	im := &importer{options: o, ledger: &export.Ledger{}, problem: p, tabs: tabs, named: map[string][]*host{}}
	for _, step := range []func(){im.readHosts, im.readVMs, im.formClusters, im.readClusters, im.readDevices, im.readDatastores} {
		step()
		if err := im.err(); err != nil {
			return nil, nil, err
		}
	}
	if len(im.vms) == 0 {
		return nil, nil, source.Errorf(tabs[vInfo][0].File, 0, "vInfo lists no VM to place, only system VMs and placeholders")
	}
	im.checkTotals()
	im.addHosts(ratios)
	im.addVMs()
	im.addRules(ratios)
	im.account()
	return p, im.ledger, nil
}

func (im *importer) err() error {
	for _, name := range tabsRead {
		for _, t := range im.tabs[name] {
			if t.Err != nil {
				return t.Err
			}
		}
	}
	return nil
}

// account adds what is left to say to the ledger.
func (im *importer) account() {
	for _, name := range []string{vInfo, vHost} {
		for _, t := range im.tabs[name] {
			for _, line := range t.Remarks {
				im.ledger.Name(export.Skipped, "rows of totals and remarks", fmt.Sprintf("%s row %d", name, line))
			}
		}
	}
	im.ledger.Notef(export.Unchecked, "whether each host sees a VM's datastores and networks; VM-to-host (licence) rules; "+
		"PCI passthrough and vGPU; reservations and HA admission control")
	var lacking []string
	for _, name := range []string{vDisk, vUSB, vDatastore} {
		if im.tabs[name] == nil {
			lacking = append(lacking, map[string]string{vDisk: "shared disks", vUSB: "USB devices", vDatastore: "vSAN"}[name]+" (tab "+name+")")
		}
	}
	if slices.ContainsFunc(im.tabs[vInfo], func(t tab) bool { return t.column(ruleKindHeadings...) < 0 }) {
		lacking = append(lacking, `affinity rules (vInfo column "Cluster rule(s)")`)
	}
	if slices.ContainsFunc(im.tabs[vHost], func(t tab) bool { return t.column("in Maintenance Mode") < 0 }) {
		lacking = append(lacking, `maintenance mode (vHost column "in Maintenance Mode")`)
	}
	for _, what := range lacking {
		im.ledger.Name(export.Unchecked, "things that this export leaves out", what)
	}
}

// distinct returns the names, with each one's qualifier added where two clash, and a number if they still do.
func distinct(count int, name func(int) (name, qualifier string)) []string {
	uses := make(map[string]int, count)
	for i := range count {
		plain, _ := name(i)
		uses[plain]++
	}
	names, tried := make([]string, count), map[string]int{}
	for i := range names {
		plain, qualifier := name(i)
		names[i] = plain
		if uses[plain] == 1 {
			continue
		}
		for suffix := qualifier; uses[names[i]] > 0; suffix = "" {
			if suffix == "" {
				tried[plain]++
			}
			names[i] = fmt.Sprintf("%s (%s)", plain, cmp.Or(suffix, fmt.Sprint(tried[plain])))
		}
		uses[names[i]] = 1
	}
	return names
}

// ref returns the pairs of key and value that have a value.
func ref(pairs ...string) map[string]string {
	filled := map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			filled[pair[0]] = pair[1]
		}
	}
	return filled
}
