package heuristics

import (
	"cmp"
	"context"
	"slices"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// AIATP is the autoscaling and intercommunication aware task placement of Sridharan and Domnic,
// "Placement for Intercommunicating Virtual Machines in Autoscaling Cloud Infrastructure", Journal
// of Organizational and End User Computing 33(2), 2021. It puts each request's VMs on one host,
// and mixes autoscaling requests with others that can later make way for them. [Requests] says how
// rules name the requests.
//
// As a [Policy] it moves no other VM to make room; an [Autoscaler] does. Line numbers in comments
// are those of the paper's algorithm, from which it departs as follows.
//   - A VM may fill a host exactly, where ALLOC asks for more room than it needs.
//   - A batch starts at the first host. The "new PM" is the next that accepts the request, or if
//     there is none an earlier one. What is left of List2 goes by first fit, to "available PMs".
//   - A host is half full when any resource is. It is full when the next of List2 does not fit,
//     where line 28 waits for an exact fit.
//   - Once List2 is used up, autoscaling requests fill whole hosts, as in the algorithm but against
//     Eq. 7. A [problem.Balanced] rule prevents that.
//   - To make room it moves one VM or request, the smallest that is enough, and only where no equally
//     near host has room. It tries 64 hosts at each distance.
//   - A request that no host takes whole is split among network neighbours.
//   - The size of a VM type is that of [Scarcity].
type AIATP struct{}

// Name implements [solvers.Solver].
func (AIATP) Name() string { return "aiatp" }

// Place implements [solvers.Solver].
func (a AIATP) Place(ctx context.Context, m *problem.Model, _ solvers.Options) (solvers.Answer, error) {
	return Answer(ctx, m, a), nil
}

// NewPlacer implements [Policy].
func (AIATP) NewPlacer(s *problem.State, hosts []problem.HostID) Placer {
	return NewAutoscaler(s, hosts, Requests(s.Problem))
}

// RequestKind is one of AIATP's three types of request.
type RequestKind uint8

// The kinds of request, in the order in which they make way.
const (
	Independent   RequestKind = iota // R: each VM is placed by itself
	Communicating                    // Rc: the VMs talk to each other
	Autoscaling                      // Rc_as: they do, and their number changes
)

// Request is a tenant's application: all the VMs that it has or may come to have.
type Request struct {
	Kind RequestKind
	VMs  []problem.VMID
}

// Requests returns the requests that a problem's rules name. The VMs of a [problem.Join] rule are
// an autoscaling request, and those of a [problem.Together] rule a communicating one. A
// [problem.Balanced] rule marks its VMs, and their requests, as autoscaling.
func Requests(p *problem.Problem) []Request {
	var joined, together, single []Request
	scales := map[problem.VMID]bool{}
	for _, rule := range p.Rules {
		switch r := rule.(type) {
		case problem.Join:
			joined = append(joined, Request{Autoscaling, r.VMs})
		case problem.Together:
			together = append(together, Request{Communicating, r.VMs})
		case problem.Balanced:
			for i, vm := range r.VMs {
				scales[vm], single = true, append(single, Request{Autoscaling, r.VMs[i : i+1]})
			}
		}
	}
	for i, request := range together {
		if slices.ContainsFunc(request.VMs, func(vm problem.VMID) bool { return scales[vm] }) {
			together[i].Kind = Autoscaling
		}
	}
	return slices.Concat(joined, together, single)
}

// Autoscaler is the request loop of [AIATP], at work on one state. It is a [Placer] too.
type Autoscaler struct {
	// wasIn is by VM: the cells that coallocate last took it from.
	wasIn []problem.CellSet
	s     *problem.State
	index *fitIndex
	// network is made when first needed.
	network *networkTree
	weights []float64
	// tenantOf is nil for an independent unit.
	tenantOf []*tenant
	// displaced marks the units that have made way.
	displaced  map[problem.Unit]bool
	migrations []Displacement
}

// tenant is a request in terms of units.
type tenant struct {
	kind  RequestKind
	units []problem.Unit
}

// aiatpTask is the paper's X: the units of one request that a batch asks for, placed as one (Eq. 5).
type aiatpTask struct {
	units  []problem.Unit
	tenant *tenant
	// size is that of the largest VM type.
	size float64
}

// Displacement is the migration of a unit that made way for an autoscaling request.
type Displacement struct {
	Unit     problem.Unit
	From, To problem.HostID
}

// NewAutoscaler starts to serve requests on the hosts of a state, which are in order of
// preference. A VM belongs to the first request that names it, or is independent.
func NewAutoscaler(s *problem.State, hosts []problem.HostID, requests []Request) *Autoscaler {
	a := &Autoscaler{
		wasIn: make([]problem.CellSet, len(s.Problem.VMs)),
		s:     s, index: newFitIndex(s, hosts), weights: Scarcity(s.Model),
		tenantOf: make([]*tenant, s.Units()), displaced: map[problem.Unit]bool{},
	}
	for _, request := range requests {
		t := &tenant{kind: request.Kind}
		for _, vm := range request.VMs {
			if u := s.UnitOf(vm); a.tenantOf[u] == nil && t.kind != Independent {
				a.tenantOf[u], t.units = t, append(t.units, u)
			}
		}
	}
	return a
}

// Serve handles one time slot: it takes off the units to remove, and then places those to add. A
// unit of a request that runs already is a scale-up. It returns the migrations that made room, in
// an order in which they can be done. A unit that no host accepts stays on NoHost.
func (a *Autoscaler) Serve(ctx context.Context, add, remove []problem.Unit) []Displacement {
	for _, u := range remove { // lines 5-6
		a.move(u, problem.NoHost)
		delete(a.displaced, u)
	}
	a.migrations = nil
	a.allocate(ctx, add, true)
	return a.migrations
}

// Place implements [Placer].
func (a *Autoscaler) Place(ctx context.Context, units []problem.Unit) { a.allocate(ctx, units, false) }

// Changed implements [Placer].
func (a *Autoscaler) Changed(h problem.HostID) {
	if h == problem.NoHost {
		return
	}
	a.index.changed(h)
	if a.network != nil {
		a.network.changed(h)
	}
}

// moveBack undoes a move of coallocate.
func (a *Autoscaler) moveBack(u problem.Unit, to problem.HostID) {
	from := a.s.Host(u)
	a.s.MoveWith(u, to, a.wasIn)
	a.Changed(from)
	a.Changed(to)
}

func (a *Autoscaler) move(u problem.Unit, to problem.HostID) {
	from := a.s.Host(u)
	a.s.Move(u, to)
	a.Changed(from)
	a.Changed(to)
}

func (a *Autoscaler) allocate(ctx context.Context, units []problem.Unit, mayDisplace bool) {
	var list1, list2 []aiatpTask
	for _, x := range a.tasks(units) { // lines 4-18
		switch running := a.hostsOf(x.tenant); {
		case len(running) > 0:
			a.scaleUp(ctx, x.units, running, mayDisplace && x.tenant.kind == Autoscaling)
		case x.tenant != nil && x.tenant.kind == Autoscaling:
			list1 = append(list1, x)
		default:
			list2 = append(list2, x)
		}
	}
	slices.SortStableFunc(list1, func(x, y aiatpTask) int { return cmp.Compare(y.size, x.size) })
	slices.SortStableFunc(list2, func(x, y aiatpTask) int { return cmp.Compare(x.size, y.size) })

	var passed []aiatpTask
	current := 0
	for _, x := range list1 { // lines 21-30
		h := a.alloc(ctx, x.units, current)
		if h == problem.NoHost {
			continue
		}
		current = int(a.index.position[h])
		for a.halfFull(h) && len(list2) > 0 && problem.Fits(a.demand(list2[0].units), a.s.Free(h)) {
			if !a.coallocate(list2[0].units, h) {
				passed = append(passed, list2[0])
			}
			list2 = list2[1:]
		}
	}
	for _, x := range append(passed, list2...) { // lines 31-33
		a.alloc(ctx, x.units, 0)
	}
}

// tasks groups a batch by request (lines 1-3). A running unit that may not move is put back at
// home first, so that the rest of its request scales up from there.
func (a *Autoscaler) tasks(units []problem.Unit) []aiatpTask {
	var tasks []aiatpTask
	index := map[*tenant]int{}
	for _, u := range units {
		if a.s.Host(u) == problem.NoHost && a.s.Fixed(u) && a.s.Accepts(u, a.s.Home(u)) {
			a.move(u, a.s.Home(u))
		}
		if a.s.Host(u) != problem.NoHost {
			continue
		}
		t := a.tenantOf[u]
		i, known := index[t]
		if !known || t == nil {
			i, index[t] = len(tasks), len(tasks)
			tasks = append(tasks, aiatpTask{tenant: t})
		}
		tasks[i].units = append(tasks[i].units, u)
		for _, vm := range a.s.Members(u) {
			tasks[i].size = max(tasks[i].size, Size(a.s.Problem.VMs[vm].Demand, a.weights))
		}
	}
	return tasks
}

// hostsOf returns the hosts on which a request runs, starting with that of its first VM.
func (a *Autoscaler) hostsOf(t *tenant) []problem.HostID {
	if t == nil {
		return nil
	}
	var hosts []problem.HostID
	seen := map[problem.HostID]bool{problem.NoHost: true}
	for _, u := range t.units {
		if h := a.s.Host(u); !seen[h] {
			seen[h], hosts = true, append(hosts, h)
		}
	}
	return hosts
}

func (a *Autoscaler) halfFull(h problem.HostID) bool {
	for r, room := range a.s.Room(h) {
		if room > 0 && a.s.Free(h)[r] <= room/2 {
			return true
		}
	}
	return false
}

func (a *Autoscaler) demand(units []problem.Unit) []int64 {
	if len(units) == 1 {
		return a.s.Demand(units[0])
	}
	sum := make([]int64, a.s.Width())
	for _, u := range units {
		for r, quantity := range a.s.Demand(u) {
			sum[r] += quantity
		}
	}
	return sum
}
