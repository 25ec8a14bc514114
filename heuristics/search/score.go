package search

import (
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// score ranks placements, lower first: by old breaches left, their size, VMs unplaced, and then
// each goal.
type score []int64

const (
	breachCount = iota
	breachSize
	unplacedVMs
	firstGoal
)

// settling stands in for a goal's index in the stage that mends breaches and places new VMs.
const settling = -1

func (sc score) breached() bool { return sc[breachCount] > 0 }

func (sc score) goal(g int) int64 { return sc[firstGoal+g] }

// compare ranks two scores up to and including a goal.
func (sc score) compare(other score, goal int) int {
	return slices.Compare(sc[:firstGoal+goal+1], other[:firstGoal+goal+1])
}

// readGoals brings the counts that a state follows up to date. A Peak goal takes a pass over the
// hosts, so it is read only if asked for.
func (sc score) readGoals(s *problem.State, withPeak bool) {
	sc[unplacedVMs] = int64(s.Unplaced())
	for g := range s.Goals {
		if withPeak || !s.Goals[g].Peak {
			sc[firstGoal+g] = s.Score(g)
		}
	}
}

// readBreaches asks the checker for the breaches of a state. It also reports whether all are old.
func (sc score) readBreaches(s *problem.State) ([]problem.Violation, bool) {
	verdict, err := problem.Check(s.Problem, s.Snapshot())
	sc[breachCount], sc[breachSize] = int64(len(verdict.Violations)), 0
	const oneVM = 1 << 20
	for _, breach := range verdict.Violations {
		if breach.Rule != problem.RuleCapacity {
			sc[breachSize] += min(breach.Amount, oneVM) * oneVM
		}
	}
	for h := range problem.HostID(s.Hosts()) {
		for r, free := range s.Free(h) {
			if free < 0 {
				sc[breachSize] += 1 + problem.Share(-free, s.Room(h)[r]-free)/(problem.FullShare/oneVM)
			}
		}
		for cell := range s.CellCount(h) {
			for r, free := range s.CellFree(h, cell) {
				if free < 0 {
					sc[breachSize] += 1 + problem.Share(-free, s.Problem.Hosts[h].Cells[cell][r]-free)/(problem.FullShare/oneVM)
				}
			}
		}
	}
	return verdict.Violations, err == nil && len(verdict.NewBreaches()) == 0
}
