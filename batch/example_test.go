package batch_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stowage-solver/stowage/batch"
	"github.com/stowage-solver/stowage/solvers"
)

func ExampleSolve() {
	w := &batch.Workload{
		Tasks: []batch.Task{{Name: "render", Cores: 4, Seconds: 3600}, {Name: "encode", Cores: 2, Seconds: 3600}},
		Hosts: []batch.Host{{Name: "rack-1", Cores: 4, BusyWatts: 20, IdleWatts: 5}},
		VMs:   []batch.VM{{Name: "worker", Host: 0, Cores: 4, Speed: 2}},
	}
	result, err := batch.Solve(context.Background(), batch.Baselines()[0], w, solvers.Options{})
	if err != nil {
		log.Fatal(err)
	}
	chosen := result.Front[result.Chosen]
	fmt.Printf("%s: %.0f s, %.3f kWh\n", result.Solver, chosen.Makespan, chosen.Energy)
	// Output: fcfs: 3600 s, 0.065 kWh
}
