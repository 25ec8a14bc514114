// Package overcommit applies the user's ratios to the hosts of an export.
package overcommit

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/internal/suggest"
	"github.com/stowage-solver/stowage/problem"
)

// Ratios returns the user's ratio for each resource, or 0 where none is given.
func Ratios(p *problem.Problem, o export.Options) ([]float64, error) {
	ratios := make([]float64, len(p.Resources))
	for _, name := range slices.Sorted(maps.Keys(o.Overcommit)) {
		r, ratio := p.ResourceNamed(name), o.Overcommit[name]
		if r < 0 {
			var known []string
			for _, resource := range p.Resources {
				known = append(known, resource.Name)
			}
			return nil, fmt.Errorf("cannot overcommit %q, as there is no such resource%s", name, suggest.Hint(name, known))
		}
		if !(ratio > 0) || math.IsInf(ratio, 0) {
			return nil, fmt.Errorf("cannot overcommit %s by %g: the ratio must be above 0", name, ratio)
		}
		ratios[r] = ratio
	}
	return ratios, nil
}

// FitRules keep each VM from arriving on a host that physically has less of resource r than the VM
// takes when it is on, however much the host may promise in all. There is at most one for each size of host.
func FitRules(p *problem.Problem, r int, physical []int64) []problem.Rule {
	sizes := slices.Compact(slices.Sorted(slices.Values(physical)))
	needing := make([][]problem.VMID, len(sizes)+1)
	for id, vm := range p.VMs {
		size := vm.Demand[r]
		if vm.DemandWhenOn != nil {
			size = vm.DemandWhenOn[r]
		}
		least, _ := slices.BinarySearch(sizes, size)
		needing[least] = append(needing[least], problem.VMID(id))
	}
	var rules []problem.Rule
	for least, vms := range needing {
		if least == 0 || vms == nil {
			continue
		}
		var large problem.Selector
		for h, size := range physical {
			if size > sizes[least-1] {
				large.Hosts = append(large.Hosts, problem.HostID(h))
			}
		}
		label := fmt.Sprintf("needs a host with more than %s physical %s", p.Resources[r].Format(sizes[least-1]), p.Resources[r].Name)
		if large.Hosts == nil {
			rules = append(rules, problem.Never{Label: label, VMs: vms, On: everyHost(p), OnArrival: true})
		} else {
			rules = append(rules, problem.Only{Label: label, VMs: vms, On: large, OnArrival: true})
		}
	}
	return rules
}

func everyHost(p *problem.Problem) problem.Selector {
	hosts := make([]problem.HostID, len(p.Hosts))
	for h := range hosts {
		hosts[h] = problem.HostID(h)
	}
	return problem.Selector{Hosts: hosts}
}
