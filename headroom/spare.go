package headroom

import (
	"cmp"
	"context"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// recruiter switches on empty hosts until a placement survives.
type recruiter struct {
	*site
	// cost is what the first goal that charges for hosts makes of each, and natives counts the VMs
	// that run on it now.
	cost    []int64
	natives []int
}

// addSpares makes a cluster survive, or else switches on all its hosts and returns why it cannot.
func (r *recruiter) addSpares(ctx context.Context, c *cluster) string {
	before := slices.Clone(c.targets)
	failure := r.recruit(ctx, c)
	if failure == "" {
		r.dismiss(ctx, c, len(c.targets)-len(before))
		return ""
	}
	hosts := r.s.Problem.Hosts
	for _, h := range c.targets {
		r.on[h] = hosts[h].Offer == "" || slices.Contains(before, h)
	}
	for _, h := range r.candidates(c) {
		r.on[h] = hosts[h].Offer == ""
	}
	return failure
}

// candidates returns the hosts that could be switched on: the cheapest first, and then those
// that spare the most VMs a move.
func (r *recruiter) candidates(c *cluster) []problem.HostID {
	off := slices.DeleteFunc(slices.Clone(c.hosts), func(h problem.HostID) bool {
		return r.on[h] || r.s.Problem.Hosts[h].State != problem.Active
	})
	slices.SortStableFunc(off, func(a, b problem.HostID) int {
		return cmp.Or(cmp.Compare(r.cost[a], r.cost[b]), cmp.Compare(r.natives[b], r.natives[a]))
	})
	return off
}

func (r *recruiter) switchOn(c *cluster, h problem.HostID) {
	r.on[h], c.targets = true, slices.Insert(c.targets, 0, h)
}

func (r *recruiter) recruit(ctx context.Context, c *cluster) string {
	off := r.candidates(c)
	// A host that is switched on can be lost too, so the losses are listed again until none is added.
	for added := true; added; {
		added = false
		losses, all := r.losses(c)
		if !all && r.covered(c, func(suits func(problem.HostID) bool) bool {
			i := slices.IndexFunc(off, func(h problem.HostID) bool { return !r.on[h] && suits(h) })
			if i >= 0 {
				r.switchOn(c, off[i])
			}
			return i >= 0
		}) {
			return ""
		}
		for hosts := range losses {
			targets := len(c.targets)
			if u := r.survive(ctx, c, hosts, off); u != problem.NoUnit {
				return r.failure(c, hosts, u).Message
			}
			added = added || len(c.targets) > targets && r.need.Spare > 1
		}
	}
	return ""
}

// survive switches on what one loss needs, and returns a unit that no further host helps, if any.
func (r *recruiter) survive(ctx context.Context, c *cluster, hosts, off []problem.HostID) problem.Unit {
	if r.work < workPerCluster {
		if verdict, _ := r.try(ctx, c, hosts); verdict == Survives {
			return problem.NoUnit
		}
	}
	all := r.lose(hosts)
	defer r.restore(hosts, all)
	for left := r.firstFit(c.targets, r.needy(all)); len(left) > 0; {
		spares := r.bestSpares(c, left, off)
		if len(spares) == 0 {
			return left[0]
		}
		left = r.firstFit(spares, left)
		for _, h := range spares {
			if len(r.s.Residents(h)) > 0 {
				r.switchOn(c, h)
			}
		}
	}
	return problem.NoUnit
}

// bestSpares returns a host that takes the first of the units, if there is one. It is the first with
// room for all, or else the best bargain. Where domains are lost, it is in the one with the fewest
// hosts on. If the units would fill many such hosts, the next best follow, for half of the volume.
func (r *recruiter) bestSpares(c *cluster, units []problem.Unit, off []problem.HostID) []problem.HostID {
	type spare struct {
		host  problem.HostID
		crowd int
		price float64
	}
	total := r.demand(units)
	crowd := make([]int, len(c.domains))
	for _, h := range c.targets {
		if r.need.Per != "" {
			crowd[r.domainOf[h]]++
		}
	}
	var spares []spare
	for _, h := range off {
		if r.on[h] || !r.takes(h, units[0]) {
			continue
		}
		s := spare{host: h, crowd: crowd[r.domainOf[h]]}
		if !problem.Fits(total, r.s.Room(h)) {
			s.price = (float64(r.cost[h]) + 1e-6) / r.size(r.s.Room(h))
		}
		spares = append(spares, s)
	}
	if len(spares) == 0 {
		return nil
	}
	better := func(a, b spare) int { return cmp.Or(cmp.Compare(a.crowd, b.crowd), cmp.Compare(a.price, b.price)) }
	const many = 32
	best, volume := slices.MinFunc(spares, better).host, r.size(total)
	if volume <= many*r.size(r.s.Room(best)) {
		return []problem.HostID{best}
	}
	slices.SortStableFunc(spares, better)
	for i := 0; i < len(spares) && r.need.Per != ""; i++ {
		domain := r.domainOf[spares[i].host]
		spares[i].crowd = crowd[domain]
		crowd[domain]++
	}
	slices.SortStableFunc(spares, better)
	var hosts []problem.HostID
	for wanted := volume / 2; wanted > 0 && len(hosts) < len(spares); {
		h := spares[len(hosts)].host
		hosts, wanted = append(hosts, h), wanted-r.size(r.s.Room(h))
	}
	return hosts
}

// dismiss switches off those of the first few targets that later ones have made needless.
func (r *recruiter) dismiss(ctx context.Context, c *cluster, added int) {
	const mostTried = 12
	for i := added - 1; i > 0 && added <= mostTried && ctx.Err() == nil; i-- {
		h := c.targets[i]
		r.on[h], c.targets = false, slices.Delete(c.targets, i, i+1)
		if verdict, _ := r.judge(ctx, c); verdict != Survives {
			r.on[h], c.targets = true, slices.Insert(c.targets, i, h)
		}
	}
}
