// Package proxmox reads a Proxmox VE cluster from /cluster/resources and, if they are given, its HA
// rules and its guests' migration prechecks.
package proxmox

import (
	"regexp"
	"slices"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/instances/internal/apijson"
	"github.com/stowage-solver/stowage/instances/internal/fleet"
	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/problem"
)

const (
	resourcesCommand = "pvesh get /cluster/resources --output-format json"
	bareQuorum       = "bare-quorum"
)

// Allowances lists what [export.Options.Allow] may name.
func Allowances() []string { return []string{bareQuorum} }

var (
	jsonStart = regexp.MustCompile(`^\s*(\[|\{\s*"(data|success|message|status|running|has-dbus-vmstate|local_disks|allowed[-_]nodes)"\s*:)`)
	jsonMark  = regexp.MustCompile(`"id"\s*:\s*"(qemu|lxc|node|storage)\\?/|"type"\s*:\s*"(qemu|lxc|node|node-affinity|resource-affinity)"|` +
		`"(local_disks|allowed[-_]nodes|vmid)"\s*:|"sid"\s*:\s*"(vm|ct):`)
	configStart = regexp.MustCompile(`^(\s*#.*\n)*\s*(node-affinity|resource-affinity|group|vm|ct): *\S+[ \t\r]*(\n|$)`)
	configMark  = regexp.MustCompile(`^(\s*#.*\n)*\s*(node|resource)-affinity: *\S`)
)

// Recognize reports whether the files are meant as an export of Proxmox VE.
func Recognize(files []source.File) bool {
	return slices.ContainsFunc(files, func(f source.File) bool {
		return jsonStart.Match(f.Head) && jsonMark.Match(f.Head) || configMark.Match(f.Head)
	})
}

// Read makes a problem of an export. It tells the files apart by content.
func Read(files []source.File, o export.Options) (*problem.Problem, *export.Ledger, error) {
	if err := fleet.CheckRatios(o.Overcommit, "cpu", "memory"); err != nil {
		return nil, nil, err
	}
	c := &cluster{
		Builder: fleet.New(export.Proxmox, problem.Resource{Name: "cpu", Scale: milli}, problem.Resource{Name: "memory", Bytes: true}),
		options: o, seen: map[string]bool{}, hostIDs: map[string]problem.HostID{}, vmIDs: map[string]problem.VMID{},
		freeSpace: map[string]map[string]int64{},
	}
	for _, file := range files {
		if err := c.readFile(file); err != nil {
			return nil, nil, err
		}
	}
	if err := c.build(files[0].Name); err != nil {
		return nil, nil, err
	}
	return c.Problem, c.Ledger, nil
}

// cluster is what the files say, and the problem that is made of it.
type cluster struct {
	fleet.Builder
	options export.Options
	json    apijson.Reader

	// Once built, nodes and guests hold only those of the problem, in its order.
	nodes     []node
	guests    []guest
	sections  []section
	prechecks []apijson.Object
	// freeSpace has the free bytes of each local storage, by its name and then by node.
	freeSpace map[string]map[string]int64
	// seen has the nodes and guests that have a row, as node/NAME and guest/ID.
	seen map[string]bool
	// emptyList says that some list had no rows, as that of the HA rules may.
	emptyList bool

	hostIDs map[string]problem.HostID
	vmIDs   map[string]problem.VMID
}

func (c *cluster) build(file string) error {
	votes := len(c.nodes)
	if votes == 0 {
		return source.Errorf(file, 0, "the export lists no nodes: add the output of `%s`, without --type", resourcesCommand)
	}
	offline := c.addHosts()
	if c.json.Err == nil && len(c.nodes) == 0 {
		return source.Errorf(file, 0, "none of the %d nodes is online", votes)
	}
	c.addGuests(offline)
	if c.json.Err == nil && len(c.guests) == 0 {
		return source.Errorf(file, 0, "the export has no guests on an online node, templates aside: "+
			"Proxmox VE leaves out those on which the user lacks VM.Audit, so run `%s` as root", resourcesCommand)
	}
	if c.json.Err != nil {
		return c.json.Err
	}
	c.setCapacities()
	c.keepGuestsWithinNodes()
	c.applyPrechecks()
	c.applyTags()
	if err := c.applyHA(); err != nil {
		return err
	}
	c.keepQuorum(votes)
	c.Ledger.Notef(export.Unchecked, "CPU models, bridges, replication jobs, the nodes that Ceph needs, and guests hidden for lack of VM.Audit")
	return c.json.Err
}
