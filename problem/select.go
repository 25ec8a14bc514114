package problem

import (
	"fmt"

	"github.com/stowage-solver/stowage/internal/intern"
)

// hostSets keeps the sets of hosts that rules name. Many rules name the same, which are then made and
// stored once.
type hostSets struct {
	// distinct has each set that a restriction states. ids finds one by its hosts, and byAddress without
	// reading them.
	distinct  []HostSet
	ids       intern.Table
	byAddress map[*uint64]int32
	key       []byte

	byLabel  map[string]map[string][]HostID
	selected map[string]HostSet
	// spanned counts the domains that a distinct set has hosts of.
	spanned map[setInDomains]int
}

type setInDomains struct {
	set int32
	per *Domains
}

func newHostSets() hostSets {
	return hostSets{
		byAddress: map[*uint64]int32{}, byLabel: map[string]map[string][]HostID{},
		selected: map[string]HostSet{}, spanned: map[setInDomains]int{},
	}
}

// number returns the index in distinct of a set, which it adds if it is new.
func (s *hostSets) number(set HostSet) int32 {
	var address *uint64
	if len(set.words) > 0 {
		address = &set.words[0]
	}
	if id, known := s.byAddress[address]; known {
		return id
	}
	s.key = set.appendKey(s.key[:0])
	id, isNew := s.ids.ID(s.key)
	if isNew {
		s.distinct, s.byAddress[address] = append(s.distinct, set), id
	}
	return id
}

// remembered returns the set for a key, which fill completes the first time.
func (f *Forms) remembered(key string, fill func(HostSet)) HostSet {
	set, known := f.sets.selected[key]
	if !known {
		set = NewHostSet(len(f.problem.Hosts))
		fill(set)
		f.sets.selected[key] = set
	}
	return set
}

// Select returns the hosts that a selector picks. The caller must not change the set.
func (f *Forms) Select(s Selector) HostSet {
	set := f.remembered(fmt.Sprintf("%q", s.Labels), func(set HostSet) {
		for _, h := range f.withOneOf(s.Labels) {
			if hasLabels(&f.problem.Hosts[h], s.Labels) {
				set.Add(h)
			}
		}
	})
	if len(s.Hosts) > 0 {
		set = set.clone()
		for _, h := range s.Hosts {
			set.Add(h)
		}
	}
	return set
}

// withOneOf returns the hosts that have the rarest of some labels.
func (f *Forms) withOneOf(labels map[string]string) []HostID {
	var fewest []HostID
	first := true
	for key, value := range labels {
		if f.sets.byLabel[key] == nil {
			f.sets.byLabel[key] = map[string][]HostID{}
			for h := range f.problem.Hosts {
				if value, has := f.problem.Hosts[h].Labels[key]; has {
					f.sets.byLabel[key][value] = append(f.sets.byLabel[key][value], HostID(h))
				}
			}
		}
		if hosts := f.sets.byLabel[key][value]; first || len(hosts) < len(fewest) {
			fewest, first = hosts, false
		}
	}
	return fewest
}

// Labelled returns the hosts that have a label, or all for the empty one. The caller must not change the set.
func (f *Forms) Labelled(label string) HostSet {
	return f.remembered("has "+label, func(set HostSet) {
		for h := range HostID(len(f.problem.Hosts)) {
			if hasDomain(f.problem, label, h) {
				set.Add(h)
			}
		}
	})
}

// inDomains returns the hosts of some domains, which are in rising order.
func (f *Forms) inDomains(per *Domains, domains []int) HostSet {
	return f.remembered(string(intern.Append(intern.Append([]byte("in"), per.offset), domains...)), func(set HostSet) {
		for _, domain := range domains {
			for _, h := range per.Members(domain) {
				set.Add(h)
			}
		}
	})
}

// outsideDomains returns the hosts that inDomains does not.
func (f *Forms) outsideDomains(per *Domains, domains []int) HostSet {
	return f.remembered(string(intern.Append(intern.Append([]byte("out"), per.offset), domains...)), func(set HostSet) {
		set.unite(f.inDomains(per, domains).Complement())
	})
}

// span returns how many domains have a host of the set.
func (f *Forms) span(set HostSet, per *Domains) int {
	key := setInDomains{f.sets.number(set), per}
	count, known := f.sets.spanned[key]
	if !known {
		seen := make([]bool, per.Len())
		for h := range set.All() {
			if !seen[per.of[h]] {
				seen[per.of[h]] = true
				count++
			}
		}
		f.sets.spanned[key] = count
	}
	return count
}
