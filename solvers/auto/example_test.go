package auto_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/auto"
)

func Example() {
	p := &problem.Problem{
		Resources: problem.Resources("cpu", "memory"),
		Hosts: []problem.Host{
			{Name: "a", Capacity: []int64{8, 32}}, {Name: "b", Capacity: []int64{8, 32}}, {Name: "c", Capacity: []int64{8, 32}},
		},
		VMs: []problem.VM{
			{Name: "db", Demand: []int64{4, 24}}, {Name: "web-1", Demand: []int64{2, 4}}, {Name: "web-2", Demand: []int64{2, 4}},
		},
		Rules: []problem.Rule{problem.Apart{VMs: []problem.VMID{1, 2}}},
	}
	result, err := solvers.Solve(context.Background(), auto.Solver{}, p, solvers.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Status, result.Goals[0].Value, "hosts")
	// Output: optimal 2 hosts
}
