package problemfile

import (
	"maps"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/instances/offer"
	"github.com/stowage-solver/stowage/internal/document"
	"github.com/stowage-solver/stowage/problem"
)

var typeKeys = []string{"name", "capacity", "price", "overhead", "labels", "power", "max", "cells", "soft_capacity"}

// unpriced is a run of hosts that state no cost.
type unpriced struct {
	at           document.Node
	first, count int
}

// readTypes reads all of each host type but its sizes, which are settled with the others.
func (d *decoder) readTypes(list document.Node) {
	named := map[string]bool{}
	for item := range d.items(list) {
		o := d.object(item, typeKeys, closed)
		t := offer.Type{
			Name:   strings.Clone(d.name(d.need(&o, "name"))),
			Price:  d.number(d.need(&o, "price")),
			Labels: d.labels(o.get("labels"), true),
			Power:  d.power(o.get("power")),
		}
		if most := o.get("max"); given(most) {
			t.Max = new(d.whole(most, 0, offer.MaxHosts))
		}
		if named[strings.ToLower(t.Name)] {
			d.fail(o.get("name"), "duplicate name %q: another host type has it", t.Name)
		} else if len(d.types) == offer.MaxTypes {
			d.fail(item, "there are more host types than the limit of %d", offer.MaxTypes)
		}
		named[strings.ToLower(t.Name)] = true
		d.types, d.sizes.types = append(d.types, t), append(d.sizes.types, d.surveyHost(&o, 0))
	}
}

// addCatalogue adds the types of a price list, and lets rules name the labels of all types.
func (d *decoder) addCatalogue() {
	if d.catalogue != nil && d.err == nil {
		var listed []offer.Type
		listed, d.err = d.catalogue.Types(d.problem)
		for i, t := range listed {
			if slices.ContainsFunc(d.types, func(own offer.Type) bool { return strings.EqualFold(own.Name, t.Name) }) {
				d.err = d.catalogue.Errorf(d.catalogue.Rows[i].Line, "%q is also under host_types: list each type once", t.Name)
			}
		}
		d.types = append(d.types, listed...)
	}
	for _, t := range d.types {
		labels := map[string]string{offer.TypeLabel: t.Name}
		maps.Copy(labels, t.Labels)
		for label, value := range labels {
			if d.labelValues[label] == nil {
				d.labelValues[label] = map[string]bool{}
			}
			d.labelValues[label][value] = true
		}
	}
}

// offerTypes prices the hosts that state no cost, and adds those that can be bought.
func (d *decoder) offerTypes(at document.Node) {
	if len(d.types) == 0 || d.err != nil {
		return
	}
	for _, run := range d.unpriced {
		hosts := d.problem.Hosts[run.first:][:run.count]
		price, err := d.priceOf(&hosts[0])
		if err != nil {
			d.fail(run.at, "host %q has no known price, as %v: give it a cost, or a label %s that names a host type",
				hosts[0].Name, err, offer.TypeLabel)
			return
		}
		for h := range hosts {
			hosts[h].Cost = price
		}
	}
	if err := offer.Add(d.problem, d.types); err != nil {
		d.fail(at, "%v", err)
	}
}

func (d *decoder) priceOf(host *problem.Host) (float64, error) {
	return offer.Price(d.types, host.Labels[offer.TypeLabel], func(t *offer.Type) bool { return slices.Equal(t.Capacity, host.Capacity) })
}
