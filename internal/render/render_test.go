package render

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

func TestVerdictKeepsOutcomesApart(t *testing.T) {
	moved := change{moved: []problem.VMID{0}}
	waiting := []solvers.Unplaced{{}}
	for _, test := range []struct {
		result solvers.Result
		change change
		want   string
	}{
		{solvers.Result{Status: solvers.Optimal}, change{}, "nothing to do"},
		{solvers.Result{Status: solvers.Feasible, Stop: solvers.Finished}, change{}, "nothing to do"},
		{solvers.Result{Status: solvers.Feasible, Stop: solvers.OutOfTime}, change{}, "out of time"},
		{solvers.Result{Status: solvers.Feasible, Stop: solvers.Cancelled}, moved, "interrupted"},
		{solvers.Result{Status: solvers.Partial, Stop: solvers.OutOfTime, Unplaced: waiting}, change{}, "out of time"},
		{solvers.Result{Status: solvers.Partial, Stop: solvers.Finished, Unplaced: waiting}, change{}, ""},
		{solvers.Result{Status: solvers.Infeasible, Stop: solvers.OutOfTime}, change{}, "impossible, because"},
		{solvers.Result{Status: solvers.Optimal, Stop: solvers.OutOfTime}, moved, ""},
	} {
		text := verdict(&test.result, test.change)
		for _, phrase := range []string{"nothing to do", "out of time", "interrupted", "impossible, because"} {
			assert.Equal(t, phrase == test.want, strings.Contains(text, phrase), "%q in %q", phrase, text)
		}
	}
}

func TestManyHostsAreSummarisedUnlessAllAreAskedFor(t *testing.T) {
	p := &problem.Problem{Resources: problem.Resources("cpu", "gpu")}
	result := &solvers.Result{Status: solvers.Partial}
	var hosts []problem.HostID
	for i := range 50 {
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("host-", i), Capacity: []int64{10, 0}})
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("vm-", i), Demand: []int64{int64(6 + 4*(i%2)), 0}})
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("job-", i), Demand: []int64{0, 1}})
		hosts = append(hosts, problem.HostID(i), problem.NoHost)
		result.Unplaced = append(result.Unplaced, solvers.Unplaced{VM: problem.VMID(2*i + 1), Reason: "no gpu"})
	}
	result.Placement = p.Place(hosts)
	var short, long strings.Builder
	require.NoError(t, Result(&short, p, result, Options{}))
	require.NoError(t, Result(&long, p, result, Options{All: true}))

	assert.Regexp(t, `cpu +█{8}░░ +80% +60% +100%\ngpu +- +- +-\n`, short.String())
	assert.Regexp(t, `95-100% +25 .*\n50-75% +25 `, short.String())
	assert.Contains(t, short.String(), "job-9 and 40 more: no gpu\n")
	assert.NotContains(t, short.String(), "host-49")
	assert.Regexp(t, `host-49 +1 +█{10} 100% +- +vm-49\n`, long.String())
	assert.Contains(t, long.String(), "job-49: no gpu\n")
}

func TestNamesCannotCommandTheTerminal(t *testing.T) {
	const evil = "\x1b[2J\r\u009b"
	p := &problem.Problem{
		Resources: problem.Resources("cpu" + evil),
		Hosts:     []problem.Host{{Name: "a" + evil, Capacity: []int64{1}}, {Name: "b" + evil, Capacity: []int64{1}}},
		VMs:       []problem.VM{{Name: "web" + evil, Demand: []int64{1}}, {Name: "job" + evil, Demand: []int64{2}}},
		Current:   []problem.HostID{0, problem.NoHost},
	}
	var text strings.Builder
	require.NoError(t, Result(&text, p, &solvers.Result{
		Status: solvers.Infeasible, Impossible: evil, Placement: p.Place([]problem.HostID{1, problem.NoHost}),
		Violations: []problem.Violation{{Rule: evil, Message: evil}}, Unplaced: []solvers.Unplaced{{VM: 1, Reason: evil}},
	}, Options{}))
	assert.Contains(t, text.String(), `web\x1b[2J\r\u009b`)
	assert.NotRegexp(t, "[\x1b\r\u009b]", text.String())
}

func TestRoundingHidesNoGapOrOverload(t *testing.T) {
	assert.Equal(t, "<0.1%", Gap(solvers.GoalValue{Value: 100_001, Bound: 100_000}))
	assert.Equal(t, "-", Gap(solvers.GoalValue{Value: 0, Bound: math.Inf(-1)}))
	assert.Equal(t, "101%", Percent(1.0001))
	assert.Equal(t, "0.0042", Amount("cost", 0.0042))
	assert.Equal(t, "-123,456.5", Amount("cost", -123456.5))
	assert.Equal(t, "1,000 W", Amount("energy", 1000))
}

func TestProgressLineIsThrottledCutToWidthAndErased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var terminal strings.Builder
		line := StartProgress(&terminal, time.Now(), func() int { return 27 })
		for hosts := 1000; hosts >= 7; hosts-- {
			line.Update(solvers.Progress{Goals: []solvers.GoalValue{{Name: "hosts", Value: float64(hosts), Bound: 5}}})
		}
		time.Sleep(redrawEvery * 3 / 2)
		line.Stop()
		assert.Equal(t, "\r0.1s  hosts 7 (bound 5) \x1b[K\r\x1b[K", terminal.String())
	})
}
