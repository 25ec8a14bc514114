package plan

import (
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// sequencer finds an order in which the jobs can run one by one, and parks VMs where there is none.
type sequencer struct {
	*draft
	levels []level
	// pending is what the jobs that have not run will take from each ledger.
	pending []level
	// at is where each VM is now, and parkedOn where it waits or has waited.
	at       []problem.HostID
	parkedOn map[problem.VMID]problem.HostID
	// cells is each VM's cells now, and nil if no host is divided.
	cells []problem.CellSet
	// lastLeg is each VM's latest leg that has run. It is kept only if there are services.
	lastLeg map[problem.VMID]legID
	done    []bool
	// inKnot marks the jobs that are being ordered now. followers lists those that wait for each leg.
	inKnot    []bool
	followers map[legID][]jobID
	// ready holds jobs to look at. risky holds those that can run but take what another will need.
	ready, risky []jobID

	rules   []trackedRule
	rulesOf map[problem.VMID][]int
	// refused marks the jobs that wait for a tracked rule.
	refused map[jobID]bool
	// nextSpot is where the look for a parking host starts, and looks limits those looks.
	nextSpot, looks int
}

// sequence fills in the draft's order. If that fails, the error is a [*Stuck].
func (d *draft) sequence(arrange func([]jobID)) error {
	q := newSequencer(d)
	knots := d.knots()
	for i, knot := range knots {
		arrange(knot)
		if q.untie(knot, false) {
			continue
		}
		if d.serviceOf != nil {
			if !q.mold() {
				return q.stuck()
			}
			break
		}
		// Later jobs may make the room that parking needs, or do what a tracked rule waits for.
		if rest := slices.Concat(knots[i:]...); !q.untie(q.unfinished(rest), true) {
			return q.stuck()
		}
		break
	}
	return nil
}

func newSequencer(d *draft) *sequencer {
	q := &sequencer{
		draft: d, levels: d.startLevels(), pending: make([]level, len(d.ledgers)), at: slices.Clone(d.from.Host),
		parkedOn: map[problem.VMID]problem.HostID{}, done: make([]bool, len(d.jobs)), inKnot: make([]bool, len(d.jobs)),
		followers: map[legID][]jobID{}, rulesOf: map[problem.VMID][]int{}, lastLeg: map[problem.VMID]legID{}, looks: 50_000_000,
	}
	q.cells, q.refused = slices.Clone(d.from.Cells), map[jobID]bool{}
	d.cyclic = make([]bool, len(d.ledgers))
	for id := range d.ledgers {
		q.pending[id] = d.ledgers[id].pending
	}
	for j := range d.jobs {
		for _, id := range d.jobs[j].after {
			q.followers[id] = append(q.followers[id], jobID(j))
		}
	}
	for tracked := range d.model.Trackers {
		q.follow(tracked.VMs, tracked.Start())
	}
	for gate := range d.model.Gates {
		q.follow(gate.VMs, gateTracker{gate.Start()})
	}
	return q
}

func (q *sequencer) unfinished(jobs []jobID) []jobID {
	return slices.DeleteFunc(jobs, func(j jobID) bool { return q.done[j] })
}

// untie runs all the jobs of a knot, and reports whether it could. It leaves a knot that spends
// a service's rate to [sequencer.mold]. Unless the knot is the last, it parks nothing while a tracked
// rule may only be waiting for a later job.
func (q *sequencer) untie(knot []jobID, last bool) bool {
	if len(knot) == 1 && q.canRun(knot[0]) {
		q.run(knot[0])
		return true
	}
	if slices.ContainsFunc(knot, q.spendsRate) {
		return false
	}
	knot = slices.Clone(knot)
	for _, j := range knot {
		q.inKnot[j] = true
	}
	q.ready = append(q.ready, knot...)
	for {
		q.runReady()
		if knot = q.unfinished(knot); len(knot) == 0 {
			return true
		}
		if !last && slices.ContainsFunc(knot, q.tracked) || !q.parkOne(knot) {
			return false
		}
	}
}

// runReady runs jobs until none can. It takes a risky one only when there is no other.
func (q *sequencer) runReady() {
	for len(q.ready)+len(q.risky) > 0 {
		queue := &q.ready
		if len(q.ready) == 0 {
			queue = &q.risky
		}
		j := (*queue)[0]
		*queue = (*queue)[1:]
		switch {
		case q.done[j] || !q.inKnot[j] || !q.canRun(j) || q.premature(j):
		case queue == &q.ready && slices.ContainsFunc(q.jobs[j].takes, q.contended):
			q.risky = append(q.risky, j)
		default:
			q.chose = q.chose || queue == &q.risky
			q.run(j)
		}
	}
}

// contended reports whether a claim's ledger cannot serve all its takers as it stands.
func (q *sequencer) contended(c claim) bool {
	l := &q.ledgers[c.ledger]
	return (q.pending[c.ledger] != level{} || l.closed && len(l.takers) > 0) && !l.holds(q.levels[c.ledger].take(q.pending[c.ledger]))
}

func (q *sequencer) mayStart(j jobID) bool {
	return !slices.ContainsFunc(q.jobs[j].after, func(id legID) bool { return !q.done[q.legs[id].job] })
}

func (q *sequencer) canRun(j jobID) bool {
	if !q.mayStart(j) || !q.affords(q.levels, q.jobs[j].takes) || slices.ContainsFunc(q.jobs[j].legs, q.evictsInPlace) {
		return false
	}
	rule := q.objection(q.jobs[j].legs, targetOf)
	if rule >= 0 {
		q.await(j, rule)
	}
	return rule < 0
}

func (q *sequencer) run(j jobID) {
	job := &q.jobs[j]
	q.done[j], q.order = true, append(q.order, j)
	for _, c := range job.takes {
		q.levels[c.ledger], q.pending[c.ledger] = q.levels[c.ledger].take(c.level), q.pending[c.ledger].plus(level{-c.free, -c.guards})
		q.cyclic[c.ledger] = q.cyclic[c.ledger] || q.inKnot[j]
	}
	for _, id := range job.legs {
		l := &q.legs[id]
		for _, c := range l.gives {
			if q.inKnot[j] && q.contended(c) && !q.crowded(c.ledger) {
				q.ready = append(q.ready, q.ledgers[c.ledger].takers...)
			}
			q.levels[c.ledger] = q.levels[c.ledger].give(c.level)
		}
		if q.inKnot[j] {
			q.ready = append(q.ready, q.followers[id]...)
		}
		if l.Action != Resize {
			q.at[l.VM] = l.To
		}
		if q.cells != nil {
			q.cells[l.VM] = l.ToCells
		}
		if q.serviceOf != nil {
			q.lastLeg[l.VM] = id
		}
	}
	q.track(j)
}
