// Package fleet holds the steps that importers of hypervisor clusters share in building a problem.
package fleet

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/problem"
)

// Builder is a problem and its ledger in the making.
type Builder struct {
	Problem *problem.Problem
	Ledger  *export.Ledger
}

// New starts the problem of a platform.
func New(platform string, resources ...problem.Resource) Builder {
	return Builder{&problem.Problem{Platform: platform, Resources: resources}, &export.Ledger{}}
}

// CheckRatios refuses a ratio that is not positive, or is for none of the named resources.
func CheckRatios(ratios map[string]float64, resources ...string) error {
	for _, name := range slices.Sorted(maps.Keys(ratios)) {
		if !slices.Contains(resources, name) {
			return fmt.Errorf("--overcommit: this export has no resource %q: it has %s", name, strings.Join(resources, ", "))
		}
		if ratio := ratios[name]; !(ratio > 0) || math.IsInf(ratio, 0) {
			return fmt.Errorf("--overcommit: the ratio of %s must be a number above 0", name)
		}
	}
	return nil
}

// Names gives each of count things its display name, with its ID where two clash or it has none.
func Names(count int, of func(i int) (name, id string)) []string {
	uses, names := map[string]int{}, make([]string, count)
	for i := range names {
		names[i], _ = of(i)
		uses[names[i]]++
	}
	for i, name := range names {
		_, id := of(i)
		for clashes := name == "" || uses[name] > 1; clashes; clashes = uses[names[i]] > 0 {
			names[i] = strings.TrimSpace(names[i] + " (" + id + ")")
		}
	}
	return names
}

// Add adds a VM that runs on a host, or on [problem.NoHost].
func (b Builder) Add(vm problem.VM, host problem.HostID) problem.VMID {
	b.Problem.VMs, b.Problem.Current = append(b.Problem.VMs, vm), append(b.Problem.Current, host)
	return problem.VMID(len(b.Problem.VMs) - 1)
}

// Pin keeps a VM where it is, and names it under its first reason. One with no host cannot stay.
func (b Builder) Pin(id problem.VMID, reason string) {
	switch vm := &b.Problem.VMs[id]; {
	case b.Problem.Home(id) == problem.NoHost:
		b.Ledger.Name(export.Unchecked, reason+", but with no known host to stay on", vm.Name)
	case !vm.Pinned:
		vm.Pinned = true
		b.Ledger.Name(export.Pinned, reason, vm.Name)
	}
}

// Rule adds a rule.
func (b Builder) Rule(rule problem.Rule) { b.Problem.Rules = append(b.Problem.Rules, rule) }

// ArriveOnly lets VMs move only to the hosts that suit them. It adds no rule if all do.
func (b Builder) ArriveOnly(label string, vms []problem.VMID, suits func(problem.HostID) bool) {
	var unsuited []problem.HostID
	for h := range b.Problem.Hosts {
		if !suits(problem.HostID(h)) {
			unsuited = append(unsuited, problem.HostID(h))
		}
	}
	if len(unsuited) > 0 && len(vms) > 0 {
		b.Rule(problem.Never{Label: label, VMs: vms, On: problem.Selector{Hosts: unsuited}, OnArrival: true})
	}
}

// Loads returns what the VMs on each host take of a resource.
func (b Builder) Loads(resource int) []int64 {
	loads := make([]int64, len(b.Problem.Hosts))
	for vm, host := range b.Problem.Current {
		if host != problem.NoHost {
			loads[host] += b.Problem.VMs[vm].Demand[resource]
		}
	}
	return loads
}

// Members returns the VMs that have the given keys, sorted and each once.
func Members(ids map[string]problem.VMID, keys []string) []problem.VMID {
	var vms []problem.VMID
	for _, key := range keys {
		if vm, known := ids[key]; known {
			vms = append(vms, vm)
		}
	}
	slices.Sort(vms)
	return slices.Compact(vms)
}
