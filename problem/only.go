package problem

import (
	"cmp"
	"fmt"
	"slices"
)

// Selector picks the hosts that are listed in Hosts, and those that have all of Labels.
// The zero Selector picks none.
type Selector struct {
	Hosts  []HostID
	Labels map[string]string
}

// Matches reports whether the selector picks the host.
func (s Selector) Matches(p *Problem, host HostID) bool {
	return slices.Contains(s.Hosts, host) || hasLabels(&p.Hosts[host], s.Labels)
}

// matcher returns Matches for a caller that will ask about so many hosts.
func (s Selector) matcher(p *Problem, questions int) func(HostID) bool {
	if questions*len(s.Hosts) <= len(p.Hosts)/8 {
		return func(h HostID) bool { return s.Matches(p, h) }
	}
	listed := NewHostSet(len(p.Hosts))
	for _, h := range s.Hosts {
		listed.Add(h)
	}
	return func(h HostID) bool { return listed.Has(h) || hasLabels(&p.Hosts[h], s.Labels) }
}

func hasLabels(host *Host, labels map[string]string) bool {
	for key, wanted := range labels {
		if value, has := host.Labels[key]; !has || value != wanted {
			return false
		}
	}
	return len(labels) > 0
}

func (s Selector) validate(p *Problem) error {
	for _, host := range s.Hosts {
		if host < 0 || int(host) >= len(p.Hosts) {
			return fmt.Errorf("host %d does not exist", host)
		}
	}
	return nil
}

// strays returns a violation for each VM whose host the selector does not judge as wanted.
func (s Selector) strays(p *Problem, pl Placement, vms []VMID, wanted, onArrival bool) []Violation {
	var found []Violation
	matches := s.matcher(p, len(vms))
	for _, vm := range vms {
		host := pl.Host[vm]
		if host == NoHost || onArrival && host == p.Home(vm) || matches(host) == wanted {
			continue
		}
		vmName, hostName := p.VMs[vm].Name, p.Hosts[host].Name
		found = append(found, Violation{
			Where: vmName + " on " + hostName, VMs: []VMID{vm}, Amount: 1,
			Message: fmt.Sprintf("%s is on %s, where it may not run", vmName, hostName),
		})
	}
	return found
}

// Only keeps VMs on the selected hosts.
type Only struct {
	// Label, if any, is how messages refer to this rule.
	Label string
	VMs   []VMID
	On    Selector
	// OnArrival judges only the VMs that are new or move, as Kubernetes does. One that stays is never at fault.
	OnArrival bool
}

// Name implements [Rule].
func (o Only) Name() string { return labelled("only", o.Label) }

// Validate implements [Validator].
func (o Only) Validate(p *Problem) error { return cmp.Or(p.validateVMList(o.VMs), o.On.validate(p)) }

// Check implements [Rule].
func (o Only) Check(p *Problem, pl Placement) []Violation {
	return o.On.strays(p, pl, o.VMs, true, o.OnArrival)
}

// Bind implements [RuleBinder].
func (o Only) Bind(f *Forms) {
	f.Restrict(Restriction{VMs: o.VMs, Hosts: f.Select(o.On), OnArrival: o.OnArrival})
}

// Never keeps VMs off the selected hosts.
type Never struct {
	// Label, if any, is how messages refer to this rule.
	Label string
	VMs   []VMID
	On    Selector
	// OnArrival judges only the VMs that are new or move, as Kubernetes does. One that stays is never at fault.
	OnArrival bool
}

// Name implements [Rule].
func (n Never) Name() string { return labelled("never", n.Label) }

// Validate implements [Validator].
func (n Never) Validate(p *Problem) error { return cmp.Or(p.validateVMList(n.VMs), n.On.validate(p)) }

// Check implements [Rule].
func (n Never) Check(p *Problem, pl Placement) []Violation {
	return n.On.strays(p, pl, n.VMs, false, n.OnArrival)
}

// Bind implements [RuleBinder].
func (n Never) Bind(f *Forms) {
	f.Restrict(Restriction{VMs: n.VMs, Hosts: f.Select(n.On).Complement(), OnArrival: n.OnArrival})
}
