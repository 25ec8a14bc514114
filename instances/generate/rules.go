package generate

import (
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// ruleMix gives the share of the VMs that each kind of rule is about. A VM may be under several.
type ruleMix struct {
	togetherOnHost, togetherInZone float64
	apartOnHosts, apartInZones     float64
	apartInRacks                   float64
	avoid, only, never, pinned     float64
}

var (
	denseRules = ruleMix{
		togetherOnHost: 0.08, togetherInZone: 0.08, apartOnHosts: 0.3, apartInZones: 0.1, apartInRacks: 0.04,
		avoid: 0.15, only: 0.1, never: 0.1, pinned: 0.03,
	}
	everydayRules = ruleMix{
		togetherOnHost: 0.02, togetherInZone: 0.02, apartOnHosts: 0.2, apartInZones: 0.06,
		avoid: 0.04, only: 0.04, never: 0.03,
	}
)

func (mix ruleMix) withPins(share float64) ruleMix {
	mix.pinned = share
	return mix
}

// ruleMaker draws rules that the planted placement meets.
type ruleMaker struct {
	*builder
	onHost [][]problem.VMID
	inZone map[string][]problem.VMID
}

func (b *builder) addRules(mix ruleMix) {
	m := ruleMaker{builder: b, onHost: make([][]problem.VMID, len(b.p.Hosts)), inZone: map[string][]problem.VMID{}}
	for i, host := range b.planted {
		vm := problem.VMID(i)
		m.onHost[host] = append(m.onHost[host], vm)
		m.inZone[m.zone(vm)] = append(m.inZone[m.zone(vm)], vm)
	}
	m.cover(mix.togetherOnHost, func() int { return m.together("", m.onHost[b.planted[m.anyVM()]], b.count(2, 3)) })
	m.cover(mix.togetherInZone, func() int { return m.together(zoneLabel, m.inZone[m.zone(m.anyVM())], b.count(2, 5)) })
	m.cover(mix.apartOnHosts, func() int { return m.apart("", pick(b, []int{1, 1, 1, 2}), b.count(3, 12)) })
	m.cover(mix.apartInZones, func() int {
		most := pick(b, []int{1, 1, 2, 3})
		return m.apart(zoneLabel, most, b.count(most+1, most*len(zones)))
	})
	m.cover(mix.apartInRacks, func() int { return m.apart(rackLabel, 1, b.count(2, 5)) })
	m.cover(mix.avoid, m.avoid)
	m.cover(mix.only, m.only)
	m.cover(mix.never, m.never)
	m.cover(mix.pinned, m.pin)
}

// cover calls add, which returns how many VMs its rule is about, until that share of the VMs is reached.
func (m ruleMaker) cover(share float64, add func() int) {
	for left := share * float64(len(m.p.VMs)); left > 0; {
		left -= float64(max(1, add()))
	}
}

func (m ruleMaker) anyVM() problem.VMID { return problem.VMID(m.random.IntN(len(m.p.VMs))) }

func (m ruleMaker) zone(vm problem.VMID) string { return m.domain(vm, zoneLabel) }

func (m ruleMaker) domain(vm problem.VMID, per string) string {
	host := &m.p.Hosts[m.planted[vm]]
	if per == "" {
		return host.Name
	}
	return host.Labels[per]
}

// sharing counts the VMs of the list that are planted in the same domain as vm.
func (m ruleMaker) sharing(vms []problem.VMID, vm problem.VMID, per string) int {
	count, domain := 0, m.domain(vm, per)
	for _, other := range vms {
		if m.domain(other, per) == domain {
			count++
		}
	}
	return count
}

// group draws up to size different VMs, in rising order, keeping those that suit the ones before.
// A nil suits keeps all.
func group(size int, draw func() problem.VMID, suits func(chosen []problem.VMID, vm problem.VMID) bool) []problem.VMID {
	vms := make([]problem.VMID, 0, size)
	for tries := 8 * size; tries > 0 && len(vms) < size; tries-- {
		if vm := draw(); !slices.Contains(vms, vm) && (suits == nil || suits(vms, vm)) {
			vms = append(vms, vm)
		}
	}
	slices.Sort(vms)
	return vms
}

func (m ruleMaker) groupFrom(pool []problem.VMID, size int) []problem.VMID {
	return group(size, func() problem.VMID { return pick(m.builder, pool) }, nil)
}

func (m ruleMaker) together(per string, pool []problem.VMID, size int) int {
	vms := m.groupFrom(pool, size)
	if len(vms) > 1 {
		m.p.Rules = append(m.p.Rules, problem.Together{VMs: vms, Per: per})
	}
	return len(vms)
}

func (m ruleMaker) apart(per string, most, size int) int {
	vms := group(size, m.anyVM, func(chosen []problem.VMID, vm problem.VMID) bool { return m.sharing(chosen, vm, per) < most })
	if len(vms) > most {
		m.p.Rules = append(m.p.Rules, problem.Apart{VMs: vms, Max: most, Per: per})
	}
	return len(vms)
}

func (m ruleMaker) avoid() int {
	most := pick(m.builder, []int{0, 0, 1})
	vms := group(m.count(1, 4), m.anyVM, nil)
	others := group(m.count(3, 10), m.anyVM, func(chosen []problem.VMID, vm problem.VMID) bool {
		return !slices.Contains(vms, vm) && (m.sharing(vms, vm, "") == 0 || m.sharing(chosen, vm, "") < most)
	})
	if len(others) > most {
		m.p.Rules = append(m.p.Rules, problem.Avoid{VMs: vms, Others: others, Max: most})
	}
	return len(vms) + len(others)
}

// only binds VMs to their zone or, less often, to their rack.
func (m ruleMaker) only() int {
	first := m.anyVM()
	per, pool, size := zoneLabel, m.inZone[m.zone(first)], m.count(2, 8)
	if m.random.IntN(4) == 0 {
		per, pool, size = rackLabel, m.onHost[m.planted[first]], 1
	}
	vms := m.groupFrom(pool, size)
	m.p.Rules = append(m.p.Rules, problem.Only{VMs: vms, On: problem.Selector{Labels: map[string]string{per: m.domain(first, per)}}})
	return len(vms)
}

// never bars VMs from a zone, a rack or a host.
func (m ruleMaker) never() int {
	host := problem.HostID(m.random.IntN(len(m.p.Hosts)))
	on := problem.Selector{Hosts: []problem.HostID{host}}
	if per := pick(m.builder, []string{zoneLabel, zoneLabel, rackLabel, ""}); per != "" {
		on = problem.Selector{Labels: map[string]string{per: m.p.Hosts[host].Labels[per]}}
	}
	vms := group(m.count(2, 8), m.anyVM, func(_ []problem.VMID, vm problem.VMID) bool { return !on.Matches(m.p, m.planted[vm]) })
	if len(vms) > 0 {
		m.p.Rules = append(m.p.Rules, problem.Never{VMs: vms, On: on})
	}
	return len(vms)
}

func (m ruleMaker) pin() int {
	vm := m.anyVM()
	m.runOne(vm)
	m.p.VMs[vm].Pinned = true
	return 1
}
