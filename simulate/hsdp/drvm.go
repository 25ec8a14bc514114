package hsdp

import (
	"context"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

const (
	// underused is the share of its CPU under which a host's mean use since the last checking point makes it a candidate.
	underused = 0.5
	// mostFailures ends a repacking when so many hosts in a row could not be emptied.
	mostFailures = 200
)

// repack is DRVM, Algorithm 6. It empties under-used hosts into the others that are on, starting with
// the one that does least for its power. The benefit analysis is that a host is emptied whole or left alone.
func (m *manager) repack(ctx context.Context) {
	hosts, use := m.hostsThatAre(true), make([]float64, len(m.Machines))
	for _, vm := range m.present {
		if h := m.hostOf(vm); h != problem.NoHost {
			use[h] += m.recentMean(vm, m.config.DRVM.Seconds())
		}
	}
	sortDescending(hosts, func(h problem.HostID) float64 { return use[h] / max(m.Machines[h].Draw(0), 1) })
	candidates := slices.DeleteFunc(slices.Clone(hosts), func(h problem.HostID) bool {
		return use[h] >= underused*m.Capacity(h) || m.Problem.Hosts[h].KeepOn
	})
	if len(candidates) < 2 {
		return
	}
	failures := 0
	for _, h := range slices.Backward(candidates) {
		if failures++; failures > mostFailures || ctx.Err() != nil {
			return
		}
		if m.empty(h, hosts) {
			hosts, failures = slices.DeleteFunc(hosts, func(other problem.HostID) bool { return other == h }), 0
		}
	}
}

// empty finds other hosts for all of a host's VMs, or for none. Pairs stay together, and go first.
func (m *manager) empty(h problem.HostID, hosts []problem.HostID) bool {
	vms := residents(m.wanted, h)
	if slices.ContainsFunc(vms, func(vm problem.VMID) bool { return m.Host[vm] == problem.NoHost }) {
		return false
	}
	m.pairWithin(h)
	sortDescending(vms, func(vm problem.VMID) float64 {
		if partner := m.partner[vm]; partner != unpaired {
			return m.Capacity(h) + m.booking(vm) + m.booking(partner)
		}
		return m.booking(vm)
	})
	for _, vm := range vms {
		group := []problem.VMID{vm}
		if partner := m.partner[vm]; partner != unpaired {
			group = append(group, partner)
		}
		if m.hostOf(vm) == h && !m.firstFit(group, hosts, h) {
			for _, moved := range vms {
				m.wanted.Move(problem.Unit(moved), h)
			}
			return false
		}
	}
	m.enqueue(vms...)
	return true
}
