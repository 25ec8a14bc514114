package offer

import (
	"fmt"
	"maps"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// perOf returns the label by which a rule groups hosts, if any.
func perOf(rule problem.Rule) string {
	switch r := rule.(type) {
	case problem.Apart:
		return r.Per
	case problem.Avoid:
		return r.Per
	case problem.Together:
		return r.Per
	case problem.Near:
		return r.Per
	case problem.Skew:
		return r.Per
	case problem.Spread:
		return r.Per
	case problem.Depends:
		return r.Per
	}
	return ""
}

// groupingLabels returns the labels by which rules and the topology group hosts.
func groupingLabels(p *problem.Problem) map[string]bool {
	labels := map[string]bool{}
	for _, label := range p.Topology {
		labels[label] = true
	}
	for _, rule := range p.Rules {
		labels[perOf(rule)] = true
	}
	delete(labels, "")
	return labels
}

// reselect replaces the selector of each rule that has one.
func reselect(p *problem.Problem, change func(problem.Selector) problem.Selector) {
	for i, rule := range p.Rules {
		switch r := rule.(type) {
		case problem.Only:
			r.On = change(r.On)
			p.Rules[i] = r
		case problem.Never:
			r.On = change(r.On)
			p.Rules[i] = r
		case problem.Skew:
			if r.Among != nil {
				r.Among = new(change(*r.Among))
				p.Rules[i] = r
			}
		}
	}
}

// list identifies a slice of hosts, which rules often share.
type list struct {
	start  *problem.HostID
	length int
}

// relist makes the rules list the copies in place of the samples, which start at first.
func relist(p *problem.Problem, first int, copies [][]problem.HostID) {
	done := map[list][]problem.HostID{}
	reselect(p, func(s problem.Selector) problem.Selector {
		if len(s.Hosts) == 0 {
			return s
		}
		key := list{&s.Hosts[0], len(s.Hosts)}
		hosts, known := done[key]
		if !known {
			for _, h := range s.Hosts {
				if int(h) < first {
					hosts = append(hosts, h)
				} else {
					hosts = append(hosts, copies[int(h)-first]...)
				}
			}
			done[key] = hosts
		}
		s.Hosts = hosts
		return s
	})
}

// classes returns a text for each sample, which is equal for those that rules cannot tell apart.
func classes(p *problem.Problem, first int) []string {
	samples, seen := p.Hosts[first:], groupingLabels(p)
	listedBy, lists := make([][]int, len(samples)), map[list]bool{}
	picking := map[[2]string]bool{}
	reselect(p, func(s problem.Selector) problem.Selector {
		for label, value := range s.Labels {
			picking[[2]string{label, value}] = true
		}
		if len(s.Hosts) > 0 && !lists[list{&s.Hosts[0], len(s.Hosts)}] {
			lists[list{&s.Hosts[0], len(s.Hosts)}] = true
			for _, h := range s.Hosts {
				if int(h) >= first {
					listedBy[int(h)-first] = append(listedBy[int(h)-first], len(lists))
				}
			}
		}
		return s
	})
	foreign := slices.ContainsFunc(p.Rules, isForeign)
	texts := make([]string, len(samples))
	for s, host := range samples {
		labels := maps.Clone(host.Labels)
		maps.DeleteFunc(labels, func(label, value string) bool {
			return !foreign && !seen[label] && !isPlace(label) && !picking[[2]string{label, value}]
		})
		texts[s] = fmt.Sprintf("%q%v", labels, listedBy[s])
	}
	return texts
}

// isForeign reports whether a rule is of a kind that this package does not know.
func isForeign(rule problem.Rule) bool {
	switch rule.(type) {
	case problem.Apart, problem.Avoid, problem.Together, problem.Near, problem.Skew, problem.Only, problem.Never, problem.Budget:
		return false
	}
	return true
}

// crowding is how many hosts of one kind the rules can call for, beyond those that sizes do.
type crowding struct {
	// closed is, for each VM, the most hosts that other VMs can close to it.
	closed []int
	// tied is the most hosts with VMs that must stay with others, and so cannot be packed afresh.
	tied int
}

// crowdingOf passes over rules about zones and the like, as copies of one sample share those.
func crowdingOf(p *problem.Problem) crowding {
	c := crowding{closed: make([]int, len(p.VMs))}
	closeTo := func(vms []problem.VMID, hosts int) {
		for _, vm := range vms {
			c.closed[vm] += hosts
		}
	}
	for _, rule := range p.Rules {
		if isForeign(rule) {
			c.tied = len(p.VMs)
		}
		if perOf(rule) != "" {
			continue
		}
		switch r := rule.(type) {
		case problem.Apart:
			closeTo(r.VMs, (len(r.VMs)-1)/max(r.Max, 1))
		case problem.Avoid:
			closeTo(r.VMs, len(r.Others)/(r.Max+1))
			closeTo(r.Others, len(r.VMs))
		case problem.Skew:
			closeTo(r.VMs, max(len(r.VMs), len(r.Counted))/max(r.Max, 1))
			closeTo(r.Counted, len(r.VMs))
		case problem.Together:
			c.tied++
		case problem.Near:
			c.tied += len(r.VMs)
		}
	}
	return c
}
