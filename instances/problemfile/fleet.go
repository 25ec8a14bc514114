package problemfile

import (
	"maps"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/internal/document"
	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/internal/suggest"
	"github.com/stowage-solver/stowage/problem"
)

var (
	hostKeys = []string{
		"name", "count", "capacity", "overhead", "labels", "cost", "power", "state", "keep_on", "offer", "ref",
		"cells", "soft_capacity",
	}
	powerKeys = []string{"idle", "peak"}
	vmKeys    = []string{
		"name", "count", "demand", "host", "pinned", "move_seconds", "dirty_rate", "drain_seconds", "replaceable",
		"evicted", "demand_when_on", "critical", "usage", "warning", "ref", "service", "cells", "host_cells", "move_cost",
	}
	// states is indexed by [problem.HostState].
	states = []string{problem.Active.String(), problem.Cordoned.String(), problem.Drain.String()}
)

func (d *decoder) readHosts(list document.Node) {
	p := d.problem
	p.Hosts = make([]problem.Host, 0, d.hosts.start(d, "host", list, source.MaxHosts))
	for item := range d.items(list) {
		o := d.object(item, hostKeys, closed)
		host := problem.Host{
			Labels: d.labels(o.get("labels"), true),
			Cost:   1,
			Power:  d.power(o.get("power")),
			State:  problem.HostState(d.choice(o.get("state"), "state", states)),
			KeepOn: d.flag(o.get("keep_on")),
			Offer:  strings.Clone(d.name(o.get("offer"))),
			Ref:    d.ref(&o),
		}
		if cost := o.get("cost"); given(cost) {
			host.Cost = d.number(cost)
		}
		count := d.hosts.declare(d, &o, func(name string) {
			host.Name = name
			p.Hosts = append(p.Hosts, host)
		})
		if !given(o.get("cost")) && count > 0 {
			d.unpriced = append(d.unpriced, unpriced{at: item, first: len(p.Hosts) - count, count: count})
		}
		d.sizes.hosts = append(d.sizes.hosts, d.surveyHost(&o, count))
	}
}

func (d *decoder) power(n document.Node) problem.Power {
	if !given(n) {
		return problem.Power{}
	}
	o := d.object(n, powerKeys, closed)
	power := problem.Power{Idle: d.number(o.get("idle")), Peak: d.number(o.get("peak"))}
	if !given(o.get("peak")) {
		power.Peak = power.Idle
	}
	if power.Peak < power.Idle {
		d.fail(n, "peak power %g is below idle power %g", power.Peak, power.Idle)
	}
	return power
}

func (d *decoder) readVMs(list document.Node) {
	p := d.problem
	p.VMs = make([]problem.VM, 0, d.vms.start(d, "VM", list, source.MaxVMs))
	p.Current, d.sizes.vms = make([]problem.HostID, 0, cap(p.VMs)), make([]vmRow, 0, min(cap(p.VMs), list.Len()))
	for item := range d.items(list) {
		o := d.object(item, vmKeys, closed)
		vm := problem.VM{
			Pinned:       d.flag(o.get("pinned")),
			MoveSeconds:  d.number(o.get("move_seconds")),
			DirtyRate:    d.dirtyRate(o.get("dirty_rate")),
			DrainSeconds: d.number(o.get("drain_seconds")),
			Replaceable:  d.flag(o.get("replaceable")),
			Evicted:      d.flag(o.get("evicted")),
			Warning:      d.prose(o.get("warning")),
			Ref:          d.ref(&o),
			MoveCost:     1,
		}
		if count := o.get("cells"); d.is(count, document.Scalar, "how many cells the VM takes (host_cells lists those that it is in)") {
			vm.Cells = d.whole(count, 1, problem.MaxCells)
		}
		if cost := o.get("move_cost"); given(cost) {
			vm.MoveCost = d.number(cost)
		}
		cells := d.cellSet(o.get("host_cells"))
		if vm.Cells == 0 && cells.Len() > 1 {
			vm.Cells = cells.Len()
		}
		home := problem.NoHost
		if host := o.get("host"); given(host) {
			home = d.hosts.one(d, host)
			if d.err == nil && p.Hosts[home].Offer != "" {
				d.fail(host, "%.60q is only on offer, so nothing runs on it: remove its offer once it is bought", host.Text())
			}
		} else if vm.Pinned {
			d.fail(o.get("pinned"), "%.60q is pinned but has no host: say where it runs, or use an only rule", o.get("name").Text())
		} else if cells != 0 {
			d.fail(o.get("host_cells"), "%.60q has host_cells but no host: say where it runs", o.get("name").Text())
		}
		count := d.vms.declare(d, &o, func(name string) {
			vm.Name = name
			p.VMs, p.Current = append(p.VMs, vm), append(p.Current, home)
		})
		if home != problem.NoHost || !given(o.get("service")) {
			d.need(&o, "demand")
		}
		row := vmRow{node: item, demand: o.get("demand"), count: count, vmDetails: &noDetails}
		if details := (vmDetails{o.get("demand_when_on"), o.get("critical"), o.get("usage"), o.get("service"), cells}); details != noDetails {
			row.vmDetails = new(details)
		}
		d.survey(row.demand, false)
		d.survey(row.whenOn, false)
		d.sizes.vms = append(d.sizes.vms, row)
	}
	if !p.Running() {
		p.Current = nil
	}
}

// ref reads what the platform knows a host or VM by.
func (d *decoder) ref(o *object) map[string]string {
	fields := d.mapFields(o.get("ref"), "a map such as {id: vm-42}")
	if len(fields) == 0 {
		return nil
	}
	if given(o.get("count")) {
		d.fail(o.get("ref"), "a ref identifies one host or VM, so it cannot go with count")
	}
	ref := make(map[string]string, len(fields))
	for _, field := range fields {
		ref[strings.Clone(d.name(field.Key))] = d.prose(field.Value)
	}
	return ref
}

// labels reads the labels of a host or a selector. Equal ones share a map.
func (d *decoder) labels(n document.Node, ofHost bool) map[string]string {
	fields := d.mapFields(n, "a map such as {zone: a}")
	if len(fields) == 0 {
		return nil
	}
	var key []byte
	for _, field := range fields {
		for _, text := range []string{d.name(field.Key), d.text(field.Value)} {
			key = appendText(key, text)
		}
	}
	labels, known := d.labelSets[string(key)]
	if known {
		return labels
	}
	labels = make(map[string]string, len(fields))
	for _, field := range fields {
		label, value := strings.Clone(field.Key.Text()), strings.Clone(field.Value.Text())
		labels[label] = value
		switch values := d.labelValues[label]; {
		case ofHost && values == nil:
			d.labelValues[label] = map[string]bool{value: true}
		case ofHost:
			values[value] = true
		case len(d.notes) == maxNotes:
		case values == nil:
			d.note(field.Key, "no host has the label %q%s", label, hint(label, d.labelValues))
		case !values[value]:
			d.note(field.Value, "no host has the label %q with the value %q%s", label, value, hint(value, values))
		}
	}
	d.labelSets[string(key)] = labels
	return labels
}

// labelKey reads the key of a label that some host has.
func (d *decoder) labelKey(n document.Node) string {
	label := d.name(n)
	if given(n) && d.labelValues[label] == nil {
		d.fail(n, "no host has the label %.60q%s", label, hint(label, d.labelValues))
	}
	return strings.Clone(label)
}

func hint[V any](word string, known map[string]V) string {
	return suggest.Hint(word, slices.Sorted(maps.Keys(known)))
}
