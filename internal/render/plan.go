package render

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/stowage-solver/stowage/instances/resultfile"
	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// A plan of more than mostSteps shows only mostOfWave steps of each wave, unless [Options.All] is set.
const (
	mostSteps  = 40
	mostOfWave = 5
)

// Plan writes the way to a placement that the user chose.
func Plan(w io.Writer, p *problem.Problem, result *solvers.Result, o Options) error {
	pg := newPage(w, p, o)
	verdict := "the target can be reached safely"
	if wrong := faults(len(result.Unplaced), len(result.Violations)); wrong != "" {
		verdict += ", but has " + wrong
	}
	pg.line(string(result.Status), ": ", verdict)
	pg.line(changeTo(p, result.Placement).summary())
	pg.headroom(pg.Headroom)
	pg.services(result.Placement, p.Running())
	pg.fleet(result)
	pg.cautions(result)
	pg.leftOut(result.Unplaced)
	pg.breaches("Breaches that remain", result.Violations, false)
	pg.plan(result)
	return pg.out.Flush()
}

// Refusal writes why there is no plan.
func Refusal(w io.Writer, p *problem.Problem, refusal *resultfile.Refusal, o Options) error {
	pg := newPage(w, p, o)
	pg.line("no plan: ", refusal.Reason)
	if len(refusal.Blocked) > 0 {
		pg.section("Blocked: ", pg.vmNames(refusal.Blocked))
	}
	pg.breaches("New breaches", refusal.Violations, false)
	return pg.out.Flush()
}

// plan lists the steps by wave, under the ids that they have in the result file.
func (pg *page) plan(result *solvers.Result) {
	steps := result.Plan.Steps
	switch {
	case len(steps) > 0:
	case result.Status.Complete() && result.Stop == solvers.Finished:
		pg.section("Plan: nothing to do")
		return
	default:
		pg.section("Plan: no steps")
		return
	}
	waves := result.Plan.Waves()
	pg.section("Plan: ", Counted(len(steps), "step"), " in ", Counted(len(waves), "wave"), ", about ", Clock(result.Plan.Seconds()))
	pg.line(Effort(result.Plan))
	if slices.ContainsFunc(steps, func(step plan.Step) bool { return step.Action == plan.Evict }) {
		pg.line("The scheduler chooses where an evicted pod's replacement runs: the targets below are expected, not enforced.")
	}

	wavesShown, ofEach := len(waves), len(steps)
	if len(steps) > mostSteps {
		wavesShown, ofEach = pg.shown(len(waves), mostRows), mostOfWave
	}
	var rows [][]string
	for _, wave := range waves[:wavesShown] {
		for _, i := range wave[:pg.shown(len(wave), ofEach)] {
			rows = append(rows, pg.stepRow(i, &steps[i]))
		}
	}
	lines := columns("lrlllr", rows)
	for n, wave := range waves[:wavesShown] {
		pg.section("Wave ", Whole(n+1), ": ", Counted(len(wave), "step"))
		shown := pg.shown(len(wave), ofEach)
		for _, line := range lines[:shown] {
			pg.line(line)
		}
		lines = lines[shown:]
		pg.more(len(wave) - shown)
	}
	if hidden := len(waves) - wavesShown; hidden > 0 {
		pg.section("and ", Whole(hidden), " more waves (--all lists them)")
	}
}

// Effort says in a line what a plan moves, and what sets its length.
func Effort(steps *plan.Plan) string {
	parked := 0
	for i := range steps.Steps {
		if steps.Steps[i].Parking {
			parked++
		}
	}
	text := Counted(steps.Moves(), "move")
	if parked > 0 {
		text += " (" + Whole(parked) + " for parking)"
	}
	if bytes := steps.Bytes(); bytes > 0 {
		text += ", " + problem.Resource{Bytes: true}.Format(int64(min(bytes, problem.MaxTotal))) + " of memory sent"
	}
	return text + "; the critical path has " + Counted(len(steps.CriticalPath()), "step")
}

func (pg *page) stepRow(index int, step *plan.Step) []string {
	vm, where := Describe(pg.p, step)
	after := ""
	if len(step.After) > 0 {
		after = "after " + pg.names(len(step.After), func(i int) string { return strconv.Itoa(step.After[i] + 1) })
	}
	return []string{"", strconv.Itoa(index + 1), string(step.Action), vm, where, Clock(step.End - step.Start), after}
}

// Describe returns the name of a step's VM, if it has one, and where the step takes place.
func Describe(p *problem.Problem, step *plan.Step) (vm, where string) {
	if step.VM == plan.NoVM {
		return "", p.Hosts[step.Host].Name
	}
	switch step.Action {
	case plan.Migrate, plan.Evict:
		where = spot(p, step.From, step.FromCells) + " -> " + spot(p, step.To, step.ToCells)
	case plan.Start:
		where = "on " + spot(p, step.To, step.ToCells)
		if step.Size != nil {
			where += " with " + SizeText(p.Resources, step.Size)
		}
	case plan.Stop:
		where = "on " + spot(p, step.From, step.FromCells)
	default:
		var changed []string
		for r, resource := range p.Resources {
			if step.Size[r] != p.VMs[step.VM].Demand[r] {
				changed = append(changed, resource.Name+" "+resource.Format(step.Size[r]))
			}
		}
		where = "on " + p.Hosts[step.Host].Name + " to " + cmp.Or(strings.Join(changed, ", "), "its first size")
	}
	if step.Parking {
		where += " (parking)"
	}
	return p.VMs[step.VM].Name, where
}
