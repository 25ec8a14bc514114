package render

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// moving returns a result that moves each VM from a to b in a minute, width at a time.
func moving(vms, width int) (*problem.Problem, *solvers.Result) {
	p := &problem.Problem{Hosts: []problem.Host{{Name: "a"}, {Name: "b"}}, Current: make([]problem.HostID, vms)}
	result := &solvers.Result{Status: solvers.Feasible, Plan: &plan.Plan{}}
	var hosts []problem.HostID
	for i := range vms {
		p.VMs, hosts = append(p.VMs, problem.VM{Name: fmt.Sprint("vm-", i+1)}), append(hosts, 1)
		start := float64(i / width * 60)
		step := plan.Step{Action: plan.Migrate, VM: problem.VMID(i), To: 1, Host: problem.NoHost, Start: start, End: start + 60, Bytes: 1 << 30}
		if i >= width {
			step.After = []int{i - width}
		}
		result.Plan.Steps = append(result.Plan.Steps, step)
	}
	result.Placement = p.Place(hosts)
	return p, result
}

func TestLongPlanIsSummarisedUnlessAllIsAskedFor(t *testing.T) {
	p, result := moving(1300, 20)
	var short, long strings.Builder
	require.NoError(t, Plan(&short, p, result, Options{}))
	require.NoError(t, Plan(&long, p, result, Options{All: true}))

	assert.Contains(t, short.String(), "Plan: 1,300 steps in 65 waves, about 1h05m\n")
	assert.Contains(t, short.String(), "1,300 moves, 1.27Ti of memory sent; the critical path has 65 steps\n")
	assert.Regexp(t, `Wave 2: 20 steps\n +21  migrate  vm-21 +a -> b  1m00s  after 1\n(.*\n){4}  and 15 more`, short.String())
	assert.Contains(t, short.String(), "and 55 more waves")
	assert.Equal(t, 1300, strings.Count(long.String(), " migrate "))
	assert.NotContains(t, long.String(), "more")
}

func TestNamesStayTextInDrawings(t *testing.T) {
	p, result := moving(2, 1)
	p.VMs[0].Name = "<b>\"]\\N&lt;_東\n"
	var dot, mermaid strings.Builder
	require.NoError(t, DOT(&dot, p, result.Plan))
	require.NoError(t, Mermaid(&mermaid, p, result.Plan))

	assert.Contains(t, dot.String(), `s1 [label="1 migrate <b>\"]\\N&amp;lt;_東\\n\na -> b\n0s to 1m00s", color=`)
	assert.Contains(t, dot.String(), "s1 -> s2 [color=")
	assert.Contains(t, mermaid.String(), `s1["1 migrate #60;b#62;#34;#93;#92;N#38;lt#59;#95;東#92;n<br>`)
	assert.Contains(t, mermaid.String(), "s1 ==> s2\n")
}
