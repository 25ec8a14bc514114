package kubernetes

import "iter"

// groups collects values by key, and yields the keys in the order in which they first came.
type groups[K comparable, V any] struct {
	keys    []K
	members map[K][]V
}

func (g *groups[K, V]) add(key K, value V) {
	if g.members == nil {
		g.members = map[K][]V{}
	}
	members, known := g.members[key]
	if !known {
		g.keys = append(g.keys, key)
	}
	g.members[key] = append(members, value)
}

func (g *groups[K, V]) all() iter.Seq2[K, []V] {
	return func(yield func(K, []V) bool) {
		for _, key := range g.keys {
			if !yield(key, g.members[key]) {
				return
			}
		}
	}
}

// memo computes the value of each key once.
func memo[K comparable, V any](known map[K]V, key K, compute func() V) V {
	value, found := known[key]
	if !found {
		value = compute()
		known[key] = value
	}
	return value
}

func filter[V any](values []V, keep func(V) bool) []V {
	var kept []V
	for _, value := range values {
		if keep(value) {
			kept = append(kept, value)
		}
	}
	return kept
}
