// Package online places VMs as they come, on a cluster that lives as long as a scheduler does.
//
// A [Cluster] is safe for concurrent use. Placing or removing a VM takes a few microseconds, and
// allocates nothing once the cluster has reached its size. A change of hosts or rules makes the
// next call compile the cluster again, which takes tens of milliseconds for thousands of hosts, so
// make such changes in batches.
package online

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/problem"
)

// The errors that a [Cluster]'s methods wrap.
var (
	ErrUnknown = errors.New("is not in the cluster")
	ErrExists  = errors.New("is in the cluster already")
	// ErrRefused means that capacity or the rules allow no host. [Cluster.Rank] tells why.
	ErrRefused = errors.New("is refused")
)

// VM is a VM to place.
type VM struct {
	Name string
	// Demand has a quantity for each of the cluster's resources. The cluster copies it.
	Demand []int64
	// Cells is over how many cells of a divided host it spreads, like [problem.VM.Cells].
	Cells int
	// Groups are the names by which rules know the VM. The cluster keeps the slice.
	Groups []string
	// Pinned keeps the VM in place in a [Cluster.Snapshot].
	Pinned bool
	// Lifetime is how long the VM is expected to run, or zero if that is unknown. The default
	// policy saves many host-hours with even a rough figure.
	Lifetime time.Duration
}

// Options configure a cluster. The zero value is a good default.
type Options struct {
	// Policy chooses the hosts. Nil means one that gathers VMs which will end at about the same
	// time, so that hosts fall empty: by their lifetimes where given, and otherwise by their ages.
	Policy heuristics.Policy
	// Now is the clock. Nil means [time.Now].
	Now func() time.Time
}

// Cluster is hosts, rules, and the VMs that run or are reserved on them.
type Cluster struct {
	mutex     sync.Mutex
	resources []problem.Resource
	options   Options
	began     time.Time

	hosts   []problem.Host
	hostIDs map[string]problem.HostID
	rules   []namedRule
	// ruleNames holds the name of each rule. regrouping says that the slots are still those of other rules.
	ruleNames  map[string]bool
	regrouping bool
	slots

	// state and placer are nil while a change of hosts, rules or slots has made them stale.
	state  *problem.State
	placer heuristics.Placer
	// now is the time of the call in progress, in seconds since the cluster began.
	now   float64
	batch []problem.Unit
	// scarcity weights the resources, as they stood at the last compilation.
	scarcity []float64
}

// New returns an empty cluster.
func New(resources []problem.Resource, o Options) (*Cluster, error) {
	if err := (&problem.Problem{Resources: resources}).Validate(); err != nil {
		return nil, err
	}
	if o.Now == nil {
		o.Now = time.Now
	}
	return &Cluster{
		resources: slices.Clone(resources), options: o, began: o.Now(),
		hostIDs: map[string]problem.HostID{}, ruleNames: map[string]bool{}, slots: newSlots(len(resources)),
	}, nil
}

// lock begins a call that reads or changes VMs. Slots are sorted for new rules only now, so that to add
// many rules costs no more than to add one.
func (c *Cluster) lock() {
	c.mutex.Lock()
	if !c.regrouping {
		return
	}
	var groups []string
	for _, rule := range c.rules {
		groups = append(groups, rule.groups...)
	}
	c.regroup(groups)
	c.regrouping = false
}

// AddHost adds a host. The cluster keeps its slices and maps. Empty hosts are brought into use in
// the order of adding.
func (c *Cluster) AddHost(host problem.Host) error { return c.putHost(host, false) }

// UpdateHost replaces the host of that name, for instance to cordon it. Its VMs stay, and keep
// their cells if it still has them.
func (c *Cluster) UpdateHost(host problem.Host) error { return c.putHost(host, true) }

func (c *Cluster) putHost(host problem.Host, replace bool) error {
	if err := (&problem.Problem{Resources: c.resources, Hosts: []problem.Host{host}}).Validate(); err != nil {
		return err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	switch h, known := c.hostIDs[host.Name]; {
	case known && !replace:
		return fmt.Errorf("host %q %w", host.Name, ErrExists)
	case !known && replace:
		return fmt.Errorf("host %q %w", host.Name, ErrUnknown)
	case !known:
		c.hostIDs[host.Name], c.hosts, c.state = problem.HostID(len(c.hosts)), append(c.hosts, host), nil
	case !reflect.DeepEqual(c.hosts[h], host):
		if err := c.redivide(h, &host); err != nil {
			return err
		}
		c.hosts[h], c.state = host, nil
	}
	return nil
}

// RemoveHost removes a host, and returns the VMs that ran or were reserved on it, which go with it.
func (c *Cluster) RemoveHost(name string) ([]VM, error) {
	c.lock()
	defer c.mutex.Unlock()
	h, err := c.hostNamed(name)
	if err != nil {
		return nil, err
	}
	var lost []VM
	for i := range c.tenants {
		switch t := &c.tenants[i]; {
		case t.host == h:
			lost = append(lost, c.vmIn(problem.Unit(i)))
			c.vacate(problem.Unit(i))
		case t.host > h:
			t.host--
		}
	}
	delete(c.hostIDs, name)
	c.hosts, c.state = slices.Delete(c.hosts, int(h), int(h)+1), nil
	for later := h; int(later) < len(c.hosts); later++ {
		c.hostIDs[c.hosts[later].Name] = later
	}
	return lost, nil
}

func (c *Cluster) hostNamed(name string) (problem.HostID, error) {
	h, known := c.hostIDs[name]
	if !known {
		return problem.NoHost, fmt.Errorf("host %q %w", name, ErrUnknown)
	}
	return h, nil
}

func (c *Cluster) vmNamed(name string) (problem.Unit, error) {
	u, known := c.byName[name]
	if !known {
		return problem.NoUnit, fmt.Errorf("VM %q %w", name, ErrUnknown)
	}
	return u, nil
}

// Add records a VM that already runs on a host, even if it overloads it or breaks a rule. The
// cluster chooses its cells: see [Cluster.AddIn].
func (c *Cluster) Add(vm VM, host string) error { return c.add(vm, host, nil) }

func (c *Cluster) add(vm VM, host string, cells *problem.CellSet) error {
	c.lock()
	defer c.mutex.Unlock()
	h, err := c.hostNamed(host)
	if err != nil {
		return err
	}
	u, err := c.admit(vm)
	if err != nil {
		return err
	}
	switch err = c.checkCells(u, &c.hosts[h], cells); {
	case err != nil:
		c.vacate(u)
	case cells == nil:
		c.move(u, h)
	default:
		c.moveIn(u, h, *cells)
	}
	return err
}

// Remove removes a VM.
func (c *Cluster) Remove(name string) error {
	c.lock()
	defer c.mutex.Unlock()
	u, err := c.vmNamed(name)
	if err == nil {
		c.dismiss(u)
	}
	return err
}

// Host returns where a VM runs or is reserved.
func (c *Cluster) Host(vm string) (host string, known bool) {
	c.lock()
	defer c.mutex.Unlock()
	u, known := c.byName[vm]
	if !known {
		return "", false
	}
	return c.hosts[c.tenants[u].host].Name, true
}

// admit gives a VM a slot, on no host yet.
func (c *Cluster) admit(vm VM) (problem.Unit, error) {
	_, exists := c.byName[vm.Name]
	switch {
	case exists:
		return problem.NoUnit, fmt.Errorf("VM %q %w", vm.Name, ErrExists)
	case vm.Name == "":
		return problem.NoUnit, errors.New("a VM has no name")
	case len(vm.Demand) != len(c.resources) || slices.Min(vm.Demand) < 0 || slices.Max(vm.Demand) > maxDemand:
		return problem.NoUnit, fmt.Errorf("VM %q needs a demand between 0 and 2^48 for each of the %d resources", vm.Name, len(c.resources))
	case vm.Cells < 0 || vm.Cells > problem.MaxCells:
		return problem.NoUnit, fmt.Errorf("VM %q spreads over %d cells: it must be between 1 and %d", vm.Name, vm.Cells, problem.MaxCells)
	}
	c.now = c.options.Now().Sub(c.began).Seconds()
	u, grew := c.occupy(vm, c.now)
	if grew {
		c.state = nil
	}
	if c.state != nil {
		c.state.Occupy(u, vm.Demand, vm.Cells)
		if c.state.Divided() {
			// Refusals name the VM.
			c.state.Problem.VMs[u].Name, c.state.Problem.VMs[u].Cells = vm.Name, vm.Cells
		}
	}
	return u, nil
}

// maxDemand keeps sums of demands far from overflow.
const maxDemand = 1 << 48

func (c *Cluster) dismiss(u problem.Unit) {
	c.move(u, problem.NoHost)
	c.vacate(u)
}

// move leaves the choice of cells to the state, or to the next one.
func (c *Cluster) move(u problem.Unit, to problem.HostID) { c.moveIn(u, to, 0) }

func (c *Cluster) moveIn(u problem.Unit, to problem.HostID, cells problem.CellSet) {
	t := &c.tenants[u]
	if t.host, t.cells = to, cells; c.state == nil {
		return
	}
	from := c.state.Host(u)
	if cells == 0 {
		c.state.Move(u, to)
		t.cells = c.state.Cells(problem.VMID(u))
	} else {
		c.state.MoveIn(u, to, cells)
	}
	for _, h := range [...]problem.HostID{from, to} {
		if h != problem.NoHost {
			c.placer.Changed(h)
		}
	}
}

// refresh compiles the cluster if it has changed.
func (c *Cluster) refresh() {
	if c.state != nil {
		return
	}
	all := make([]problem.Unit, len(c.tenants))
	for u := range all {
		all[u] = problem.Unit(u)
	}
	c.state = problem.NewState(problem.CompileSlots(c.problemOf(all, c.demands)))
	c.seatAll()
	c.scarcity = heuristics.Scarcity(c.state.Model)
	hosts := make([]problem.HostID, len(c.hosts))
	for h := range hosts {
		hosts[h] = problem.HostID(h)
	}
	if c.options.Policy != nil {
		c.placer = c.options.Policy.NewPlacer(c.state, hosts)
	} else {
		c.placer = newLasting(c, hosts)
	}
}

// problemOf returns the problem whose VMs are some slots, all new.
func (c *Cluster) problemOf(units []problem.Unit, demands []int64) *problem.Problem {
	p := &problem.Problem{Resources: c.resources, Hosts: slices.Clone(c.hosts), VMs: make([]problem.VM, len(units))}
	members := map[string][]problem.VMID{}
	for vm, u := range units {
		p.VMs[vm] = problem.VM{Name: c.tenants[u].name, Demand: demands[int(u)*c.width:][:c.width:c.width], Cells: int(c.tenants[u].span)}
		for _, group := range c.classes[c.tenants[u].class].groups {
			members[group] = append(members[group], problem.VMID(vm))
		}
	}
	for _, rule := range c.rules {
		p.Rules = append(p.Rules, rule.make(func(group string) []problem.VMID { return members[group] }))
	}
	return p
}

// Snapshot returns the cluster as a problem of its own, for a solver to improve in the background.
// Reserved VMs are pinned in it.
func (c *Cluster) Snapshot() *problem.Problem {
	c.lock()
	defer c.mutex.Unlock()
	var units []problem.Unit
	for u := range c.tenants {
		if c.tenants[u].name != "" {
			units = append(units, problem.Unit(u))
		}
	}
	p := c.problemOf(units, slices.Clone(c.demands))
	for vm, u := range units {
		t := &c.tenants[u]
		p.Current, p.VMs[vm].Pinned = append(p.Current, t.host), t.pinned || t.reservation != nil
	}
	if p.Divided() {
		c.refresh()
		for _, u := range units {
			p.CurrentCells = append(p.CurrentCells, c.tenants[u].cells)
		}
	}
	return p
}
