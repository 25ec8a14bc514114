package auto

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/stowage-solver/stowage/heuristics/search"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/simulate"
	"github.com/stowage-solver/stowage/solvers"
)

const (
	// vmsPerShard keeps each search small. A shard has a fair share of every kind of host, so little is lost.
	vmsPerShard = 1500
	// The effort of a search for each VM and each host at risk, in units of roughly a nanosecond.
	workPerVM, workPerRelief = 3000, 400_000
	// points is the CPU of the largest host in a search, which counts in whole numbers.
	points = 1 << 20
)

// shard is some hosts with their VMs, and some VMs that wait.
type shard struct {
	hosts []hostID
	vms   []vmID
}

// solve deals the hosts out to shards, and searches those on all cores.
func (r *round) solve(ctx context.Context, hosts []hostID) ([]simulate.Move, error) {
	if len(hosts) == 0 {
		return nil, nil
	}
	shards := r.deal(hosts)
	found, failures := make([][]simulate.Move, len(shards)), make([]error, len(shards))
	cores := min(len(shards), runtime.GOMAXPROCS(0))
	var group sync.WaitGroup
	for core := range cores {
		group.Go(func() {
			for i := core; i < len(shards); i += cores {
				found[i], failures[i] = r.search(ctx, shards[i])
			}
		})
	}
	group.Wait()
	return slices.Concat(found...), errors.Join(failures...)
}

func (r *round) deal(hosts []hostID) []shard {
	if p := r.Problem; len(p.Rules) > 0 {
		// Rules know VMs and hosts by their numbers, so all must be there.
		var whole shard
		for h := range p.Hosts {
			whole.hosts = append(whole.hosts, hostID(h))
		}
		for vm := range p.VMs {
			whole.vms = append(whole.vms, vmID(vm))
		}
		return []shard{whole}
	}
	vms := len(r.Waiting)
	for _, h := range hosts {
		vms += len(r.hosts[h].residents)
	}
	shards := make([]shard, min(1+vms/vmsPerShard, 1+len(hosts)/20))
	for i, h := range hosts {
		s := &shards[i%len(shards)]
		s.hosts, s.vms = append(s.hosts, h), append(s.vms, r.hosts[h].residents...)
	}
	for i, vm := range r.Waiting {
		shards[i%len(shards)].vms = append(shards[i%len(shards)].vms, vm)
	}
	return shards
}

func (r *round) search(ctx context.Context, s shard) ([]simulate.Move, error) {
	p := r.problemOf(s)
	absent := make([]bool, len(s.vms))
	if len(p.Rules) > 0 {
		for vm, h := range r.Host {
			absent[vm] = h == problem.NoHost
		}
		for _, vm := range r.Waiting {
			absent[vm] = false
		}
		p = p.WithoutVMs(absent)
	}
	solver := thrifty{search.Solver{Work: workPerRelief + int64(len(s.vms))*workPerVM}, r.budget == 0 && len(p.Rules) == 0}
	for _, h := range s.hosts {
		if r.hosts[h].atRisk {
			solver.Work, solver.onlyArrivals = solver.Work+workPerRelief, false
		}
	}
	result, err := solvers.Solve(ctx, solver, p, solvers.Options{Threads: 1, Seed: uint64(r.Now)})
	if err != nil {
		return nil, err
	}
	var moves []simulate.Move
	for i, h := range result.Placement.Host {
		if h != p.Home(vmID(i)) && !absent[i] {
			moves = append(moves, simulate.Move{VM: s.vms[i], To: s.hosts[h]})
		}
	}
	return moves, nil
}

// problemOf states a shard with forecasts as demands. A host's standard deviation is no sum, so it is
// replaced by its tangent at a full host's, which is never below it.
func (r *round) problemOf(s shard) *problem.Problem {
	whole := r.Problem
	p := &problem.Problem{
		Resources: whole.Resources, Rules: whole.Rules, Topology: whole.Topology,
		Goals: []problem.Goal{problem.Moves, problem.Cost}, NoPlan: "the moves are ordered as they are made",
	}
	var all spread
	var largest, capacity float64
	for _, vm := range s.vms {
		all.add(r.vms[vm].spread)
	}
	local := make(map[hostID]hostID, len(s.hosts)+1)
	local[problem.NoHost] = problem.NoHost
	for i, h := range s.hosts {
		local[h], largest, capacity = hostID(i), max(largest, r.Capacity(h)), capacity+r.Capacity(h)/float64(len(s.hosts))
	}
	unit := points / max(largest, 1)
	usual := max(1e-9, math.Sqrt(all.variance*min(1, 0.75*capacity/max(all.mean, 1e-9))))
	usual = min(usual, max(capacity, 1)/2/r.packed)
	margin := r.packed * usual / 2
	loads := make([]int64, len(s.hosts))
	for _, id := range s.vms {
		vm, home := whole.VMs[id], local[r.Host[id]]
		forecast := &r.vms[id]
		demand := min(forecast.mean+r.packed*forecast.variance/(2*usual), forecast.high(r.packed), forecast.ceiling, largest-margin)
		vm.Demand, vm.Evicted, vm.Pinned = slices.Clone(vm.Demand), false, vm.Pinned && home != problem.NoHost
		vm.Demand[r.CPU] = int64(max(0, demand) * unit)
		if home != problem.NoHost {
			loads[home] += vm.Demand[r.CPU]
		}
		p.VMs, p.Current = append(p.VMs, vm), append(p.Current, home)
	}
	mustMove := 0
	for i, h := range s.hosts {
		host := whole.Hosts[h]
		host.Capacity, host.Overhead, host.Cost = nil, nil, watts(r.Fleet, h)
		for resource := range p.Resources {
			host.Capacity = append(host.Capacity, whole.Hosts[h].Room(resource))
		}
		room := int64(math.Ceil((r.Capacity(h) - min(margin, r.Capacity(h)/4)) * unit))
		if host.Capacity[r.CPU] = max(room, loads[i]); r.hosts[h].atRisk {
			host.Capacity[r.CPU], mustMove = room, mustMove+2+len(r.hosts[h].residents)/4
		}
		p.Hosts = append(p.Hosts, host)
	}
	if r.budget > 0 {
		p.Goals = []problem.Goal{problem.Cost, problem.Moves}
		p.MaxMoves = new(mustMove + int(r.budget*min(1, float64(len(s.vms))/float64(max(1, r.present)))))
	}
	return p
}
