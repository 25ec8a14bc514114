package problem_test

import (
	"fmt"

	"github.com/stowage-solver/stowage/problem"
)

func twoWebServers() *problem.Problem {
	return &problem.Problem{
		Resources: problem.Resources("cpu"),
		Hosts:     []problem.Host{{Name: "left", Capacity: []int64{8}}, {Name: "right", Capacity: []int64{8}}},
		VMs:       []problem.VM{{Name: "web-1", Demand: []int64{6}}, {Name: "web-2", Demand: []int64{4}}},
	}
}

func ExampleCheck() {
	p := twoWebServers()
	p.Rules = []problem.Rule{problem.Apart{VMs: []problem.VMID{0, 1}}}
	verdict, err := problem.Check(p, p.Place([]problem.HostID{0, 0}))
	if err != nil {
		panic(err)
	}
	for _, violation := range verdict.Violations {
		fmt.Printf("%s: %s\n", violation.Rule, violation.Message)
	}
	// Output:
	// capacity: left is overloaded: it has 8 cpu and needs 2 more
	// apart: web-1, web-2 share left, but at most 1 of them may
}

// headroom keeps some CPUs free on every host.
type headroom struct{ cpus int64 }

func (headroom) Name() string { return "headroom" }

func (rule headroom) Check(p *problem.Problem, pl problem.Placement) []problem.Violation {
	var found []problem.Violation
	for h, load := range p.Loads(pl) {
		host := p.Hosts[h]
		if short := load[p.CPU()] + rule.cpus - host.Capacity[p.CPU()]; short > 0 {
			message := fmt.Sprintf("%s needs %d more free cpu", host.Name, short)
			found = append(found, problem.Violation{Where: host.Name, Amount: short, Message: message})
		}
	}
	return found
}

func ExampleRule() {
	p := twoWebServers()
	p.Rules = []problem.Rule{headroom{cpus: 3}}
	verdict, err := problem.Check(p, p.Place([]problem.HostID{0, 1}))
	if err != nil {
		panic(err)
	}
	fmt.Println(verdict.Violations[0].Message)
	// Output: left needs 1 more free cpu
}

func ExampleGoal() {
	p := twoWebServers()
	pl := p.Place([]problem.HostID{0, 1})
	for _, goal := range []problem.Goal{problem.Hosts, problem.Balance} {
		fmt.Println(goal.Name(), goal.Value(p, pl))
	}
	// Output:
	// hosts 2
	// balance 0.75
}
