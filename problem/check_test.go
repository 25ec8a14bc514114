package problem_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/problem"
)

type (
	vmList   = []problem.VMID
	hostList = []problem.HostID
)

const nowhere = problem.NoHost

// smallFleet has the VMs a to d, and hosts in two racks of zone x, one rack of zone y, and no zone.
func smallFleet() *problem.Problem {
	p := &problem.Problem{Resources: problem.Resources("cpu", "memory")}
	for h, labels := range []map[string]string{
		{"zone": "x", "rack": "1"}, {"zone": "x", "rack": "1"}, {"zone": "x", "rack": "2"}, {"zone": "y", "rack": "3"}, nil, nil,
	} {
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("h", h), Capacity: []int64{10, 100}, Labels: labels})
	}
	for i, name := range []string{"a", "b", "c", "d"} {
		p.VMs = append(p.VMs, problem.VM{Name: name, Demand: []int64{int64(i + 1), 10}})
	}
	return p
}

func verdictOn(t *testing.T, p *problem.Problem, pl problem.Placement) problem.Verdict {
	t.Helper()
	require.NoError(t, p.Validate())
	verdict, err := problem.Check(p, pl)
	require.NoError(t, err)
	return verdict
}

// breachesOf gives each violation as "rule|where|VMs|amount", with "|old" after an old one.
func breachesOf(t *testing.T, p *problem.Problem, pl problem.Placement) []string {
	t.Helper()
	var lines []string
	for _, v := range verdictOn(t, p, pl).Violations {
		assert.NotEmpty(t, v.Message)
		line := fmt.Sprintf("%s|%s|%s|%d", v.Rule, v.Where, p.ListVMs(v.VMs), v.Amount)
		if v.Old {
			line += "|old"
		}
		lines = append(lines, line)
	}
	return lines
}

func assertBreaches(t *testing.T, p *problem.Problem, hosts hostList, want ...string) {
	t.Helper()
	assert.Equal(t, want, breachesOf(t, p, p.Place(hosts)), "placement %v", hosts)
}

func fleetWith(rules ...problem.Rule) *problem.Problem {
	p := smallFleet()
	p.Rules = rules
	return p
}

func TestCheckCapacity(t *testing.T) {
	p := smallFleet()
	assertBreaches(t, p, hostList{0, 0, 0, 0})
	p.Hosts[0].Overhead = []int64{1, 65}
	assertBreaches(t, p, hostList{0, 0, 0, 0}, "capacity|h0|a, b, c, d|1", "capacity|h0|a, b, c, d|5")
	p.VMs[0].Demand[1] = 0
	p.VMs[1].Demand[1] = 40
	assertBreaches(t, p, hostList{0, 0, 1, 1}, "capacity|h0|b|5")
}

func TestCheckUsesTheNewSizeOfAResizedVM(t *testing.T) {
	p := smallFleet()
	pl := p.Place(hostList{0, 0, 0, 0})
	pl.Size = map[problem.VMID][]int64{0: {4, 10}}
	assert.Equal(t, []string{"capacity|h0|a, b, c, d|3"}, breachesOf(t, p, pl))
}

func TestCheckListsUnplacedVMsUnlessStopped(t *testing.T) {
	p := smallFleet()
	p.Current = hostList{nowhere, 1, 0, 0}
	pl := p.Place(hostList{nowhere, nowhere, 0, 0})
	pl.Stopped = map[problem.VMID]bool{1: true}
	verdict := verdictOn(t, p, pl)
	assert.Equal(t, problem.Verdict{Unplaced: vmList{0}}, verdict)
	assert.False(t, verdict.Complete())
	pl.Host[0] = 0
	assert.True(t, verdictOn(t, p, pl).Complete())
}

func TestCheckRunningVMs(t *testing.T) {
	p := smallFleet()
	p.Current = hostList{0, 1, 2, nowhere}
	p.VMs[0].Pinned, p.MaxMoves = true, new(1)
	assertBreaches(t, p, hostList{0, 0, 2, 0})
	assertBreaches(t, p, hostList{1, 1, 2, 0}, "pinned|a on h0|a|1")
	assertBreaches(t, p, hostList{0, nowhere, 2, 0}, "running|b on h1|b|1")
	assertBreaches(t, p, hostList{0, 0, 0, 0}, "max_moves|||1")
}

func TestCheckHostStates(t *testing.T) {
	p := smallFleet()
	p.Current = hostList{0, 1, 2, nowhere}
	p.Hosts[0].State, p.Hosts[1].State = problem.Cordoned, problem.Drain
	assertBreaches(t, p, hostList{0, 2, 2, 2})
	assertBreaches(t, p, hostList{0, 2, 2, 0}, "cordoned|d on h0|d|1")
	assertBreaches(t, p, hostList{0, 1, 1, 2}, "drain|b on h1|b|1|old", "drain|c on h1|c|1")
}

func TestCheckPower(t *testing.T) {
	p := smallFleet()
	p.Hosts[5].KeepOn = true
	pl := p.Place(hostList{0, 1, 1, 1})
	assert.Empty(t, breachesOf(t, p, pl))
	pl.On[0], pl.On[5] = false, false
	assert.Equal(t, []string{"power|a on h0|a|1", "power|h5||1"}, breachesOf(t, p, pl))
}

func TestABreachIsOldOnlyIfNoWorseAndWithNoNewcomer(t *testing.T) {
	p := smallFleet()
	p.Hosts[0].Capacity[0] = 4
	p.Current = hostList{1, 0, 0, 0}
	assertBreaches(t, p, p.Current, "capacity|h0|b, c, d|5|old")
	assertBreaches(t, p, hostList{1, 1, 0, 0}, "capacity|h0|c, d|3|old")
	assertBreaches(t, p, hostList{0, 1, 1, 0}, "capacity|h0|a, d|1")

	grown := p.Start()
	grown.Size = map[problem.VMID][]int64{1: {3, 10}}
	assert.Len(t, verdictOn(t, p, grown).NewBreaches(), 1)
	assert.Empty(t, verdictOn(t, p, p.Start()).NewBreaches())
}

func TestAnOldBreachExcusesNoOtherRuleOrPlace(t *testing.T) {
	p := fleetWith(problem.Apart{VMs: vmList{0, 1}}, problem.Apart{VMs: vmList{2, 3}})
	p.Current = hostList{0, 0, 1, 2}
	assertBreaches(t, p, hostList{0, 0, 0, 0}, "apart|h0|a, b|1|old", "apart|h0|c, d|1")
	assertBreaches(t, p, hostList{3, 3, 1, 2}, "apart|h3|a, b|1")
}

func TestCheckRefusesAnotherProblemsPlacement(t *testing.T) {
	p := smallFleet()
	for want, spoil := range map[string]func(*problem.Placement){
		"has 3 VMs":                    func(pl *problem.Placement) { pl.Host = pl.Host[1:] },
		"and 0 hosts":                  func(pl *problem.Placement) { pl.On = nil },
		"host 6, which does not exist": func(pl *problem.Placement) { pl.Host[0] = 6 },
		"host -2":                      func(pl *problem.Placement) { pl.Host[0] = -2 },
		"VM 9 is resized":              func(pl *problem.Placement) { pl.Size = map[problem.VMID][]int64{9: {1, 1}} },
		"size of cpu is negative":      func(pl *problem.Placement) { pl.Size = map[problem.VMID][]int64{0: {-1, 1}} },
	} {
		pl := p.Start()
		spoil(&pl)
		_, err := problem.Check(p, pl)
		assert.ErrorContains(t, err, want)
	}
}
