// Package generate makes seeded problems for tests, benchmarks and demonstrations.
//
// The same family and options always give the same problem, in time and memory that grow in step
// with its size. Most families are built around a placement, which shows that they can be solved.
package generate

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/problem"
)

// The largest sizes that [New] accepts.
const (
	MaxVMs       = 2_000_000
	MaxHosts     = 2_000_000
	MaxResources = 64
	// MaxQuantities limits the VMs times the resources.
	MaxQuantities = 20_000_000
)

// Family is one design of problem.
type Family struct {
	Name, Summary string
}

// Options size an instance. A zero size takes the family's default.
type Options struct {
	Seed uint64
	// VMs is how many VMs there are. Families that fill whole hosts come close to it.
	VMs int
	// Hosts is how many hosts are offered. It sets the size of a running cluster, in place of VMs.
	Hosts     int
	Resources int
}

// Instance is a generated problem.
type Instance struct {
	Problem *problem.Problem
	// Planted places every VM and breaks nothing. It is nil where no such placement is known.
	// It need not be optimal, unless the family's summary says so.
	Planted *problem.Placement
}

type design struct {
	Family
	// vms and resources are the defaults.
	vms, resources int
	// fixedResources says that the design has no other number of resources than its default.
	fixedResources bool
	// sizedByHosts says that every host is filled, so that the hosts and the VMs set each other.
	sizedByHosts bool
	// vmsPerHost is how they do, if not by vmsPerRunningHost.
	vmsPerHost int
	build      func(b *builder) error
}

var designs = slices.Concat(vectorDesigns, plantedDesigns, cloudDesigns, appDesigns, mixDesigns, moldableDesigns)

// Families lists what [New] can make.
func Families() []Family {
	families := make([]Family, len(designs))
	for i, d := range designs {
		families[i] = d.Family
	}
	return families
}

// New makes an instance of the family with that name, in any letter case.
func New(family string, o Options) (*Instance, error) {
	i := slices.IndexFunc(designs, func(d design) bool { return strings.EqualFold(d.Name, family) })
	if i < 0 {
		var names []string
		for _, d := range designs {
			names = append(names, d.Name)
		}
		return nil, fmt.Errorf("unknown family %q: choose one of %s", family, strings.Join(names, ", "))
	}
	d := designs[i]
	o, err := d.withDefaults(o)
	if err != nil {
		return nil, fmt.Errorf("family %s: %w", d.Name, err)
	}
	b := newBuilder(o)
	if err := d.build(b); err != nil {
		return nil, fmt.Errorf("family %s: %w", d.Name, err)
	}
	return b.instance(), nil
}

func newBuilder(o Options) *builder {
	return &builder{Options: o, random: rand.New(rand.NewPCG(o.Seed, 0x53746f77616765)), p: &problem.Problem{}}
}

func (b *builder) instance() *Instance {
	instance := &Instance{Problem: b.p}
	if b.planted != nil {
		planted := b.p.Place(b.planted)
		instance.Planted = &planted
	}
	return instance
}

func (d design) withDefaults(o Options) (Options, error) {
	mostHosts, perHost := MaxHosts, cmp.Or(d.vmsPerHost, vmsPerRunningHost)
	if d.sizedByHosts {
		mostHosts = MaxVMs / perHost
	}
	err := cmp.Or(checkSize("VMs", o.VMs, MaxVMs), checkSize("hosts", o.Hosts, mostHosts), checkSize("resources", o.Resources, MaxResources))
	switch {
	case err != nil:
		return o, err
	case d.sizedByHosts && o.VMs != 0 && o.Hosts != 0:
		return o, fmt.Errorf("it has about %d VMs on each host: give the number of hosts or of VMs, not both", perHost)
	case d.fixedResources && o.Resources != 0 && o.Resources != d.resources:
		return o, fmt.Errorf("it always has %d resources, not %d", d.resources, o.Resources)
	}
	o.VMs, o.Resources = cmp.Or(o.VMs, d.vms), cmp.Or(o.Resources, d.resources)
	if d.sizedByHosts {
		o.Hosts = cmp.Or(o.Hosts, max(1, o.VMs/perHost))
	}
	if o.VMs*o.Resources > MaxQuantities {
		return o, fmt.Errorf("%d VMs with %d resources are too many: their product may be at most %d", o.VMs, o.Resources, MaxQuantities)
	}
	return o, nil
}

func checkSize(what string, size, most int) error {
	if size < 0 || size > most {
		return fmt.Errorf("the number of %s is %d: it must be between 1 and %d", what, size, most)
	}
	return nil
}
