package headroom

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/problem"
)

func (r *Report) summarise(p *problem.Problem) string {
	summary := "Survives " + r.Need.String()
	switch r.Verdict {
	case Fails:
		summary = "Would not survive the loss of " + r.Failures[0].loss + ": " + r.Failures[0].cause
		if more := len(r.Failures) - 1; more > 0 {
			summary += fmt.Sprintf(" (and in %d more of the clusters)", more)
		}
	case Unknown:
		summary = "May not survive " + r.Need.String() + ": no such loss was shown to fail, but not all were shown to be safe"
	}
	if len(r.Bound) > 0 {
		summary += "; " + p.ListVMs(r.Bound) + " may run nowhere else, and would stay down"
	}
	return summary
}

func (x *site) failure(c *cluster, hosts []problem.HostID, u problem.Unit) Failure {
	p := x.s.Problem
	hosts = slices.DeleteFunc(slices.Clone(hosts), func(h problem.HostID) bool { return !x.on[h] })
	var names []string
	for _, h := range hosts {
		name := p.Hosts[h].Name
		if x.need.Per != "" {
			name = x.need.Per + " " + cmp.Or(p.Hosts[h].Labels[x.need.Per], "(none)")
		}
		names = append(names, name)
	}
	const mostNamed = 4
	if names = slices.Compact(names); len(names) > mostNamed {
		names = append(names[:mostNamed], fmt.Sprintf("%d more", len(names)-mostNamed))
	}
	f := Failure{Cluster: c.name, Lost: hosts, VM: x.s.Members(u)[0], loss: strings.Join(names, " and "), cause: x.cause(c, hosts, u)}
	f.Message = fmt.Sprintf("without %s, %s", f.loss, f.cause)
	if len(x.clusters) > 1 && c.name != "" {
		f.Message, f.loss = "in "+c.name+", "+f.Message, f.loss+" in "+c.name
	}
	return f
}

// cause says why a unit does not restart after a loss.
func (x *site) cause(c *cluster, hosts []problem.HostID, u problem.Unit) string {
	all := x.lose(hosts)
	defer x.restore(hosts, all)
	name := x.s.Problem.VMs[x.s.Members(u)[0]].Name
	left := slices.DeleteFunc(slices.Clone(c.targets), func(h problem.HostID) bool { return x.lost[h] })
	switch {
	case len(left) == 0:
		return "no host is left to restart " + name + " on"
	case !slices.ContainsFunc(left, func(h problem.HostID) bool { return x.s.Admits(u, h) }):
		return "the rules let " + name + " restart on none of the hosts left"
	case !slices.ContainsFunc(left, func(h problem.HostID) bool { return x.s.Accepts(u, h) }):
		return "no host that " + name + " may run on has room for it"
	}
	return fmt.Sprintf("the hosts left cannot take all %d VMs, such as %s", x.countVMs(x.needy(all)), name)
}

func (x *site) countVMs(units []problem.Unit) int {
	count := 0
	for _, u := range units {
		count += len(x.s.Members(u))
	}
	return count
}
