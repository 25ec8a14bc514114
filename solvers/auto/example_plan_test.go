package auto_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stowage-solver/stowage/online"
	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers/auto"
)

func Example_planning() {
	p := fleet()
	p.Current = []problem.HostID{0, 0, 0, 0, 0, 1}
	for _, step := range solve(auto.Solver{}, p).Plan.Steps {
		if step.Action == plan.Migrate {
			fmt.Println(p.VMs[step.VM].Name, "goes to", p.Hosts[step.To].Name)
		}
	}

	m, err := problem.Compile(p)
	if err != nil {
		log.Fatal(err)
	}
	steps, err := plan.Make(context.Background(), m, p.Place([]problem.HostID{0, 0, 0, 1, 1, 1}), plan.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(steps.Moves(), "moves to a placement of your own")
	// Output:
	// vm-5 goes to host-0
	// 2 moves to a placement of your own
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example_online() {
	cluster, err := online.New(problem.Resources("cpu"), online.Options{})
	must(err)
	for _, name := range []string{"a", "b", "c"} {
		must(cluster.AddHost(problem.Host{Name: name, Capacity: []int64{8}}))
	}
	must(cluster.AddRule("spread web", online.Apart("web", 1, "")))
	must(cluster.Add(online.VM{Name: "db", Demand: []int64{4}, Pinned: true}, "a"))
	must(cluster.Add(online.VM{Name: "web-1", Demand: []int64{2}, Groups: []string{"web"}}, "c"))

	reservation, err := cluster.Reserve(online.VM{Name: "web-2", Demand: []int64{6}, Groups: []string{"web"}})
	must(err)
	defer reservation.Rollback()
	fmt.Println("reserved on", reservation.Hosts[0]) // Start the VM here.
	must(reservation.Commit())
	must(cluster.Remove("web-2"))

	p := cluster.Snapshot()
	for _, step := range solve(auto.Solver{}, p).Plan.Steps {
		if step.Action == plan.Migrate {
			must(cluster.Move(p.VMs[step.VM].Name, p.Hosts[step.To].Name))
		}
	}
	fmt.Println(cluster.Host("web-1"))
	// Output:
	// reserved on b
	// a true
}
