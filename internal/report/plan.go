package report

import (
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/internal/render"
	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// planTables is what the page says of the plan without a script.
type planTables struct {
	Text   string
	Evicts bool
	// Steps are all of a short plan, and only the critical path of a long one.
	Steps        capped[stepRow]
	CriticalOnly bool
}

type stepRow struct {
	Number                         int
	Action, VM, Where, Start, Time string
	Critical                       bool
}

func planOf(p *problem.Problem, result *solvers.Result) planTables {
	switch {
	case result.Plan == nil && p.NoPlan != "":
		return planTables{Text: sentence("no plan: " + p.NoPlan)}
	case result.Plan == nil && !p.Running():
		return planTables{Text: "No plan is needed: no VM runs yet."}
	case result.Plan == nil:
		return planTables{Text: "No plan was made."}
	case len(result.Plan.Steps) == 0 && result.Status.Complete() && result.Stop == solvers.Finished:
		return planTables{Text: "Nothing to do."}
	case len(result.Plan.Steps) == 0:
		return planTables{Text: "No steps."}
	}
	steps, critical := result.Plan.Steps, result.Plan.CriticalPath()
	t := planTables{
		Text:         render.Counted(len(steps), "step") + ", about " + render.Clock(result.Plan.Seconds()) + ". " + render.Effort(result.Plan) + ".",
		Evicts:       slices.ContainsFunc(steps, func(step plan.Step) bool { return step.Action == plan.Evict }),
		CriticalOnly: len(steps) > mostSteps,
	}
	var rows []stepRow
	for i := range steps {
		_, onPath := slices.BinarySearch(critical, i)
		if step := &steps[i]; onPath || !t.CriticalOnly {
			vm, where := render.Describe(p, step)
			action := strings.ReplaceAll(string(step.Action), "_", " ")
			rows = append(rows, stepRow{i + 1, action, vm, where, render.Clock(step.Start), render.Clock(step.End - step.Start), onPath})
		}
	}
	t.Steps = first(rows, mostSteps)
	return t
}
