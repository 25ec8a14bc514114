package problem

import (
	"cmp"
	"fmt"
	"slices"
)

// Rule is a condition that a placement must meet.
//
// These two methods are enough for every solver to honour it, but a solver must then judge the
// whole placement for each move that it tries. Implement [RuleBinder] to make the rule fast.
type Rule interface {
	// Name is how messages refer to the rule.
	Name() string
	// Check judges a whole placement from scratch, and changes nothing. A VM with no host takes
	// part in no breach. It may be called from several goroutines at once.
	Check(p *Problem, pl Placement) []Violation
}

// RuleBinder is a [Rule] that can state itself in forms that solvers work with directly.
// Together the forms must forbid exactly what Check does.
type RuleBinder interface {
	Rule
	Bind(f *Forms)
}

// Tracker follows the amount by which a rule is broken, or the value of a goal, as VMs move.
// It starts with every VM on NoHost and a value of 0. Either host may be NoHost.
type Tracker interface {
	// Delta returns by how much the value would change if the VM moved, and changes nothing.
	Delta(vm VMID, from, to HostID) int64
	// Apply records a move.
	Apply(vm VMID, from, to HostID)
}

// PartedTracker is a [Tracker] whose value sums parts that do not bear on each other. Plans take the
// moves that touch one part one at a time, and leave the others free to run side by side.
type PartedTracker interface {
	Tracker
	// Parts appends the numbers of the parts that a move can change, wherever the other VMs are.
	Parts(parts []int, vm VMID, from, to HostID) []int
}

// Guide is a [Tracker] that knows where a VM is likely to lower its value.
type Guide interface {
	Tracker
	// Suggest returns such a host, or NoHost. It uses the random number to choose among several.
	Suggest(vm VMID, random uint64) HostID
}

// Gate judges one arrival against where the VMs are at that moment, as a platform's scheduler does.
// It starts with every VM on NoHost.
type Gate interface {
	// Admits reports whether the VM may start on a host once it has left the other, which may be NoHost.
	Admits(vm VMID, from, to HostID) bool
	// Apply records a move.
	Apply(vm VMID, from, to HostID)
}

// arrives reports whether a VM is placed and is new or has moved.
func arrives(p *Problem, pl Placement, vm VMID) bool {
	return pl.Host[vm] != NoHost && pl.Host[vm] != p.Home(vm)
}

func anyArrives(p *Problem, pl Placement, vms []VMID) bool {
	return slices.ContainsFunc(vms, func(vm VMID) bool { return arrives(p, pl, vm) })
}

// culprits returns the VMs that take part in the breach of a rule on a whole list: of those that are
// placed, all that run now, and the new ones that are at fault.
func culprits(p *Problem, pl Placement, vms []VMID, atFault func(VMID) bool) []VMID {
	return slices.DeleteFunc(slices.Clone(vms), func(vm VMID) bool {
		return pl.Host[vm] == NoHost || p.Home(vm) == NoHost && !atFault(vm)
	})
}

// labelled returns the name of a built-in rule.
func labelled(kind, label string) string {
	if label == "" {
		return kind
	}
	return fmt.Sprintf("%s (%s)", kind, label)
}

// place is a host, or all the hosts that share a label's value.
type place struct {
	host  HostID
	value string
}

// placeOf returns the place of a host under the label per. Hosts that lack the label share a place.
func placeOf(p *Problem, per string, host HostID) place {
	if per == "" {
		return place{host: host}
	}
	return place{host: NoHost, value: p.Hosts[host].Labels[per]}
}

func (at place) describe(p *Problem, per string) string {
	switch {
	case at.host != NoHost:
		return p.Hosts[at.host].Name
	case at.value == "":
		return "the hosts with no " + per
	}
	return per + "=" + at.value
}

func (at place) compare(other place) int {
	return cmp.Or(cmp.Compare(at.host, other.host), cmp.Compare(at.value, other.value))
}

// countByPlace counts the placed VMs in each place.
func countByPlace(p *Problem, pl Placement, per string, vms []VMID) map[place]int {
	counts := make(map[place]int, len(vms))
	for _, vm := range vms {
		if host := pl.Host[vm]; host != NoHost {
			counts[placeOf(p, per, host)]++
		}
	}
	return counts
}

// crowd is the VMs of a list that are in one place.
type crowd struct {
	at  place
	vms []VMID
}

// crowdsAt returns the VMs in each of the places for which wanted holds, in a fixed order.
func crowdsAt(p *Problem, pl Placement, per string, vms []VMID, wanted func(place) bool) []crowd {
	var crowds []crowd
	index := map[place]int{}
	for _, vm := range vms {
		if pl.Host[vm] == NoHost {
			continue
		}
		at := placeOf(p, per, pl.Host[vm])
		if !wanted(at) {
			continue
		}
		i, known := index[at]
		if !known {
			i, index[at] = len(crowds), len(crowds)
			crowds = append(crowds, crowd{at: at})
		}
		crowds[i].vms = append(crowds[i].vms, vm)
	}
	slices.SortFunc(crowds, func(a, b crowd) int { return a.at.compare(b.at) })
	return crowds
}
