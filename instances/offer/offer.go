// Package offer turns a catalogue of host types into hosts that a problem may buy.
//
// A solver sees only hosts, so each type becomes enough of them to take every VM that fits on it.
// They are named new-TYPE-1, new-TYPE-2 and so on, and have the type's name in [problem.Host.Offer].
package offer

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/problem"
)

// The largest catalogue that is accepted.
const (
	MaxTypes = 5000
	// MaxSamples limits the types times the places in which they are offered.
	MaxSamples = 30_000
	MaxHosts   = 1_000_000
)

// TypeLabel is the label that gives a host's type.
const TypeLabel = "type"

// Type is a kind of host that can be bought.
type Type struct {
	Name string
	// Capacity, Overhead, SoftCapacity and Cells are as in [problem.Host].
	Capacity, Overhead, SoftCapacity []int64
	Cells                            [][]int64
	Price                            float64
	Labels                           map[string]string
	Power                            problem.Power
	// Max is how many may be bought. Nil means any number.
	Max *int
}

// Add offers the types to a problem that has its rules. It is [AddSamples], then [Multiply].
func Add(p *problem.Problem, types []Type) error {
	if err := AddSamples(p, types); err != nil {
		return err
	}
	limits := map[string]int{}
	for _, t := range types {
		if t.Max != nil {
			limits[t.Name] = *t.Max
		}
	}
	return Multiply(p, limits)
}

// AddSamples appends one host for each type and each place that it could stand in. The places are
// the clusters and zones of the existing hosts, and the domains of any label that rules group
// hosts by, as far as the type's own labels leave them open.
func AddSamples(p *problem.Problem, types []Type) error {
	switch {
	case len(types) > MaxTypes:
		return fmt.Errorf("there are more host types than the limit of %d", MaxTypes)
	case slices.ContainsFunc(p.Hosts, isOffered):
		return fmt.Errorf("the problem has hosts on offer already: give one catalogue, with the export or file that it was made from")
	}
	existing, places := len(p.Hosts), placesOf(p)
	for _, t := range types {
		for _, labels := range Situate(t.Labels, places) {
			if _, has := labels[TypeLabel]; !has {
				labels[TypeLabel] = t.Name
			}
			p.Hosts = append(p.Hosts, problem.Host{
				Name: t.Name, Offer: t.Name, Capacity: t.Capacity, Overhead: t.Overhead, Labels: labels, Cost: t.Price, Power: t.Power,
				SoftCapacity: t.SoftCapacity, Cells: t.Cells,
			})
		}
		if err := CheckSamples(len(p.Hosts) - existing); err != nil {
			return err
		}
	}
	return nil
}

// CheckSamples refuses more than [MaxSamples].
func CheckSamples(count int) error {
	if count > MaxSamples {
		return fmt.Errorf("the host types times the zones, racks or pools to offer them in come to more than the limit of %d: "+
			"list fewer types, or give each its place as a label", MaxSamples)
	}
	return nil
}

func isOffered(host problem.Host) bool { return host.Offer != "" }

// Situate returns a type's labels joined with those of each place that contradicts none of them.
// A type that suits no place is a place of its own.
func Situate(own map[string]string, places []map[string]string) []map[string]string {
	var all []map[string]string
	seen := map[string]bool{}
	add := func(place map[string]string) {
		labels := map[string]string{}
		maps.Copy(labels, place)
		maps.Copy(labels, own)
		if key := fmt.Sprintf("%q", labels); !seen[key] {
			all, seen[key] = append(all, labels), true
		}
	}
	for _, place := range places {
		if !contradicts(own, place) {
			add(place)
		}
	}
	if all == nil {
		add(nil)
	}
	return all
}

func contradicts(a, b map[string]string) bool {
	for key, value := range a {
		if other, has := b[key]; has && other != value {
			return true
		}
	}
	return false
}

// isPlace reports whether a label says where a host stands, whatever rules make of it.
func isPlace(label string) bool {
	name := strings.ToLower(label[strings.LastIndexByte(label, '/')+1:])
	return slices.Contains([]string{"cluster", "datacenter", "site", "region", "zone", "az", "availability_zone"}, name)
}

// placesOf returns the distinct values that the hosts give to the labels of place.
func placesOf(p *problem.Problem) []map[string]string {
	grouping := groupingLabels(p)
	var places []map[string]string
	seen := map[string]bool{}
	for _, host := range p.Hosts {
		place := maps.Clone(host.Labels)
		maps.DeleteFunc(place, func(label, _ string) bool { return label == TypeLabel || !grouping[label] && !isPlace(label) })
		if key := fmt.Sprintf("%q", place); !seen[key] {
			places, seen[key] = append(places, place), true
		}
	}
	return places
}

// Multiply replaces the samples, which are the offered hosts at the end of the problem, by as many
// copies as could be of use. A rule that lists a sample lists its copies.
//
// A sample gets none if no VM fits on it, or if another, which no rule tells from it, is as large,
// as cheap and unlimited. The limits say how many of a type may be bought, and are shared evenly
// among its samples. If the problem names no goals, they become cost, then moves.
func Multiply(p *problem.Problem, limits map[string]int) error {
	if len(p.Goals) == 0 {
		p.Goals = []problem.Goal{problem.Cost, problem.Moves}
	}
	first := slices.IndexFunc(p.Hosts, isOffered)
	if first < 0 {
		return nil
	}
	samples := slices.Clone(p.Hosts[first:])
	counts := countCopies(p, first, limits)
	total := 0
	for _, count := range counts {
		total += count
	}
	if total > MaxHosts {
		return fmt.Errorf("the host types would make %d hosts to choose from, but the limit is %d: "+
			"leave out the smallest types, or give them a max", total, MaxHosts)
	}
	p.Hosts = slices.Grow(p.Hosts[:first], total)
	taken := map[string]bool{}
	for _, host := range p.Hosts {
		taken[host.Name] = true
	}
	numbers, copies := map[string]int{}, make([][]problem.HostID, len(samples))
	for s, host := range samples {
		for len(copies[s]) < counts[s] {
			numbers[host.Offer]++
			if host.Name = fmt.Sprintf("new-%s-%d", host.Offer, numbers[host.Offer]); !taken[host.Name] {
				copies[s], p.Hosts = append(copies[s], problem.HostID(len(p.Hosts))), append(p.Hosts, host)
			}
		}
	}
	relist(p, first, copies)
	return nil
}

// Price returns what an existing host costs: the price of the type with that name, in any letter
// case, or else that of the types of which it has the size. It fails if that leaves none or several.
func Price(types []Type, name string, hasSize func(t *Type) bool) (float64, error) {
	named := func(t *Type) bool { return strings.EqualFold(t.Name, name) }
	for _, matches := range []func(*Type) bool{named, hasSize} {
		var found *Type
		for i := range types {
			switch t := &types[i]; {
			case !matches(t):
			case found == nil:
				found = t
			case t.Price != found.Price:
				return 0, fmt.Errorf("it could be a %q or a %q, whose prices differ", found.Name, t.Name)
			}
		}
		if found != nil {
			return found.Price, nil
		}
	}
	if name == "" {
		return 0, fmt.Errorf("it names no type, and none has its size")
	}
	return 0, fmt.Errorf("its type %q is not listed, and none has its size", name)
}
