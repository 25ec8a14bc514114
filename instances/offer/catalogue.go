package offer

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/internal/quantity"
	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/problem"
)

// Catalogue is a price list as it was read, before it is known what a problem counts.
type Catalogue struct {
	File string
	Rows []Row
	// Ledger accounts for the file.
	Ledger export.Ledger
}

// Row is a type whose Capacity is still to be worked out.
type Row struct {
	Type
	Line int
	// Size is what the machine physically has, by resource name in lower case.
	Size map[string]quantity.Quantity
	// Taints are Kubernetes', each written key=value:Effect.
	Taints []string
}

// Errorf returns an error about a line of the catalogue, or with line 0 about all of it.
func (c *Catalogue) Errorf(line int, format string, args ...any) error {
	return source.Errorf(c.File, line, format, args...)
}

// Amount returns a row's size in the units of a resource, and whether the row states one.
func (c *Catalogue) Amount(row *Row, resource problem.Resource) (amount int64, stated bool, err error) {
	q, stated := row.Size[strings.ToLower(resource.Name)]
	scaled := q.Float() * float64(max(resource.Scale, 1))
	switch {
	case scaled > problem.MaxNumber:
		err = c.Errorf(row.Line, "the %s of %q is above the limit of %g", resource.Name, row.Name, problem.MaxNumber)
	case scaled > 0 && resource.Bytes && !q.Bytes():
		err = c.Errorf(row.Line, "the %s of %q has no unit, and could be GB or MiB: write one in the cell, or in the heading as in %q",
			resource.Name, row.Name, resource.Name+" (GiB)")
	case scaled > 0 && !resource.Bytes && q.Bytes():
		err = c.Errorf(row.Line, "the %s of %q is in bytes, but the problem gives it no unit: use one in both or in neither",
			resource.Name, row.Name)
	}
	return export.Overcommitted(1, scaled), stated, err
}

// Types returns the rows as types for a problem. Each must state the resources that VMs ask for.
func (c *Catalogue) Types(p *problem.Problem) ([]Type, error) {
	types := make([]Type, len(c.Rows))
	for i := range types {
		types[i] = c.Rows[i].Type
		types[i].Capacity = make([]int64, len(p.Resources))
	}
	for r, resource := range p.Resources {
		asked := slices.ContainsFunc(p.VMs, func(vm problem.VM) bool { return vm.Demand[r] > 0 })
		for i := range c.Rows {
			amount, stated, err := c.Amount(&c.Rows[i], resource)
			if err != nil {
				return nil, err
			}
			if !stated && asked {
				return nil, c.Errorf(c.Rows[i].Line, "the VMs ask for %[1]s, but %[2]q does not say how much it has: "+
					"give it in a column headed %[1]s, with 0 if there is none", resource.Name, c.Rows[i].Name)
			}
			types[i].Capacity[r] = amount
		}
	}
	return types, nil
}

// Join prices the hosts of an export, and offers the catalogue's types beside them. A new host is
// overcommitted, and keeps a share for itself, as the existing hosts of its cluster do.
func (c *Catalogue) Join(p *problem.Problem, ledger *export.Ledger) error {
	types, err := c.Types(p)
	if err != nil {
		return err
	}
	machines := make([]export.Machine, len(p.Hosts))
	for h := range p.Hosts {
		host, machine := &p.Hosts[h], ledger.Machines[problem.HostID(h)]
		if machine.Size == nil {
			machine.Size = host.Capacity
		}
		if machines[h] = machine; machine.Priced {
			continue
		}
		name := cmp.Or(machine.Model, host.Labels[TypeLabel], host.Labels["instance_type"], host.Labels["host_type"], host.Labels["model"])
		if host.Cost, err = Price(types, name, func(t *Type) bool { return isSize(p, machine.Size, t.Capacity) }); err != nil {
			return c.Unpriced(host.Name, fmt.Errorf("%w (%s)", err, describe(p, machine.Size)))
		}
	}
	if err := checkClusters(p, types); err != nil {
		return c.Errorf(0, "%v", err)
	}
	if err := AddSamples(p, types); err != nil {
		return c.Errorf(0, "%v", err)
	}
	sizeLikeNeighbours(p, machines)
	ledger.Notef(export.Assumed, "a new host has the lowest overcommit ratio, and the least share of overhead, of the hosts in its cluster")
	ledger.Notef(export.Unchecked, "whether new hosts suit the cluster's processors, storage and networks; VMs bound to named hosts keep to those")
	return c.Finish(p, ledger)
}

// Unpriced explains that an existing host has no price.
func (c *Catalogue) Unpriced(host string, cause error) error {
	return c.Errorf(0, "host %q has no known price, as %v: add a row for its type, with a max of 0 if no more can be bought", host, cause)
}

// Finish multiplies the samples, and accounts for the catalogue in an export's ledger.
func (c *Catalogue) Finish(p *problem.Problem, ledger *export.Ledger) error {
	limits := map[string]int{}
	for _, row := range c.Rows {
		if row.Max != nil {
			limits[row.Name] = *row.Max
		}
	}
	if err := Multiply(p, limits); err != nil {
		return c.Errorf(0, "%v", err)
	}
	offered := map[string]bool{}
	for _, host := range p.Hosts {
		offered[host.Offer] = true
	}
	ledger.Count(export.Read, "host types", len(c.Rows))
	for _, row := range c.Rows {
		if !offered[row.Name] {
			ledger.Name(export.Assumed, "host types not worth offering: beaten by another in size and price, too small, or with a max of 0", row.Name)
		}
	}
	ledger.Add(&c.Ledger)
	return nil
}

// isSize allows for the memory that firmware hides from a host.
func isSize(p *problem.Problem, has, sold []int64) bool {
	const hidden = 0.03
	for r, resource := range p.Resources {
		if has[r] != sold[r] && !(resource.Bytes && has[r] < sold[r] && float64(has[r]) >= (1-hidden)*float64(sold[r])) {
			return false
		}
	}
	return true
}

func describe(p *problem.Problem, size []int64) string {
	var parts []string
	for r, resource := range p.Resources {
		parts = append(parts, resource.Name+" "+resource.Format(size[r]))
	}
	return strings.Join(parts, ", ")
}

func checkClusters(p *problem.Problem, types []Type) error {
	clusters := map[string]bool{}
	for _, host := range p.Hosts {
		clusters[host.Labels["cluster"]] = true
	}
	for _, t := range types {
		if name, has := t.Labels["cluster"]; has && !clusters[name] {
			return fmt.Errorf("%q is for the cluster %q, but the hosts are in %q", t.Name, name, slices.Sorted(maps.Keys(clusters)))
		}
	}
	return nil
}

// sizeLikeNeighbours turns the physical size of each sample, which follows the machines, into what it offers.
func sizeLikeNeighbours(p *problem.Problem, machines []export.Machine) {
	existing, tooLarge := p.Hosts[:len(machines)], map[[2]int64][]problem.HostID{}
	for h := len(existing); h < len(p.Hosts); h++ {
		sample := &p.Hosts[h]
		physical := sample.Capacity
		sample.Capacity, sample.Overhead = slices.Clone(physical), make([]int64, len(physical))
		for r, size := range physical {
			ratio, share := math.Inf(1), 1.0
			for i, host := range existing {
				if host.Labels["cluster"] == sample.Labels["cluster"] && machines[i].Size[r] > 0 && host.Capacity[r] > 0 {
					ratio = min(ratio, float64(host.Capacity[r])/float64(machines[i].Size[r]))
					share = min(share, 1-float64(host.Room(r))/float64(host.Capacity[r]))
				}
			}
			if math.IsInf(ratio, 1) {
				continue
			}
			sample.Capacity[r] = export.Overcommitted(size, ratio)
			sample.Overhead[r] = int64(share * float64(sample.Capacity[r]))
			if key := [2]int64{int64(r), size}; ratio > 1 {
				tooLarge[key] = append(tooLarge[key], problem.HostID(h))
			}
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(tooLarge), func(a, b [2]int64) int { return slices.Compare(a[:], b[:]) }) {
		resource := p.Resources[key[0]]
		rule := problem.Never{
			Label: fmt.Sprintf("needs a host with more than %s physical %s", resource.Format(key[1]), resource.Name),
			On:    problem.Selector{Hosts: tooLarge[key]},
		}
		for v, vm := range p.VMs {
			if vm.Demand[key[0]] > key[1] || vm.DemandWhenOn != nil && vm.DemandWhenOn[key[0]] > key[1] {
				rule.VMs = append(rule.VMs, problem.VMID(v))
			}
		}
		if rule.VMs != nil {
			p.Rules = append(p.Rules, rule)
		}
	}
}
