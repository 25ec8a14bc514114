package problem

import (
	"math"
	"slices"
	"strings"
)

// Goal is a quantity to minimise.
//
// These two methods are enough for the search to optimise it, but it must then judge the whole
// placement for each move that it tries. Implement [GoalBinder] to make the goal fast.
type Goal interface {
	// Name is how results refer to the goal.
	Name() string
	// Value judges a whole placement from scratch, and changes nothing. VMs may be unplaced.
	// It may be called from several goroutines at once.
	Value(p *Problem, pl Placement) float64
}

// GoalBinder is a [Goal] that can state itself in a form that solvers work with directly.
type GoalBinder interface {
	Goal
	Bind(p *Problem) GoalForm
}

// GoalForm states a goal as a whole-number score: the sum of the parts that are set, or else Peak.
// No part may be negative, unless Signed is set.
type GoalForm struct {
	// Unit is what one point of score is worth in the goal's value.
	Unit float64
	// Rounding is the most by which the score, times Unit, can differ from the goal's value.
	Rounding float64
	// On is, for each host, the score of leaving it on.
	On []int64
	// Usage is, for each host that is on, the score of using all of the resource UsageOf.
	// It is charged in proportion.
	Usage   []int64
	UsageOf int
	// Load scores a host that is on by what it has free of each resource. It must not keep free.
	Load func(h HostID, free []int64) int64
	// Hinges score every host, on or off, by what it has free. The search prices them faster than Load.
	Hinges []Hinge
	// Spare scores every host, on or off, by the room left on it and in its cells.
	Spare *SpareScore
	// Move is the score of each running VM that ends on another host.
	Move int64
	// Track starts a tracker, whose value is a part of the score.
	Track func() Tracker
	// Swing, if not 0, is the most that one VM's move changes the tracker's value. A [Weighted] sum
	// chooses its unit by it.
	Swing int64
	// Linear restates Load, Hinges, Spare and Track for solvers that build a [Program], which refuse them without it.
	Linear *LinearGoal
	// Peak makes the score the highest share of any resource in use on any host, out of [FullShare].
	Peak bool
	// Floor is a score that no placement of all the VMs goes below.
	Floor int64
	// Signed says that the score may be negative, so that nothing bounds it.
	Signed bool

	// reach, if not 0, is how high the tracker's value may go. It serves where there is no Swing.
	reach float64
}

// Intricate reports whether the score depends on more than which hosts are on, their usage and the
// number of moves.
func (f *GoalForm) Intricate() bool {
	return f.Load != nil || f.Hinges != nil || f.Spare != nil || f.Track != nil
}

// The built-in goals.
var (
	// Hosts is the number of hosts left on.
	Hosts Goal = hostsGoal{}
	// Cost is the summed cost of the hosts left on.
	Cost Goal = costGoal{}
	// Energy is the summed watts of the hosts left on.
	Energy Goal = energyGoal{}
	// Balance is the highest use of any resource on any host, as a share. Ties that remain after
	// all goals go to the more even fleet.
	Balance Goal = balanceGoal{}
	// Traffic is the rate between different hosts, times their [Problem.Distance].
	Traffic Goal = trafficGoal{}
	// Moves is the number of running VMs that end on another host.
	Moves Goal = movesGoal{}
	// MoveCost is the summed [VM.MoveCost] of the running VMs that end on another host.
	MoveCost Goal = moveCostGoal{}
)

// BuiltinGoals returns the goals that problem files and commands can name.
func BuiltinGoals() []Goal { return []Goal{Hosts, Cost, Energy, Balance, Traffic, Moves, MoveCost} }

// GoalNamed returns the built-in goal with that name, in any letter case.
func GoalNamed(name string) (Goal, bool) {
	goals := BuiltinGoals()
	i := slices.IndexFunc(goals, func(goal Goal) bool { return strings.EqualFold(goal.Name(), name) })
	if i < 0 {
		return nil, false
	}
	return goals[i], true
}

// unitFor returns the power of ten in which a score that can reach total keeps the most digits
// while sums of it stay exact as floats.
func unitFor(total float64) float64 {
	if total <= 0 {
		return 1
	}
	return math.Pow10(max(-300, int(math.Ceil(math.Log10(total)))-14))
}

// unitOfMultiples returns the unit for a score that sums multiples of some numbers, up to a total.
// It is 1 if they are whole and that is exact.
func unitOfMultiples(total float64, numbers ...float64) (unit float64, exact bool) {
	if total < 1<<53 && !slices.ContainsFunc(numbers, func(number float64) bool { return number != math.Trunc(number) }) {
		return 1, true
	}
	return unitFor(total), false
}

// points rounds a value that the score counts at most so many times, and adds the error to Rounding.
func (f *GoalForm) points(value float64, times int) int64 {
	points := math.Round(value / f.Unit)
	f.Rounding += float64(times) * math.Abs(value-points*f.Unit)
	return int64(points)
}

// roundsEach adds to Rounding for so many parts of the score that are rounded as it is worked out.
func (f *GoalForm) roundsEach(parts int) { f.Rounding += float64(parts) * f.Unit }
