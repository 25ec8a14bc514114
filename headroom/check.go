package headroom

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// Check judges whether a placement survives a loss.
//
// It tries every loss of one host or domain, and of several where their combinations are few
// enough. Otherwise it is satisfied if each host in use has Spare empty hosts that can take all its
// VMs, and failing that tries only the heaviest losses. Its errors wrap [solvers.ErrInvalid].
func Check(ctx context.Context, p *problem.Problem, pl problem.Placement, need Need) (*Report, error) {
	if err := need.validate(p); err != nil {
		return nil, err
	}
	if _, err := problem.Check(p, pl); err != nil {
		return nil, fmt.Errorf("%w: %w", solvers.ErrInvalid, err)
	}
	report := &Report{Need: need, Verdict: Survives}
	if need.Spare == 0 {
		return report, nil
	}
	x, err := newSite(p, pl, need)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", solvers.ErrInvalid, err)
	}
	for _, c := range x.clusters {
		switch verdict, failure := x.judge(ctx, c); {
		case verdict == Fails:
			report.Verdict, report.Failures = Fails, append(report.Failures, failure)
		case verdict == Unknown && report.Verdict == Survives:
			report.Verdict = Unknown
		}
	}
	for vm := range problem.VMID(len(p.VMs)) {
		if x.bound[x.s.UnitOf(vm)] {
			report.Bound = append(report.Bound, vm)
		}
	}
	report.Summary = report.summarise(p)
	return report, nil
}

func (n Need) validate(p *problem.Problem) error {
	if n.Spare < 0 || n.Spare > MaxSpare {
		return fmt.Errorf("%w: spare is %d: it must be between 0 and %d", solvers.ErrInvalid, n.Spare, MaxSpare)
	}
	if n.Per != "" && !slices.ContainsFunc(p.Hosts, func(h problem.Host) bool { return h.Labels[n.Per] != "" }) {
		return fmt.Errorf("%w: spare: no host has the label %q", solvers.ErrInvalid, n.Per)
	}
	return nil
}

// workPerCluster bounds the losses tried in a cluster to about a second.
const workPerCluster = 150_000_000

func (x *site) judge(ctx context.Context, c *cluster) (Verdict, Failure) {
	losses, all := x.losses(c)
	if !all && x.covered(c, nil) {
		return Survives, Failure{}
	}
	verdict, limit := Survives, x.work+workPerCluster+1000*int64(x.s.Units())
	if !all {
		verdict = Unknown
	}
	for hosts := range losses {
		if x.work > limit || ctx.Err() != nil {
			return Unknown, Failure{}
		}
		switch one, u := x.try(ctx, c, hosts); one {
		case Fails:
			return Fails, x.failure(c, hosts, u)
		case Unknown:
			verdict = Unknown
		}
	}
	return verdict, Failure{}
}

// losses yields sets of hosts to lose, the heaviest first, and reports whether they are all.
func (x *site) losses(c *cluster) (iter.Seq[[]problem.HostID], bool) {
	type weighed struct {
		hosts []problem.HostID
		// load and room are what the loss adds and takes away.
		load, room float64
	}
	var domains []weighed
	units := 0
	for _, hosts := range c.domains {
		d := weighed{hosts: hosts}
		for _, h := range hosts {
			if x.on[h] {
				d.room += x.size(x.s.Room(h))
				d.load += x.size(x.s.Room(h)) - x.size(x.s.Free(h))
				units += len(x.s.Residents(h))
			}
		}
		if slices.ContainsFunc(hosts, func(h problem.HostID) bool { return x.on[h] }) {
			domains = append(domains, d)
		}
	}
	slices.SortStableFunc(domains, func(a, b weighed) int { return cmp.Or(cmp.Compare(b.room, a.room), cmp.Compare(b.load, a.load)) })
	count := min(x.need.Spare, len(domains))
	if units == 0 {
		return func(func([]problem.HostID) bool) {}, true
	}
	const mostRestarts, sampled = 1_000_000, 300
	restarts := combin.GeneralizedBinomial(float64(len(domains)), float64(count)) * float64(count) * (1 + float64(units)/float64(len(domains)))
	all := count == 1 || restarts <= mostRestarts
	return func(yield func([]problem.HostID) bool) {
		chosen := make([]int, count)
		for i := range chosen {
			chosen[i] = i
		}
		for tried := 0; all || tried < sampled; tried++ {
			var hosts []problem.HostID
			for _, d := range chosen {
				hosts = append(hosts, domains[d].hosts...)
			}
			if !yield(hosts) || !nextCombination(chosen, len(domains)) {
				return
			}
		}
	}, all
}

// nextCombination advances rising indices below n. gonum's generator counts them all first, which overflows.
func nextCombination(chosen []int, n int) bool {
	for i := len(chosen) - 1; i >= 0; i-- {
		if chosen[i] < n-len(chosen)+i {
			chosen[i]++
			for j := i + 1; j < len(chosen); j++ {
				chosen[j] = chosen[j-1] + 1
			}
			return true
		}
	}
	return false
}

// covered reports whether each host in use has Spare empty stand-ins. Whichever Spare hosts are
// lost, each lost one then has enough left that it need not share. If stand-ins are lacking,
// recruit, unless nil, may switch one on that passes the test.
func (x *site) covered(c *cluster, recruit func(suits func(problem.HostID) bool) bool) bool {
	if x.need.Per != "" {
		return false
	}
	for range x.s.Trackers {
		// Nothing is known of how a user's own rule tells hosts apart.
		return false
	}
	for _, h := range c.hosts {
		if len(x.s.Residents(h)) == 0 {
			continue
		}
		all := x.lose([]problem.HostID{h})
		units, standIns := x.needy(all), 0
		suits := func(other problem.HostID) bool { return x.standsIn(other, h, units) }
		for _, other := range c.targets {
			if standIns < x.need.Spare && suits(other) {
				standIns++
			}
		}
		for standIns < x.need.Spare && recruit != nil && recruit(suits) {
			standIns++
		}
		x.restore([]problem.HostID{h}, all)
		if standIns < x.need.Spare {
			return false
		}
	}
	return true
}

// standsIn reports whether an empty host can take all the units of another, in the same domains.
func (x *site) standsIn(spare, h problem.HostID, units []problem.Unit) bool {
	if spare == h || len(x.s.Residents(spare)) > 0 {
		return false
	}
	defer x.lift(units)
	for _, u := range units {
		if !x.s.SameDomains(u, h, spare) || !x.takes(spare, u) {
			return false
		}
		x.s.Move(u, spare)
	}
	return true
}
