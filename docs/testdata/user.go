// This is the whole of a module that imports Stowage.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/auto"
)

func main() {
	p := &problem.Problem{Resources: problem.Resources("cpu"), Current: []problem.HostID{0, 1, 2}}
	for i := range 3 {
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("host-", i), Capacity: []int64{8}})
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("vm-", i), Demand: []int64{4}})
	}
	result, err := solvers.Solve(context.Background(), auto.Solver{}, p, solvers.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v: %v hosts, %d move\n", result.Status, result.Goals[0].Value, result.Plan.Moves())
}
