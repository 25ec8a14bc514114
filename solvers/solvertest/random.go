package solvertest

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// RandomProblem returns a valid problem of up to 7 VMs and 4 hosts, small enough for [BruteForce].
// Across seeds it has every feature of the model. Some start in breach, and some are impossible.
func RandomProblem(seed uint64) *problem.Problem {
	d := dice{Rand: rand.New(rand.NewPCG(seed, 0x736f6c76)), p: &problem.Problem{}}
	p := d.p
	p.Resources = problem.Resources("cpu", "memory", "disk")[:1+d.IntN(3)]
	family, mostHosts, mostVMs := seed>>32<<32, 4, 7
	switch family {
	case CellSeeds, FragmentSeeds:
		mostHosts, mostVMs = 3, 5
	case ServiceSeeds:
		mostHosts, mostVMs = 3, 3
	}
	for range max(1+d.IntN(mostHosts), 1+d.IntN(mostHosts)) {
		d.addHost()
	}
	for range 1 + d.IntN(mostVMs) {
		d.addVM()
	}
	if d.oneIn(2) || family == ReassignmentSeeds && !d.oneIn(3) {
		d.start()
	}
	for range d.IntN(4) {
		p.Rules = append(p.Rules, d.rule())
	}
	for range d.IntN(6) {
		p.Traffic = append(p.Traffic, problem.Flow{A: d.vm(), B: d.vm(), Rate: float64(d.IntN(40)) / 4})
	}
	p.Topology = []string{"rack", "zone"}[d.IntN(3):]
	goals := problem.BuiltinGoals()
	for _, i := range d.Perm(len(goals))[:d.IntN(len(goals)+1)] {
		p.Goals = append(p.Goals, goals[i])
	}
	switch family {
	case ArrivalSeeds:
		d.addArrivalRules()
	case CellSeeds:
		d.divide()
		if extra := d.IntN(6); extra < 2 {
			[]func(){d.addArrivalRules, d.addReassignment}[extra]()
		}
	case ReassignmentSeeds:
		d.addReassignment()
	case FragmentSeeds:
		d.addFragments()
	case TenantSeeds:
		d.addTenants()
	case ServiceSeeds:
		d.addService()
	case PackingSeeds:
		d.keepOnlyPacking()
	}
	return p
}

// Each of these is the first of a range of seeds whose problems have other features.
const (
	// ArrivalSeeds have evictions, budgets and rules that are judged on arrival.
	ArrivalSeeds = (iota + 1) << 32
	// CellSeeds have hosts with cells, and some have the features of the other ranges too.
	CellSeeds
	// ReassignmentSeeds have spread, depends and transient rules, soft capacities, costs of moves and weighted goals.
	ReassignmentSeeds
	// FragmentSeeds have the goal fragments, or a weighted sum of any goals. Half have cells.
	FragmentSeeds
	// TenantSeeds have join and balanced rules. Half have quantities as large as bytes of memory.
	TenantSeeds
	// ServiceSeeds have a service, so only solvers that can size its VMs take them.
	ServiceSeeds
	// PackingSeeds have only new VMs, the goals hosts and cost, and rules by host.
	PackingSeeds

	seedRanges = iota + 1
)

// MixedSeed returns the nth seed of a sequence that takes all the ranges in turn.
func MixedSeed(n uint64) uint64 { return n%seedRanges<<32 + n }

func (d dice) addArrivalRules() {
	p, evicted := d.p, d.oneIn(2)
	for vm := range p.VMs {
		p.VMs[vm].Evicted = evicted
	}
	p.Rules = p.Rules[:min(1, len(p.Rules))]
	for range 1 + d.IntN(2) {
		per := []string{"", "zone"}[d.IntN(2)]
		skew := problem.Skew{VMs: d.someVMs(3), Max: d.IntN(3), Per: per, MinDomains: d.IntN(4)}
		if d.oneIn(3) {
			skew.Counted, skew.Among = d.someVMs(2), new(inZone(d.zone()))
		}
		group := d.someVMs(2)
		p.Rules = append(p.Rules, []problem.Rule{
			skew,
			problem.Near{VMs: d.someVMs(1), Others: d.someVMs(1), Per: per},
			problem.Near{VMs: group, Others: group, Per: per},
			problem.Budget{VMs: d.someVMs(2), Max: d.IntN(2)},
			problem.Apart{VMs: d.someVMs(2), Per: per, OnArrival: true},
			problem.Avoid{VMs: d.someVMs(1), Others: d.someVMs(1), Per: per, OnArrival: true},
			problem.Only{VMs: d.someVMs(1), On: inZone(d.zone()), OnArrival: true},
		}[d.IntN(7)])
	}
}

type dice struct {
	*rand.Rand
	p *problem.Problem
}

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d dice) vm() problem.VMID { return problem.VMID(d.IntN(len(d.p.VMs))) }

func (d dice) host() problem.HostID { return problem.HostID(d.IntN(len(d.p.Hosts))) }

func (d dice) zone() string { return []string{"a", "b"}[d.IntN(2)] }

func (d dice) quantities(low, high int64) []int64 {
	quantities := make([]int64, len(d.p.Resources))
	for r := range quantities {
		quantities[r] = low + d.Int64N(high-low+1)
	}
	return quantities
}

// addHost often repeats the host before, as solvers treat equal hosts specially.
func (d dice) addHost() {
	index, idle := len(d.p.Hosts), float64(10*d.IntN(10))
	host := problem.Host{Capacity: d.quantities(6, 14), Cost: float64(d.IntN(30)) / 10}
	host.Power = problem.Power{Idle: idle, Peak: idle + float64(1+d.IntN(200))}
	if d.oneIn(5) {
		host.Overhead = d.quantities(0, 2)
	}
	if index > 0 && d.oneIn(2) {
		host = d.p.Hosts[index-1]
	}
	host.Name, host.KeepOn, host.State, host.Labels = fmt.Sprint("host-", index), d.oneIn(10), problem.Active, nil
	if index == 0 || !d.oneIn(8) {
		zone := d.zone()
		host.Labels = map[string]string{"zone": zone, "rack": fmt.Sprint(zone, d.IntN(2))}
	}
	if d.oneIn(7) {
		host.State = []problem.HostState{problem.Cordoned, problem.Drain}[d.IntN(2)]
	}
	d.p.Hosts = append(d.p.Hosts, host)
}

func (d dice) addVM() {
	index := len(d.p.VMs)
	vm := problem.VM{Name: fmt.Sprint("vm-", index), Demand: d.quantities(0, 6)}
	switch {
	case index > 0 && d.oneIn(4):
		vm.Demand = d.p.VMs[index-1].Demand
	case d.oneIn(20):
		vm.Demand = d.quantities(5, 15)
	}
	d.p.VMs = append(d.p.VMs, vm)
}

func (d dice) start() {
	p := d.p
	p.Current = p.Start().Host
	for vm := range p.VMs {
		if !d.oneIn(5) {
			p.Current[vm], p.VMs[vm].Pinned = d.host(), d.oneIn(7)
		}
	}
	if d.oneIn(3) {
		p.MaxMoves = new(d.IntN(4))
	}
}

func (d dice) someVMs(fewest int) vms {
	var chosen vms
	for _, vm := range d.Perm(len(d.p.VMs))[:min(len(d.p.VMs), fewest+d.IntN(2))] {
		chosen = append(chosen, problem.VMID(vm))
	}
	return chosen
}

func (d dice) rule() problem.Rule {
	per := []string{"", "", "zone", "rack"}[d.IntN(4)]
	on := inZone(d.zone())
	if d.oneIn(2) {
		on = problem.Selector{Hosts: slices.Compact(hosts{d.host(), d.host()})}
	}
	switch d.IntN(5) {
	case 0:
		return problem.Together{VMs: d.someVMs(2), Per: per}
	case 1:
		most := d.IntN(3)
		return problem.Apart{VMs: d.someVMs(max(2, most+1)), Max: most, Per: per}
	case 2:
		return problem.Avoid{VMs: d.someVMs(1), Others: d.someVMs(1), Max: d.IntN(2), Per: per}
	case 3:
		return problem.Only{VMs: d.someVMs(1), On: on}
	}
	return problem.Never{VMs: d.someVMs(1), On: on}
}
