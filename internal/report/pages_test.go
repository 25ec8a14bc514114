package report_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/headroom"
	"github.com/stowage-solver/stowage/instances"
	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/internal/report"
	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/auto"
)

func html(t testing.TB, page report.Page) string {
	var text strings.Builder
	require.NoError(t, report.Write(&text, page))
	return text.String()
}

func solved(t *testing.T, p *problem.Problem) report.Page {
	result, err := solvers.Solve(t.Context(), auto.Solver{}, p, solvers.Options{})
	require.NoError(t, err)
	return report.Page{Problem: p, Result: result}
}

// small has three hosts with a VM each. The pinned one makes alpha the host that stays.
func small() *problem.Problem {
	p := &problem.Problem{Resources: problem.Resources("cpu"), Current: []problem.HostID{0, 1, 2}}
	for i, name := range []string{"alpha", "beta", "gamma"} {
		p.Hosts = append(p.Hosts, problem.Host{Name: name, Capacity: []int64{10}, Cost: 400, Power: problem.Power{Idle: 100, Peak: 200}})
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("web-", i), Demand: []int64{3}, MoveSeconds: 30, Pinned: i == 0})
	}
	return p
}

// shifted is made up, not solved: web-1 joins web-0 in one cell of their host.
func shifted() report.Page {
	p := small()
	p.Hosts, p.VMs, p.Current, p.CurrentCells = p.Hosts[:1], p.VMs[:2], []problem.HostID{0, 0}, []problem.CellSet{0b01, 0b10}
	p.Hosts[0].Capacity, p.Hosts[0].Cells = []int64{12}, [][]int64{{6}, {6}}
	p.Goals = []problem.Goal{&problem.Weighted{Terms: []problem.WeightedGoal{{Goal: &problem.Fragments{Shape: []int64{6}}, Weight: 10}}}}
	pl := p.Start()
	pl.Cells[1] = 0b01
	step := plan.Step{Action: plan.Migrate, VM: 1, FromCells: 0b10, ToCells: 0b01, Host: problem.NoHost, End: 30}
	return report.Page{Problem: p, Result: &solvers.Result{
		Status: solvers.Feasible, Placement: pl, Plan: &plan.Plan{Steps: []plan.Step{step}}, Goals: []solvers.GoalValue{{Name: "weighted"}},
	}}
}

func example(t *testing.T) report.Page {
	instance, err := instances.Load(nil, "../../examples/cluster.yaml")
	require.NoError(t, err)
	p, need := instance.Problem, headroom.Need{Spare: 1}
	result, err := solvers.Solve(t.Context(), auto.Solver{}, p, solvers.Options{})
	require.NoError(t, err)
	judgement, err := headroom.Check(t.Context(), p, result.Placement, need)
	require.NoError(t, err)
	return report.Page{Title: "cluster.yaml", Problem: p, Result: result, Headroom: judgement}
}

const markup = `</script></title><img src=x onerror="document.title='run'"><!--`

// hostile has markup in every text that a user can choose, and every part of the page.
func hostile(t *testing.T) report.Page {
	p := small()
	p.Resources[0].Name = markup
	for i := range p.Hosts {
		p.Hosts[i].Name += markup
		p.Hosts[i].Labels = map[string]string{"cluster": fmt.Sprint(i%2, markup)}
		p.VMs[i].Name += markup
		p.VMs[i].Warning = markup
	}
	p.VMs = append(p.VMs, problem.VM{Name: "huge\u202e" + markup, Demand: []int64{99}})
	p.Current = append(p.Current, problem.NoHost)
	page := solved(t, p)
	p.Hosts = append(p.Hosts, problem.Host{Name: "new" + markup, Offer: markup, Capacity: []int64{10}})
	page.Result.Placement.On = append(page.Result.Placement.On, true)
	page.Title, page.Result.Notes = markup, []string{markup}
	page.Result.Violations = []problem.Violation{{Rule: markup, Message: markup}}
	page.Ledger = &export.Ledger{}
	page.Ledger.Name(export.Skipped, markup, markup)
	page.Headroom = &headroom.Report{
		Need: headroom.Need{Spare: 1}, Verdict: headroom.Fails, Summary: markup, Failures: []headroom.Failure{{Message: "a" + markup}},
	}
	return page
}

// tradeOff is the front of the small problem, with its middle answer chosen.
func tradeOff(t *testing.T) report.Page {
	var page report.Page
	for moves := range 3 {
		p := small()
		p.MaxMoves = &moves
		page.Front = append(page.Front, solved(t, p).Result)
	}
	page.Problem, page.Result = small(), page.Front[1]
	return page
}

// large is made up, not solved: 30 VMs a host, and the last two fifths of the hosts move onto the first.
func large(hosts int) report.Page {
	const each = 30
	p := &problem.Problem{Resources: []problem.Resource{{Name: "cpu"}, {Name: "memory", Bytes: true}}}
	stay, steps := hosts*3/5, &plan.Plan{}
	var to []problem.HostID
	for h := range hosts {
		p.Hosts = append(p.Hosts, problem.Host{
			Name: fmt.Sprintf("node-%04d", h), Capacity: []int64{256, 1 << 40}, Cost: 730, Power: problem.Power{Idle: 200, Peak: 600},
			Labels: map[string]string{"zone": string(rune('a' + h%3))},
		})
		at := 0.0
		for range each {
			vm, home := problem.VMID(len(p.VMs)), problem.HostID(h)
			p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprintf("service-%06d", vm), Demand: []int64{int64(1 + h%4), int64(4+h%11) << 30}})
			p.Current, to = append(p.Current, home), append(to, home)
			if h >= stay {
				to[vm] = problem.HostID(h - stay)
				step := plan.Step{Action: plan.Migrate, VM: vm, From: home, To: to[vm], Host: problem.NoHost, Start: at, End: at + float64(20+h%40)}
				steps.Steps, at = append(steps.Steps, step), step.End
			}
		}
	}
	slices.SortStableFunc(steps.Steps, func(a, b plan.Step) int { return cmp.Compare(a.Start, b.Start) })
	return report.Page{Problem: p, Result: &solvers.Result{
		Status: solvers.Feasible, Solver: "auto", Stop: solvers.Finished, Placement: p.Place(to), Plan: steps,
		Goals: []solvers.GoalValue{
			{Name: "hosts", Value: float64(stay), Bound: float64(stay * 9 / 10)}, {Name: "moves", Value: float64(len(steps.Steps)), Bound: math.Inf(-1)},
		},
	}}
}
