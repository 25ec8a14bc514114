package online

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/problem"
)

// Place chooses a host for a VM, and records it there. [Cluster.Cells] then names its cells.
func (c *Cluster) Place(vm VM) (host string, err error) {
	c.lock()
	defer c.mutex.Unlock()
	u, err := c.admit(vm)
	if err != nil {
		return "", err
	}
	c.refresh()
	if !c.offer(u) {
		c.dismiss(u)
		return "", fmt.Errorf("VM %q %w by every host", vm.Name, ErrRefused)
	}
	return c.hosts[c.tenants[u].host].Name, nil
}

// offer hands units to the policy, and reports whether it placed them all.
func (c *Cluster) offer(units ...problem.Unit) bool {
	c.batch = append(c.batch[:0], units...)
	c.placer.Place(context.Background(), c.batch)
	all := true
	for _, u := range units {
		c.tenants[u].host, c.tenants[u].cells = c.state.Host(u), c.state.Cells(problem.VMID(u))
		all = all && c.tenants[u].host != problem.NoHost
	}
	return all
}

// PlaceGroup places all of the VMs or none, and returns their hosts in the same order.
func (c *Cluster) PlaceGroup(vms ...VM) ([]string, error) {
	r, err := c.Reserve(vms...)
	if err != nil {
		return nil, err
	}
	return r.Hosts, r.Commit()
}

// Reservation holds room for VMs until it is committed or rolled back.
type Reservation struct {
	// Hosts has the host of each VM, in the order given.
	Hosts []string
	// Cells has the cells of each. It is nil if no host is divided.
	Cells []problem.CellSet

	cluster *Cluster
	names   []string
	ended   bool
}

// Reserve chooses hosts for all of the VMs or none. Their room is taken, and rules count them,
// from now on.
func (c *Cluster) Reserve(vms ...VM) (*Reservation, error) {
	c.lock()
	defer c.mutex.Unlock()
	var units []problem.Unit
	var err error
	for _, vm := range vms {
		var u problem.Unit
		if u, err = c.admit(vm); err != nil {
			break
		}
		units = append(units, u)
	}
	if err == nil && len(units) > 0 && !c.placeAll(units) {
		err = fmt.Errorf("the group of VM %q %w: no hosts were found for all %d", vms[0].Name, ErrRefused, len(vms))
	}
	if err != nil {
		for _, u := range units {
			c.dismiss(u)
		}
		return nil, err
	}
	r := &Reservation{cluster: c}
	for _, u := range units {
		t := &c.tenants[u]
		t.reservation, r.names, r.Hosts = r, append(r.names, t.name), append(r.Hosts, c.hosts[t.host].Name)
		if c.state.Divided() {
			r.Cells = append(r.Cells, t.cells)
		}
	}
	return r, nil
}

// placeAll lets the policy try. Where rules tie the units together, its choice for the first may
// leave the others no room, so each host is then tried for the first.
func (c *Cluster) placeAll(units []problem.Unit) bool {
	c.refresh()
	if c.offer(units...) {
		return true
	}
	const mostPlacements = 100_000
	first := slices.IndexFunc(units, c.state.Social)
	others := slices.Delete(slices.Clone(units), max(first, 0), max(first, 0)+1)
	for h, tried := problem.HostID(0), 0; first >= 0 && int(h) < len(c.hosts) && tried < mostPlacements; h++ {
		for _, u := range units {
			c.move(u, problem.NoHost)
		}
		if c.state.Accepts(units[first], h) {
			c.move(units[first], h)
			if tried += len(units); c.offer(others...) {
				return true
			}
		}
	}
	return false
}

// Commit makes the reserved VMs run. If a host or VM of the reservation has been removed
// meanwhile, it rolls back the rest and returns an error.
func (r *Reservation) Commit() error { return r.end(true) }

// Rollback gives the room back. After Commit it does nothing, so it can be deferred.
func (r *Reservation) Rollback() { _ = r.end(false) }

func (r *Reservation) end(commit bool) (err error) {
	c := r.cluster
	c.lock()
	defer c.mutex.Unlock()
	if r.ended {
		return errors.New("the reservation has ended")
	}
	r.ended = true
	var held []problem.Unit
	for _, name := range r.names {
		if u, known := c.byName[name]; known && c.tenants[u].reservation == r {
			held = append(held, u)
		} else {
			err = fmt.Errorf("reserved VM %q %w", name, ErrUnknown)
		}
	}
	for _, u := range held {
		if c.tenants[u].reservation = nil; !commit || err != nil {
			c.dismiss(u)
		}
	}
	return err
}

// Candidate is a host's answer to a VM.
type Candidate struct {
	Host string
	// Refusal says why the host does not accept the VM. It is empty if it does.
	Refusal string
}

// Rank returns every host, and places nothing. First comes the policy's choice, then the other
// hosts that accept the VM, those in use before empty ones and the fullest first, and then those
// that refuse it. A policy that keeps a memory of its own, as next fit does, counts this as a turn.
func (c *Cluster) Rank(vm VM) ([]Candidate, error) {
	c.lock()
	defer c.mutex.Unlock()
	u, err := c.admit(vm)
	if err != nil {
		return nil, err
	}
	defer c.vacate(u)
	c.refresh()
	c.offer(u)
	chosen, s := c.tenants[u].host, c.state
	c.move(u, problem.NoHost)

	type ranked struct {
		host problem.HostID
		tier int
		free float64
	}
	var accepting []ranked
	var refusing []Candidate
	weights := c.scarcity
	for h := range problem.HostID(len(c.hosts)) {
		switch free := heuristics.Size(s.Free(h), weights); {
		case h == chosen:
			accepting = append(accepting, ranked{h, 0, free})
		case !s.Accepts(u, h):
			refusing = append(refusing, Candidate{c.hosts[h].Name, s.Refusal(u, h)})
		case s.On(h):
			accepting = append(accepting, ranked{h, 1, free})
		default:
			accepting = append(accepting, ranked{h, 2, free})
		}
	}
	slices.SortFunc(accepting, func(a, b ranked) int { return cmp.Or(a.tier-b.tier, cmp.Compare(a.free, b.free), int(a.host-b.host)) })
	candidates := make([]Candidate, 0, len(c.hosts))
	for _, r := range accepting {
		candidates = append(candidates, Candidate{Host: c.hosts[r.host].Name})
	}
	return append(candidates, refusing...), nil
}
