package problem

import (
	"slices"
	"strconv"
	"strings"
)

// Resource is one dimension of capacity and demand.
type Resource struct {
	Name string
	// Scale is the quantity that stands for 1 in a user's file: with a Scale of 1000, half a CPU
	// is the quantity 500. Zero means 1.
	Scale int64
	// Bytes says that the resource is counted in bytes, and so is shown as 64Gi.
	Bytes bool
}

// Resources returns unscaled resources with the given names.
func Resources(names ...string) []Resource {
	resources := make([]Resource, len(names))
	for r, name := range names {
		resources[r].Name = name
	}
	return resources
}

// Amount converts a quantity to the user's unit.
func (r Resource) Amount(quantity int64) float64 {
	return float64(quantity) / float64(max(r.Scale, 1))
}

// Format writes a quantity for people to read. It may round.
func (r Resource) Format(quantity int64) string {
	amount, suffix, decimals := r.Amount(quantity), "", 9
	if r.Bytes {
		decimals = 2
		for _, larger := range []string{"Ki", "Mi", "Gi", "Ti", "Pi"} {
			if amount < 1024 {
				break
			}
			amount, suffix = amount/1024, larger
		}
	}
	digits := strconv.FormatFloat(amount, 'f', decimals, 64)
	return strings.TrimSuffix(strings.TrimRight(digits, "0"), ".") + suffix
}

// ResourceNamed returns the index of the resource with the first of the names that the problem
// has, in any letter case, or -1.
func (p *Problem) ResourceNamed(names ...string) int {
	for _, name := range names {
		named := func(r Resource) bool { return strings.EqualFold(r.Name, name) }
		if r := slices.IndexFunc(p.Resources, named); r >= 0 {
			return r
		}
	}
	return -1
}

// CPU returns the index of the resource that sets a host's power draw: the one named for the
// processor, or else the first.
func (p *Problem) CPU() int {
	return max(0, p.ResourceNamed("cpu", "cpus", "vcpu", "vcpus", "cores", "core"))
}
