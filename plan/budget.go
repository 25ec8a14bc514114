package plan

import (
	"fmt"

	"github.com/stowage-solver/stowage/problem"
)

// addBudgets adds a ledger for each budget, from which a transfer borrows while it runs. Jobs that
// run one by one keep any budget, unless a single job is too large for it.
func (d *draft) addBudgets() error {
	var transfers map[problem.VMID][]legID
	for rule, budget := range d.model.Budgets {
		if transfers == nil {
			transfers = d.transfers()
		}
		id, borrowers := int32(len(d.ledgers)), map[jobID]int{}
		l := ledger{start: level{free: int64(budget.Max)}, rule: rule}
		for _, vm := range budget.VMs {
			for _, transfer := range transfers[vm] {
				j := d.legs[transfer].job
				if borrowers[j]++; borrowers[j] == 1 {
					l.takers = append(l.takers, j)
				}
				if borrowers[j] > budget.Max {
					p := d.model.Problem
					return &Stuck{VMs: d.vmsOf(j), Reached: d.from.Host, ReachedCells: d.from.Cells, message: fmt.Sprintf(
						"%s must move together, but %s lets only %d move at once", p.ListVMs(d.vmsOf(j)), p.Rules[rule].Name(), budget.Max)}
				}
				d.legs[transfer].gives = append(d.legs[transfer].gives, claim{id, level{free: 1}})
				l.pending.free++
			}
		}
		for _, j := range l.takers {
			d.jobs[j].takes = append(d.jobs[j].takes, claim{id, level{free: int64(borrowers[j])}})
		}
		d.ledgers, d.cyclic = append(d.ledgers, l), append(d.cyclic, false)
	}
	return nil
}

func (d *draft) transfers() map[problem.VMID][]legID {
	transfers := map[problem.VMID][]legID{}
	for id, l := range d.legs {
		if l.Action.Transfers() {
			transfers[l.VM] = append(transfers[l.VM], legID(id))
		}
	}
	return transfers
}
