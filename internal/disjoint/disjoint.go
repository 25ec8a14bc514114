// Package disjoint merges numbered things into sets.
package disjoint

// Sets is a union-find forest. Each set is known by its lowest number.
type Sets[T ~int | ~int32] []T

// New returns the numbers below a count, each in a set of its own.
func New[T ~int | ~int32](count int) Sets[T] {
	s := make(Sets[T], count)
	for i := range s {
		s[i] = T(i)
	}
	return s
}

// First returns the lowest number in the set of another.
func (s Sets[T]) First(i T) T {
	for s[i] != i {
		s[i] = s[s[i]]
		i = s[i]
	}
	return i
}

// Merge makes the sets of two numbers one.
func (s Sets[T]) Merge(a, b T) {
	a, b = s.First(a), s.First(b)
	s[max(a, b)] = min(a, b)
}
