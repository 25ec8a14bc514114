package hsdp

import (
	"context"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

const (
	// worthMoving is the thesis' benefitThreshold: the share of a VM's need by which a partner
	// elsewhere must beat the best on its own host.
	worthMoving = 0.25
	// shortlist is how many lenders on other hosts are weighed, those with most to spare first.
	shortlist = 64
)

// surplus is what a VM could lend at a step of its forecast. It is negative if the VM is critical then.
func (m *manager) surplus(vm problem.VMID, step int) float64 {
	return m.Size(vm) - m.forecasts[vm][step]/threshold
}

// outlook sums what a VM is forecast to lack, which is in proportion to its urgency, and to have spare.
func (m *manager) outlook(vm problem.VMID) (need, spare float64) {
	for step := range m.forecasts[vm] {
		need, spare = need+max(0, -m.surplus(vm, step)), spare+max(0, m.surplus(vm, step))
	}
	return need, spare
}

// classify returns the unpaired VMs that will be critical, the most urgent first, and those that never
// will, the one with most to spare first.
func (m *manager) classify(vms []problem.VMID) (critical, lenders []problem.VMID) {
	for _, vm := range vms {
		switch need, spare := m.outlook(vm); {
		case m.partner[vm] != unpaired || m.Host[vm] == problem.NoHost:
		case need > 0:
			critical = append(critical, vm)
		case spare > 0:
			lenders = append(lenders, vm)
		}
	}
	for _, list := range [][]problem.VMID{critical, lenders} {
		sortDescending(list, func(vm problem.VMID) float64 {
			need, spare := m.outlook(vm)
			if need > 0 {
				return need
			}
			return spare
		})
	}
	return critical, lenders
}

// bestLender returns the unpaired lender that can cover most of a VM's need, and how much that is.
func (m *manager) bestLender(vm problem.VMID, lenders []problem.VMID) (best problem.VMID, most float64) {
	best = unpaired
	for _, lender := range lenders {
		benefit := 0.0
		for step := range m.forecasts[vm] {
			benefit += max(0, min(-m.surplus(vm, step), m.surplus(lender, step)))
		}
		if benefit > most && m.partner[lender] == unpaired {
			best, most = lender, benefit
		}
	}
	return best, most
}

func (m *manager) join(a, b problem.VMID) { m.partner[a], m.partner[b] = b, a }

// pairWithin pairs the VMs of one host, and returns the critical ones with what their partners cover.
func (m *manager) pairWithin(h problem.HostID) (critical []problem.VMID, covered []float64) {
	critical, lenders := m.classify(residents(m.wanted, h))
	for _, vm := range critical {
		lender, benefit := m.bestLender(vm, lenders)
		if covered = append(covered, benefit); lender != unpaired {
			m.join(vm, lender)
		}
	}
	return critical, covered
}

// pair is DAVM, Algorithm 5. Pairs on one host are made first, so that no VM takes away another's partner.
func (m *manager) pair(ctx context.Context) {
	for _, vm := range m.present {
		m.part(vm)
	}
	critical, lenders := m.classify(m.present)
	covered := map[problem.VMID]float64{}
	for _, h := range m.hostsThatAre(true) {
		vms, benefits := m.pairWithin(h)
		for i, vm := range vms {
			covered[vm] = benefits[i]
		}
	}
	taken := func(vm problem.VMID) bool { return m.partner[vm] != unpaired }
	lenders = slices.DeleteFunc(lenders, taken)
	hosts := m.hostsOnFirst()
	for _, vm := range critical {
		need, _ := m.outlook(vm)
		lender, benefit := m.bestLender(vm, lenders[:min(len(lenders), shortlist)])
		if benefit-covered[vm] <= worthMoving*need || ctx.Err() != nil {
			continue
		}
		both := []problem.VMID{vm, lender}
		if m.gather(both, m.hostOf(vm)) || m.gather(both, m.hostOf(lender)) || m.firstFit(both, hosts, problem.NoHost) {
			m.part(vm)
			m.join(vm, lender)
			m.enqueue(both...)
			lenders = slices.DeleteFunc(lenders, taken)
		}
	}
}
