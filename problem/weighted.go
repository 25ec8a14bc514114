package problem

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// Weighted is the goal that sums other goals, each times a weight. Where a list of goals ranks them,
// a sum trades them off.
type Weighted struct {
	// Label is the goal's name. Empty means "weighted".
	Label string
	Terms []WeightedGoal
}

// WeightedGoal is one term of a [Weighted] sum.
type WeightedGoal struct {
	Goal   Goal
	Weight float64
}

// Name implements [Goal].
func (w *Weighted) Name() string { return cmp.Or(w.Label, "weighted") }

// Validate implements [Validator].
func (w *Weighted) Validate(p *Problem) error {
	if len(w.Terms) == 0 {
		return errors.New("it sums no goals")
	}
	for i, term := range w.Terms {
		if _, nested := term.Goal.(*Weighted); nested || term.Goal == nil {
			return fmt.Errorf("term %d must be a goal, and not a sum itself", i+1)
		}
		if !inRange(term.Weight) {
			return outOfRange("the weight of "+term.Goal.Name(), term.Weight)
		}
		if validator, ok := term.Goal.(Validator); ok {
			if err := validator.Validate(p); err != nil {
				return fmt.Errorf("%s: %w", term.Goal.Name(), err)
			}
		}
	}
	return nil
}

// Value implements [Goal].
func (w *Weighted) Value(p *Problem, pl Placement) float64 {
	sum := 0.0
	for _, term := range w.Terms {
		sum += term.Weight * term.Goal.Value(p, pl)
	}
	return sum
}

// Bind implements [GoalBinder].
func (w *Weighted) Bind(p *Problem) GoalForm {
	var forms []GoalForm
	// worth is what one point of each term's score adds to the value.
	var worth []float64
	var total, rounding float64
	for _, term := range w.Terms {
		if term.Weight == 0 {
			continue
		}
		form := bindGoal(p, term.Goal)
		if form.Peak {
			form = peakAsTracker(p)
		}
		forms, worth = append(forms, form), append(worth, term.Weight*form.Unit)
		total += term.Weight * form.Unit * form.most(p)
		rounding += term.Weight * form.Rounding
	}
	sum := formSum{problem: p, GoalForm: GoalForm{Rounding: rounding}}
	sum.Unit, sum.exact = unitOfMultiples(total, worth...)
	for i := range forms {
		sum.add(&forms[i], worth[i]/sum.Unit)
	}
	return sum.form()
}

// most returns a score that the form does not exceed, or a guess where it does not say.
func (f *GoalForm) most(p *Problem) float64 {
	most := float64(f.Move+f.Swing) * float64(len(p.VMs))
	for _, score := range slices.Concat(f.On, f.Usage) {
		most += float64(score)
	}
	for _, hinge := range f.Hinges {
		_, top := hinge.span(p)
		most += top
	}
	if f.Spare != nil {
		most += float64(f.Spare.Most)
	}
	if f.Load != nil || f.Track != nil && f.Swing == 0 {
		most += cmp.Or(f.reach, min(1e14, 1e9/f.Unit))
	}
	return most
}

// formSum adds up the forms of a weighted sum's terms.
type formSum struct {
	GoalForm
	problem  *Problem
	trackers []func() scaledTracker
	rows     []func(Program) Sum
	// Some term has a tracker with no Swing, or a part with no rows.
	unbounded, nonlinear bool
	// exact says that each point of each term is a whole number of the sum's.
	exact bool
}

func (s *formSum) add(f *GoalForm, factor float64) {
	scale := func(score int64) int64 { return int64(math.Round(factor * float64(score))) }
	addTo := func(sum, scores []int64) []int64 {
		if sum == nil && scores != nil {
			sum = make([]int64, len(scores))
		}
		for h, score := range scores {
			sum[h] += scale(score)
		}
		return sum
	}
	s.On, s.Move, s.Signed = addTo(s.On, f.On), s.Move+scale(f.Move), s.Signed || f.Signed
	s.Floor += floorOf(factor*float64(f.Floor), s.exact, len(s.problem.Hosts)+len(s.problem.VMs))
	if !s.exact {
		s.addRounding(f, factor)
	}
	load := f.Load
	if f.Usage != nil && (s.Usage == nil || s.UsageOf == f.UsageOf) {
		s.Usage, s.UsageOf = addTo(s.Usage, f.Usage), f.UsageOf
	} else if f.Usage != nil {
		s.nonlinear = true
		load = func(h HostID, free []int64) int64 { return f.loadScore(s.problem, h, free) }
	}
	if earlier := s.Load; load != nil {
		s.Load = func(h HostID, free []int64) int64 {
			if earlier == nil {
				return scale(load(h, free))
			}
			return earlier(h, free) + scale(load(h, free))
		}
	}
	if f.Spare != nil {
		s.Spare = s.Spare.plus(f.Spare, factor)
	}
	for _, hinge := range f.Hinges {
		s.Hinges = append(s.Hinges, hinge.Times(factor))
	}
	if f.Track != nil {
		s.trackers = append(s.trackers, func() scaledTracker { return newScaledTracker(f.Track(), factor) })
		s.Swing, s.unbounded = s.Swing+int64(math.Ceil(factor*float64(f.Swing))), s.unbounded || f.Swing == 0
	}
	if f.Linear == nil {
		s.nonlinear = s.nonlinear || f.Intricate()
		return
	}
	s.rows = append(s.rows, func(program Program) (score Sum) {
		score.Add(factor, f.Linear.Write(program))
		return score
	})
}

// addRounding allows for the parts of a term that add rounds.
func (s *formSum) addRounding(f *GoalForm, factor float64) {
	s.points(factor*float64(f.Move)*s.Unit, len(s.problem.VMs))
	for _, score := range slices.Concat(f.On, f.Usage) {
		s.points(factor*float64(score)*s.Unit, 1)
	}
	byHost := len(f.Hinges)
	if f.Usage != nil {
		byHost++
		s.roundsEach(usageNoise)
	}
	if f.Load != nil {
		byHost++
	}
	if f.Spare != nil {
		byHost++
		s.Rounding += (spareFactor(factor) - factor) * float64(f.Spare.Most) * s.Unit
	}
	s.roundsEach(byHost*len(s.problem.Hosts) + 1)
}

func (s *formSum) form() GoalForm {
	if s.unbounded {
		s.Swing = 0
	}
	if len(s.trackers) > 0 {
		s.Track = func() Tracker {
			all := make(trackerSum, len(s.trackers))
			for i, start := range s.trackers {
				all[i] = start()
			}
			return all
		}
	}
	if len(s.rows) > 0 && !s.nonlinear {
		s.Linear = &LinearGoal{Write: func(program Program) (score Sum) {
			for _, write := range s.rows {
				score.Add(1, write(program))
			}
			return score
		}}
	}
	return s.GoalForm
}

// scaledTracker multiplies a tracker's value. Unless the factor is whole it rounds the product
// rather than each change, so that no error builds up.
type scaledTracker struct {
	Tracker
	factor float64
	// whole is the factor if that is a whole number. value is kept only if it is not.
	whole, value int64
}

func newScaledTracker(t Tracker, factor float64) scaledTracker {
	scaled := scaledTracker{Tracker: t, factor: factor}
	if factor == math.Trunc(factor) {
		scaled.whole = int64(factor)
	}
	return scaled
}

type trackerSum []scaledTracker

func (all trackerSum) Delta(vm VMID, from, to HostID) int64 {
	var sum int64
	for i := range all {
		t := &all[i]
		if delta := t.Delta(vm, from, to); t.whole != 0 {
			sum += t.whole * delta
		} else {
			sum += int64(t.factor*float64(t.value+delta)) - int64(t.factor*float64(t.value))
		}
	}
	return sum
}

func (all trackerSum) Apply(vm VMID, from, to HostID) {
	for i := range all {
		t := &all[i]
		if t.whole == 0 {
			t.value += t.Delta(vm, from, to)
		}
		t.Apply(vm, from, to)
	}
}

// Suggest asks one of the terms, drawn at random.
func (all trackerSum) Suggest(vm VMID, random uint64) HostID {
	if guide, ok := all[random%uint64(len(all))].Tracker.(Guide); ok {
		return guide.Suggest(vm, random/uint64(len(all)))
	}
	return NoHost
}
