package hsdp

import (
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// lend is DTVM, Algorithm 4. Loans start afresh at each checking point. Line 19 is read as the prose
// has it: a lender stays under the threshold, and the borrower goes on to the next while it is short.
func (m *manager) lend() {
	for _, h := range m.byEfficiency {
		var borrowers, lenders []problem.VMID
		for _, vm := range residents(m.actual, h) {
			m.caps[vm] = m.Size(vm)
			switch {
			case len(m.History[vm]) == 0:
			case m.Demand(vm) > threshold*m.Size(vm):
				borrowers = append(borrowers, vm)
			default:
				lenders = append(lenders, vm)
			}
		}
		if len(borrowers) == 0 {
			continue
		}
		sortDescending(borrowers, m.Demand)
		sortDescending(lenders, func(vm problem.VMID) float64 { return -m.Demand(vm) })
		for _, borrower := range borrowers {
			if partner := m.partner[borrower]; slices.Contains(lenders, partner) {
				m.borrow(borrower, partner)
			}
			for _, lender := range lenders {
				if !slices.Contains(borrowers, m.partner[lender]) {
					m.borrow(borrower, lender)
				}
			}
		}
	}
}

// borrow judges the lender by its peak of the last hour, as a loan lasts until the next checking point.
func (m *manager) borrow(borrower, lender problem.VMID) {
	short := m.Demand(borrower)/threshold - m.caps[borrower]
	spare := m.caps[lender] - float64(slices.Max(m.recent(lender, hour)))/threshold
	if loan := min(short, spare); loan > 0 {
		m.caps[borrower] += loan
		m.caps[lender] -= loan
	}
}
