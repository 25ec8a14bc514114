// Package audit judges a cluster as it runs, or a stored result, for the command check.
package audit

import (
	"context"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/stowage-solver/stowage/headroom"
	"github.com/stowage-solver/stowage/instances/resultfile"
	"github.com/stowage-solver/stowage/internal/printable"
	"github.com/stowage-solver/stowage/plan/replay"
	"github.com/stowage-solver/stowage/problem"
)

// tolerance is the share by which a stated goal may differ from its value, as other tools round.
const tolerance = 1e-6

// Subject is what was judged.
type Subject string

// The subjects of a report.
const (
	CurrentPlacement Subject = "current"
	StoredResult     Subject = "result"
)

// Report is the judgement of one placement.
type Report struct {
	Subject    Subject
	Placement  problem.Placement
	Goals      []Goal
	Violations []problem.Violation
	// Unplaced are the VMs that a result leaves out. Waiting are the new VMs of a current placement.
	Unplaced, Waiting []problem.VMID
	Misstated         []Misstatement
	// Plan is empty where none is due: for a current placement, and for a problem that gets none.
	Plan   PlanState
	Faults []Fault
	// Headroom is nil unless it was judged. Short says that it was demanded, and is not proved.
	Headroom *headroom.Report
	Short    bool
}

// PlanState is the judgement of a result's plan.
type PlanState string

// The judgements of a plan.
const (
	PlanSafe   PlanState = "safe"
	PlanFaulty PlanState = "faulty"
	PlanAbsent PlanState = "absent"
)

// Fault is something wrong with a plan. Step is empty for a fault of the whole.
type Fault struct {
	Step    StepID `json:"step,omitempty"`
	Message string `json:"message"`
}

// StepID is a step's id in its file.
type StepID string

// MarshalJSON writes a whole number as a number, and any other id as text.
func (id StepID) MarshalJSON() ([]byte, error) {
	if n, err := strconv.Atoi(string(id)); err == nil && strconv.Itoa(n) == string(id) {
		return []byte(id), nil
	}
	return printable.AppendJSONString(nil, string(id)), nil
}

// Goal is the true value of a goal.
type Goal struct {
	Name  string
	Value float64
}

// Misstatement is a goal for which a result states another value than its placement has.
type Misstatement struct {
	Goal   string  `json:"goal"`
	Stated float64 `json:"stated"`
	Actual float64 `json:"actual"`
}

// OK reports whether nothing is broken. New VMs that wait for their first host break nothing.
func (r *Report) OK() bool {
	return len(r.Violations)+len(r.Unplaced)+len(r.Misstated)+len(r.Faults) == 0 && !r.Short
}

// JudgeHeadroom adds whether the placement survives a loss. In a cluster as it runs, the empty hosts help.
func (r *Report) JudgeHeadroom(ctx context.Context, p *problem.Problem, need headroom.Need, demanded bool) (err error) {
	if r.Subject == CurrentPlacement {
		r.Placement, r.Goals = resultfile.Online(p), nil
		for _, goal := range p.ActiveGoals() {
			r.measure(p, goal)
		}
	}
	if r.Headroom, err = headroom.Check(ctx, p, r.Placement, need); err == nil {
		r.Short = demanded && r.Headroom.Verdict != headroom.Survives
	}
	return err
}

// Current judges the problem's current placement.
func Current(p *problem.Problem) (*Report, error) {
	report, err := judge(p, CurrentPlacement, resultfile.Before(p))
	if err != nil {
		return nil, err
	}
	report.Unplaced, report.Waiting = nil, report.Unplaced
	return report, nil
}

// Result judges a stored result, its plan, and the values that it states for the problem's goals
// and for built-in ones.
func Result(p *problem.Problem, claim *resultfile.Claim) (*Report, error) {
	report, err := judge(p, StoredResult, claim.Placement)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(claim.Goals)) {
		goal, known := problem.GoalNamed(name)
		if i := slices.IndexFunc(p.Goals, func(own problem.Goal) bool { return own.Name() == name }); i >= 0 {
			goal, known = p.Goals[i], true
		}
		if !known {
			continue
		}
		stated, actual := claim.Goals[name], report.measure(p, goal)
		// The cap keeps a count of millions exact.
		if math.Abs(stated-actual) > min(tolerance*max(1, math.Abs(actual)), max(0.5, 1e-12*math.Abs(actual))) {
			report.Misstated = append(report.Misstated, Misstatement{Goal: goal.Name(), Stated: stated, Actual: actual})
		}
	}
	report.replay(p, claim)
	return report, nil
}

func (r *Report) replay(p *problem.Problem, claim *resultfile.Claim) {
	if claim.Plan == nil {
		if p.Plannable() {
			r.Plan = PlanAbsent
		}
		return
	}
	r.Plan = PlanSafe
	for _, found := range replay.Check(p, claim.Plan, claim.Placement) {
		fault := Fault{Message: found.Message}
		if found.Step >= 0 {
			fault.Step = StepID(claim.StepIDs[found.Step])
		}
		r.Plan, r.Faults = PlanFaulty, append(r.Faults, fault)
	}
}

func judge(p *problem.Problem, subject Subject, pl problem.Placement) (*Report, error) {
	verdict, err := problem.Check(p, pl)
	if err != nil {
		return nil, err
	}
	report := &Report{Subject: subject, Placement: pl, Violations: verdict.Violations, Unplaced: verdict.Unplaced}
	for _, goal := range p.ActiveGoals() {
		report.measure(p, goal)
	}
	return report, nil
}

// measure returns a goal's value, and lists it in the report once.
func (r *Report) measure(p *problem.Problem, goal problem.Goal) float64 {
	if i := slices.IndexFunc(r.Goals, func(listed Goal) bool { return listed.Name == goal.Name() }); i >= 0 {
		return r.Goals[i].Value
	}
	value := goal.Value(p, r.Placement)
	r.Goals = append(r.Goals, Goal{Name: goal.Name(), Value: value})
	return value
}

// WriteJSON writes the report in the problem's names. Its lists are never null.
func (r *Report) WriteJSON(w io.Writer, p *problem.Problem) error {
	type namedVM struct {
		VM string `json:"vm"`
	}
	named := func(vms []problem.VMID) []namedVM {
		list := make([]namedVM, len(vms))
		for i, vm := range vms {
			list[i].VM = p.VMs[vm].Name
		}
		return list
	}
	goals := map[string]float64{}
	for _, goal := range r.Goals {
		goals[goal.Name] = goal.Value
	}
	violations := make([]resultfile.Violation, len(r.Violations))
	for i, breach := range r.Violations {
		violations[i] = resultfile.ViolationOf(p, breach)
	}
	return printable.WriteJSON(w, struct {
		OK         bool                   `json:"ok"`
		Checked    Subject                `json:"checked"`
		Goals      map[string]float64     `json:"goals"`
		Violations []resultfile.Violation `json:"violations"`
		Unplaced   []namedVM              `json:"unplaced"`
		Waiting    []namedVM              `json:"waiting"`
		Misstated  []Misstatement         `json:"misstated"`
		Plan       PlanState              `json:"plan,omitempty"`
		Faults     []Fault                `json:"faults"`
		Headroom   *resultfile.Headroom   `json:"headroom,omitempty"`
	}{
		r.OK(), r.Subject, goals, violations, named(r.Unplaced), named(r.Waiting), append([]Misstatement{}, r.Misstated...),
		r.Plan, append([]Fault{}, r.Faults...), resultfile.HeadroomOf(p, r.Headroom),
	})
}
