package plan_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/plan/replay"
	"github.com/stowage-solver/stowage/problem"
)

// fleetOf has hosts a, b, ... with so many GiB, and VMs A, B, ... of 10 GiB on the given hosts.
func fleetOf(gibibytes []int64, current ...problem.HostID) *problem.Problem {
	p := &problem.Problem{Resources: []problem.Resource{{Name: "memory", Bytes: true}}, Current: current}
	for h, size := range gibibytes {
		p.Hosts = append(p.Hosts, problem.Host{Name: string(rune('a' + h)), Capacity: []int64{size << 30}})
	}
	for vm := range current {
		p.VMs = append(p.VMs, problem.VM{Name: string(rune('A' + vm)), Demand: []int64{10 << 30}})
	}
	return p
}

func planTo(t *testing.T, p *problem.Problem, how plan.Chooser, hosts ...problem.HostID) (*plan.Plan, error) {
	t.Helper()
	m, err := problem.Compile(p)
	require.NoError(t, err)
	steps, err := plan.Make(t.Context(), m, p.Place(hosts), plan.Options{Replicas: how})
	if err == nil {
		require.Empty(t, replay.Check(p, steps, p.Place(hosts)))
	}
	return steps, err
}

func outline(steps *plan.Plan) []string {
	var lines []string
	for _, s := range steps.Steps {
		lines = append(lines, fmt.Sprint(s.Action, " ", s.VM, " ", s.From, ">", max(s.To, s.Host), " ", s.After))
	}
	return lines
}

func TestASwapParksTheQuickerVM(t *testing.T) {
	p := fleetOf([]int64{10, 10, 10}, 0, 1)
	p.VMs[0].MoveSeconds, p.VMs[1].MoveSeconds = 50, 5
	steps, err := planTo(t, p, plan.Auto, 1, 0)
	require.NoError(t, err)
	require.Equal(t, []string{
		"power_on -1 -1>2 []", "migrate 1 1>2 [0]", "migrate 0 0>1 [1]", "migrate 1 2>0 [1 2]", "power_off -1 -1>2 [3]",
	}, outline(steps))
	require.Equal(t, 60.0, steps.Seconds())
	require.Equal(t, []int{0, 1, 2, 3, 4}, steps.CriticalPath())

	p.MaxMoves = new(2)
	_, err = planTo(t, p, plan.Auto, 1, 0)
	require.ErrorIs(t, err, plan.ErrTarget)
}

func TestADeadlockSaysWhatWouldFreeIt(t *testing.T) {
	_, err := planTo(t, fleetOf([]int64{14, 10}, 0, 1), plan.Auto, 1, 0)
	var stuck *plan.Stuck
	require.ErrorAs(t, err, &stuck)
	require.ElementsMatch(t, []problem.VMID{0, 1}, stuck.VMs)
	require.ErrorContains(t, err, "A needs the room that B holds on b")
	require.ErrorContains(t, err, "6Gi more memory on a")
}

func TestRecreatingBreaksADeadlock(t *testing.T) {
	p := fleetOf([]int64{10, 10}, 0, 1)
	p.VMs[1].Replaceable = true
	steps, err := planTo(t, p, plan.Auto, 1, 0)
	require.NoError(t, err)
	require.Equal(t, []string{"stop 1 1>-1 []", "migrate 0 0>1 [0]", "start 1 -1>0 [0 1]"}, outline(steps))
}

func TestThePapersHeuristicRecreatesWhatIsSlowOrMustWait(t *testing.T) {
	p := fleetOf([]int64{30, 20, 10, 10}, 0, 0, 0, 2)
	for vm, seconds := range []float64{10, 32, 10, 10} {
		p.VMs[vm].MoveSeconds, p.VMs[vm].Replaceable = seconds, true
	}
	steps, err := planTo(t, p, plan.Heuristic, 1, 1, 2, 3)
	require.NoError(t, err)
	var stopped []problem.VMID
	for _, step := range steps.Steps {
		if step.Action == plan.Stop {
			stopped = append(stopped, step.VM)
		}
	}
	require.ElementsMatch(t, []problem.VMID{1, 2}, stopped)
}

func TestMigrationTimeFollowsMemoryAndDirtyRate(t *testing.T) {
	p := fleetOf([]int64{20}, 0, 0)
	p.Migration.Bandwidth, p.VMs[1].DirtyRate = 8<<30, 1<<29
	require.Equal(t, []float64{10, 20}, plan.MigrationSeconds(p))
}
