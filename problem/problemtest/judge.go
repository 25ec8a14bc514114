package problemtest

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// judge holds the state's view of its placement against the definitions.
func (w walker) judge() error {
	for _, check := range []func() error{w.judgeDefinitions, w.judgeForms, w.judgeUnits, w.judgeScores} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func (w walker) breaches(pl problem.Placement) []problem.Violation {
	var found []problem.Violation
	for _, rule := range w.Problem.Rules {
		found = append(found, rule.Check(w.Problem, pl)...)
	}
	return found
}

// formsHold reports whether the restrictions, limits and gatherings are all kept.
func (w walker) formsHold() bool {
	for u := range problem.Unit(w.Units()) {
		if h := w.Host(u); h != problem.NoHost && (!w.Allowed(u, h) || w.InBreach(u)) {
			return false
		}
	}
	return true
}

func (w walker) lawful() bool { return w.Excess() == 0 && w.formsHold() }

// exact reports whether the forms must also allow all that Check does.
func (w walker) exact() bool { return !w.Lenient() || !w.Problem.Running() }

func (w walker) judgeDefinitions() error {
	pl, pristine := w.placement(), w.placement()
	found := w.breaches(pl)
	if !reflect.DeepEqual(pl, pristine) || !reflect.DeepEqual(found, w.breaches(pl)) {
		return errors.New("the method Check changes the placement, or gives two answers for it")
	}
	for _, breach := range found {
		if slices.ContainsFunc(breach.VMs, func(vm problem.VMID) bool { return pl.Host[vm] == problem.NoHost }) {
			return fmt.Errorf("a VM with no host takes part in a breach: %s", breach.Message)
		}
	}
	for _, goal := range w.Problem.ActiveGoals() {
		value := goal.Value(w.Problem, pl)
		if !reflect.DeepEqual(pl, pristine) || !near(value, goal.Value(w.Problem, pl)) {
			return fmt.Errorf("goal %s: Value changes the placement, gives two answers for it, or is not finite", goal.Name())
		}
	}
	return nil
}

func (w walker) judgeForms() error {
	found := w.breaches(w.placement())
	switch lawful := w.lawful(); {
	case lawful && len(found) > 0:
		return fmt.Errorf("the forms allow what Check forbids: %s", found[0].Message)
	case !lawful && len(found) == 0 && w.exact():
		return fmt.Errorf("the forms forbid what Check allows (the trackers' value is %d)", w.Excess())
	}
	fresh := problem.NewState(w.Model)
	if fresh.Assign(w.Assignment()); fresh.Excess() != w.Excess() {
		return fmt.Errorf("the deltas add up to %d along the walk, but to %d straight to the same placement", w.Excess(), fresh.Excess())
	}
	var amount int64
	for _, breach := range found {
		amount += max(breach.Amount, 1)
	}
	if w.tracksAmounts() && w.formsHold() && amount != w.Excess() {
		return fmt.Errorf("the deltas add up to %d, but the amounts that Check finds to %d", w.Excess(), amount)
	}
	return nil
}

// tracksAmounts reports whether the trackers count as Check does. That of a rule with no Bind weighs
// new breaches more, and that of a rule with a gate need only be zero at the same placements.
func (w walker) tracksAmounts() bool {
	for range w.Gates {
		return false
	}
	return !slices.ContainsFunc(w.Problem.Rules, func(rule problem.Rule) bool {
		_, bound := rule.(problem.RuleBinder)
		return !bound
	})
}

// judgeUnits parts VMs that the forms tie to one host, which no move of a state can.
func (w walker) judgeUnits() error {
	u := problem.Unit(w.random.IntN(w.Units()))
	members, h := w.Members(u), w.Host(u)
	if len(members) == 1 || h == problem.NoHost || w.Hosts() == 1 {
		return nil
	}
	hosts := w.placement().Host
	hosts[members[w.random.IntN(len(members))]] = (h + 1) % problem.HostID(w.Hosts())
	if len(w.breaches(w.Problem.Place(hosts))) == 0 {
		return fmt.Errorf("the forms forbid what Check allows: they keep %s on one host", w.name(u))
	}
	return nil
}

// judgeAdmission holds what the forms said of a move, from a lawful placement, against where it led.
func (w walker) judgeAdmission(m move, admitted bool) error {
	found := w.breaches(w.placement())
	switch {
	case admitted && len(found) > 0:
		return fmt.Errorf("the forms admit a move that Check forbids: %s", found[0].Message)
	// A state may refuse a swap of two gathered units, which no solver needs.
	case !admitted && len(found) == 0 && m.v == problem.NoUnit && w.exact():
		return errors.New("the forms refuse a move that Check allows")
	}
	return nil
}

func (w walker) judgeScores() error {
	// A state counts a running VM as moved as soon as it leaves its host.
	var lifted int64
	for u, h := range w.Assignment() {
		if h == problem.NoHost {
			lifted += int64(w.Moves(problem.Unit(u), h))
		}
	}
	pl := w.placement()
	for g, goal := range w.Problem.ActiveGoals() {
		if _, bound := goal.(problem.GoalBinder); !bound {
			continue
		}
		form := w.Goals[g]
		score := w.Score(g) - form.Move*lifted
		scored, value := float64(score)*form.Unit, goal.Value(w.Problem, pl)
		switch {
		case !near(scored, value):
			return fmt.Errorf("goal %s: its form scores %g, but Value gives %g", goal.Name(), scored, value)
		case !form.Signed && score < 0:
			return fmt.Errorf("goal %s: the score %d is negative, but the form is not Signed", goal.Name(), score)
		case !form.Signed && score < form.Floor && w.Unplaced() == 0 && w.lawful() && w.withinCapacity():
			return fmt.Errorf("goal %s: the score %d is below the form's Floor of %d", goal.Name(), score, form.Floor)
		}
	}
	return nil
}

func (w walker) withinCapacity() bool {
	for h := range problem.HostID(w.Hosts()) {
		if slices.ContainsFunc(w.Free(h), func(free int64) bool { return free < 0 }) {
			return false
		}
	}
	return true
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-6*max(1, min(math.Abs(a), math.Abs(b))) }
