package problem

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

const (
	// MaxTotal limits the sum of one resource over all hosts, and over all VMs, so that no
	// arithmetic on quantities overflows.
	MaxTotal = 1 << 61
	// MaxNumber limits each cost, wattage, rate and duration.
	MaxNumber = 1e15
)

// Validator is implemented by a [Rule] or [Goal] that can tell whether it suits a problem.
type Validator interface {
	Validate(p *Problem) error
}

// Validate reports the first thing that makes the problem meaningless, such as a duplicate name
// or a negative size. A problem that is only impossible to solve is valid.
func (p *Problem) Validate() error {
	steps := []func() error{
		p.validateResources, p.validateHosts, p.validateVMs, p.validateCells, p.validateRules, p.validateServices, p.validateSettings,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (p *Problem) validateResources() error {
	if len(p.Resources) == 0 {
		return errors.New("the problem has no resources: give a host a capacity, such as cpu")
	}
	return uniqueNames("resource", len(p.Resources), func(r int) string { return p.Resources[r].Name })
}

func (p *Problem) validateHosts() error {
	total := make([]int64, len(p.Resources))
	for h := range p.Hosts {
		if err := p.validateHost(&p.Hosts[h], total); err != nil {
			return fmt.Errorf("host %q: %w", p.Hosts[h].Name, err)
		}
	}
	return uniqueNames("host", len(p.Hosts), func(h int) string { return p.Hosts[h].Name })
}

func (p *Problem) validateHost(host *Host, total []int64) error {
	if err := p.addQuantities("capacity", host.Capacity, total); err != nil {
		return err
	}
	if host.Overhead != nil && len(host.Overhead) != len(p.Resources) {
		return fmt.Errorf("overhead has %d quantities for %d resources", len(host.Overhead), len(p.Resources))
	}
	for r, quantity := range host.Overhead {
		if quantity < 0 || quantity > host.Capacity[r] {
			return fmt.Errorf("overhead of %s must be between 0 and its capacity", p.Resources[r].Name)
		}
	}
	if host.SoftCapacity != nil {
		if err := p.addQuantities("soft capacity", host.SoftCapacity, make([]int64, len(p.Resources))); err != nil {
			return err
		}
	}
	switch {
	case !inRange(host.Cost):
		return outOfRange("cost", host.Cost)
	case !inRange(host.Power.Idle):
		return outOfRange("idle power", host.Power.Idle)
	case !inRange(host.Power.Peak):
		return outOfRange("peak power", host.Power.Peak)
	case host.Power.Peak < host.Power.Idle:
		return fmt.Errorf("peak power %g is below idle power %g", host.Power.Peak, host.Power.Idle)
	case host.State > Drain:
		return fmt.Errorf("unknown state %d", host.State)
	}
	return nil
}

func (p *Problem) validateVMs() error {
	if p.Current != nil && len(p.Current) != len(p.VMs) {
		return fmt.Errorf("the current placement has %d hosts for %d VMs", len(p.Current), len(p.VMs))
	}
	total := make([]int64, len(p.Resources))
	for vm := range p.VMs {
		if err := p.validateVM(VMID(vm), total); err != nil {
			return fmt.Errorf("VM %q: %w", p.VMs[vm].Name, err)
		}
	}
	return uniqueNames("VM", len(p.VMs), func(vm int) string { return p.VMs[vm].Name })
}

func (p *Problem) validateVM(id VMID, total []int64) error {
	vm, home := &p.VMs[id], p.Home(id)
	switch {
	case home < NoHost || int(home) >= len(p.Hosts):
		return fmt.Errorf("runs on host %d, which does not exist", home)
	case vm.Pinned && home == NoHost:
		return errors.New("is pinned but has no host: say where it runs, or use an only rule")
	case !inRange(vm.MoveSeconds):
		return outOfRange("move time", vm.MoveSeconds)
	case vm.DemandWhenOn != nil && (len(vm.DemandWhenOn) != len(p.Resources) || slices.Min(vm.DemandWhenOn) < 0):
		return errors.New("its demand when on needs a quantity of 0 or more for each resource")
	case !inRange(vm.MoveCost):
		return outOfRange("move cost", vm.MoveCost)
	case !inRange(vm.DirtyRate):
		return outOfRange("dirty rate", vm.DirtyRate)
	case !inRange(vm.DrainSeconds):
		return outOfRange("drain time", vm.DrainSeconds)
	}
	return p.addQuantities("demand", vm.Demand, total)
}

func (p *Problem) addQuantities(what string, quantities, total []int64) error {
	if len(quantities) != len(p.Resources) {
		return fmt.Errorf("%s has %d quantities for %d resources", what, len(quantities), len(p.Resources))
	}
	for r, quantity := range quantities {
		if quantity < 0 {
			return fmt.Errorf("%s of %s is negative", what, p.Resources[r].Name)
		}
		if quantity > MaxTotal-total[r] {
			return fmt.Errorf("the total %s of %s is too large to count exactly: use a larger unit", what, p.Resources[r].Name)
		}
		total[r] += quantity
	}
	return nil
}

func (p *Problem) validateRules() error {
	for i, rule := range p.Rules {
		if rule == nil {
			return fmt.Errorf("rule %d is nil", i+1)
		}
		if validator, ok := rule.(Validator); ok {
			if err := validator.Validate(p); err != nil {
				return fmt.Errorf("rule %d, %s: %w", i+1, rule.Name(), err)
			}
		}
	}
	named := map[string]bool{}
	for i, goal := range p.Goals {
		if goal == nil {
			return fmt.Errorf("goal %d is nil", i+1)
		}
		if named[goal.Name()] {
			return fmt.Errorf("goal %s is listed twice", goal.Name())
		}
		named[goal.Name()] = true
		if validator, ok := goal.(Validator); ok {
			if err := validator.Validate(p); err != nil {
				return fmt.Errorf("goal %s: %w", goal.Name(), err)
			}
		}
	}
	return nil
}

func (p *Problem) validateSettings() error {
	for i, flow := range p.Traffic {
		if !p.hasVM(flow.A) || !p.hasVM(flow.B) {
			return fmt.Errorf("traffic %d: names a VM that does not exist", i+1)
		}
		if !inRange(flow.Rate) {
			return fmt.Errorf("traffic %d: %w", i+1, outOfRange("rate", flow.Rate))
		}
	}
	for _, label := range p.Topology {
		if label == "" {
			return errors.New("topology: a level has no name: give a host label, such as rack")
		}
		if err := p.validateLabel(label); err != nil {
			return fmt.Errorf("topology: %w", err)
		}
	}
	m := p.Migration
	for _, seconds := range []float64{m.CreateSeconds, m.DeleteSeconds, m.ResizeSeconds, m.PowerOnSeconds, m.PowerOffSeconds} {
		if !inRange(seconds) {
			return outOfRange("a time under migration", seconds)
		}
	}
	switch {
	case p.MaxMoves != nil && *p.MaxMoves < 0:
		return fmt.Errorf("the limit of moves is %d: it must be 0 or more", *p.MaxMoves)
	case !inRange(m.Bandwidth) || m.Bandwidth > 0 && m.Bandwidth < 1:
		return fmt.Errorf("migration bandwidth is %g bits a second: it must be between 1 and %g", m.Bandwidth, MaxNumber)
	case !inRange(m.DirtyRate):
		return outOfRange("dirty rate", m.DirtyRate)
	case p.Migration.PerHost < 0:
		return fmt.Errorf("migrations per host is %d: it must be 1 or more", p.Migration.PerHost)
	}
	return nil
}

func (p *Problem) validateResource(r int) error {
	if r < 0 || r >= len(p.Resources) {
		return fmt.Errorf("resource %d does not exist", r)
	}
	return nil
}

func validateMax(most int) error {
	if most < 0 {
		return fmt.Errorf("max is %d: it must not be negative", most)
	}
	return nil
}

func (p *Problem) hasVM(vm VMID) bool { return vm >= 0 && int(vm) < len(p.VMs) }

// validateVMList accepts lists in rising order without allocating, as nearly all lists are.
func (p *Problem) validateVMList(vms []VMID) error {
	rising := true
	for i, vm := range vms {
		if !p.hasVM(vm) {
			return fmt.Errorf("VM %d does not exist", vm)
		}
		rising = rising && (i == 0 || vms[i-1] < vm)
	}
	if rising {
		return nil
	}
	listed := make(map[VMID]bool, len(vms))
	for _, vm := range vms {
		if listed[vm] {
			return fmt.Errorf("VM %q is listed twice", p.VMs[vm].Name)
		}
		listed[vm] = true
	}
	return nil
}

// validateLabel accepts the empty label, which stands for the host itself.
func (p *Problem) validateLabel(label string) error {
	if label == "" {
		return nil
	}
	for h := range p.Hosts {
		if _, has := p.Hosts[h].Labels[label]; has {
			return nil
		}
	}
	return fmt.Errorf("no host has the label %q", label)
}

func uniqueNames(what string, count int, name func(int) string) error {
	seen := make(map[string]struct{}, count)
	for i := range count {
		if name(i) == "" {
			return fmt.Errorf("%s %d has no name", what, i+1)
		}
		seen[name(i)] = struct{}{}
		if len(seen) <= i {
			return fmt.Errorf("two %ss are named %q", what, name(i))
		}
	}
	return nil
}

func inRange(number float64) bool {
	return !math.IsNaN(number) && number >= 0 && number <= MaxNumber
}

func outOfRange(what string, number float64) error {
	return fmt.Errorf("%s is %g: it must be between 0 and %g", what, number, MaxNumber)
}
