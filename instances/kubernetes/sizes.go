package kubernetes

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/problem"
)

// basicResources come first in every problem.
var basicResources = []string{"cpu", "memory", "pods"}

// assumedRequests stand in for a missing request of cpu and of memory.
var assumedRequests = [...]int64{100, 200 << 20}

// attachments starts the name of the resource that counts a CSI driver's volumes on a node.
const attachments = "volumes/"

// chooseResources takes those that a pod asks for, and the volume limits that a pod comes under.
func (m *model) chooseResources() error {
	limited, asked := map[string]bool{}, map[string]bool{}
	for _, drivers := range m.drivers {
		for _, d := range drivers {
			limited[attachments+d.Name] = limited[attachments+d.Name] || d.Allocatable.Count != nil
		}
	}
	for t := range m.reaches {
		for name, quantity := range t.requests {
			asked[name] = asked[name] || quantity > 0
		}
	}
	for _, p := range m.movable {
		for _, name := range p.attached {
			if asked[name] = limited[name]; len(m.drivers) == 0 {
				m.ledger.Notef(export.Unchecked, "how many volumes a node can attach (kubectl get csinodes -o json gives it)")
			}
		}
	}
	extra := filter(slices.Sorted(maps.Keys(asked)), func(name string) bool { return asked[name] && !slices.Contains(basicResources, name) })
	const most = 1000
	if len(extra) > most {
		return fmt.Errorf("the pods ask for more kinds of resource than the limit of %d", most)
	}
	for _, name := range slices.Concat(basicResources, extra) {
		m.problem.Resources = append(m.problem.Resources, resourceNamed(name))
	}
	for _, name := range slices.Sorted(maps.Keys(m.ratios)) {
		ratio := m.ratios[name]
		if m.problem.ResourceNamed(name) < 0 {
			return fmt.Errorf("cannot overcommit %q: the resources are %s", name, strings.Join(slices.Concat(basicResources, extra), ", "))
		}
		m.ledger.Notef(export.Assumed, "each node offers %g times its allocatable %s", ratio, name)
		if ratio > 1 {
			m.problem.NoPlan = "the scheduler does not overcommit " + name + ", so it would refuse these placements"
		}
	}
	return nil
}

func resourceNamed(name string) problem.Resource {
	if name == "cpu" {
		return problem.Resource{Name: name, Scale: 1000}
	}
	return problem.Resource{Name: name, Bytes: name == "memory" || name == "ephemeral-storage" || strings.HasPrefix(name, "hugepages-")}
}

func (m *model) capacityOf(n *node) []int64 {
	// No node has this many pods' volumes.
	const unlimited = 1 << 16
	capacity := make([]int64, len(m.problem.Resources))
	for r, resource := range m.problem.Resources {
		capacity[r] = n.allocatable[resource.Name]
		if driver, is := strings.CutPrefix(resource.Name, attachments); is {
			drivers, known := m.drivers[n.name]
			if n.sample != nil {
				drivers, known = m.drivers[n.sample.like[0].name]
			}
			i := slices.IndexFunc(drivers, func(d csiDriver) bool { return d.Name == driver })
			if i >= 0 && drivers[i].Allocatable.Count != nil {
				capacity[r] = int64(*drivers[i].Allocatable.Count)
			} else if i >= 0 || !known {
				capacity[r] = unlimited
			}
		}
		if ratio, given := m.ratios[strings.ToLower(resource.Name)]; given {
			capacity[r] = export.Overcommitted(capacity[r], ratio)
		}
	}
	return capacity
}

// demandOf returns a slice that replicas may share.
func (m *model) demandOf(p *pod) []int64 {
	demand := memo(m.demands, p.template, func() []int64 {
		demand := make([]int64, len(m.problem.Resources))
		for r, resource := range m.problem.Resources {
			demand[r] = p.requests[resource.Name]
		}
		return demand
	})
	for _, name := range p.attached {
		if r := m.problem.ResourceNamed(name); r >= 0 {
			demand = slices.Clone(demand)
			demand[r]++
		}
	}
	return demand
}

func (m *model) addOverhead() {
	for _, p := range m.live {
		if !p.fixed() {
			continue
		}
		host := &m.problem.Hosts[p.home]
		if host.Overhead == nil {
			host.Overhead = make([]int64, len(host.Capacity))
		}
		for r, quantity := range m.demandOf(p) {
			host.Overhead[r] = min(host.Overhead[r]+quantity, host.Capacity[r])
		}
	}
}

// admitPending leaves out the pending pods that would make the whole problem impossible.
func (m *model) admitPending() {
	hosts := m.problem.Hosts
	// A tenth of the room is taken to be lost in the gaps between pods.
	free := make([]float64, len(m.problem.Resources))
	for r := range free {
		for h := range hosts {
			free[r] += 0.9 * float64(hosts[h].Room(r))
			if s := m.nodes[h].sample; s != nil && s.row.Max == nil && hosts[h].Room(r) > 0 {
				free[r] = math.Inf(1)
			}
		}
	}
	take := func(p *pod, sign float64) (fits bool) {
		fits = true
		for r, quantity := range m.demandOf(p) {
			free[r] -= sign * float64(quantity)
			fits = fits && (quantity == 0 || free[r] >= 0)
		}
		return fits
	}
	for _, p := range m.movable {
		if p.node != "" {
			take(p, 1)
		}
	}
	for _, p := range m.movable {
		if p.node != "" || p.stuck {
			continue
		}
		demand := m.demandOf(p)
		takes := func(h problem.HostID) bool {
			for r, quantity := range demand {
				if quantity > hosts[h].Room(r) {
					return false
				}
			}
			return hosts[h].State == problem.Active
		}
		if !slices.ContainsFunc(m.allowed(p).list(), takes) {
			m.hold(p, "that no node could take")
		} else if fits := take(p, 1); p.unschedulable && (!fits || len(p.near)+len(p.apart)+len(p.spread)+len(p.ports) > 0) {
			m.hold(p, "for which the scheduler has found no node")
			take(p, -1)
		}
	}
}

// assumeRequests gives a size to the pods that ask for no cpu or no memory, but no more than their
// node has left, so that it is not shown as overloaded by a guess.
func (m *model) assumeRequests() {
	hosts, vms := m.problem.Hosts, m.problem.VMs
	for r, assumed := range assumedRequests {
		resource := m.problem.Resources[r]
		free, unsized := make([]int64, len(hosts)), make([]int64, len(hosts))
		largest := int64(0)
		for h := range hosts {
			free[h] = hosts[h].Room(r)
			largest = max(largest, free[h])
		}
		for vm, home := range m.problem.Current {
			if quantity := vms[vm].Demand[r]; home != problem.NoHost && quantity > 0 {
				free[home] = max(0, free[home]-quantity)
			} else if home != problem.NoHost {
				unsized[home]++
			}
		}
		full := fmt.Sprintf("pods without a %s request count as asking for %s", resource.Name, resource.Format(assumed))
		for _, p := range m.movable {
			if p.vm == noVM || vms[p.vm].Demand[r] > 0 {
				continue
			}
			share := min(assumed, largest)
			if p.home != problem.NoHost {
				share = min(assumed, free[p.home]/unsized[p.home])
			}
			vms[p.vm].Demand = slices.Clone(vms[p.vm].Demand)
			vms[p.vm].Demand[r] = share
			if share == assumed {
				m.ledger.Name(export.Assumed, full, vms[p.vm].Name)
				continue
			}
			m.ledger.Name(export.Assumed, full+", cut to a share of what their node has left", vms[p.vm].Name)
			// Pods that count as next to nothing could all be sent to one node.
			if share < assumed/4 {
				m.refuse(p, allowUnsized, "without a "+resource.Name+" request on a node too full to assume one", "")
			}
		}
	}
}
