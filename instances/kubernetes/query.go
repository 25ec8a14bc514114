package kubernetes

import (
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// query picks pods by namespace and labels. Equal queries are equal pointers.
type query struct {
	text string
	// pods are those that match, in order.
	pods []*pod
	// unsure says that the namespaces could not be told, so that all were taken.
	unsure bool
}

// podIndex answers queries without looking at every pod.
type podIndex struct {
	pods        []*pod
	namespaces  map[string]labels.Set
	byNamespace groups[string, int32]
	// byLabel is filled for a key when a selector first names it.
	byLabel map[string]map[labelAt][]int32
	queries map[string]*query
	scopes  map[string]scope
}

type labelAt struct{ namespace, value string }

// scope is the namespaces that a term looks in.
type scope struct {
	text   string
	names  []string
	unsure bool
}

func newPodIndex(pods []*pod, namespaces map[string]labels.Set) *podIndex {
	x := &podIndex{
		pods: pods, namespaces: namespaces,
		byLabel: map[string]map[labelAt][]int32{}, queries: map[string]*query{}, scopes: map[string]scope{},
	}
	for i, p := range pods {
		x.byNamespace.add(p.namespace, int32(i))
	}
	return x
}

func only(namespace string) scope { return scope{text: namespace, names: []string{namespace}} }

func (x *podIndex) find(in scope, selector labels.Selector) *query {
	requirements, selects := selector.Requirements()
	text := selector.String()
	if !selects {
		text = "no pods"
	} else if text == "" {
		text = "all pods"
	}
	text += " in " + in.text
	return memo(x.queries, text, func() *query {
		q := &query{text: text, unsure: in.unsure}
		var found []int32
		for _, namespace := range in.names {
			if selects {
				found = append(found, x.candidates(namespace, requirements)...)
			}
		}
		slices.Sort(found)
		for _, i := range slices.Compact(found) {
			if selector.Matches(x.pods[i].labels) {
				q.pods = append(q.pods, x.pods[i])
			}
		}
		return q
	})
}

// candidates returns the pods that meet the narrowest requirement that lists its values.
func (x *podIndex) candidates(namespace string, requirements labels.Requirements) []int32 {
	fewest := x.byNamespace.members[namespace]
	for _, r := range requirements {
		if r.Operator() != selection.In && r.Operator() != selection.Equals {
			continue
		}
		var found []int32
		for i, value := range r.ValuesUnsorted() {
			if pods := x.withKey(r.Key())[labelAt{namespace, value}]; i == 0 {
				found = slices.Clip(pods)
			} else {
				found = append(found, pods...)
			}
		}
		if len(found) < len(fewest) {
			fewest = found
		}
	}
	return fewest
}

func (x *podIndex) withKey(key string) map[labelAt][]int32 {
	return memo(x.byLabel, key, func() map[labelAt][]int32 {
		index := map[labelAt][]int32{}
		for i, p := range x.pods {
			if value, has := p.labels[key]; has {
				index[labelAt{p.namespace, value}] = append(index[labelAt{p.namespace, value}], int32(i))
			}
		}
		return index
	})
}

// scopeOf resolves a term's namespaces. Without its object, a namespace has only its name label.
func (x *podIndex) scopeOf(term *v1.PodAffinityTerm, own string) (scope, error) {
	if term.NamespaceSelector == nil && len(term.Namespaces) == 0 {
		return only(own), nil
	}
	selector, err := metav1.LabelSelectorAsSelector(term.NamespaceSelector)
	if err != nil {
		return scope{}, err
	}
	parts := slices.Clone(term.Namespaces)
	if term.NamespaceSelector != nil {
		parts = append(parts, fmt.Sprintf("namespaces {%s}", selector))
	}
	text := strings.Join(parts, ", ")
	return memo(x.scopes, text, func() scope {
		requirements, _ := selector.Requirements()
		needsLabels := slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return r.Key() != v1.LabelMetadataName })
		s := scope{text: text}
		for _, name := range x.byNamespace.keys {
			set, known := x.namespaces[name]
			unsure := needsLabels && !known
			if unsure || slices.Contains(term.Namespaces, name) || selector.Matches(labels.Merge(set, labels.Set{v1.LabelMetadataName: name})) {
				s.names, s.unsure = append(s.names, name), s.unsure || unsure
			}
		}
		return s
	}), nil
}

// selectorFor adds to a selector the pod's own values of matchLabelKeys and mismatchLabelKeys.
func selectorFor(p *pod, base *metav1.LabelSelector, match, mismatch []string) (labels.Selector, error) {
	if base == nil {
		return labels.Nothing(), nil
	}
	merged := *base
	for i, key := range slices.Concat(match, mismatch) {
		if value, has := p.labels[key]; has {
			r := metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{value}}
			if i >= len(match) {
				r.Operator = metav1.LabelSelectorOpNotIn
			}
			merged.MatchExpressions = append(slices.Clip(merged.MatchExpressions), r)
		}
	}
	return metav1.LabelSelectorAsSelector(&merged)
}

func (x *podIndex) forTerm(p *pod, term *v1.PodAffinityTerm) (*query, error) {
	in, err := x.scopeOf(term, p.namespace)
	if err != nil {
		return nil, err
	}
	selector, err := selectorFor(p, term.LabelSelector, term.MatchLabelKeys, term.MismatchLabelKeys)
	if err != nil {
		return nil, err
	}
	return x.find(in, selector), nil
}

// matchingAll returns the pods that all of the queries pick.
func (x *podIndex) matchingAll(queries []*query) *query {
	all := queries[0]
	for _, q := range queries[1:] {
		if so, text := all, all.text+" and "+q.text; q != all {
			all = memo(x.queries, text, func() *query {
				return &query{text: text, pods: filter(so.pods, setOf(q.pods)), unsure: so.unsure || q.unsure}
			})
		}
	}
	return all
}

func setOf(pods []*pod) func(*pod) bool {
	set := make(map[*pod]bool, len(pods))
	for _, p := range pods {
		set[p] = true
	}
	return func(p *pod) bool { return set[p] }
}
