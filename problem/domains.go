package problem

import "slices"

// Domains divides the hosts into zones, racks or the like. Get one from [Forms.Domains].
type Domains struct {
	of    []int32
	count int
	// hosts lists the hosts by domain. Those of domain d start at starts[d].
	hosts  []HostID
	starts []int32
	// single says that every domain is one host.
	single bool
	// offset is the number of domains in the divisions made before this one.
	offset int32
}

// Of returns the domain of a host, counted from 0.
func (d *Domains) Of(h HostID) int { return int(d.of[h]) }

// crossing returns the domains that a move leaves and enters, each -1 if there is none.
func (d *Domains) crossing(from, to HostID) (left, entered int32) {
	left, entered = -1, -1
	if from != NoHost {
		left = d.of[from]
	}
	if to != NoHost {
		entered = d.of[to]
	}
	if left == entered {
		return -1, -1
	}
	return left, entered
}

// Len returns the number of domains.
func (d *Domains) Len() int { return d.count }

func (d *Domains) listHosts() {
	d.hosts, d.starts = make([]HostID, len(d.of)), make([]int32, d.count+1)
	for _, domain := range d.of {
		d.starts[domain]++
	}
	for domain := range d.count {
		d.starts[domain+1] += d.starts[domain]
	}
	for h, domain := range slices.Backward(d.of) {
		d.starts[domain]--
		d.hosts[d.starts[domain]] = HostID(h)
	}
}

func (d *Domains) hostsIn(domain int32) []HostID { return d.hosts[d.starts[domain]:d.starts[domain+1]] }

// Unlabelled says where the hosts that lack a label belong.
type Unlabelled uint8

// The choices for hosts that lack a label.
const (
	UnlabelledShare Unlabelled = iota // all in one domain
	UnlabelledAlone                   // each in its own
)

type domainsKey struct {
	label      string
	unlabelled Unlabelled
}

// Domains divides the hosts by their value of a label. The empty label makes each host a domain.
func (f *Forms) Domains(label string, unlabelled Unlabelled) *Domains {
	if label == "" {
		unlabelled = UnlabelledAlone
	}
	key := domainsKey{label, unlabelled}
	if known := f.domains[key]; known != nil {
		return known
	}
	hosts := f.problem.Hosts
	d := &Domains{of: make([]int32, len(hosts)), offset: int32(f.domainCount())}
	byValue := map[string]int32{}
	for h := range hosts {
		value := hosts[h].Labels[label]
		id, known := byValue[value]
		if !known || label == "" || value == "" && unlabelled == UnlabelledAlone {
			id = int32(d.count)
			byValue[value] = id
			d.count++
		}
		d.of[h] = id
	}
	d.single = d.count == len(hosts)
	d.listHosts()
	f.domains[key] = d
	return d
}

func (f *Forms) domainCount() int {
	count := 0
	for _, d := range f.domains {
		count += d.count
	}
	return count
}

// Members returns the hosts of a domain. The caller must not change them.
func (d *Domains) Members(domain int) []HostID { return d.hostsIn(int32(domain)) }

// Kind is the [HostKind] of a rule that knows hosts only by their domains.
func (d *Domains) Kind(h HostID) int {
	if len(d.hostsIn(d.of[h])) == 1 {
		return -1
	}
	return d.Of(h)
}

// within returns the hosts of a set by domain, without the domains that have none, and their kinds.
func (d *Domains) within(set HostSet) (domains func() [][]HostID, kind HostKind) {
	domains = func() (found [][]HostID) {
		for domain := range d.count {
			var hosts []HostID
			for _, h := range d.Members(domain) {
				if set.Has(h) {
					hosts = append(hosts, h)
				}
			}
			if hosts != nil {
				found = append(found, hosts)
			}
		}
		return found
	}
	return domains, func(h HostID) int {
		if !set.Has(h) {
			return -2
		}
		return d.Kind(h)
	}
}
