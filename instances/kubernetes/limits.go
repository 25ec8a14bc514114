package kubernetes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	corehelper "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"

	"github.com/stowage-solver/stowage/problem"
)

// limit is one reason why a pod may arrive only on some nodes.
type limit struct {
	label string
	nodes *nodeSet
}

// reach is where a template's pods may go, whatever other pods do.
type reach struct {
	selected, tolerated *nodeSet
	// spreadable has the nodes with all of the topology keys that the pods spread over.
	spreadable      *nodeSet
	limits          []limit
	toleratesCordon bool
}

func tolerates(t *template, taint v1.Taint) bool {
	return corehelper.TolerationsTolerateTaint(klog.Logger{}, t.tolerations, &taint, true)
}

func (m *model) reachOf(t *template) *reach {
	return memo(m.reaches, t, func() *reach {
		f := m.fleet
		labelled, matching := f.labelled(t.nodeSelector), f.matching(t.nodeAffinity)
		r := &reach{selected: f.both(labelled, matching), tolerated: f.all, spreadable: f.all}
		r.toleratesCordon = tolerates(t, v1.Taint{Key: v1.TaintNodeUnschedulable, Effect: v1.TaintEffectNoSchedule})
		barred := f.none
		var keys []string
		for _, tainted := range f.taints {
			if !tolerates(t, tainted.taint) {
				barred, keys = f.either(barred, tainted.nodes), append(keys, tainted.taint.Key)
			}
		}
		r.tolerated = f.others(barred)
		for _, c := range t.spread {
			r.spreadable = f.both(r.spreadable, f.withKey(c.TopologyKey))
		}
		r.limits = filter([]limit{
			{"nodeSelector " + labels.Set(t.nodeSelector).String(), labelled},
			{"node affinity on " + affinityKeys(t.nodeAffinity), matching},
			{"untolerated taint " + brief(keys), r.tolerated},
			{"nodes with the topology keys to spread over", r.spreadable},
			{"nodes large enough without overcommit", m.largeEnough(t)},
		}, func(l limit) bool { return l.nodes != f.all })
		r.limits = slices.Clip(r.limits)
		return r
	})
}

func affinityKeys(affinity *v1.NodeSelector) string {
	var keys []string
	for _, term := range cmp.Or(affinity, &v1.NodeSelector{}).NodeSelectorTerms {
		for _, e := range slices.Concat(term.MatchExpressions, term.MatchFields) {
			keys = append(keys, e.Key)
		}
	}
	return brief(keys)
}

// brief lists a few distinct names.
func brief(names []string) string {
	const most = 3
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// largeEnough returns the nodes that hold one pod without counting on overcommit.
func (m *model) largeEnough(t *template) *nodeSet {
	set := m.fleet.all
	for name, ratio := range m.ratios {
		if ratio > 1 {
			set = m.fleet.both(set, m.fleet.where(func(h problem.HostID) bool { return t.requests[name] <= m.nodes[h].allocatable[name] }))
		}
	}
	return set
}

// limitByVolumes follows each pod's claims to their volumes.
func (m *model) limitByVolumes() {
	users := map[string]int{}
	for _, p := range m.live {
		for _, name := range p.claims {
			if !p.terminating {
				users[name]++
			}
		}
	}
	for _, p := range m.movable {
		if p.inlineDisk {
			m.hold(p, "that name a disk without a claim, so that its reach is not modelled")
		}
		for _, name := range p.claims {
			c := m.claims[name]
			switch {
			case c != nil && c.volume == "":
				m.hold(p, "whose volume claim is not bound yet")
			case c == nil || m.volumes[c.volume] == nil:
				m.hold(p, "whose volume or claim is not in the export (add kubectl get pv,pvc -A -o json)")
			case c.oneNode && users[name] > 1:
				m.hold(p, "that share a volume which attaches to one node at a time")
			default:
				m.attach(p, m.volumes[c.volume])
			}
		}
	}
}

func (m *model) attach(p *pod, v *volume) {
	if nodes := m.fleet.both(m.fleet.matching(v.affinity), m.inZonesOf(v)); nodes != m.fleet.all {
		p.limits = append(p.limits, limit{"nodes that reach the volume", nodes})
	}
	if v.hostPath && v.affinity == nil {
		p.localData = "hostPath"
	}
	if v.driver != "" {
		p.attached = append(p.attached, attachments+v.driver)
	}
}

// zoneLabels pairs each label that can tie a volume to zones with the one that replaced it.
var zoneLabels = [][2]string{
	{v1.LabelFailureDomainBetaZone, v1.LabelTopologyZone}, {v1.LabelFailureDomainBetaRegion, v1.LabelTopologyRegion},
	{v1.LabelTopologyZone, v1.LabelTopologyZone}, {v1.LabelTopologyRegion, v1.LabelTopologyRegion},
}

// inZonesOf applies a volume's zone labels. A node with no such label at all takes any volume.
func (m *model) inZonesOf(v *volume) *nodeSet {
	f, set := m.fleet, m.fleet.all
	for _, keys := range zoneLabels {
		zones, has := v.labels[keys[0]]
		if !has {
			continue
		}
		set = f.both(set, memo(f.terms, "volume "+keys[0]+"="+zones, func() *nodeSet {
			return f.where(func(h problem.HostID) bool {
				on := m.nodes[h].labels
				zoned := slices.ContainsFunc(zoneLabels, func(keys [2]string) bool { return on.Has(keys[0]) })
				return !zoned || slices.Contains(strings.Split(zones, "__"), cmp.Or(on[keys[0]], on[keys[1]]))
			})
		}))
	}
	return set
}

// allowed returns the nodes that all of a pod's limits admit.
func (m *model) allowed(p *pod) *nodeSet {
	set := m.fleet.all
	for _, l := range p.limits {
		set = m.fleet.both(set, l.nodes)
	}
	return set
}

// holdConfined holds the pods that have nowhere else to go.
func (m *model) holdConfined() {
	for _, p := range m.movable {
		if set := m.allowed(p); set != m.fleet.all && (set.count == 0 || set.count == 1 && set.has(p.home)) {
			m.hold(p, "whose selectors, tolerations, volumes or neighbours admit no other node")
		}
	}
}

// addLimits writes one rule for each distinct limit, naming the smaller side of it.
func (m *model) addLimits() {
	var limited groups[limit, *pod]
	for _, p := range m.movable {
		for _, l := range p.limits {
			if l.nodes != m.fleet.all && l.nodes.count > 0 {
				limited.add(l, p)
			}
		}
	}
	for l, pods := range limited.all() {
		switch vms := vmsOf(pods); {
		case len(vms) == 0:
		case m.fleet.labelOf[l.nodes] == nil && 2*l.nodes.count > len(m.nodes):
			m.addRule(problem.Never{Label: l.label, VMs: vms, On: m.fleet.selector(m.fleet.others(l.nodes)), OnArrival: true})
		default:
			m.addRule(problem.Only{Label: l.label, VMs: vms, On: m.fleet.selector(l.nodes), OnArrival: true})
		}
	}
}
