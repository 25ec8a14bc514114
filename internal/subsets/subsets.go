// Package subsets lists the ways to choose a few of up to 64 things, of which some are alike.
package subsets

import "iter"

// Of yields, as bit masks, the ways to choose count of the options, which are below 64. Of ways that
// differ only by an exchange of like options it yields at least one, and skips most. It asks alike
// between yields too, so whoever changes the answer must change it back.
func Of(options []int, count int, alike func(a, b int) bool) iter.Seq[uint64] {
	return func(yield func(uint64) bool) { extend(0, options, count, alike, yield) }
}

func extend(chosen uint64, options []int, count int, alike func(a, b int) bool, yield func(uint64) bool) bool {
	if count == 0 {
		return yield(chosen)
	}
	for i := 0; i+count <= len(options); i++ {
		repeats := false
		for _, passed := range options[:i] {
			repeats = repeats || alike(passed, options[i])
		}
		if !repeats && !extend(chosen|1<<options[i], options[i+1:], count-1, alike, yield) {
			return false
		}
	}
	return true
}
