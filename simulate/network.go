package simulate

import "github.com/stowage-solver/stowage/problem"

// Network is a fleet's tree with its labels as numbers, for code that asks for many distances.
type Network struct {
	levels int
	// domains is by host and then level.
	domains []int32
}

// Network numbers the fleet's tree.
func (f *Fleet) Network() Network {
	n, numbers := Network{levels: len(f.Problem.Topology)}, map[string]int32{}
	for h := range f.Problem.Hosts {
		for _, label := range f.Problem.Topology {
			value := f.Problem.Hosts[h].Labels[label]
			if numbers[value] == 0 {
				numbers[value] = int32(len(numbers) + 1)
			}
			n.domains = append(n.domains, numbers[value])
		}
	}
	return n
}

// Distance is that of [problem.Problem.Distance]. Traffic crosses twice as many links.
func (n Network) Distance(a, b problem.HostID) int {
	if a == b {
		return 0
	}
	for level := n.levels - 1; level >= 0; level-- {
		if n.domains[int(a)*n.levels+level] != n.domains[int(b)*n.levels+level] {
			return level + 2
		}
	}
	return 1
}
