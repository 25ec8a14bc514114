package hsdp

import (
	"cmp"
	"slices"

	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/simulate"
)

const (
	unpaired problem.VMID = -1
	// patience is the steps for which a migration may wait for its hosts before it is given up.
	patience = 12
)

// manager is what the techniques share. In both its states, a VM is the unit of its own number.
type manager struct {
	*simulate.Cluster
	config Config
	// wanted has each VM where it is meant to go, with its booking as its CPU. actual has it where it is, with none.
	wanted, actual *problem.State
	byEfficiency   []problem.HostID
	present        []problem.VMID
	// queue has the migrations yet to start, and ready the second of this step at which each host can start one.
	queue []migration
	ready []float64

	// These are by VM.
	partner          []problem.VMID
	forecasts        [][]float64
	caps             []float64
	migrationSeconds []float64
}

type migration struct {
	vm    problem.VMID
	since int
}

func newManager(c *simulate.Cluster, config Config) *manager {
	vms := len(c.Host)
	m := &manager{
		Cluster: c, config: config, wanted: c.Reservations(), actual: c.Reservations(), ready: make([]float64, len(c.Machines)),
		partner: slices.Repeat([]problem.VMID{unpaired}, vms), forecasts: make([][]float64, vms), caps: make([]float64, vms),
		migrationSeconds: plan.MigrationSeconds(c.Problem),
	}
	for vm := range problem.VMID(vms) {
		m.caps[vm] = c.Size(vm)
	}
	for h := range problem.HostID(len(c.Machines)) {
		m.byEfficiency = append(m.byEfficiency, h)
	}
	sortDescending(m.byEfficiency, func(h problem.HostID) float64 { return c.Capacity(h) / max(c.Machines[h].Draw(threshold), 1) })
	return m
}

// sortDescending is stable, and works out each key once.
func sortDescending[T any](items []T, key func(T) float64) {
	type keyed struct {
		key   float64
		place int
		item  T
	}
	all := make([]keyed, len(items))
	for i, item := range items {
		all[i] = keyed{key(item), i, item}
	}
	slices.SortFunc(all, func(a, b keyed) int { return cmp.Or(cmp.Compare(b.key, a.key), a.place-b.place) })
	for i := range all {
		items[i] = all[i].item
	}
}

func (m *manager) hostOf(vm problem.VMID) problem.HostID { return m.wanted.Host(problem.Unit(vm)) }

func (m *manager) unbooked(h problem.HostID) float64 { return float64(m.wanted.Free(h)[m.CPU]) }

func residents(s *problem.State, h problem.HostID) []problem.VMID {
	vms := make([]problem.VMID, len(s.Residents(h)))
	for i, u := range s.Residents(h) {
		vms[i] = problem.VMID(u)
	}
	slices.Sort(vms)
	return vms
}

func (m *manager) hostsThatAre(on bool) []problem.HostID {
	return slices.DeleteFunc(slices.Clone(m.byEfficiency), func(h problem.HostID) bool { return m.wanted.On(h) != on })
}

func (m *manager) hostsOnFirst() []problem.HostID {
	return append(m.hostsThatAre(true), m.hostsThatAre(false)...)
}

// observe catches up with arrivals, departures and moves that were refused.
func (m *manager) observe(c *simulate.Cluster) {
	m.Cluster, m.present = c, append(append(m.present[:0], c.Waiting...), c.Running()...)
	for _, vm := range c.Sync(m.actual) {
		m.wanted.Move(problem.Unit(vm), c.Host[vm])
		m.part(vm)
	}
	m.bookSizes()
}

func (m *manager) part(vm problem.VMID) {
	if other := m.partner[vm]; other != unpaired {
		m.partner[vm], m.partner[other] = unpaired, unpaired
	}
}

// gather means a group to go to one host, if that accepts all of it. Otherwise it changes nothing.
func (m *manager) gather(group []problem.VMID, to problem.HostID) bool {
	if len(group) == 0 {
		return true
	}
	u, from := problem.Unit(group[0]), m.hostOf(group[0])
	if from != to && !m.wanted.Accepts(u, to) {
		return false
	}
	m.wanted.Move(u, to)
	if !m.gather(group[1:], to) {
		m.wanted.Move(u, from)
		return false
	}
	return true
}

// firstFit gathers a group on the first of some hosts that accepts it, other than the one to avoid.
func (m *manager) firstFit(group []problem.VMID, hosts []problem.HostID, avoid problem.HostID) bool {
	return slices.ContainsFunc(hosts, func(h problem.HostID) bool { return h != avoid && m.gather(group, h) })
}

func (m *manager) enqueue(vms ...problem.VMID) {
	for _, vm := range vms {
		m.queue = append(m.queue, migration{vm, m.Now})
	}
}

// issue returns the starts, and the migrations that can begin in this step. A host takes part in one
// at a time, so the rest stay in the queue.
func (m *manager) issue() (moves []simulate.Move) {
	for h := range m.ready {
		m.ready[h] = max(0, m.ready[h]-m.Step)
	}
	on := make([]bool, len(m.ready))
	for _, vm := range m.present {
		if h := m.Host[vm]; h != problem.NoHost {
			on[h] = true
		}
	}
	start := func(vm problem.VMID, to problem.HostID) {
		if !on[to] && m.Now > 0 {
			on[to], m.ready[to] = true, max(m.ready[to], m.Machines[to].StartSeconds)
		}
		moves = append(moves, simulate.Move{VM: vm, To: to})
	}
	for _, vm := range m.Waiting {
		if to := m.actual.Host(problem.Unit(vm)); to != problem.NoHost {
			start(vm, to)
		}
	}
	m.queue = slices.DeleteFunc(m.queue, func(next migration) (done bool) {
		u := problem.Unit(next.vm)
		from, to := m.actual.Host(u), m.wanted.Host(u)
		switch {
		case from == to:
			return true
		case from == m.Host[next.vm] && max(m.ready[from], m.ready[to]) < m.Step && m.actual.Accepts(u, to):
			start(next.vm, to)
			m.actual.Move(u, to)
			end := max(m.ready[from], m.ready[to]) + m.migrationSeconds[next.vm]
			m.ready[from], m.ready[to] = end, end
			return true
		case m.Now-next.since >= patience:
			m.wanted.Move(u, from)
			m.part(next.vm)
			return true
		}
		return false
	})
	return moves
}
