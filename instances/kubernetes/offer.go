package kubernetes

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/instances/offer"
	"github.com/stowage-solver/stowage/problem"
)

// sample is what an offered node has beyond one that exists. It stands for all new nodes of one
// type in one zone while the rules are worked out.
type sample struct {
	row *offer.Row
	// like is the existing nodes on which it is modelled.
	like []*node
}

var (
	placeLabel = regexp.MustCompile(`zone|region`)
	// hardwareLabel matches the labels that one type of node cannot take from another.
	hardwareLabel = regexp.MustCompile(`instance|machine-family|gpu|accelerator|nvidia|feature\.node|sku`)
	// shortLabels are the catalogue's headings for well-known labels.
	shortLabels = map[string]string{
		"arch": v1.LabelArchStable, "architecture": v1.LabelArchStable, "region": v1.LabelTopologyRegion,
		"zone": v1.LabelTopologyZone, "az": v1.LabelTopologyZone, "availability_zone": v1.LabelTopologyZone,
	}
	architectures = map[string]string{"x86_64": "amd64", "x86-64": "amd64", "x64": "amd64", "x86": "amd64", "aarch64": "arm64", "arm": "arm64"}
	taintForm     = regexp.MustCompile(`^([^=:]+)(?:=([^=:]*))?:(NoSchedule|PreferNoSchedule|NoExecute)$`)
)

func (n *node) instanceType() string {
	return cmp.Or(n.labels[v1.LabelInstanceTypeStable], n.labels[v1.LabelInstanceType], n.labels[offer.TypeLabel])
}

func (n *node) controlPlane() bool {
	return slices.ContainsFunc(controlPlaneRoles, func(role string) bool { return n.labels.Has("node-role.kubernetes.io/" + role) })
}

// lastingTaints leaves out the taints that tell of a node's condition or removal.
func (n *node) lastingTaints() []v1.Taint {
	return filter(n.taints, func(t v1.Taint) bool {
		prefixes := []string{"node.kubernetes.io/", "node-role.", "karpenter.sh/disrupt", "ToBeDeleted", "DeletionCandidate"}
		return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(t.Key, prefix) })
	})
}

// plainest returns those of the nodes that have the same taints as the first with the fewest.
func plainest(nodes []*node) []*node {
	least := slices.MinFunc(nodes, func(a, b *node) int { return len(a.lastingTaints()) - len(b.lastingTaints()) }).lastingTaints()
	return filter(nodes, func(n *node) bool {
		return slices.EqualFunc(n.lastingTaints(), least, func(a, b v1.Taint) bool { return a.MatchTaint(&b) && a.Value == b.Value })
	})
}

// addSamples prices the nodes, and adds a node for each type and zone.
func (m *model) addSamples() error {
	if m.catalogue == nil {
		return nil
	}
	if err := m.priceNodes(); err != nil {
		return err
	}
	existing := len(m.nodes)
	workers := filter(m.nodes, func(n *node) bool { return !n.controlPlane() })
	if len(workers) == 0 {
		workers = m.nodes
	}
	plain, places := plainest(workers), placesOf(workers)
	for i := range m.catalogue.Rows {
		row := &m.catalogue.Rows[i]
		s, known := &sample{row: row, like: plain}, false
		if same := filter(workers, func(n *node) bool { return strings.EqualFold(n.instanceType(), row.Name) }); len(same) > 0 {
			s.like, known = plainest(same), true
		}
		model, err := m.modelNode(s, known)
		if err != nil {
			return err
		}
		for _, own := range offer.Situate(model.labels, places) {
			n := *model
			n.name, n.labels = fmt.Sprint("new node ", len(m.nodes)), own
			n.labels[v1.LabelHostname] = n.name
			m.nodes = append(m.nodes, &n)
		}
		if err := offer.CheckSamples(len(m.nodes) - existing); err != nil {
			return m.catalogue.Errorf(0, "%v", err)
		}
	}
	m.ledger.Notef(export.Assumed, "new nodes can be had in each zone that has a worker, with the labels and taints that the workers "+
		"of their type share, or else the least tainted workers")
	return nil
}

func (m *model) priceNodes() error {
	types := make([]offer.Type, len(m.catalogue.Rows))
	for i, row := range m.catalogue.Rows {
		types[i] = row.Type
		types[i].Capacity = []int64{int64(row.Size["cpu"].Float() * 1000), row.Size["memory"].Whole}
	}
	for _, n := range m.nodes {
		size := []int64{n.allocatable["cpu"], n.allocatable["memory"]}
		price, err := offer.Price(types, n.instanceType(), func(t *offer.Type) bool { return slices.Equal(t.Capacity, size) })
		if err != nil && n.instanceType() == "" {
			return m.catalogue.Errorf(0, "node %q has no known price: give it the label %s, and list that type", n.name, v1.LabelInstanceTypeStable)
		} else if err != nil {
			return m.catalogue.Unpriced(n.name, err)
		}
		n.price = price
	}
	return nil
}

// placesOf returns, for each zone, the labels of zone and region that its nodes share.
func placesOf(nodes []*node) (places []map[string]string) {
	var zones groups[string, *node]
	for _, n := range nodes {
		zones.add(cmp.Or(n.labels[v1.LabelTopologyZone], n.labels[v1.LabelFailureDomainBetaZone]), n)
	}
	for _, members := range zones.all() {
		places = append(places, sharedLabels(members, placeLabel.MatchString))
	}
	return places
}

func sharedLabels(nodes []*node, wanted func(key string) bool) map[string]string {
	shared := map[string]string{}
	for key, value := range nodes[0].labels {
		if wanted(key) && !slices.ContainsFunc(nodes, func(n *node) bool { return !n.labels.Has(key) || n.labels[key] != value }) {
			shared[key] = value
		}
	}
	return shared
}

// modelNode returns a sample's node but for its name and zone. It is known if some node is of its type.
func (m *model) modelNode(s *sample, known bool) (*node, error) {
	n := &node{sample: s, price: s.row.Price, taints: s.like[0].lastingTaints()}
	n.labels = sharedLabels(s.like, func(key string) bool {
		role, _ := strings.CutPrefix(key, "node-role.kubernetes.io/")
		return !placeLabel.MatchString(key) && !slices.Contains(controlPlaneRoles, role) && (known || !hardwareLabel.MatchString(key))
	})
	n.labels[v1.LabelInstanceTypeStable] = cmp.Or(n.labels[v1.LabelInstanceTypeStable], s.row.Name)
	usual := n.labels[v1.LabelArchStable]
	for key, value := range s.row.Labels {
		if key = cmp.Or(shortLabels[key], key); key == v1.LabelArchStable {
			value = cmp.Or(architectures[strings.ToLower(value)], strings.ToLower(value))
			delete(n.labels, "beta.kubernetes.io/arch")
		}
		n.labels[key] = value
	}
	if n.labels[v1.LabelArchStable] != usual {
		m.ledger.Name(export.Unchecked, "host types of another architecture, for which the pods' images may not be built", s.row.Name)
	} else if !known && s.row.Labels["arch"]+s.row.Labels["architecture"]+s.row.Labels[v1.LabelArchStable] == "" {
		m.ledger.Name(export.Assumed, "host types taken to have the workers' architecture, as no arch column says", s.row.Name)
	}
	for _, text := range s.row.Taints {
		parts := taintForm.FindStringSubmatch(text)
		if parts == nil {
			return nil, m.catalogue.Errorf(s.row.Line, "%.60q is not a taint: write key=value:NoSchedule", text)
		}
		n.taints = append(slices.Clip(n.taints), v1.Taint{Key: parts[1], Value: parts[2], Effect: v1.TaintEffect(parts[3])})
	}
	var err error
	n.allocatable, err = m.allocatableOf(s, known)
	return n, err
}

// tier reserves a share of a resource up to an amount.
type tier struct{ upTo, share float64 }

// reserves is what the kubelet is taken to keep of a type that the cluster does not have yet.
var reserves = map[string][]tier{
	"cpu":    {{1000, 0.06}, {2000, 0.01}, {4000, 0.005}, {math.Inf(1), 0.0025}},
	"memory": {{100 << 20, 1}, {4 << 30, 0.25}, {8 << 30, 0.2}, {16 << 30, 0.1}, {128 << 30, 0.06}, {math.Inf(1), 0.02}},
}

func lessReserve(name string, amount int64) int64 {
	reserved, from := 0.0, 0.0
	for _, t := range reserves[name] {
		reserved, from = reserved+t.share*max(0, min(float64(amount), t.upTo)-from), t.upTo
	}
	return amount - int64(math.Round(reserved))
}

func (m *model) allocatableOf(s *sample, known bool) (size, error) {
	least := maps.Clone(s.like[0].allocatable)
	for name := range least {
		for _, n := range s.like {
			least[name] = min(least[name], n.allocatable[name])
		}
	}
	if known {
		m.ledger.Name(export.Assumed, "host types with the allocatable of the cluster's nodes of that type", s.row.Name)
		return least, nil
	}
	allocatable := size{"pods": least["pods"], "ephemeral-storage": least["ephemeral-storage"]}
	for _, column := range slices.Concat([]string{"cpu", "memory"}, slices.Sorted(maps.Keys(s.row.Size))) {
		name := cmp.Or(map[string]string{"gpu": "nvidia.com/gpu", "max_pods": "pods", "ephemeral_storage": "ephemeral-storage"}[column], column)
		resource := resourceNamed(name)
		if resource.Name = column; !resource.Bytes && s.row.Size[column].Bytes() {
			continue
		}
		amount, stated, err := m.catalogue.Amount(s.row, resource)
		if err != nil {
			return nil, err
		} else if !stated {
			return nil, m.catalogue.Errorf(s.row.Line, "%q does not say how much %[2]s it has: give it in a column headed %[2]s", s.row.Name, name)
		}
		allocatable[name] = lessReserve(name, amount)
	}
	m.ledger.Name(export.Assumed, "host types less a kubelet reserve (cpu: 6% of the first core, falling to 0.25%; "+
		"memory: 100Mi and 25% up to 4Gi, falling to 2%)", s.row.Name)
	m.ledger.Notef(export.Assumed, "a new type of node has %d pod slots unless a pods column says, and the workers' disk and volume limits",
		least["pods"])
	return allocatable, nil
}

// addSampleDaemons gives each sample a pod of each DaemonSet that would run on it.
func (m *model) addSampleDaemons() {
	if m.catalogue == nil {
		return
	}
	var sets groups[string, *pod]
	for _, p := range m.live {
		if isDaemon(p) && p.owner.Kind == "DaemonSet" {
			sets.add(p.namespace+"/"+p.owner.Name, p)
		}
	}
	for name, pods := range sets.all() {
		largest := slices.MaxFunc(pods, func(a, b *pod) int {
			return cmp.Or(cmp.Compare(a.requests["memory"], b.requests["memory"]), cmp.Compare(a.requests["cpu"], b.requests["cpu"]))
		})
		selector, runsOn := labels.SelectorFromValidatedSet(largest.nodeSelector), map[*node]bool{}
		for _, p := range pods {
			runsOn[m.nodes[p.home]] = true
		}
		admits := func(n *node) bool {
			bars := func(t v1.Taint) bool {
				return t.Effect != v1.TaintEffectPreferNoSchedule && !tolerates(largest.template, t)
			}
			return selector.Matches(n.labels) && !slices.ContainsFunc(n.taints, bars)
		}
		before := len(m.live)
		for h, n := range m.nodes {
			if n.sample == nil || !admits(n) {
				continue
			}
			// A daemon's pod does not show its set's node affinity, but its absence from like nodes does.
			if slices.ContainsFunc(n.sample.like, func(like *node) bool { return runsOn[like] }) || !slices.ContainsFunc(n.sample.like, admits) {
				daemon := *largest
				daemon.node, daemon.home = n.name, problem.HostID(h)
				m.live = append(m.live, &daemon)
			}
		}
		if len(m.live) > before {
			m.ledger.Name(export.Assumed, "DaemonSets as the overhead of the new nodes that admit them", name)
		}
	}
	slices.SortStableFunc(m.live, func(a, b *pod) int { return strings.Compare(a.namespace, b.namespace) })
}

// multiplySamples turns the samples into nodes to buy, whose names nobody knows yet.
func (m *model) multiplySamples() error {
	if m.catalogue == nil {
		return nil
	}
	for _, n := range m.nodes {
		if n.sample != nil && m.fleet.per(v1.LabelHostname) == "" {
			delete(n.labels, v1.LabelHostname)
		}
	}
	return m.catalogue.Finish(m.problem, m.ledger)
}
