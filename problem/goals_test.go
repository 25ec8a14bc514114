package problem_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stowage-solver/stowage/problem"
)

func TestGoalValuesWorkedByHand(t *testing.T) {
	p := smallFleet()
	for h := range p.Hosts {
		p.Hosts[h].Cost, p.Hosts[h].Power = float64(h)+0.5, problem.Power{Idle: 100, Peak: 200}
	}
	p.Hosts[3].Overhead, p.Hosts[4].Overhead, p.Hosts[5].KeepOn = []int64{1, 50}, []int64{9, 99}, true
	p.Current = hostList{0, 1, nowhere, 3}
	p.Topology = []string{"rack", "zone"}
	p.Traffic = []problem.Flow{{A: 0, B: 1, Rate: 1000}, {A: 1, B: 2, Rate: 10}, {A: 0, B: 3, Rate: 0.5}}
	pl := p.Place(hostList{0, 0, 2, 3})
	for goal, want := range map[problem.Goal]float64{
		problem.Hosts:   4,
		problem.Cost:    0.5 + 2.5 + 3.5 + 5.5,
		problem.Energy:  130 + 130 + 150 + 100,
		problem.Balance: 0.6,
		problem.Traffic: 10*2 + 0.5*3,
		problem.Moves:   1,
	} {
		assert.InDelta(t, want, goal.Value(p, pl), 1e-9, goal.Name())
	}
}

func TestAnUnplacedVMNeitherMovesNorSends(t *testing.T) {
	p := smallFleet()
	p.Current, p.Traffic = hostList{0, 1, 2, 3}, []problem.Flow{{A: 0, B: 1, Rate: 5}}
	pl := p.Place(hostList{nowhere, 1, 2, 3})
	assert.Zero(t, problem.Moves.Value(p, pl))
	assert.Zero(t, problem.Traffic.Value(p, pl))
}

func TestEnergyFollowsTheCPUWhereverItIsListed(t *testing.T) {
	p := smallFleet()
	p.Resources = problem.Resources("memory", "vCPU")
	p.Hosts[0].Power = problem.Power{Idle: 100, Peak: 200}
	assert.InDelta(t, 140, problem.Energy.Value(p, p.Place(hostList{0, 0, 0, 0})), 1e-9)
}

func TestDistanceClimbsTheTopology(t *testing.T) {
	p := smallFleet()
	assert.Equal(t, 1, p.Distance(0, 3))
	p.Topology = []string{"rack", "zone"}
	for host := range problem.HostID(4) {
		assert.Equal(t, int(host), p.Distance(0, host))
	}
}

func TestGoalNamed(t *testing.T) {
	goal, known := problem.GoalNamed("Energy")
	assert.True(t, known)
	assert.Equal(t, problem.Energy, goal)
	_, known = problem.GoalNamed("speed")
	assert.False(t, known)
}
