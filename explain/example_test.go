package explain_test

import (
	"context"
	"fmt"

	"github.com/stowage-solver/stowage/explain"
	"github.com/stowage-solver/stowage/problem"
)

func ExampleFindConflict() {
	one := []int64{1}
	p := &problem.Problem{
		Resources: problem.Resources("cpu"),
		Hosts:     []problem.Host{{Name: "left", Capacity: []int64{8}}, {Name: "right", Capacity: []int64{8}}},
		VMs:       []problem.VM{{Name: "a", Demand: one}, {Name: "b", Demand: one}, {Name: "c", Demand: one}, {Name: "d", Demand: one}},
		Rules:     []problem.Rule{problem.Apart{Label: "replicas", VMs: []problem.VMID{0, 1, 3}}},
	}
	conflict := explain.FindConflict(context.Background(), p, p.Start(), explain.DefaultWork)
	fmt.Println(conflict.VMs, conflict.Rules, conflict.Minimal)
	// Output: [a b d] [apart (replicas)] true
}
