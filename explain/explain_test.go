package explain

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/headroom"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers/solvertest"
)

// asItIs explains the problem with its VMs running, and staying, on the hosts.
func asItIs(t *testing.T, p *problem.Problem, answer Answer, hosts ...problem.HostID) *Explainer {
	p.Current = hosts
	answer.Placement = p.Start()
	e, err := New(p, answer)
	require.NoError(t, err)
	return e
}

func TestOpenHostsAreThoseThatTheCheckerAccepts(t *testing.T) {
	compared := 0
	for seed := range uint64(300) {
		p := solvertest.RandomProblem(seed/2 + seed%2*solvertest.ArrivalSeeds)
		if len(p.VMs) > 5 {
			continue
		}
		best, rank := solvertest.BruteForce(p)
		e, err := New(p, Answer{Placement: best})
		require.NoError(t, err)
		for h := range problem.HostID(len(p.Hosts)) {
			r, err := e.Host(t.Context(), h)
			require.NoError(t, err)
			require.Equal(t, r.InUse, len(r.Reasons) > 0, "seed %d: each host kept has a reason", seed)
		}
		for vm := range problem.VMID(len(p.VMs)) {
			r := e.VM(t.Context(), vm)
			for h := range problem.HostID(len(p.Hosts)) {
				if h == best.Host[vm] || rank.OldBreaches > 0 {
					continue
				}
				u := e.state.UnitOf(vm)
				e.state.Move(u, h)
				verdict, err := problem.Check(p, e.placementAfter([]shift{e.shiftOf(u)}))
				e.putBack(u, best.Host[vm])
				require.NoError(t, err)
				require.Equal(t, len(verdict.Violations) == 0, slices.Contains(r.Open, p.Hosts[h].Name), "seed %d, VM %d, host %d", seed, vm, h)
				compared++
			}
		}
	}
	assert.Greater(t, compared, 300)
}

// notOn is a rule with nothing but a Check.
type notOn struct {
	vm   problem.VMID
	host problem.HostID
}

func (notOn) Name() string { return "house rule" }

func (n notOn) Check(_ *problem.Problem, pl problem.Placement) []problem.Violation {
	if pl.Host[n.vm] == n.host {
		return []problem.Violation{{Amount: 1}}
	}
	return nil
}

func TestEachKindOfChange(t *testing.T) {
	p := fleet(4, 10, 8, 3, 3, 1, 6)
	p.Hosts[3].State = problem.Cordoned
	p.Rules = []problem.Rule{notOn{4, 2}}
	r := asItIs(t, p, Answer{}, 0, 1, 1, 2, problem.NoHost).VM(t.Context(), 4)
	assert.Contains(t, r.Closed, Closure{Kind: "resource", Name: "cpu", Text: "cpu, short by 2 to 4", Hosts: []string{"h1", "h0"}, Short: []float64{2, 4}})
	var changes []string
	for _, change := range r.Changes {
		changes = append(changes, change.Text)
	}
	assert.ElementsMatch(t, []string{
		"move 1 other VM: v1 to h2", "drop the rule house rule", "uncordon h3", "add 2 cpu to h1", "make v4 smaller by 2 cpu",
	}, changes)
}

func TestTheFewestVMsMakeWay(t *testing.T) {
	p := fleet(3, 10, 1, 1, 1, 2, 2, 7, 7)
	p.VMs[5].Pinned = true
	p.Hosts[2].Capacity = []int64{2}
	r := asItIs(t, p, Answer{}, 0, 0, 0, 0, 0, 1, problem.NoHost).VM(t.Context(), 6)
	assert.Equal(t, []Move{{VM: "v3", To: "h1"}, {VM: "v4", To: "h2"}}, r.Changes[0].Moves)
}

func TestWhatKeepsAHost(t *testing.T) {
	first := []problem.VMID{0}
	for _, c := range []struct {
		kinds  []string
		text   string
		change func(p *problem.Problem, a *Answer)
	}{
		{[]string{"keep_on"}, "keep_on (quorum)", func(p *problem.Problem, a *Answer) {
			p.Hosts[0].KeepOn, a.Held = true, map[string]string{"h0": "quorum"}
		}},
		{[]string{"pinned"}, "pinned to it: v0", func(p *problem.Problem, _ *Answer) { p.VMs[0].Pinned = true }},
		{[]string{"rule"}, "by budget (pdb): v0", func(p *problem.Problem, _ *Answer) {
			p.Rules = []problem.Rule{problem.Budget{Label: "pdb", VMs: first}}
		}},
		{[]string{"rule"}, "by only (gpu): v0", func(p *problem.Problem, _ *Answer) {
			p.Rules = []problem.Rule{problem.Only{Label: "gpu", VMs: first, On: problem.Selector{Hosts: []problem.HostID{0}}}}
		}},
		{[]string{"max_moves"}, "max_moves is 0", func(p *problem.Problem, _ *Answer) { p.MaxMoves = new(0) }},
		{[]string{"size"}, "large enough for: v0", func(p *problem.Problem, _ *Answer) { p.Hosts[0].Capacity[0], p.VMs[0].Demand[0] = 20, 15 }},
		{[]string{"volume", "instead", "bound"}, "lack 3 cpu", func(p *problem.Problem, _ *Answer) { p.VMs[0].Demand[0] = 9 }},
		{[]string{"no_room", "instead", "bound"}, "1 host: apart [v0, v1]", func(p *problem.Problem, _ *Answer) {
			p.Rules = []problem.Rule{problem.Apart{VMs: []problem.VMID{0, 1}}}
		}},
		{[]string{"spare"}, "the loss of any one host", func(_ *problem.Problem, a *Answer) { a.Need = headroom.Need{Spare: 1} }},
		{[]string{"goal"}, "moves would rise from 0 to 1", func(p *problem.Problem, _ *Answer) { p.Goals = []problem.Goal{problem.Moves} }},
		{[]string{"none"}, "ran out of time", func(_ *problem.Problem, a *Answer) { a.CutShort = true }},
		{[]string{"none"}, "v0 to h1", func(*problem.Problem, *Answer) {}},
	} {
		p, answer := fleet(3, 10, 4, 4), Answer{}
		c.change(p, &answer)
		r, err := asItIs(t, p, answer, 0, 1).Host(t.Context(), 0)
		require.NoError(t, err)
		var kinds []string
		for _, reason := range r.Reasons {
			kinds = append(kinds, reason.Kind)
		}
		assert.Equal(t, c.kinds, kinds)
		assert.Contains(t, r.Text(false), c.text)
	}
}

func TestOutcomesAreKeptApart(t *testing.T) {
	outcome := func(p *problem.Problem, cutShort bool, hosts ...problem.HostID) Outcome {
		return asItIs(t, p, Answer{CutShort: cutShort}, hosts...).Overview(t.Context()).Outcome
	}
	assert.Equal(t, NothingToDo, outcome(fleet(1, 4, 4), false, 0))
	assert.Equal(t, Possible, outcome(fleet(1, 4, 4), true, 0))
	assert.Equal(t, Impossible, outcome(fleet(1, 4, 4, 1), true, 0, problem.NoHost))
	assert.Equal(t, OutOfTime, outcome(fleet(2, 4, 4, 1), true, 0, problem.NoHost))
	assert.Equal(t, Undecided, outcome(fleet(2, 4, 4, 1), false, 0, problem.NoHost))
}

func TestAShortfallInBytesIsRoundedUp(t *testing.T) {
	memory := problem.Resource{Bytes: true}
	assert.Equal(t, "1.01Gi", amount(memory, 1<<30+1))
	assert.Equal(t, "1.5Gi", amount(memory, 3<<29))
	assert.Equal(t, "1.01Pi", amount(memory, 1<<50+1))
}
