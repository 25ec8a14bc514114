package trace_test

import (
	"fmt"
	"log"

	"github.com/stowage-solver/stowage/instances/trace"
)

func ExampleGenerate() {
	day, err := trace.Generate("daily", 200, 288, 1)
	if err != nil {
		log.Fatal(err)
	}
	scenario, err := day.Scenario(nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(scenario.Loads), "VMs for", scenario.Steps(), "steps of", scenario.Step, "s")
	// Output: 200 VMs for 288 steps of 300 s
}
