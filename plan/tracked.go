package plan

import (
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// trackedRule is a rule with no ledger. The steps that touch one of its parts run in sequence.
type trackedRule struct {
	problem.Tracker
	// last is the latest job to touch each part, and waiting the jobs that the rule has since refused.
	last    map[int]jobID
	waiting map[int][]jobID
}

// parts returns those that a move touches. A tracker that names none has just one.
func (r *trackedRule) parts(vm problem.VMID, from, to problem.HostID) []int {
	if parted, ok := r.Tracker.(problem.PartedTracker); ok {
		return parted.Parts(nil, vm, from, to)
	}
	return []int{0}
}

// oneByOne reports whether the rule must judge each move alone, even of VMs that move together.
func (r *trackedRule) oneByOne() bool {
	switch r.Tracker.(type) {
	case gateTracker, problem.PartedTracker:
		return true
	}
	return false
}

func (q *sequencer) follow(vms []problem.VMID, tracker problem.Tracker) {
	if !slices.ContainsFunc(vms, func(vm problem.VMID) bool { return relocates(q.from, q.to, vm) }) {
		return
	}
	for _, vm := range vms {
		q.rulesOf[vm] = append(q.rulesOf[vm], len(q.rules))
		if home := q.from.Host[vm]; home != problem.NoHost {
			tracker.Apply(vm, problem.NoHost, home)
		}
	}
	q.rules = append(q.rules, trackedRule{Tracker: tracker, last: map[int]jobID{}, waiting: map[int][]jobID{}})
}

// gateTracker counts a refused arrival as a worsening.
type gateTracker struct{ problem.Gate }

func (g gateTracker) Delta(vm problem.VMID, from, to problem.HostID) int64 {
	if to == problem.NoHost || g.Admits(vm, from, to) {
		return 0
	}
	return 1
}

// objection returns a tracked rule that would be worse off if the legs' VMs went to those hosts, or -1.
func (q *sequencer) objection(legs []legID, target func(*leg) problem.HostID) int {
	if len(q.rules) == 0 {
		return -1
	}
	deltas, touchedBy, objector := map[int]int64{}, map[[2]int]*leg{}, -1
	if len(legs) > 1 {
		// Legs that run side by side may end in any order, so none may rely on another.
		q.eachTracked(legs, target, func(l *leg, index int) {
			if q.rules[index].Delta(l.VM, l.From, target(l)) > 0 {
				objector = index
			}
		})
	}
	q.eachTracked(legs, target, func(l *leg, index int) {
		rule := &q.rules[index]
		if len(legs) > 1 && rule.oneByOne() {
			for _, part := range rule.parts(l.VM, l.From, target(l)) {
				if other := touchedBy[[2]int{index, part}]; other != nil && other != l {
					objector = index
				}
				touchedBy[[2]int{index, part}] = l
			}
		}
		deltas[index] += rule.Delta(l.VM, l.From, target(l))
		rule.Apply(l.VM, l.From, target(l))
	})
	q.eachTracked(legs, target, func(l *leg, index int) {
		q.rules[index].Apply(l.VM, target(l), l.From)
		if deltas[index] > 0 {
			objector = index
		}
	})
	return objector
}

// tracked reports whether a rule follows some VM of a job.
func (q *sequencer) tracked(j jobID) bool {
	return slices.ContainsFunc(q.jobs[j].legs, func(id legID) bool { return len(q.rulesOf[q.legs[id].VM]) > 0 })
}

func targetOf(l *leg) problem.HostID { return l.To }

// eachTracked visits the rules of each leg that changes its VM's host.
func (q *sequencer) eachTracked(legs []legID, target func(*leg) problem.HostID, visit func(l *leg, rule int)) {
	for _, id := range legs {
		if l := &q.legs[id]; l.Action != Resize && l.From != target(l) {
			for _, rule := range q.rulesOf[l.VM] {
				visit(l, rule)
			}
		}
	}
}

// await has a job that a rule refuses looked at again once another touches the same part.
func (q *sequencer) await(j jobID, objector int) {
	q.refused[j] = true
	q.eachTracked(q.jobs[j].legs, targetOf, func(l *leg, index int) {
		if rule := &q.rules[index]; index == objector {
			for _, part := range rule.parts(l.VM, l.From, l.To) {
				rule.waiting[part] = append(rule.waiting[part], j)
			}
		}
	})
}

// track tells the rules of a job that has run, and makes it wait for the last to touch the same parts.
func (q *sequencer) track(j jobID) {
	job := &q.jobs[j]
	q.eachTracked(job.legs, targetOf, func(l *leg, index int) {
		rule := &q.rules[index]
		rule.Apply(l.VM, l.From, l.To)
		for _, part := range rule.parts(l.VM, l.From, l.To) {
			if last, touched := rule.last[part]; touched && last != j {
				job.after = append(job.after, q.jobs[last].legs...)
			}
			rule.last[part] = j
			for _, waiter := range rule.waiting[part] {
				if q.refused[waiter] {
					q.ready, q.refused[waiter] = append(q.ready, waiter), false
				}
			}
			delete(rule.waiting, part)
		}
	})
	if q.tracked(j) {
		slices.Sort(job.after)
		job.after = slices.Compact(job.after)
	}
}
