// Package explain says why an answer is as it is: what keeps a VM from each host, what keeps a
// host in use, and which few rules and VMs make a problem impossible.
//
// It works for any rule, as it asks [problem.Rule.Check] about trial placements. Each change that
// it suggests has passed [problem.Check].
package explain

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/stowage-solver/stowage/headroom"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/auto"
)

// Answer is the placement to explain, and what is known of how it came about.
type Answer struct {
	Placement problem.Placement
	// CutShort says that the solver was stopped before it had finished.
	CutShort bool
	// Need is the headroom that the answer was asked to keep.
	Need headroom.Need
	// Held gives, by the name of a pinned VM or of a host that is kept on, the reason for that.
	Held map[string]string
}

// Explainer answers questions about one answer. It is for one goroutine.
type Explainer struct {
	p       *problem.Problem
	answer  Answer
	verdict problem.Verdict
	// state holds the answer between questions.
	state     *problem.State
	residents [][]problem.VMID
	rules     *ruleIndex
}

// New prepares to explain an answer. It fails if the placement is not one of the problem, or if
// the problem has services.
func New(p *problem.Problem, answer Answer) (*Explainer, error) {
	m, err := compile(p)
	if err != nil {
		return nil, err
	}
	return newExplainer(m, answer)
}

// Solve prepares to explain the default solver's answer. The solver stops by itself, and so gives
// the same answer each time, unless the limit comes first. Of the answer it is given, Solve fills in
// Placement and CutShort.
func Solve(ctx context.Context, p *problem.Problem, answer Answer, limit time.Duration) (*Explainer, error) {
	// A deadline would invite the solver to use all of the time.
	solving, cancel := context.WithCancel(ctx)
	defer cancel()
	defer time.AfterFunc(limit, cancel).Stop()
	// On a large problem it needs it all anyway, and the search for spares must know its share.
	const large = 2000
	shared := answer.Need.Spare > 0 && len(p.VMs) > large
	if shared {
		solving, cancel = context.WithTimeout(solving, limit)
		defer cancel()
	}
	m, err := compile(p)
	if err != nil {
		return nil, err
	}
	found, err := headroom.With(auto.Solver{}, answer.Need).Place(solving, m, solvers.Options{Threads: runtime.GOMAXPROCS(0)})
	if err != nil {
		return nil, err
	}
	answer.Placement, answer.CutShort = found.Placement, shared || solving.Err() != nil
	e, err := newExplainer(m, answer)
	if err != nil {
		return nil, err
	}
	if breaches := e.verdict.NewBreaches(); len(breaches) > 0 {
		return nil, fmt.Errorf("the solver gave a wrong answer, which is withheld: %s", breaches[0].Message)
	}
	return e, nil
}

// compile refuses services, as every explanation takes the number and sizes of the VMs as given.
func compile(p *problem.Problem) (*problem.Model, error) {
	if services := p.Services(); len(services) > 0 {
		return nil, fmt.Errorf("%w: explain cannot reason about the sizes of the service %s: solve and check say what is short",
			solvers.ErrInvalid, services[0].Label)
	}
	return problem.Compile(p)
}

func newExplainer(m *problem.Model, answer Answer) (*Explainer, error) {
	p := m.Problem
	verdict, err := problem.Check(p, answer.Placement)
	if err != nil {
		return nil, err
	}
	e := &Explainer{p: p, answer: answer, verdict: verdict, state: problem.NewState(m), rules: indexRules(p)}
	e.residents = make([][]problem.VMID, len(p.Hosts))
	for vm, h := range answer.Placement.Host {
		if h != problem.NoHost {
			e.residents[h] = append(e.residents[h], problem.VMID(vm))
		}
	}
	e.state.Adopt(answer.Placement)
	return e, nil
}

// Outcome says in a word how an answer stands.
type Outcome string

// The outcomes.
const (
	NothingToDo Outcome = "nothing to do" // all is placed, nothing is broken, and no better placement was found
	Possible    Outcome = "possible"      // the answer places every VM and breaks nothing
	Impossible  Outcome = "impossible"    // it is proved that no answer does
	OutOfTime   Outcome = "out of time"   // the answer does not, and the solver was stopped
	Undecided   Outcome = "undecided"     // the answer does not, and nothing proves that none does
)

// Overview says whether the problem can be solved in full.
type Overview struct {
	Outcome  Outcome   `json:"outcome"`
	Summary  string    `json:"summary"`
	Unplaced []string  `json:"unplaced,omitempty"`
	Breaches []string  `json:"breaches,omitempty"`
	Conflict *Conflict `json:"conflict,omitempty"`
	// Headroom says whether a full answer survives the loss that it was asked to, if any.
	Headroom string `json:"headroom,omitempty"`
	CutShort bool   `json:"cut_short"`
}

// Overview says why the problem is impossible, or that it is not, or that neither is known.
func (e *Explainer) Overview(ctx context.Context) *Overview {
	o := &Overview{Unplaced: vmNames(e.p, e.verdict.Unplaced), CutShort: e.answer.CutShort}
	for _, breach := range e.verdict.Violations {
		o.Breaches = append(o.Breaches, breach.Rule+": "+breach.Message)
	}
	start, end := e.p.Start(), e.answer.Placement
	if e.verdict.Complete() {
		o.Outcome, o.Summary = Possible, "the answer places every VM and breaks nothing"
		if !o.CutShort && slices.Equal(start.Host, end.Host) && problem.Moves.Value(e.p, end) == 0 {
			o.Outcome, o.Summary = NothingToDo, "every VM runs, nothing is broken, and the answer moves none"
		}
		if e.answer.Need.Spare > 0 {
			if report, err := headroom.Check(ctx, e.p, end, e.answer.Need); err != nil {
				o.Headroom = err.Error()
			} else {
				o.Headroom = report.Summary
			}
		}
		return o
	}
	var solvable bool
	o.Conflict, solvable = findConflict(ctx, e.rules, suspectsOf(e.verdict), DefaultWork)
	switch {
	case o.Conflict != nil:
		o.Outcome, o.Summary = Impossible, "no placement holds every VM and breaks nothing"
	case o.CutShort && solvable:
		o.Outcome, o.Summary = OutOfTime, "the solver was stopped before it had a full answer, though a full placement exists"
	case o.CutShort:
		o.Outcome, o.Summary = OutOfTime, "the solver was stopped before it had a full answer, and nothing proves that there is none"
	case solvable:
		o.Outcome = Undecided
		o.Summary = "a placement exists that holds every VM and breaks nothing, but the answer is not one; " +
			"there may be no safe order of moves to it, or no headroom in it"
	default:
		o.Outcome, o.Summary = Undecided, "the answer is not a full one, and nothing proves that there is none"
	}
	return o
}

// suspectsOf lists the VMs that are left out or take part in a breach.
func suspectsOf(verdict problem.Verdict) []problem.VMID {
	suspects := slices.Clone(verdict.Unplaced)
	for _, breach := range verdict.Violations {
		suspects = append(suspects, breach.VMs...)
	}
	return suspects
}

// passes reports whether, in a placement of a changed problem, the VMs have hosts and take part in
// no breach, and nothing is newly broken that the answer does not break.
func (e *Explainer) passes(p *problem.Problem, pl problem.Placement, vms []problem.VMID) bool {
	verdict, err := problem.Check(p, pl)
	if err != nil || slices.ContainsFunc(vms, func(vm problem.VMID) bool { return pl.Host[vm] == problem.NoHost }) {
		return false
	}
	known := map[[2]string]int64{}
	for _, breach := range e.verdict.Violations {
		key := [2]string{breach.Rule, breach.Where}
		known[key] = max(known[key], breach.Amount)
	}
	return !slices.ContainsFunc(verdict.Violations, func(breach problem.Violation) bool {
		return overlap(breach.VMs, vms) || !breach.Old && breach.Amount > known[[2]string{breach.Rule, breach.Where}]
	})
}

func overlap(some, others []problem.VMID) bool {
	return slices.ContainsFunc(some, func(vm problem.VMID) bool { return slices.Contains(others, vm) })
}

// held adds the reason for a pin or a keep_on to a text, if it is known.
func (e *Explainer) held(text, name string) string {
	if reason := e.answer.Held[name]; reason != "" {
		return text + " (" + reason + ")"
	}
	return text
}

func vmNames(p *problem.Problem, vms []problem.VMID) []string {
	var names []string
	for _, vm := range vms {
		names = append(names, p.VMs[vm].Name)
	}
	return names
}

// amounts writes the positive quantities, as in "2 cpu and 4Gi memory".
func amounts(p *problem.Problem, quantities []int64) string {
	var parts []string
	for r, quantity := range quantities {
		if quantity > 0 {
			parts = append(parts, amount(p.Resources[r], quantity)+" "+p.Resources[r].Name)
		}
	}
	return strings.Join(parts, " and ")
}

// amount rounds bytes up to what is shown, so that a user who adds that much has enough.
func amount(r problem.Resource, quantity int64) string {
	if !r.Bytes {
		return r.Format(quantity)
	}
	unit := max(r.Scale, 1)
	for quantity/unit >= 1024 {
		unit *= 1024
	}
	hundredths := (quantity%unit*100 + unit - 1) / unit
	return r.Format(quantity/unit*unit + hundredths*unit/100)
}

// weight compares demands of several resources: it sums their shares of a room.
func weight(demand, room []int64) float64 {
	var sum float64
	for r, quantity := range demand {
		sum += float64(quantity) / float64(max(room[r], 1))
	}
	return sum
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
