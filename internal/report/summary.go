package report

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/stowage-solver/stowage/headroom"
	"github.com/stowage-solver/stowage/internal/render"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// tone is the class in page.css that colours a statement.
type tone string

const (
	good    tone = "good"
	doubt   tone = "doubt"
	bad     tone = "bad"
	neutral tone = ""
)

// summary is the top of the page.
type summary struct {
	Status            solvers.Status
	Tone              tone
	Headline, Verdict string
	Solver            string
	Figures           []figure
	Goals             []goalRow
	Safety            safety
}

// figure is one headline number. Before is empty if there is nothing to compare with.
type figure struct {
	Label, Before, Value, Change, Bound string
	Tone                                tone
}

// Long reports whether the two numbers need smaller type to share a line.
func (f figure) Long() bool { return len(f.Before)+len(f.Value) > 14 }

type goalRow struct {
	Name, Before, Value, Bound, Gap string
	// Terms are those of a weighted sum, with their values before and after.
	Terms []render.Term
}

// safety says whether the answer survives a loss.
type safety struct {
	Tone     tone
	Text     string
	Failures capped[headroom.Failure]
}

func summarise(page Page, f *fleet) summary {
	p, result := page.Problem, page.Result
	s := summary{
		Status:   result.Status,
		Tone:     good,
		Headline: f.headline(result),
		Verdict:  sentence(render.Verdict(p, result)),
		Solver:   result.Solver + ", " + max(result.Elapsed, time.Millisecond).Round(time.Millisecond).String(),
		Figures:  f.figures(result),
		Safety:   safetyOf(page.Headroom),
	}
	if added := f.newVMs(); f.compared && added > 0 {
		s.Verdict += " The answer includes " + render.Counted(added, "new VM") + "."
	}
	if !result.Status.Complete() {
		s.Tone = bad
	}
	for _, value := range result.Goals {
		moves := value.Name == problem.Moves.Name()
		if moves && !f.compared && len(result.Goals) > 1 {
			continue
		}
		row := goalRow{
			Name: value.Name, Before: "-", Value: render.Amount(value.Name, value.Value), Bound: render.Amount(value.Name, value.Bound),
			Gap: render.Gap(value), Terms: render.Terms(p, value.Name, f.before.Placement, result.Placement),
		}
		goals := p.ActiveGoals()
		if i := slices.IndexFunc(goals, func(g problem.Goal) bool { return g.Name() == value.Name }); i >= 0 && f.compared && !moves {
			row.Before = render.Amount(value.Name, goals[i].Value(p, f.before.Placement))
		}
		s.Goals = append(s.Goals, row)
	}
	return s
}

func (f *fleet) headline(result *solvers.Result) string {
	vms := render.Counted(f.after.placedVMs, "VM")
	if len(result.Unplaced) > 0 {
		vms = render.Whole(f.after.placedVMs) + " of " + render.Counted(f.after.placedVMs+len(result.Unplaced), "VM")
	}
	text := vms + " on " + render.Counted(f.after.hosts, "host")
	switch {
	case !f.compared:
		return text
	case f.after.hosts < f.before.hosts:
		return text + ", down from " + render.Whole(f.before.hosts)
	case f.after.hosts > f.before.hosts:
		return text + ", up from " + render.Whole(f.before.hosts)
	}
	return text + ", as many as today"
}

func (f *fleet) figures(result *solvers.Result) []figure {
	figures := []figure{f.figure("Hosts", problem.Hosts, result)}
	for _, measure := range []struct {
		label  string
		goal   problem.Goal
		stated func(*problem.Host) bool
	}{
		{"Cost", problem.Cost, func(h *problem.Host) bool { return h.Cost > 0 }},
		{"Power", problem.Energy, func(h *problem.Host) bool { return h.Power.Peak > 0 }},
	} {
		stated, silent := 0, 0
		for _, h := range f.shown {
			if f.fate(h) == unused {
				continue
			}
			if measure.stated(&f.p.Hosts[h]) {
				stated++
			} else {
				silent++
			}
		}
		if stated == 0 || measure.goal == problem.Cost && !f.priced() {
			continue
		}
		if silent > 0 {
			measure.label += " (none stated for " + render.Counted(silent, "host") + ")"
		}
		figures = append(figures, f.figure(measure.label, measure.goal, result))
	}
	if _, wanted := result.Goal(problem.Balance.Name()); wanted {
		figures = append(figures, f.figure("Peak use", problem.Balance, result))
	}
	// A first goal with parameters is what the answer is about.
	if goal := f.p.ActiveGoals()[0]; !slices.Contains(problem.BuiltinGoals(), goal) {
		figures = slices.Insert(figures, 0, f.figure(strings.TrimSuffix(sentence(goal.Name()), "."), goal, result))
	}
	if f.compared {
		moves := figure{Label: "VMs moved", Value: render.Whole(int(problem.Moves.Value(f.p, result.Placement)))}
		if result.Plan != nil && len(result.Plan.Steps) > 0 {
			moves.Change = "plan: about " + render.Clock(result.Plan.Seconds())
		}
		moves.Bound = bound(problem.Moves, result)
		figures = append(figures, moves)
	}
	if left := len(result.Unplaced); left > 0 {
		figures = append(figures, figure{Label: "VMs left out", Value: render.Whole(left), Change: "reasons below", Tone: bad})
	}
	if left := len(result.Violations); left > 0 {
		figures = append(figures, figure{Label: "Breaches that remain", Value: render.Whole(left), Change: "listed below", Tone: bad})
	}
	return figures
}

// priced is false where every host costs 1, as it does when the input gives no prices.
func (f *fleet) priced() bool {
	return slices.ContainsFunc(f.p.Hosts, func(h problem.Host) bool { return h.Cost != 1 })
}

func (f *fleet) figure(label string, goal problem.Goal, result *solvers.Result) figure {
	amount := func(value float64) string { return render.Amount(goal.Name(), value) }
	if goal == problem.Energy {
		amount = power
	}
	before, after := goal.Value(f.p, f.before.Placement), goal.Value(f.p, f.after.Placement)
	fig := figure{Label: label, Value: amount(after), Bound: bound(goal, result)}
	if !f.compared {
		return fig
	}
	if amount(before) == fig.Value {
		fig.Change = "no change"
		return fig
	}
	fig.Before, fig.Change, fig.Tone = amount(before), "saves ", good
	if after > before {
		fig.Change, fig.Tone = "up by ", neutral
	}
	fig.Change += amount(math.Abs(after - before))
	if before > 0 && goal != problem.Balance {
		fig.Change += " (" + render.Percent(math.Abs(after-before)/before) + ")"
	}
	return fig
}

// power is short enough for a headline.
func power(watts float64) string {
	unit := " W"
	for _, larger := range []string{" kW", " MW"} {
		if watts >= 1000 {
			watts, unit = watts/1000, larger
		}
	}
	return render.Amount("", watts) + unit
}

// bound is empty for a measure that was no goal, or has no bound.
func bound(goal problem.Goal, result *solvers.Result) string {
	value, wanted := result.Goal(goal.Name())
	if !wanted || math.IsInf(value.Bound, 0) {
		return ""
	}
	return "Lower bound " + render.Amount(value.Name, value.Bound) + ", gap " + render.Gap(value)
}

func safetyOf(report *headroom.Report) safety {
	if report == nil || report.Need.Spare == 0 {
		return safety{Tone: doubt, Text: "Whether this survives the loss of a host was not checked"}
	}
	s := safety{Tone: doubt, Text: report.Summary}
	switch report.Verdict {
	case headroom.Survives:
		s.Tone = good
	case headroom.Fails:
		s.Tone = bad
	}
	untold := slices.DeleteFunc(slices.Clone(report.Failures), func(f headroom.Failure) bool {
		return strings.Contains(report.Summary, f.Message)
	})
	s.Failures = first(untold, mostRows)
	return s
}

// sentence gives a line of the terminal's output a capital and a full stop.
func sentence(line string) string {
	if line == "" {
		return ""
	}
	if initial := line[0]; 'a' <= initial && initial <= 'z' {
		line = strings.ToUpper(line[:1]) + line[1:]
	}
	return strings.TrimSuffix(line, ".") + "."
}
