package taskfile

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stowage-solver/stowage/batch"
	"github.com/stowage-solver/stowage/internal/document"
	"github.com/stowage-solver/stowage/internal/suggest"
)

// decoder reads YAML or JSON. Its first error sticks.
type decoder struct {
	*builder
	err error
}

// object is a map whose keys are all known.
type object struct {
	document.Node
	values map[string]document.Node
}

func readDocument(file, text string) (*batch.Workload, error) {
	root, err := document.Parse(file, text)
	if err != nil {
		return nil, err
	}
	d := &decoder{builder: newBuilder()}
	if slices.ContainsFunc(root.Fields(nil), func(f document.Field) bool { return f.Key.Text() == "vms" }) {
		return nil, root.Errorf("a file of tasks lists its vms under each host; if this is a problem file, use stowage solve")
	}
	top := d.object(root, "version", "tasks", "hosts")
	if d.number(top, "version", 1) != 1 {
		d.fail(top.values["version"], "this release reads only version 1")
	}
	d.each(top, "tasks", func(item document.Node) {
		o := d.object(item, "name", "count", "cores", "seconds")
		d.need(o, "cores", "seconds")
		g, task := d.group(o), batch.Task{Cores: d.whole(o, "cores", 0, 0), Seconds: d.seconds(o)}
		if d.err == nil {
			d.blame(item, d.addTasks(g, task))
		}
	})
	d.each(top, "hosts", d.host)
	if d.err != nil {
		return nil, d.err
	}
	return &d.Workload, nil
}

func (d *decoder) host(item document.Node) {
	o := d.object(item, "name", "count", "cores", "busy_watts", "idle_watts", "speed", "vms")
	d.need(o, "cores", "busy_watts", "idle_watts")
	host := batch.Host{Cores: d.whole(o, "cores", 1, 0), BusyWatts: d.number(o, "busy_watts", 0), IdleWatts: d.number(o, "idle_watts", 0)}
	g, speed := d.group(o), d.number(o, "speed", 1)
	var vms []vmGroup
	d.each(o, "vms", func(item document.Node) {
		vm := d.object(item, "name", "count", "cores", "speed")
		d.need(vm, "name", "cores")
		vms = append(vms, vmGroup{d.group(vm), d.whole(vm, "cores", 1, 0), d.number(vm, "speed", speed)})
	})
	if _, divided := o.values["vms"]; !divided {
		vms = []vmGroup{{group{count: single}, host.Cores, speed}}
	}
	if d.err == nil {
		d.blame(item, d.addHosts(g, host, vms))
	}
}

func (d *decoder) fail(n document.Node, format string, args ...any) {
	if d.err == nil {
		d.err = n.Errorf(format, args...)
	}
}

func (d *decoder) blame(n document.Node, err error) {
	if err != nil {
		d.fail(n, "%v", err)
	}
}

func (d *decoder) object(n document.Node, keys ...string) object {
	o := object{n, map[string]document.Node{}}
	if n.Kind() != document.Map {
		d.fail(n, "expected a map with the keys %s", strings.Join(keys, ", "))
	}
	for _, field := range n.Fields(nil) {
		if key := field.Key.Text(); slices.Contains(keys, key) {
			o.values[key] = field.Value
		} else if !strings.HasPrefix(key, "x-") {
			d.fail(field.Key, "unknown key %.60q%s", key, suggest.Hint(key, keys))
		}
	}
	return o
}

func (d *decoder) need(o object, keys ...string) {
	for _, key := range keys {
		if _, given := o.values[key]; !given {
			d.fail(o.Node, "%s is missing", key)
		}
	}
}

func (d *decoder) each(o object, key string, read func(item document.Node)) {
	list, given := o.values[key]
	if given && list.Kind() != document.List {
		d.fail(list, "expected a list")
	}
	for item := range list.Items() {
		if d.err != nil {
			return
		}
		read(item)
	}
}

func (d *decoder) group(o object) group {
	name, given := o.values["name"]
	if given && (name.Kind() != document.Scalar || strings.TrimSpace(name.Text()) == "") {
		d.fail(name, "expected a name")
	}
	return group{name.Text(), d.whole(o, "count", 0, single)}
}

func (d *decoder) number(o object, key string, absent float64) float64 {
	n, given := o.values[key]
	if !given {
		return absent
	}
	value, err := strconv.ParseFloat(n.Text(), 64)
	if err != nil || !(value >= 0 && value <= maxNumber) {
		d.fail(n, "expected a number from 0 to %.0f, but found %.40q", maxNumber, n.Text())
		return absent
	}
	return value
}

func (d *decoder) whole(o object, key string, least, absent int) int {
	value := d.number(o, key, float64(absent))
	if n, given := o.values[key]; given && (value != math.Trunc(value) || value < float64(least)) {
		d.fail(n, "expected a whole number, %d or more, but found %.40q", least, n.Text())
	}
	return int(value)
}

// seconds also takes a time with units, such as 1h30m.
func (d *decoder) seconds(o object) float64 {
	if span, err := time.ParseDuration(o.values["seconds"].Text()); err == nil && span >= 0 && span.Seconds() <= maxNumber {
		return span.Seconds()
	}
	return d.number(o, "seconds", 0)
}
