// Package exact proves what no placement can beat: lower bounds on goals, and that a problem is
// impossible.
package exact

import (
	"math"
	"slices"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// NoBound is the bound on a goal about which nothing is known.
const NoBound = math.MinInt64

// Prover proves bounds for one model. It remembers its work, and is for one goroutine.
type Prover struct {
	model *problem.Model
	// lenient is the model on which bounds rest that allow old breaches, once one is asked for.
	lenient *problem.Model
	// recent holds the relaxations of the latest few questions, the newest last.
	recent []*relaxation

	impossible     string
	impossibleDone bool
}

// NewProver returns a prover for a model.
func NewProver(m *problem.Model) *Prover { return &Prover{model: m.Incautious()} }

// Bound returns a score of goal g below which no answer lies that places the same units as s and
// is as good for the goals before g. The flag says whether s leaves old breaches, in which case
// the answers considered may leave any.
func (p *Prover) Bound(s *problem.State, g int, breached bool) int64 {
	form := &p.model.Goals[g]
	if form.Signed {
		return NoBound
	}
	given := givenBy(s, g)
	x := p.relax(s.Assignment(), breached, given.peak)
	if form.Peak {
		return x.peakBound(given)
	}
	bound := form.Move * int64(x.movesBound(given))
	if form.On != nil {
		bound += x.onBound(g, given)
	}
	if s.Unplaced() > 0 {
		return bound
	}
	return max(bound, form.Floor, p.tradeoffBound(s, g))
}

// tradeoffBound bounds a goal that scores spare room by the limit of moves, and a goal that counts
// moves by what earlier ones have reached. All VMs must be placed.
func (p *Prover) tradeoffBound(s *problem.State, g int) (bound int64) {
	most := len(s.Problem.VMs)
	if limit := s.Problem.MaxMoves; limit != nil {
		most = min(most, *limit)
	}
	for earlier, form := range p.model.Goals[:g+1] {
		switch {
		case form.Spare == nil || form.Spare.Tradeoff == nil || form.Signed:
		case earlier == g:
			bound = max(bound, form.Spare.Tradeoff().Floor(most))
		default:
			bound = max(bound, p.model.Goals[g].Move*int64(form.Spare.Tradeoff().Moves(s.Score(earlier))))
		}
	}
	return bound
}

// Certify returns the answer that s stands for, with its bounds and any proof that the problem is
// impossible. The flag is as for [Prover.Bound].
func (p *Prover) Certify(s *problem.State, breached bool) solvers.Answer {
	answer := solvers.Answer{Placement: s.Snapshot()}
	for h := range answer.Placement.On {
		answer.Placement.On[h] = s.On(problem.HostID(h))
	}
	for g, goal := range s.Problem.ActiveGoals() {
		score, bound := s.Score(g), p.Bound(s, g, breached)
		value := ValueOf(&s.Goals[g], bound)
		if Meets(score, bound) && Meets(bound, score) {
			// The score is rounded, so only the goal itself can give the value that it stands for.
			value = goal.Value(s.Problem, answer.Placement)
		}
		answer.Bounds = append(answer.Bounds, value)
	}
	if breached || s.Unplaced() > 0 {
		answer.Impossible = p.Impossible()
	}
	return answer
}

// ValueOf converts a score or a bound to the goal's own unit.
func ValueOf(form *problem.GoalForm, score int64) float64 {
	switch points := math.Round(1 / form.Unit); {
	case score == NoBound:
		return math.Inf(-1)
	case math.Abs(points*form.Unit-1) < 1e-14 && !form.Peak:
		// Dividing by a power of ten gives 1.2, where multiplying by its inverse may not.
		return float64(score) / points
	}
	return float64(score) * form.Unit
}

// Meets reports whether a score is at its bound, but for the rounding of each host's part.
func Meets(score, bound int64) bool {
	return bound != NoBound && score <= bound+bound/2e9
}

// given is what the goals before one, and the limit of moves, leave open to it.
type given struct {
	peak  int64
	moves int
	// budgets are the earlier goals that charge for hosts, each with the score that it reached.
	budgets []budget
}

type budget struct {
	on    []int64
	score int64
}

func givenBy(s *problem.State, g int) given {
	so := given{peak: problem.FullShare, moves: math.MaxInt}
	if s.Problem.MaxMoves != nil {
		so.moves = *s.Problem.MaxMoves
	}
	for earlier, form := range s.Goals[:g] {
		switch score := s.Score(earlier); {
		case form.Signed:
		case form.Peak:
			so.peak = min(so.peak, score)
		case form.On != nil:
			so.budgets = append(so.budgets, budget{form.On, score})
		case form.Move != 0:
			so.moves = min(so.moves, int(score/form.Move))
		}
	}
	return so
}

// mostOn returns how many of the hosts can be on at once within the budgets.
func (so given) mostOn(hosts []problem.HostID) int {
	most := len(hosts)
	for _, b := range so.budgets {
		left, count := b.score, 0
		for _, cost := range sortedCosts(b.on, hosts) {
			if left -= cost; left < 0 {
				break
			}
			count++
		}
		most = min(most, count)
	}
	return most
}

func sortedCosts(on []int64, hosts []problem.HostID) []int64 {
	costs := make([]int64, len(hosts))
	for i, h := range hosts {
		costs[i] = on[h]
	}
	slices.Sort(costs)
	return costs
}

func sum(numbers []int64) int64 {
	var total int64
	for _, number := range numbers {
		total += number
	}
	return total
}

func ceilDiv(a, b int64) int64 { return (a + b - 1) / b }
