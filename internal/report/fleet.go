package report

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/stowage-solver/stowage/headroom"
	"github.com/stowage-solver/stowage/instances/resultfile"
	"github.com/stowage-solver/stowage/internal/render"
	"github.com/stowage-solver/stowage/problem"
)

// fate is what becomes of a host. Each is also a class in page.css.
type fate string

const (
	kept   fate = "kept"   // on before and after, with VMs
	spare  fate = "spare"  // left on, though empty
	opened fate = "opened" // brought into use
	bought fate = "bought"
	freed  fate = "freed"
	unused fate = "unused" // off before and after
)

// side is the fleet before or after.
type side struct {
	problem.Placement
	loads     [][]int64
	cellLoads [][][]int64
	vms       []int
	hosts     int
	placedVMs int
}

func newSide(p *problem.Problem, pl problem.Placement) side {
	s := side{Placement: pl, loads: p.Loads(pl), cellLoads: p.CellLoads(pl), vms: make([]int, len(p.Hosts))}
	for _, h := range pl.Host {
		if h != problem.NoHost {
			s.vms[h]++
			s.placedVMs++
		}
	}
	for _, on := range pl.On {
		if on {
			s.hosts++
		}
	}
	return s
}

// fleet is the hosts before and after.
type fleet struct {
	p             *problem.Problem
	before, after side
	// compared is false if nothing runs yet, or the hosts of some VMs are unknown.
	compared bool
	// shown leaves out the hosts on offer that are not bought.
	shown []problem.HostID
}

func newFleet(p *problem.Problem, pl problem.Placement) *fleet {
	f := &fleet{p: p, before: newSide(p, resultfile.Before(p)), after: newSide(p, pl)}
	f.compared = p.Running() && (p.NoPlan == "" || f.newVMs() == 0)
	for h := range p.Hosts {
		if p.Hosts[h].Offer == "" || pl.On[h] || f.before.On[h] {
			f.shown = append(f.shown, problem.HostID(h))
		}
	}
	return f
}

// newVMs counts those that get their first host, other than the VMs of services.
func (f *fleet) newVMs() (count int) {
	inService := resultfile.InService(f.p)
	for i, h := range f.after.Host {
		if vm := problem.VMID(i); h != problem.NoHost && f.p.Home(vm) == problem.NoHost && !inService[vm] {
			count++
		}
	}
	return count
}

// serviceTable is the VMs and rate of each service.
type serviceTable struct {
	Headings []string
	Rows     capped[[]string]
}

// services is nil if the problem has none.
func (f *fleet) services() *serviceTable {
	rows := render.ServiceTable(f.p, f.after.Placement, f.compared)
	if rows == nil {
		return nil
	}
	return &serviceTable{rows[0], first(rows[1:], mostRows)}
}

func (f *fleet) fate(h problem.HostID) fate {
	switch was, is := f.compared && f.before.On[h], f.after.On[h]; {
	case was && !is:
		return freed
	case !is:
		return unused
	case f.p.Hosts[h].Offer != "":
		return bought
	case f.after.vms[h] == 0:
		return spare
	case f.compared && !was:
		return opened
	}
	return kept
}

// group is the hosts of one cluster or zone.
type group struct {
	Name string `json:"name"`
	// Hosts are indices into fleet.shown.
	Hosts []int `json:"hosts"`
}

// groups divides the hosts by the first label that tells some apart. Past mostGroups, the smallest
// share one group.
func (f *fleet) groups() []group {
	for _, label := range slices.Concat([]string{headroom.ClusterLabel, "zone", "topology.kubernetes.io/zone"}, f.p.Topology) {
		members := map[string][]int{}
		for i, h := range f.shown {
			value := f.p.Hosts[h].Labels[label]
			members[value] = append(members[value], i)
		}
		if len(members) > 1 {
			return named(path.Base(label), members)
		}
	}
	all := group{Name: "All hosts", Hosts: make([]int, len(f.shown))}
	for i := range all.Hosts {
		all.Hosts[i] = i
	}
	return []group{all}
}

func named(noun string, members map[string][]int) []group {
	values := slices.Sorted(maps.Keys(members))
	var rest group
	if len(values) > mostGroups {
		slices.SortStableFunc(values, func(a, b string) int { return cmp.Compare(len(members[b]), len(members[a])) })
		rest.Name = render.Counted(len(values)-mostGroups+1, "other "+noun)
		for _, value := range values[mostGroups-1:] {
			rest.Hosts = append(rest.Hosts, members[value]...)
		}
		values = values[:mostGroups-1]
		slices.Sort(values)
	}
	var groups []group
	for _, value := range values {
		name := noun + " " + value
		if value == "" {
			name = "no " + noun
		}
		groups = append(groups, group{name, members[value]})
	}
	if rest.Hosts != nil {
		groups = append(groups, rest)
	}
	return groups
}

// fleetTables is what the page says of the hosts without a script.
type fleetTables struct {
	Compared  bool
	Resources []resourceRow
	Fates     []fateRow
	Purchases capped[namedList]
}

type resourceRow struct {
	Name, Used, Capacity, Before, After string
}

type fateRow struct {
	Fate  fate
	Label string
	Hosts capped[string]
}

func (f *fleet) tables() fleetTables {
	t := fleetTables{Compared: f.compared}
	for r, resource := range first(f.p.Resources, mostRows).Shown {
		usedBefore, capacityBefore := f.total(f.before, r)
		used, capacity := f.total(f.after, r)
		format := func(quantity float64) string {
			whole := int64(min(quantity, problem.MaxTotal))
			if resource.Bytes {
				return resource.Format(whole)
			}
			return render.Amount("", resource.Amount(whole))
		}
		t.Resources = append(t.Resources, resourceRow{
			resource.Name, format(used), format(capacity), render.Percent(usedBefore / capacityBefore), render.Percent(used / capacity),
		})
	}
	names := map[fate][]string{}
	var purchases lists
	for _, h := range f.shown {
		host, fate := &f.p.Hosts[h], f.fate(h)
		names[fate] = append(names[fate], host.Name)
		if fate == bought {
			purchases.add(host.Offer, host.Name)
		}
	}
	t.Purchases = purchases.capped()
	for _, row := range []fateRow{
		{Fate: freed, Label: "Freed"}, {Fate: bought, Label: "To buy"}, {Fate: opened, Label: "Brought into use"},
		{Fate: spare, Label: "Spare: on and empty"}, {Fate: kept, Label: "In use"}, {Fate: unused, Label: "Not used"},
	} {
		if row.Hosts = first(names[row.Fate], mostNames); row.Hosts.Total > 0 {
			t.Fates = append(t.Fates, row)
		}
	}
	return t
}

// total sums a resource over the hosts that are on.
func (f *fleet) total(s side, r int) (used, capacity float64) {
	for h, on := range s.On {
		if on {
			used += float64(s.loads[h][r])
			capacity += float64(f.p.Hosts[h].Capacity[r])
		}
	}
	return used, capacity
}
