package problem

import "fmt"

// Transient says that a VM which moves holds a resource on both hosts, as a disk that is copied
// does. So a host takes no more of it than it has free at the start, whatever leaves.
type Transient struct {
	// Label, if any, is how messages refer to this rule.
	Label string
	// Resource indexes the problem's resources.
	Resource int
}

// Name implements [Rule].
func (t Transient) Name() string { return labelled("transient", t.Label) }

// Validate implements [Validator].
func (t Transient) Validate(p *Problem) error { return p.validateResource(t.Resource) }

// Check implements [Rule].
func (t Transient) Check(p *Problem, pl Placement) []Violation {
	resource, intake := p.Resources[t.Resource], p.intake(t.Resource)
	taken, arrived := make([]int64, len(p.Hosts)), make([][]VMID, len(p.Hosts))
	for vm := range VMID(len(p.VMs)) {
		if h, quantity := pl.Host[vm], p.VMs[vm].Demand[t.Resource]; h != NoHost && h != p.Home(vm) && quantity > 0 {
			taken[h], arrived[h] = taken[h]+quantity, append(arrived[h], vm)
		}
	}
	var found []Violation
	for h := range p.Hosts {
		if name := p.Hosts[h].Name; taken[h] > intake[h] {
			found = append(found, Violation{
				Where: name, VMs: arrived[h], Amount: taken[h] - intake[h],
				Message: fmt.Sprintf("%s bring %s %s to %s, which has %s free as VMs that leave still hold theirs",
					p.ListVMs(arrived[h]), resource.Format(taken[h]), resource.Name, name, resource.Format(intake[h])),
			})
		}
	}
	return found
}

// intake returns what each host has free of a resource at the start.
func (p *Problem) intake(r int) []int64 {
	free := make([]int64, len(p.Hosts))
	for h := range free {
		free[h] = p.Hosts[h].Room(r)
	}
	for vm, h := range p.Current {
		if h != NoHost {
			free[h] = max(0, free[h]-p.VMs[vm].Demand[r])
		}
	}
	return free
}

// Bind implements [RuleBinder].
func (t Transient) Bind(f *Forms) {
	f.Ration(Ration{Resource: t.Resource, Most: f.Problem().intake(t.Resource)})
}
