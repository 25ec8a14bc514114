package kubernetes

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/stowage-solver/stowage/problem"
)

// tie is an affinity or anti-affinity: to which pods, and within which topology key.
type tie struct {
	to  *query
	key string
}

type spread struct {
	tie
	maxSkew, minDomains int
	among               *nodeSet
}

// conflict keeps each of some pods from each of the others, except from itself.
type conflict struct {
	label        string
	some, others []*pod
	per          string
}

// neighbours is the rules between pods, before it is known which pods become VMs.
type neighbours struct {
	conflicts []conflict
	near      groups[tie, *pod]
	spread    groups[spread, *pod]
}

const needsNamespaces = "whose namespaceSelector needs the namespaces' labels (add kubectl get ns -o json)"

// kin is pods that have the same rules between pods.
type kin struct {
	template *template
	// values has the namespace, and the values of the labels that the rules take from the pod.
	values string
}

func kinOf(p *pod) kin {
	values := []string{p.namespace}
	add := func(keys []string) {
		for _, key := range keys {
			value, has := p.labels[key]
			values = append(values, fmt.Sprint(has, value))
		}
	}
	for _, terms := range [][]v1.PodAffinityTerm{p.near, p.apart} {
		for i := range terms {
			add(terms[i].MatchLabelKeys)
			add(terms[i].MismatchLabelKeys)
		}
	}
	for i := range p.spread {
		add(p.spread[i].MatchLabelKeys)
	}
	return kin{p.template, strings.Join(values, "\x00")}
}

func (m *model) findNeighbours() error {
	var kins groups[kin, *pod]
	for _, p := range m.live {
		if len(p.near)+len(p.apart)+len(p.spread) > 0 {
			kins.add(kinOf(p), p)
		}
	}
	var apart groups[tie, *pod]
	for _, pods := range kins.all() {
		movable := filter(pods, func(p *pod) bool { return !p.fixed() })
		if m.findApart(pods, &apart) != nil || m.findNear(movable) != nil || m.findSpread(movable) != nil {
			return fmt.Errorf("pod %q: a label selector of its affinity or topology spread is not valid", pods[0].id())
		}
	}
	for t, pods := range apart.all() {
		// No node is in a domain of a key that none has.
		if m.fleet.withKey(t.key).count > 0 {
			m.addConflict(conflict{"anti-affinity to " + t.to.text, pods, t.to.pods, m.fleet.per(t.key)})
		}
	}
	m.findPortConflicts()
	m.limitByDaemonPartners()
	m.holdUnevenSpread()
	return nil
}

func (m *model) findApart(pods []*pod, apart *groups[tie, *pod]) error {
	for i := range pods[0].apart {
		term := &pods[0].apart[i]
		q, err := m.index.forTerm(pods[0], term)
		if err != nil {
			return err
		}
		for _, p := range pods {
			if apart.add(tie{q, term.TopologyKey}, p); q.unsure && !p.fixed() {
				m.hold(p, needsNamespaces)
			}
		}
	}
	return nil
}

// findNear follows the scheduler, for which only a pod that matches all terms satisfies any.
func (m *model) findNear(pods []*pod) (err error) {
	if len(pods) == 0 || len(pods[0].near) == 0 {
		return nil
	}
	terms := pods[0].near
	queries := make([]*query, len(terms))
	for i := range terms {
		if queries[i], err = m.index.forTerm(pods[0], &terms[i]); err != nil {
			return err
		}
	}
	partners := m.index.matchingAll(queries)
	for _, p := range pods {
		if partners.unsure {
			m.hold(p, needsNamespaces)
			continue
		}
		for _, term := range terms {
			m.near.add(tie{partners, term.TopologyKey}, p)
			p.limits = append(p.limits, limit{"nodes with the label " + term.TopologyKey, m.fleet.withKey(term.TopologyKey)})
		}
	}
	return nil
}

func (m *model) findSpread(pods []*pod) error {
	if len(pods) == 0 {
		return nil
	}
	r := m.reachOf(pods[0].template)
	for _, c := range pods[0].spread {
		selector, err := selectorFor(pods[0], c.LabelSelector, c.MatchLabelKeys, nil)
		if err != nil {
			return err
		}
		counted := m.index.find(only(pods[0].namespace), selector)
		s := spread{tie: tie{counted, c.TopologyKey}, maxSkew: int(max(c.MaxSkew, 1)), among: r.spreadable}
		if c.MinDomains != nil {
			s.minDomains = int(max(*c.MinDomains, 0))
		}
		if c.NodeAffinityPolicy == nil || *c.NodeAffinityPolicy == v1.NodeInclusionPolicyHonor {
			s.among = m.fleet.both(s.among, r.selected)
		}
		if c.NodeTaintsPolicy != nil && *c.NodeTaintsPolicy == v1.NodeInclusionPolicyHonor {
			s.among = m.fleet.both(s.among, r.tolerated)
		}
		for _, p := range pods {
			m.spread.add(s, p)
		}
	}
	return nil
}

func (m *model) findPortConflicts() {
	var users groups[hostPort, *pod]
	for _, p := range m.live {
		for _, port := range p.ports {
			users.add(port, p)
		}
	}
	for port, pods := range users.all() {
		others := pods
		if port.ip != "" {
			others = slices.Concat(pods, users.members[hostPort{protocol: port.protocol, number: port.number}])
		}
		m.addConflict(conflict{label: fmt.Sprintf("host port %d/%s", port.number, port.protocol), some: pods, others: others})
	}
}

// addConflict turns the part of a conflict that is with fixed pods into limits, and keeps the rest.
func (m *model) addConflict(c conflict) {
	for _, sides := range [][2][]*pod{{c.some, c.others}, {c.others, c.some}} {
		if fixed := filter(sides[0], (*pod).fixed); len(fixed) > 0 {
			free := limit{c.label, m.fleet.others(m.fleet.around(fixed, c.per))}
			for _, p := range sides[1] {
				if !p.fixed() {
					p.limits = append(p.limits, free)
				}
			}
		}
	}
	m.conflicts = append(m.conflicts, c)
}

func isDaemon(p *pod) bool { return p.daemon && !p.terminating }

// limitByDaemonPartners sends pods to the daemons that they need, which will not move away.
func (m *model) limitByDaemonPartners() {
	for t, pods := range m.near.all() {
		if daemons := filter(t.to.pods, isDaemon); len(daemons) > 0 {
			beside := limit{"affinity to " + t.to.text, m.fleet.around(daemons, t.key)}
			for _, p := range pods {
				p.limits = append(p.limits, beside)
			}
			delete(m.near.members, t)
		}
	}
}

// holdUnevenSpread holds pods whose spread counts daemons, unless those add the same to each domain.
func (m *model) holdUnevenSpread() {
	for s, pods := range m.spread.all() {
		daemons := filter(s.to.pods, func(p *pod) bool { return isDaemon(p) && s.among.has(p.home) })
		if len(daemons) == 0 {
			continue
		}
		counts := map[string]int{}
		for _, h := range s.among.list() {
			counts[m.nodes[h].labels[s.key]] = 0
		}
		for _, p := range daemons {
			counts[m.nodes[p.home].labels[s.key]]++
		}
		if held := slices.Collect(maps.Values(counts)); slices.Min(held) != slices.Max(held) || len(held) < s.minDomains {
			for _, p := range pods {
				m.hold(p, "whose topology spread counts unevenly placed DaemonSet or mirror pods, which is not modelled")
			}
		}
	}
}

// holdPartnerless holds the pods whose affinity no pod can satisfy. Leaving out one that is pending
// may leave another without a partner.
func (m *model) holdPartnerless() {
	for again := true; again; {
		again = false
		for t, pods := range m.near.all() {
			if len(pods) == 0 || slices.ContainsFunc(t.to.pods, (*pod).becomesVM) {
				continue
			}
			for _, p := range pods {
				m.hold(p, "whose pod affinity matches no pod")
			}
			delete(m.near.members, t)
			again = true
		}
	}
}

func (m *model) addNeighbourRules() {
	for _, c := range m.conflicts {
		m.addConflictRules(c)
	}
	for t, pods := range m.near.all() {
		if vms := vmsOf(pods); len(vms) > 0 && m.fleet.withKey(t.key).count > 0 {
			m.addRule(problem.Near{Label: "affinity to " + t.to.text, VMs: vms, Others: vmsOf(t.to.pods), Per: m.fleet.per(t.key)})
		}
	}
	for s, pods := range m.spread.all() {
		rule := problem.Skew{
			Label: "topology spread of " + s.to.text, VMs: vmsOf(pods), Counted: vmsOf(s.to.pods),
			Max: s.maxSkew, Per: m.fleet.per(s.key), MinDomains: s.minDomains,
		}
		if len(rule.VMs) == 0 || len(rule.Counted) == 0 || s.among.count == 0 {
			continue
		}
		if slices.Equal(rule.VMs, rule.Counted) {
			rule.Counted = nil
		}
		if s.among != m.fleet.withKey(s.key) {
			rule.Among = new(m.fleet.selector(s.among))
		}
		m.addRule(rule)
	}
}

// addConflictRules splits the two sides into disjoint sets, as an Avoid counts a VM against itself.
func (m *model) addConflictRules(c conflict) {
	some, others := vmsOf(c.some), vmsOf(c.others)
	both := filter(some, func(vm problem.VMID) bool { return contains(others, vm) })
	notBoth := func(vm problem.VMID) bool { return !contains(both, vm) }
	if len(both) > 1 {
		m.addRule(problem.Apart{Label: c.label, VMs: both, Per: c.per, OnArrival: true})
	}
	for _, sides := range [][2][]problem.VMID{{filter(some, notBoth), others}, {both, filter(others, notBoth)}} {
		if len(sides[0]) > 0 && len(sides[1]) > 0 {
			m.addRule(problem.Avoid{Label: c.label, VMs: sides[0], Others: sides[1], Per: c.per, OnArrival: true})
		}
	}
}

func contains(sorted []problem.VMID, vm problem.VMID) bool {
	_, found := slices.BinarySearch(sorted, vm)
	return found
}
