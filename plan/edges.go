package plan

import "slices"

// event is the start of a job, or else the end of a leg.
type event struct {
	job jobID
	leg legID
}

// deposit is what a leg gave back to a ledger.
type deposit struct {
	leg legID
	level
}

// account replays one ledger to find what each taker must wait for.
type account struct {
	// unspent is what is left of the level at the start.
	unspent level
	// deposits are those not yet used up. debtors made good what the ledger lacked at the start.
	deposits []deposit
	debtors  []legID
}

// edges returns the legs that each job must wait for, so that the chosen ledgers hold in every
// order that those waits allow. The events are one run in which they hold.
//
// A job gets particular room: first what was free at the start, and then what particular legs
// gave back, for which it waits. No room is promised twice, so no delay or failure can overdraw it.
func (d *draft) edges(events []event, chosen func(ledger int32) bool) [][]legID {
	accounts := make([]account, len(d.ledgers))
	for id := range accounts {
		accounts[id].unspent = d.ledgers[id].start
	}
	waits := make([][]legID, len(d.jobs))
	for _, e := range events {
		if e.job == noJob {
			for _, c := range d.legs[e.leg].gives {
				if len(d.ledgers[c.ledger].takers) > 0 && chosen(c.ledger) {
					accounts[c.ledger].deposits = append(accounts[c.ledger].deposits, deposit{e.leg, c.level})
				}
			}
			continue
		}
		list := slices.Clone(d.jobs[e.job].after)
		for _, c := range d.jobs[e.job].takes {
			switch {
			case !chosen(c.ledger):
			case d.ledgers[c.ledger].guarded:
				list = accounts[c.ledger].enter(list, c.level)
			default:
				list = accounts[c.ledger].withdraw(list, c.free)
			}
		}
		slices.Sort(list)
		waits[e.job] = slices.Compact(list)
	}
	return waits
}

func (a *account) withdraw(waits []legID, amount int64) []legID {
	for a.unspent.free < 0 {
		first := &a.deposits[0]
		paid := min(first.free, -a.unspent.free)
		a.unspent.free, first.free, a.debtors = a.unspent.free+paid, first.free-paid, append(a.debtors, first.leg)
		if first.free == 0 {
			a.deposits = a.deposits[1:]
		}
	}
	waits = append(waits, a.debtors...)
	atHand := min(amount, a.unspent.free)
	a.unspent.free, amount = a.unspent.free-atHand, amount-atHand
	for amount > 0 {
		first := &a.deposits[0]
		taken := min(amount, first.free)
		amount, first.free, waits = amount-taken, first.free-taken, append(waits, first.leg)
		if first.free == 0 {
			a.deposits = a.deposits[1:]
		}
	}
	return waits
}

// enter serves a guarded ledger, whose room is not interchangeable. The job waits for enough of
// the counted VMs to leave, or else for all the guards, as if every earlier taker were still there.
func (a *account) enter(waits []legID, c level) []legID {
	a.unspent = a.unspent.take(c)
	free, counted := a.unspent.free, len(waits)
	for _, d := range a.deposits {
		if free < 0 && d.free > 0 {
			free, waits = free+d.free, append(waits, d.leg)
		}
	}
	if free >= 0 && a.unspent.guards > 0 {
		return waits
	}
	waits = waits[:counted]
	for _, d := range a.deposits {
		if d.guards > 0 {
			waits = append(waits, d.leg)
		}
	}
	return waits
}

// sequenceEvents returns the run in which the jobs follow the draft's order one by one.
func (d *draft) sequenceEvents() []event {
	events := make([]event, 0, len(d.jobs)+len(d.legs))
	for _, j := range d.order {
		events = append(events, event{job: j})
		for _, id := range d.jobs[j].legs {
			events = append(events, event{job: noJob, leg: id})
		}
	}
	return events
}
