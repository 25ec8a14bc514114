package mip

import (
	"fmt"
	"math"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// fewestUnplaced stands for the aim that comes before the goals, which are numbered from 0.
const fewestUnplaced = -1

// refuseNonlinear names the first rule or goal that states no rows. Nor do cells.
func refuseNonlinear(m *problem.Model) error {
	if err := solvers.RefuseCells(Solver{}, m); err != nil {
		return err
	}
	const format = "%w: the %s %s states no linear rows, so an integer program cannot hold it: use the solver auto"
	for rule, stated := range m.LinearRules {
		if len(stated) == 0 {
			return fmt.Errorf(format, solvers.ErrInvalid, "rule", m.Problem.Rules[rule].Name())
		}
	}
	for g, goal := range m.Problem.ActiveGoals() {
		if form := &m.Goals[g]; form.Linear == nil && form.Intricate() {
			return fmt.Errorf(format, solvers.ErrInvalid, "goal", goal.Name())
		}
	}
	return nil
}

// score states a goal in points of its score, or the number of VMs left out.
func (a *assignment) score(g int) (sum problem.Sum) {
	if g == fewestUnplaced {
		for vm := range a.model.Problem.VMs {
			sum.Add(1, a.Unplaced(problem.VMID(vm)))
		}
		return sum
	}
	form := &a.model.Goals[g]
	if form.Peak {
		return a.peak()
	}
	for _, h := range a.hosts {
		if form.On != nil {
			sum.Add(float64(form.On[h]), a.isOn(h))
		}
		if form.Usage != nil {
			sum.Add(float64(form.Usage[h]), a.shareUsed(h, form.UsageOf))
		}
	}
	if form.Move != 0 {
		sum.Add(float64(form.Move), a.moves())
	}
	if form.Linear != nil {
		sum.Add(1, form.Linear.Write(a))
	}
	return sum
}

// shareUsed is how much of a resource a host uses, its overhead included, out of 1.
func (a *assignment) shareUsed(h problem.HostID, resource int) (share problem.Sum) {
	if capacity := a.model.Problem.Hosts[h].Capacity[resource]; capacity > 0 {
		share.Add(1/float64(capacity), a.load(h, resource))
		share.Add(float64(capacity-a.model.Room(h)[resource])/float64(capacity), a.isOn(h))
	}
	return share
}

func (a *assignment) peak() (peak problem.Sum) {
	var shares []problem.Sum
	for _, h := range a.hosts {
		for r := range a.model.Width() {
			shares = append(shares, a.shareUsed(h, r))
		}
	}
	peak.Add(problem.FullShare, a.Max(shares...))
	return peak
}

func (a *assignment) moves() (moves problem.Sum) {
	for u := range problem.Unit(a.model.Units()) {
		if home := a.model.Home(u); home != problem.NoHost {
			vms := a.model.Members(u)
			moves.Add(float64(len(vms)), constantSum(1))
			moves.Add(-float64(len(vms)), a.At(vms[0], home))
		}
	}
	return moves
}

// holdGoal keeps a goal at least as good as it is at the start.
func (a *assignment) holdGoal(g int) {
	sum := tidy(a.score(g))
	reached := a.atStart(sum)
	a.limitRow(sum, reached+1e-10*math.Abs(reached))
}

// objectiveScale converts the program's objective back to points of score.
type objectiveScale struct {
	unit, constant float64
	whole          bool
}

func (a *assignment) minimise(score problem.Sum) objectiveScale {
	sum := tidy(score)
	terms, unit, whole := a.scaled(sum.terms)
	a.setObjective(terms, 0)
	return objectiveScale{unit, sum.constant, whole}
}

// objectiveTolerance is the error, as a share, that HiGHS's objective and bound are taken to have.
const objectiveTolerance = 1e-6

// bound returns the score that a run shows no answer to go below. reached is that of the best one known.
func (s objectiveScale) bound(run outcome, reached int64) float64 {
	if math.IsInf(run.bound, 0) {
		return math.Inf(-1)
	}
	margin, score := objectiveTolerance*max(1, math.Abs(run.bound)), float64(reached)
	bound := (run.bound-margin)*s.unit + s.constant
	switch {
	case s.whole:
		bound = math.Ceil(run.bound-min(0.5, max(margin, 1e-4)))*s.unit + s.constant
	case run.status == optimal && math.Abs(run.bound*s.unit+s.constant-score) <= margin*s.unit:
		return score
	}
	if bound > score {
		// A checked answer disproves it.
		return math.Inf(-1)
	}
	return bound
}
