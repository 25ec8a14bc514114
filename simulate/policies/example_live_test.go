package policies_test

import (
	"context"
	"fmt"
	"iter"
	"log"
	"slices"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/simulate"
	"github.com/stowage-solver/stowage/simulate/policies"
)

// liveSample has each VM's host and use of CPU, and the VMs that need a host.
type liveSample struct {
	hosts   []problem.HostID
	cpu     []float32
	waiting []problem.VMID
}

func monitor() iter.Seq[liveSample] {
	return slices.Values([]liveSample{{hosts: []problem.HostID{0, problem.NoHost}, cpu: []float32{1}, waiting: []problem.VMID{1}}})
}

func Example_liveCluster() {
	p := &problem.Problem{
		Resources: problem.Resources("cpu"),
		Hosts:     []problem.Host{{Name: "a", Capacity: []int64{16}}, {Name: "b", Capacity: []int64{16}}},
		VMs:       []problem.VM{{Name: "db", Demand: []int64{4}}, {Name: "web", Demand: []int64{2}}},
	}
	machines := []simulate.Machine{{Watts: []float64{90, 140}}, {Watts: []float64{90, 140}}}

	policy, err := policies.Named("auto", false)
	if err != nil {
		log.Fatal(err)
	}
	// The first resource of p is cpu, and machines has each host's power curve.
	cluster := &simulate.Cluster{
		Fleet:   &simulate.Fleet{Problem: p, CPU: 0, Machines: machines, Step: 300},
		History: make([][]float32, len(p.VMs)),
	}
	for sample := range monitor() { // Yours: one every five minutes.
		cluster.Now++
		cluster.Host, cluster.Waiting = sample.hosts, sample.waiting
		for vm, cpu := range sample.cpu {
			cluster.History[vm] = append(cluster.History[vm], cpu)
		}
		decision, err := policy.Decide(context.Background(), cluster)
		if err != nil {
			log.Fatal(err)
		}
		for _, move := range decision.Moves { // Yours to carry out, as are decision.Caps.
			fmt.Println(p.VMs[move.VM].Name, "goes to", p.Hosts[move.To].Name)
		}
	}
	// Output: web goes to a
}
