package moldable

import (
	"slices"

	"github.com/stowage-solver/stowage/genetic"
	"github.com/stowage-solver/stowage/problem"
)

// gene is one VM of a service.
type gene struct {
	vm   problem.VMID
	host problem.HostID
	// sizedFor is the share of the rate that the VM is sized for, or asGiven.
	sizedFor int64
}

// asGiven leaves a VM at the size that the problem gives it.
const asGiven = 0

// row lists the VMs of a service that run. It never changes, so genomes share it.
type row struct{ genes []gene }

// genome is the paper's array S, kept sparse: a row for each service.
type genome struct {
	rows    []*row
	fitness genetic.Fitness
}

// service is a service and what runs of it.
type service struct {
	problem.Service
	// major is the resource that it takes most of.
	major int
	// floor is the least that it may serve: its rate, or less if it starts short.
	floor, served int64
	// running is in order of number.
	running []problem.VMID
	// row describes running, or is nil if that has changed since.
	row *row
}

// cluster is the one full placement of a thread. It turns into any genome by the rows that differ.
type cluster struct {
	// state judges the rules. It does not know the VMs' sizes.
	state    *problem.State
	p        *problem.Problem
	width    int
	services []service
	// serviceOf is nil for ordinary VMs.
	serviceOf []*service
	genes     []gene
	shares    []int64
	// sizes is by VM and then resource, and free by host and then resource.
	sizes, free []int64

	// active lists the hosts that the fitness counts, and stale those whose terms are out of date.
	active, stale []problem.HostID
	terms         []term
	convergence   convergence
	// overload is in points of whole, and shortfall in those of problem.FullRate.
	overload, shortfall int64
	// moved counts the VMs that migrate, and misplaced the services' VMs on hosts closed to them.
	moved, misplaced int

	// journal holds the genes that changes have replaced.
	journal        []gene
	sizing, trying []int64
}

// newCluster puts the VMs on the given hosts, at their given sizes.
func newCluster(m *problem.Model, hosts []problem.HostID) *cluster {
	p, width := m.Problem, m.Width()
	c := &cluster{
		state: problem.NewState(m), p: p, width: width,
		serviceOf: make([]*service, len(p.VMs)), genes: make([]gene, len(p.VMs)), shares: make([]int64, len(p.VMs)),
		sizes: make([]int64, len(p.VMs)*width), terms: make([]term, m.Hosts()), convergence: newConvergence(width),
		sizing: make([]int64, width), trying: make([]int64, width),
	}
	room := make([]float64, width)
	for h := range problem.HostID(m.Hosts()) {
		c.free = append(c.free, m.Room(h)...)
		c.terms[h].spare = make([]int64, width)
		for r, quantity := range m.Room(h) {
			room[r] += float64(quantity)
		}
	}
	start := p.Start()
	for _, s := range p.Services() {
		major := 0
		for r := range room {
			if float64(s.Max[r])/(1+room[r]) > float64(s.Max[major])/(1+room[major]) {
				major = r
			}
		}
		c.services = append(c.services, service{Service: s, major: major, floor: min(problem.FullRate, s.Served(p, start))})
		c.shortfall += problem.FullRate
	}
	for j := range c.services {
		for _, vm := range c.services[j].VMs {
			c.serviceOf[vm] = &c.services[j]
		}
	}
	for i, h := range hosts {
		vm := problem.VMID(i)
		c.genes[vm] = gene{vm, problem.NoHost, asGiven}
		c.apply(gene{vm, h, asGiven})
	}
	return c
}

func (c *cluster) size(vm problem.VMID) []int64 { return c.sizes[int(vm)*c.width:][:c.width] }

func (c *cluster) freeOn(h problem.HostID) []int64 { return c.free[int(h)*c.width:][:c.width] }

// activate makes the fitness count the hosts that are on now. They still count once emptied.
func (c *cluster) activate() {
	for h := range problem.HostID(len(c.terms)) {
		if c.state.On(h) {
			c.active, c.terms[h].active = append(c.active, h), true
			c.touch(h)
		}
	}
}

func (c *cluster) touch(h problem.HostID) {
	if !c.terms[h].stale {
		c.terms[h].stale, c.stale = true, append(c.stale, h)
	}
}

// refresh brings the fitness and the overload up to date with the hosts that have changed.
func (c *cluster) refresh() {
	for _, h := range c.stale {
		t, room := &c.terms[h], c.state.Room(h)
		c.convergence.add(t, -1)
		c.overload -= t.overload
		t.measure(c.freeOn(h), room)
		c.convergence.add(t, 1)
		c.overload += t.overload
	}
	c.stale = c.stale[:0]
}

// fitness is the paper's: higher is better.
func (c *cluster) fitness() float64 {
	c.refresh()
	return c.convergence.value()
}

// apply gives a VM a host and a size, whatever that breaks.
func (c *cluster) apply(g gene) {
	old, s := c.genes[g.vm], c.serviceOf[g.vm]
	c.count(old, -1)
	c.genes[g.vm] = g
	c.state.Move(c.state.UnitOf(g.vm), g.host)
	if g.sizedFor == asGiven {
		copy(c.size(g.vm), c.p.VMs[g.vm].Demand)
	} else {
		s.SizeFor(c.size(g.vm), g.sizedFor)
	}
	if s != nil {
		s.row, c.shares[g.vm] = nil, s.Share(c.size(g.vm))
		switch i, runs := slices.BinarySearch(s.running, g.vm); {
		case runs && g.host == problem.NoHost:
			s.running = slices.Delete(s.running, i, i+1)
		case !runs && g.host != problem.NoHost:
			s.running = slices.Insert(s.running, i, g.vm)
		}
	}
	c.count(g, 1)
}

// count adds a VM to the totals, or takes it out.
func (c *cluster) count(g gene, sign int64) {
	if g.host == problem.NoHost {
		return
	}
	c.touch(g.host)
	free := c.freeOn(g.host)
	for r, quantity := range c.size(g.vm) {
		free[r] -= sign * quantity
	}
	if c.migrates(g.vm, g.host) {
		c.moved += int(sign)
	}
	if s := c.serviceOf[g.vm]; s != nil {
		c.shortfall -= max(0, s.lack())
		s.served += sign * c.shares[g.vm]
		c.shortfall += max(0, s.lack())
		if c.isMisplaced(g) {
			c.misplaced += int(sign)
		}
	}
}

// lack is the share of its rate that the service does not serve. A surplus is negative.
func (s *service) lack() int64 { return problem.FullRate - s.served }

func (c *cluster) migrates(vm problem.VMID, to problem.HostID) bool {
	return c.p.Home(vm) != problem.NoHost && c.p.Home(vm) != to
}

func (c *cluster) isMisplaced(g gene) bool { return !c.state.Allowed(c.state.UnitOf(g.vm), g.host) }

// change is apply that undo can take back.
func (c *cluster) change(g gene) {
	c.journal = append(c.journal, c.genes[g.vm])
	c.apply(g)
}

// undo takes back the changes since the journal had that length.
func (c *cluster) undo(mark int) {
	for _, g := range slices.Backward(c.journal[mark:]) {
		c.apply(g)
	}
	c.journal = c.journal[:mark]
}

// breach is 0 if every rate is served and nothing is overloaded, misplaced or against a tracked rule.
func (c *cluster) breach() float64 {
	c.refresh()
	return float64(c.shortfall)/float64(problem.FullRate) + float64(c.overload)/whole + float64(c.misplaced) + float64(c.state.Excess())
}

func (c *cluster) load(g *genome) {
	for j, r := range g.rows {
		s := &c.services[j]
		if s.row == r {
			continue
		}
		// Both lists are in order of number, and most of their genes are the same.
		for i := 0; i < max(len(s.running), len(r.genes)); {
			if i >= len(r.genes) || i < len(s.running) && s.running[i] < r.genes[i].vm {
				c.apply(gene{s.running[i], problem.NoHost, asGiven})
				continue
			}
			if c.genes[r.genes[i].vm] != r.genes[i] {
				c.apply(r.genes[i])
			}
			i++
		}
		s.row = r
	}
	c.journal = c.journal[:0]
}

// save returns the genome of the cluster as it is. It shares the rows of like that are the same.
func (c *cluster) save(like ...*genome) *genome {
	g := &genome{make([]*row, len(c.services)), genetic.Fitness{Objectives: []float64{-c.fitness()}, Breach: c.breach()}}
	for j := range c.services {
		s := &c.services[j]
		for _, other := range like {
			if s.row == nil && c.matches(s, other.rows[j]) {
				s.row = other.rows[j]
			}
		}
		if s.row == nil {
			s.row = &row{make([]gene, len(s.running))}
			for i, vm := range s.running {
				s.row.genes[i] = c.genes[vm]
			}
		}
		g.rows[j] = s.row
	}
	return g
}

func (c *cluster) matches(s *service, r *row) bool {
	return slices.EqualFunc(s.running, r.genes, func(vm problem.VMID, g gene) bool { return c.genes[vm] == g })
}

func (c *cluster) placement() problem.Placement {
	hosts, sizes := make([]problem.HostID, len(c.genes)), map[problem.VMID][]int64{}
	for vm, g := range c.genes {
		hosts[vm] = g.host
		if g.host != problem.NoHost && !slices.Equal(c.size(g.vm), c.p.VMs[vm].Demand) {
			sizes[g.vm] = slices.Clone(c.size(g.vm))
		}
	}
	pl := c.p.Place(hosts)
	if len(sizes) > 0 {
		pl.Size = sizes
	}
	return pl
}
