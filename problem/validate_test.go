package problem_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stowage-solver/stowage/problem"
)

func TestValidateNamesTheFault(t *testing.T) {
	rule := func(r problem.Rule) func(*problem.Problem) {
		return func(p *problem.Problem) { p.Rules = []problem.Rule{r} }
	}
	goals := func(g ...problem.Goal) func(*problem.Problem) { return func(p *problem.Problem) { p.Goals = g } }
	for want, spoil := range map[string]func(*problem.Problem){
		`no resources`:                             func(p *problem.Problem) { p.Resources = nil },
		`two resources are named "cpu"`:            func(p *problem.Problem) { p.Resources[1].Name = "cpu" },
		`two hosts are named "h0"`:                 func(p *problem.Problem) { p.Hosts[3].Name = "h0" },
		`two VMs are named "a"`:                    func(p *problem.Problem) { p.VMs[1].Name = "a" },
		`VM 2 has no name`:                         func(p *problem.Problem) { p.VMs[1].Name = "" },
		`host "h1": capacity has 1 quantities`:     func(p *problem.Problem) { p.Hosts[1].Capacity = []int64{1} },
		`total capacity of cpu is too large`:       func(p *problem.Problem) { p.Hosts[1].Capacity[0] = math.MaxInt64 },
		`host "h1": overhead has 1 quantities`:     func(p *problem.Problem) { p.Hosts[1].Overhead = []int64{1} },
		`host "h1": overhead of cpu`:               func(p *problem.Problem) { p.Hosts[1].Overhead = []int64{11, 0} },
		`host "h1": cost is NaN`:                   func(p *problem.Problem) { p.Hosts[1].Cost = math.NaN() },
		`peak power 0 is below idle power 5`:       func(p *problem.Problem) { p.Hosts[1].Power.Idle = 5 },
		`unknown state 9`:                          func(p *problem.Problem) { p.Hosts[1].State = 9 },
		`VM "b": demand of memory is negative`:     func(p *problem.Problem) { p.VMs[1].Demand[1] = -1 },
		`total demand of cpu is too large`:         func(p *problem.Problem) { p.VMs[0].Demand[0] = problem.MaxTotal },
		`VM "b": is pinned but has no host`:        func(p *problem.Problem) { p.VMs[1].Pinned = true },
		`VM "b": move time is -1`:                  func(p *problem.Problem) { p.VMs[1].MoveSeconds = -1 },
		`has 1 hosts for 4 VMs`:                    func(p *problem.Problem) { p.Current = hostList{0} },
		`VM "d": runs on host 6`:                   func(p *problem.Problem) { p.Current = hostList{0, 0, 0, 6} },
		`traffic 1: names a VM`:                    func(p *problem.Problem) { p.Traffic = []problem.Flow{{B: 4}} },
		`traffic 1: rate is +Inf`:                  func(p *problem.Problem) { p.Traffic = []problem.Flow{{Rate: math.Inf(1)}} },
		`topology: no host has the label "row"`:    func(p *problem.Problem) { p.Topology = []string{"row"} },
		`limit of moves is -1`:                     func(p *problem.Problem) { p.MaxMoves = new(-1) },
		`migration bandwidth is -1`:                func(p *problem.Problem) { p.Migration.Bandwidth = -1 },
		`migrations per host is -1`:                func(p *problem.Problem) { p.Migration.PerHost = -1 },
		`rule 1 is nil`:                            rule(nil),
		`rule 1, together: VM 4 does not exist`:    rule(problem.Together{VMs: vmList{0, 4}}),
		`rule 1, apart: VM "b" is listed twice`:    rule(problem.Apart{VMs: vmList{1, 0, 1}}),
		`rule 1, apart: no host has the label "z"`: rule(problem.Apart{VMs: vmList{0, 1}, Per: "z"}),
		`rule 1, avoid: max is -1`:                 rule(problem.Avoid{Max: -1}),
		`rule 1, only: host 6 does not exist`:      rule(problem.Only{On: problem.Selector{Hosts: hostList{6}}}),
		`rule 1, never: VM -1 does not exist`:      rule(problem.Never{VMs: vmList{-1}}),
		`goal 1 is nil`:                            goals(nil),
		`goal hosts is listed twice`:               goals(problem.Hosts, problem.Hosts),
		`goal energy: no host states its power`:    goals(problem.Energy),
	} {
		p := smallFleet()
		spoil(p)
		assert.ErrorContains(t, p.Validate(), want)
	}
}

func TestAnImpossibleProblemIsValid(t *testing.T) {
	p := fleetWith(problem.Together{VMs: vmList{0, 1}}, problem.Apart{VMs: vmList{1, 0}})
	p.VMs[0].Demand[0] = 1000
	assert.NoError(t, p.Validate())
}
