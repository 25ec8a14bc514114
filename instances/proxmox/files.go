package proxmox

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/instances/internal/apijson"
	"github.com/stowage-solver/stowage/internal/source"
)

type node struct {
	row                   apijson.Value
	name, status, haState string
	threads, memory, used int64
}

type guest struct {
	row                                         apijson.Value
	kind, id, name, node, status, lock, haState string
	// cpus may be a fraction for a container, and busy is the share of them in use.
	cpus, busy float64
	// resident is the memory that the node holds for the guest, or 0 if the export does not say.
	memory, resident int64
	template         bool
	tags             []string
}

func (g *guest) stopped() bool { return g.status == "stopped" }

// section is an HA rule, group or resource, from JSON or from a .cfg file.
type section struct {
	file, kind, name string
	settings         map[string]string
}

func (s section) on(key string) bool { return s.settings[key] == "1" || s.settings[key] == "true" }

var haSettings = []string{"resources", "nodes", "affinity", "strict", "disable", "restricted", "nofailback", "failback", "group", "state"}

func (c *cluster) readFile(file source.File) error {
	isJSON := apijson.Starts(file.Head)
	switch {
	case file.Blank():
		c.Ledger.Name(export.Skipped, "empty files", filepath.Base(file.Name))
		return nil
	case !isJSON && !configStart.Match(file.Head):
		if filepath.Ext(file.Name) == ".json" {
			return source.Errorf(file.Name, 1, "this is not JSON: give pvesh the option --output-format json")
		}
		c.Ledger.Name(export.Skipped, "files that are no part of a Proxmox VE export", filepath.Base(file.Name))
		return nil
	}
	data, err := file.Bytes()
	if err != nil {
		return err
	}
	if !isJSON {
		return c.readConfig(file.Name, source.String(data))
	}
	for _, document := range c.json.Documents(file.Name, source.Text(data)) {
		c.readDocument(document)
	}
	return c.json.Err
}

func (c *cluster) readDocument(document apijson.Value) {
	if document.IsObject() && document.Object().Has("data") {
		document = document.Object().Get("data")
	}
	switch {
	case !document.Given():
		document.Failf("the reply has no data, so the request failed: check the token's permissions")
	case document.IsList():
		rows := document.Items()
		c.emptyList = c.emptyList || len(rows) == 0
		for _, row := range rows {
			c.readRow(row.Object())
		}
	case document.Object().Has("local_disks", "local_resources", "allowed_nodes", "allowed-nodes", "running"):
		c.prechecks = append(c.prechecks, document.Object())
	default:
		c.Ledger.Name(export.Skipped, "files that are no part of a Proxmox VE export", filepath.Base(document.File))
	}
}

func (c *cluster) readRow(row apijson.Object) {
	switch kind := row.Get("type").Text(); {
	case row.Has("sid"):
		kind, id, _ := strings.Cut(row.Get("sid").Text(), ":")
		c.readSection(row, kind, id)
	case row.Has("rule"):
		c.readSection(row, kind, row.Get("rule").Text())
	case row.Has("group") && row.Has("nodes"):
		c.readSection(row, "group", row.Get("group").Text())
	case kind == "node":
		c.readNode(row)
	case kind == "qemu" || kind == "lxc":
		c.readGuest(row, kind)
	case kind == "storage" && !row.Get("shared").True() && row.Get("maxdisk").Whole() > 0:
		name := row.Get("storage").Text()
		if c.freeSpace[name] == nil {
			c.freeSpace[name] = map[string]int64{}
		}
		c.freeSpace[name][row.Get("node").Text()] = max(0, row.Get("maxdisk").Whole()-row.Get("disk").Whole())
		fallthrough
	default:
		c.Ledger.Count(export.Skipped, "rows of storage, pools, networks and other things that are not nodes or guests", 1)
	}
}

func (c *cluster) readNode(row apijson.Object) {
	n := node{
		row: row.Value, name: row.Get("node").Text(), status: row.Get("status").Text(), haState: row.Get("hastate").Text(),
		threads: row.Get("maxcpu").Whole(), memory: row.Get("maxmem").Whole(), used: row.Get("mem").Whole(),
	}
	if n.status == "" && (row.Get("uptime").Whole() > 0 || n.memory > 0 && !row.Has("uptime")) {
		n.status = "online" // Old releases give no status.
	}
	c.claim(row, "node", n.name)
	c.nodes = append(c.nodes, n)
}

func (c *cluster) readGuest(row apijson.Object, kind string) {
	g := guest{
		row: row.Value, kind: kind, id: cmp.Or(row.Get("vmid").Text(), strings.TrimPrefix(row.Get("id").Text(), kind+"/")),
		name: row.Get("name").Text(), node: row.Get("node").Text(), status: row.Get("status").Text(),
		lock: row.Get("lock").Text(), haState: row.Get("hastate").Text(),
		memory: row.Get("maxmem").Whole(), resident: row.Get("memhost").Whole(),
		template: row.Get("template").True(), tags: row.Get("tags").Words(),
	}
	g.cpus, _ = row.Get("maxcpu").Number()
	g.busy, _ = row.Get("cpu").Number()
	c.claim(row, "guest", g.id)
	c.guests = append(c.guests, g)
}

// claim makes sure that a node or guest has an identifier, and only one row.
func (c *cluster) claim(row apijson.Object, what, id string) {
	switch {
	case id == "":
		row.Failf("this %s has no identifier", what)
	case c.seen[what+"/"+id]:
		row.Failf("%s %q is listed twice: give one export of one cluster", what, id)
	}
	c.seen[what+"/"+id] = true
}

func (c *cluster) readSection(row apijson.Object, kind, name string) {
	s := section{row.File, kind, name, map[string]string{}}
	for _, key := range haSettings {
		s.settings[key] = row.Get(key).Text()
	}
	c.sections = append(c.sections, s)
}

// readConfig reads rules.cfg, groups.cfg or resources.cfg: a line "kind: name", then a setting a line.
func (c *cluster) readConfig(file, text string) error {
	var settings map[string]string
	for i, line := range strings.Split(text, "\n") {
		words := strings.Fields(line)
		if len(words) == 0 || strings.HasPrefix(words[0], "#") {
			continue
		}
		if strings.Contains(words[0], ":") {
			kind, name, _ := strings.Cut(strings.TrimSpace(line), ":")
			settings = map[string]string{}
			c.sections = append(c.sections, section{file, kind, strings.TrimSpace(name), settings})
			continue
		}
		if settings == nil {
			return source.Errorf(file, i+1, "expected the start of a section, such as node-affinity: NAME")
		}
		// A setting without a value is a switch that is on.
		settings[words[0]] = cmp.Or(strings.Join(words[1:], " "), "1")
	}
	return nil
}
