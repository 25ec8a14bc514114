package plan

import (
	"slices"

	"github.com/stowage-solver/stowage/internal/disjoint"
	"github.com/stowage-solver/stowage/problem"
)

type (
	legID int32
	jobID int32
)

// leg is a step without its edges and times. End holds its length.
type leg struct {
	Step
	job jobID
	// size is what the VM holds during the step. A resize leads to it from was.
	size, was []int64
	gives     []claim
}

// job is the legs that get their room together and wait for the same steps. That is one leg, or
// the migrations of a group that must stay together: no failure elsewhere can then split it.
type job struct {
	legs  []legID
	takes []claim
	after []legID
}

// draft is a plan being made.
type draft struct {
	*books
	costs    costs
	from, to problem.Placement
	legs     []leg
	jobs     []job
	// gatherings lists, for each VM that changes host or cells, the groups that it must share a domain with.
	gatherings map[problem.VMID][]gathering
	// travel is each VM's leg that ends on its target, or that stops it.
	travel map[problem.VMID]legID

	// order is a sequence in which the jobs can run one by one.
	order []jobID
	// cyclic marks the ledgers on which another order might deadlock.
	cyclic []bool
	parked int
	// dropped counts the legs that are no longer in their job, and will not run.
	dropped int
	// chose says that the order holds a choice that another try could make better.
	chose bool
}

type gathering struct {
	vms []problem.VMID
	per *problem.Domains
}

// newDraft lists the jobs that lead to a placement. The VMs to recreate are stopped and started.
func newDraft(m *problem.Model, to problem.Placement, recreate map[problem.VMID]bool) *draft {
	from := m.Problem.Start()
	d := &draft{
		books: newBooks(m, from, to), costs: newCosts(m.Problem), from: from, to: to,
		gatherings: map[problem.VMID][]gathering{}, travel: map[problem.VMID]legID{},
	}
	convoys := d.findConvoys()
	jobOf := map[problem.VMID]jobID{}
	for i := range to.Host {
		vm := problem.VMID(i)
		if _, resized := to.Size[vm]; !resized && !relocates(from, to, vm) {
			continue
		}
		first, inConvoy := convoys[vm]
		if _, started := jobOf[first]; inConvoy && !started {
			jobOf[first] = d.newJob()
		}
		shared := noJob
		if inConvoy {
			shared = jobOf[first]
		}
		d.addVM(vm, shared, recreate[vm])
	}
	d.keepTogether()
	for j := range d.jobs {
		d.book(jobID(j))
	}
	return d
}

const noJob jobID = -1

// findConvoys maps each running VM that changes domain with its group to the first VM of all those
// that it must move with.
func (d *draft) findConvoys() map[problem.VMID]problem.VMID {
	leader, convoys := map[problem.VMID]problem.VMID{}, disjoint.New[problem.VMID](len(d.to.Host))
	for vms, per := range d.model.Gatherings {
		first := NoVM
		for _, vm := range vms {
			home, target := d.from.Host[vm], d.to.Host[vm]
			if relocates(d.from, d.to, vm) {
				d.gatherings[vm] = append(d.gatherings[vm], gathering{vms, per})
			}
			if home == problem.NoHost || target == problem.NoHost || sameDomain(per, home, target) {
				continue
			}
			if first == NoVM {
				first = vm
			}
			leader[vm] = first
			convoys.Merge(first, vm)
		}
	}
	for vm := range leader {
		leader[vm] = convoys.First(vm)
	}
	return leader
}

func (d *draft) newJob(after ...legID) jobID {
	d.jobs = append(d.jobs, job{after: after})
	return jobID(len(d.jobs) - 1)
}

func (d *draft) addLeg(j jobID, action Action, vm problem.VMID, from, to problem.HostID, size []int64) legID {
	id := legID(len(d.legs))
	d.legs = append(d.legs, leg{Step: d.costs.step(action, vm, from, to, size), job: j, size: size})
	d.jobs[j].legs = append(d.jobs[j].legs, id)
	if action != Resize && vm != NoVM {
		if from != problem.NoHost {
			d.legs[id].FromCells = d.from.CellsOf(vm)
		}
		if to != problem.NoHost && to == d.to.Host[vm] {
			d.legs[id].ToCells = d.to.CellsOf(vm)
		}
		d.jobs[j].takes = d.price(d.jobs[j].takes, id)
	}
	return id
}

func (d *draft) addResize(vm problem.VMID, h problem.HostID, was, size []int64, after ...legID) legID {
	j := d.newJob(after...)
	id := d.addLeg(j, Resize, vm, h, h, size)
	d.legs[id].was = was
	d.jobs[j].takes = d.price(nil, id)
	return id
}

// price sets what a VM's leg gives, and appends what it takes. A VM serves while it migrates, and
// during a resize with what both sizes have.
func (d *draft) price(takes []claim, id legID) []claim {
	l := &d.legs[id]
	if l.Action == Resize {
		kept := smaller(l.was, l.size)
		l.gives = d.serving(d.growth(l.Host, l.was, l.size), l.VM, l.size, kept)
		return d.serving(append(takes, d.growth(l.Host, l.size, l.was)...), l.VM, l.was, kept)
	}
	left, entered := l.cellsCrossed()
	l.gives = mergeClaims(d.lodging(d.presence(nil, l.VM, l.size, l.From, l.To), l.VM, l.From, left))
	if l.Action == Start || l.Action == Evict {
		l.gives = d.serving(l.gives, l.VM, l.size, nil)
	}
	if l.Action == Stop || l.Action == Evict {
		takes = d.serving(takes, l.VM, l.size, nil)
	}
	return d.lodging(d.arrival(takes, l.VM, l.size, l.To, l.From), l.VM, l.To, entered)
}

// addVM adds the legs of one VM. It shrinks before it moves and grows after, so that it travels light.
func (d *draft) addVM(vm problem.VMID, convoy jobID, recreate bool) {
	home, target := d.from.Host[vm], d.to.Host[vm]
	was, size := d.model.Problem.VMs[vm].Demand, d.model.Problem.Demand(d.to, vm)
	light := was
	if !slices.Equal(was, size) {
		light = smaller(was, size)
	}
	switch {
	case !relocates(d.from, d.to, vm):
		if home != problem.NoHost && !slices.Equal(was, size) {
			d.addResize(vm, home, was, size)
		}
	case target == problem.NoHost:
		d.travel[vm] = d.addLeg(d.newJob(), Stop, vm, home, target, was)
	case home == problem.NoHost:
		d.addStart(vm, size)
	case recreate:
		d.addStart(vm, size, d.addLeg(d.newJob(), Stop, vm, home, problem.NoHost, was))
	default:
		if convoy == noJob {
			convoy = d.newJob()
		}
		if !slices.Equal(was, light) {
			shrink := d.addResize(vm, home, was, light)
			d.jobs[convoy].after = append(d.jobs[convoy].after, shrink)
		}
		d.travel[vm] = d.addLeg(convoy, transferOf(&d.model.Problem.VMs[vm]), vm, home, target, light)
		if !slices.Equal(light, size) {
			d.addResize(vm, target, light, size, d.travel[vm])
		}
	}
}

// addStart creates a VM, with a Size if that is not the problem's.
func (d *draft) addStart(vm problem.VMID, size []int64, after ...legID) {
	id := d.addLeg(d.newJob(after...), Start, vm, problem.NoHost, d.to.Host[vm], size)
	if !slices.Equal(size, d.model.Problem.VMs[vm].Demand) {
		d.legs[id].Size = size
	}
	d.travel[vm] = id
}

// keepTogether orders the steps of each group that changes domain: stops, then moves, then starts.
func (d *draft) keepTogether() {
	for vms, per := range d.model.Gatherings {
		var stops, moves, starts []legID
		for _, vm := range vms {
			switch id, travels := d.travel[vm]; {
			case !travels:
			case d.legs[id].Action == Stop:
				stops = append(stops, id)
			case d.legs[id].Action == Start:
				starts = append(starts, id)
			case !sameDomain(per, d.legs[id].From, d.legs[id].To):
				moves = append(moves, id)
			}
		}
		for _, id := range moves[:min(1, len(moves))] {
			j := &d.jobs[d.legs[id].job]
			j.after = append(j.after, stops...)
		}
		for _, id := range starts {
			j := &d.jobs[d.legs[id].job]
			j.after = slices.Concat(j.after, stops, moves)
		}
	}
}

func (d *draft) vmsOf(j jobID) []problem.VMID {
	var vms []problem.VMID
	for _, id := range d.jobs[j].legs {
		vms = append(vms, d.legs[id].VM)
	}
	return vms
}

// book enters a job's claims in the ledgers.
func (d *draft) book(j jobID) {
	d.jobs[j].takes = mergeClaims(d.jobs[j].takes)
	for _, c := range d.jobs[j].takes {
		l := &d.ledgers[c.ledger]
		l.takers, l.pending = append(l.takers, j), l.pending.plus(c.level)
	}
}

// addPower switches on each host that the plan starts to use, and off each that it leaves empty.
func (d *draft) addPower() {
	arrivals, departures := make([][]jobID, len(d.to.On)), make([][]legID, len(d.to.On))
	for id, l := range d.legs {
		if l.To != problem.NoHost && !d.from.On[l.To] {
			arrivals[l.To] = append(arrivals[l.To], l.job)
		}
		if l.From != problem.NoHost && !d.to.On[l.From] {
			departures[l.From] = append(departures[l.From], legID(id))
		}
	}
	var first []jobID
	for i := range d.to.On {
		h := problem.HostID(i)
		if !d.from.On[h] && (d.to.On[h] || len(arrivals[h]) > 0) {
			first = append(first, d.newJob())
			id := d.addLeg(first[len(first)-1], PowerOn, NoVM, h, h, nil)
			for _, j := range arrivals[h] {
				d.jobs[j].after = append(d.jobs[j].after, id)
			}
		}
		if len(departures[h]) > 0 {
			d.order = append(d.order, d.newJob(departures[h]...))
			d.addLeg(d.order[len(d.order)-1], PowerOff, NoVM, h, h, nil)
		}
	}
	d.order = append(first, d.order...)
}
