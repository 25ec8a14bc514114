package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/front"
	"github.com/stowage-solver/stowage/headroom"
	"github.com/stowage-solver/stowage/instances/resultfile"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// Front writes the trade-offs between the problem's goals. reports has an entry for each point.
func Front(w io.Writer, p *problem.Problem, found *front.Front, reports []*headroom.Report) error {
	pg := newPage(w, p, Options{})
	first := found.Points[0]
	header := []string{"POINT"}
	var names []string
	for _, goal := range first.Goals {
		header, names = append(header, strings.ToUpper(goal.Name), "BOUND"), append(names, goal.Name)
	}
	cut := map[solvers.Stop]string{solvers.OutOfTime: "; out of time, so there may be more", solvers.Cancelled: "; interrupted"}[found.Stop]
	pg.line("front: ", Counted(len(found.Points), "answer"), " for ", strings.Join(names, " against "), cut)
	if sentence := movesBuy(p, found.Points); sentence != "" {
		pg.line(sentence)
	}
	if !first.Status.Complete() {
		pg.line("Each has ", faults(len(first.Unplaced), len(first.Violations)), ": --pick N says which")
	}
	align := strings.Repeat("r", len(header)+1)
	rows := [][]string{append(header, "PLAN", "SURVIVES")}
	for i, point := range found.Points {
		row := []string{Whole(i + 1)}
		for _, goal := range point.Goals {
			row = append(row, Amount(goal.Name, goal.Value), Amount(goal.Name, goal.Bound))
		}
		length := "-"
		if point.Plan != nil && len(point.Plan.Steps) > 0 {
			length = Clock(point.Plan.Seconds())
		}
		survives := map[headroom.Verdict]string{headroom.Survives: "yes", headroom.Fails: "no", headroom.Unknown: "unknown"}
		rows = append(rows, append(row, length, survives[reports[i].Verdict]))
	}
	pg.line()
	pg.table(align, rows)
	pg.section("A bound holds among the answers that match the point in the other goals.")
	pg.line("SURVIVES is for ", reports[0].Need.String(), ".")
	if !slices.ContainsFunc(reports, func(report *headroom.Report) bool { return report.Verdict != headroom.Fails }) {
		pg.line("Point 1: ", reports[0].Summary)
	}
	pg.line("--pick N prints a point with its plan.")
	return pg.out.Flush()
}

// movesBuy says what a few of the points gain for their moves, if the front is of a goal against moves.
func movesBuy(p *problem.Problem, points []*solvers.Result) string {
	goals := p.ActiveGoals()
	moves := slices.Index(goals, problem.Moves)
	if len(goals) != 2 || moves < 0 || !changeTo(p, points[0].Placement).running {
		return ""
	}
	goal := goals[1-moves]
	before := goal.Value(p, resultfile.Before(p))
	gainful := slices.DeleteFunc(slices.Clone(points), func(point *solvers.Result) bool { return point.Goals[1-moves].Value >= before })
	if moves == 0 {
		slices.Reverse(gainful)
	}
	if len(gainful) > 3 {
		gainful = []*solvers.Result{gainful[0], gainful[len(gainful)/2], gainful[len(gainful)-1]}
	}
	var parts []string
	for i, point := range gainful {
		count, after := int(point.Goals[moves].Value), point.Goals[1-moves].Value
		subject, verb, object := Whole(count), "cut", "it to "+Amount(goal.Name(), after)
		if i == 0 {
			subject = Counted(count, "move")
			object = fmt.Sprintf("%s from %s to %s", goal.Name(), Amount(goal.Name(), before), Amount(goal.Name(), after))
		}
		if goal == problem.Hosts {
			if verb, object = "free", Whole(int(before-after)); i == 0 {
				object = Counted(int(before-after), "host")
			}
		}
		if count == 1 {
			verb += "s"
		}
		parts = append(parts, subject+" "+verb+" "+object)
	}
	return strings.Join(parts, "; ")
}
