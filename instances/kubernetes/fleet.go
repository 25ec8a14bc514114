package kubernetes

import (
	"maps"
	"math/big"
	"math/bits"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/stowage-solver/stowage/problem"
)

// nodeSet has a bit for each node. The fleet keeps one of each, so equal sets are equal pointers.
type nodeSet struct {
	bits  big.Int
	count int
	hosts []problem.HostID
}

func (s *nodeSet) has(h problem.HostID) bool { return h != problem.NoHost && s.bits.Bit(int(h)) == 1 }

// list returns the members in order, in a slice that rules share.
func (s *nodeSet) list() []problem.HostID {
	for h := problem.HostID(0); len(s.hosts) < s.count; h++ {
		if s.has(h) {
			s.hosts = append(s.hosts, h)
		}
	}
	return s.hosts
}

// fleet answers which nodes a selector, toleration or volume admits.
type fleet struct {
	nodes     []*node
	all, none *nodeSet
	byName    map[string]problem.HostID
	// byLabel lists the nodes by label key and value.
	byLabel map[string]map[string][]problem.HostID
	taints  []taintedNodes
	sets    map[string]*nodeSet
	// labelOf has, for the sets that one label picks, that label.
	labelOf map[*nodeSet]map[string]string
	terms   map[string]*nodeSet
	keyed   map[string]*nodeSet
	common  map[[2]*nodeSet]*nodeSet
}

type taintedNodes struct {
	taint v1.Taint
	nodes *nodeSet
}

func newFleet(nodes []*node) *fleet {
	f := &fleet{
		nodes: nodes, byName: map[string]problem.HostID{}, byLabel: map[string]map[string][]problem.HostID{},
		sets: map[string]*nodeSet{}, labelOf: map[*nodeSet]map[string]string{}, terms: map[string]*nodeSet{},
		keyed: map[string]*nodeSet{}, common: map[[2]*nodeSet]*nodeSet{},
	}
	var tainted groups[v1.Taint, problem.HostID]
	for i, n := range nodes {
		h := problem.HostID(i)
		f.byName[n.name] = h
		for key, value := range n.labels {
			if f.byLabel[key] == nil {
				f.byLabel[key] = map[string][]problem.HostID{}
			}
			f.byLabel[key][value] = append(f.byLabel[key][value], h)
		}
		for _, t := range n.taints {
			if t.Effect != v1.TaintEffectPreferNoSchedule {
				tainted.add(v1.Taint{Key: t.Key, Value: t.Value, Effect: t.Effect}, h)
			}
		}
	}
	f.all, f.none = f.where(func(problem.HostID) bool { return true }), f.of(nil)
	for taint, hosts := range tainted.all() {
		f.taints = append(f.taints, taintedNodes{taint, f.of(hosts)})
	}
	return f
}

func (f *fleet) intern(members *big.Int) *nodeSet {
	key := string(members.Bytes())
	if f.sets[key] == nil {
		s := &nodeSet{}
		for _, word := range s.bits.Set(members).Bits() {
			s.count += bits.OnesCount(uint(word))
		}
		f.sets[key] = s
	}
	return f.sets[key]
}

func (f *fleet) of(hosts []problem.HostID) *nodeSet {
	members := new(big.Int)
	for _, h := range hosts {
		members.SetBit(members, int(h), 1)
	}
	return f.intern(members)
}

func (f *fleet) where(test func(problem.HostID) bool) *nodeSet {
	var hosts []problem.HostID
	for h := range problem.HostID(len(f.nodes)) {
		if test(h) {
			hosts = append(hosts, h)
		}
	}
	return f.of(hosts)
}

func (f *fleet) both(a, b *nodeSet) *nodeSet {
	return memo(f.common, [2]*nodeSet{a, b}, func() *nodeSet { return f.intern(new(big.Int).And(&a.bits, &b.bits)) })
}

func (f *fleet) either(a, b *nodeSet) *nodeSet { return f.intern(new(big.Int).Or(&a.bits, &b.bits)) }

func (f *fleet) others(s *nodeSet) *nodeSet {
	return f.intern(new(big.Int).AndNot(&f.all.bits, &s.bits))
}

// selector describes a set by a label where one was seen to pick it.
func (f *fleet) selector(s *nodeSet) problem.Selector {
	if label := f.labelOf[s]; label != nil {
		return problem.Selector{Labels: label}
	}
	return problem.Selector{Hosts: s.list()}
}

// withKey returns the nodes that have a label, whatever its value.
func (f *fleet) withKey(key string) *nodeSet {
	return memo(f.keyed, key, func() *nodeSet { return f.where(func(h problem.HostID) bool { return f.nodes[h].labels.Has(key) }) })
}

// per returns how a rule names a topology key: not at all if each node is its own domain.
func (f *fleet) per(key string) string {
	if key == v1.LabelHostname && len(f.byLabel[key]) == len(f.nodes) {
		return ""
	}
	return key
}

// around returns the nodes that share a domain with any of the pods. The empty key means the node.
func (f *fleet) around(pods []*pod, key string) *nodeSet {
	var hosts []problem.HostID
	seen := map[string]bool{}
	for _, p := range pods {
		if value, has := f.nodes[p.home].labels[key]; key == "" {
			hosts = append(hosts, p.home)
		} else if has && !seen[value] {
			hosts, seen[value] = append(hosts, f.byLabel[key][value]...), true
		}
	}
	return f.of(hosts)
}

// labelled returns the nodes that a nodeSelector admits.
func (f *fleet) labelled(selector map[string]string) *nodeSet {
	set := f.all
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		set = f.both(set, memo(f.terms, key+"="+selector[key], func() *nodeSet { return f.of(f.byLabel[key][selector[key]]) }))
	}
	if len(selector) > 0 && f.labelOf[set] == nil {
		f.labelOf[set] = selector
	}
	return set
}

// matching returns the nodes that a node affinity admits. As in the scheduler, a faulty term admits none.
func (f *fleet) matching(affinity *v1.NodeSelector) *nodeSet {
	if affinity == nil {
		return f.all
	}
	set := f.none
	for _, term := range affinity.NodeSelectorTerms {
		set = f.either(set, memo(f.terms, term.String(), func() *nodeSet {
			selector := nodeaffinity.NewLazyErrorNodeSelector(&v1.NodeSelector{NodeSelectorTerms: []v1.NodeSelectorTerm{term}})
			var probe v1.Node
			return f.of(slices.DeleteFunc(f.candidates(term), func(h problem.HostID) bool {
				probe.ObjectMeta = metav1.ObjectMeta{Name: f.nodes[h].name, Labels: f.nodes[h].labels}
				matches, _ := selector.Match(&probe)
				return !matches
			}))
		}))
	}
	return set
}

// candidates spares a term that names one node, as that of each local volume does, a look at all.
func (f *fleet) candidates(term v1.NodeSelectorTerm) []problem.HostID {
	for _, e := range term.MatchExpressions {
		if e.Operator == v1.NodeSelectorOpIn {
			var hosts []problem.HostID
			for _, value := range e.Values {
				hosts = append(hosts, f.byLabel[e.Key][value]...)
			}
			return hosts
		}
	}
	return slices.Clone(f.all.list())
}
