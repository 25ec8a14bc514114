package online

import (
	"context"

	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/problem"
)

// lasting is the default policy. Hosts are wasted less by bad packing than by a few long-lived VMs
// that keep many hosts on, so it sends each VM to a host that will be on anyway.
//
// A VM with a lifetime goes to the host that will fall empty soonest but well after the VM ends, or else
// to the one that will last longest. A VM without one goes to the host whose VMs have the greatest
// summed age, as a VM that has run for long is likely to run for long yet.
type lasting struct {
	c     *Cluster
	hosts []problem.HostID
	// Each is made when a VM first needs it.
	byEnd, byAge *heuristics.Fleet
	// Ages grow, so each second of the clock one more host's keys are brought up to date.
	stalest int
	sweptAt float64
}

func newLasting(c *Cluster, hosts []problem.HostID) *lasting { return &lasting{c: c, hosts: hosts} }

func (l *lasting) summedAge(h problem.HostID) float64 {
	sum := 0.0
	for _, u := range l.c.state.Residents(h) {
		sum += l.c.now - l.c.tenants[u].arrived
	}
	return sum
}

// end guesses when a host will fall empty. A VM with no lifetime, or past it, is half way through.
func (l *lasting) end(h problem.HostID) float64 {
	last := l.c.now
	for _, u := range l.c.state.Residents(h) {
		t := &l.c.tenants[u]
		ends := t.ends
		if ends < l.c.now {
			ends = 2*l.c.now - t.arrived
		}
		if ends > last {
			last = ends
		}
	}
	return last
}

func (l *lasting) Changed(h problem.HostID) {
	if l.byEnd != nil {
		l.byEnd.Changed(h)
	}
	if l.byAge != nil {
		l.byAge.Changed(h)
	}
}

func (l *lasting) Place(_ context.Context, units []problem.Unit) {
	const mostSwept = 4
	for range min(int(l.c.now-l.sweptAt), mostSwept, len(l.hosts)) {
		l.stalest, l.sweptAt = (l.stalest+1)%len(l.hosts), l.c.now
		l.Changed(l.hosts[l.stalest])
	}
	for _, u := range units {
		l.place(u)
	}
}

func (l *lasting) place(u problem.Unit) {
	s, ends := l.c.state, l.c.tenants[u].ends
	if ends == 0 && l.byAge == nil {
		l.byAge = heuristics.NewFleet(s, l.hosts, l.summedAge)
	}
	if ends > 0 && l.byEnd == nil {
		l.byEnd = heuristics.NewFleet(s, l.hosts, l.end)
	}
	// Lifetimes are guesses, and a VM that outlasts its host's others keeps the host on.
	const margin = 8
	fleet, other, h := l.byAge, l.byEnd, problem.NoHost
	if ends > 0 {
		fleet, other, h = l.byEnd, l.byAge, l.byEnd.InUse.First(u, l.c.now+margin*(ends-l.c.now))
	}
	if h == problem.NoHost {
		h = fleet.InUse.Last(u)
	}
	if fleet.Settle(u, h); other != nil && s.Host(u) != problem.NoHost {
		other.Changed(s.Host(u))
	}
}
