package problemtest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/problem"
)

const (
	rounds        = 8
	stepsForAUnit = 8
	mostSteps     = 500 // in a round
)

// walker is a state, and the source of its moves.
type walker struct {
	*problem.State
	random *rand.Rand
}

// move takes u to a host and v, unless it is NoUnit, the other way.
type move struct {
	u, v     problem.Unit
	from, to problem.HostID
}

// walk starts rounds from no placement and from the current one. Most of them take back each move
// that breaks a rule, to stay where the rules decide; the others wander among broken placements.
func walk(m *problem.Model, seed uint64) error {
	random := rand.New(rand.NewPCG(seed, 1))
	for round := range rounds {
		w := walker{problem.NewState(m), random}
		if round%3 == 1 {
			w.Assign(m.Homes())
		}
		if err := w.judge(); err != nil {
			return fmt.Errorf("%w\nplacement: %s", err, w.describe())
		}
		for range min(stepsForAUnit*m.Units(), mostSteps) {
			next, wasLawful := w.choose(), w.lawful()
			if err := w.step(next); err != nil {
				return fmt.Errorf("%w\nmove: %s\nplacement: %s", err, w.describeMove(next), w.describe())
			}
			if wasLawful && !w.lawful() && round%4 != 3 {
				w.apply(move{u: next.u, v: next.v, from: next.to, to: next.from})
			}
		}
	}
	return nil
}

func (w walker) choose() move {
	u := problem.Unit(w.random.IntN(w.Units()))
	next := move{u: u, v: problem.NoUnit, from: w.Host(u), to: problem.HostID(w.random.IntN(w.Hosts()))}
	if next.to == next.from {
		next.to = problem.NoHost
	} else if residents := w.Residents(next.to); next.from != problem.NoHost && len(residents) > 0 && w.random.IntN(3) == 0 {
		next.v = residents[w.random.IntN(len(residents))]
	}
	return next
}

func (w walker) apply(m move) {
	w.Move(m.u, m.to)
	if m.v != problem.NoUnit {
		w.Move(m.v, m.from)
	}
}

// forecast is what the forms say of a move before it is made.
type forecast struct {
	admitted bool
	deltas   []int64
}

func (w walker) forecast(m move) forecast {
	var f forecast
	if m.v != problem.NoUnit {
		f.admitted = w.AdmitsSwap(m.u, m.v)
	} else if m.to != problem.NoHost {
		f.admitted = w.Admits(m.u, m.to)
	}
	for g := range w.Goals {
		f.deltas = append(f.deltas, w.Delta(g, m.u, m.to, m.v))
	}
	return f
}

func (w walker) step(m move) error {
	w.forecast(w.choose()) // Solvers price many moves that they never make.
	said, again := w.forecast(m), w.forecast(m)
	if said.admitted != again.admitted || !slices.Equal(said.deltas, again.deltas) {
		return errors.New("asked twice about a move, a tracker gives two answers: Delta must change nothing, and Apply must be reversible")
	}
	wasLawful, before := w.lawful(), w.scores()
	w.apply(m)
	if err := w.judge(); err != nil {
		return err
	}
	if wasLawful && m.to != problem.NoHost {
		if err := w.judgeAdmission(m, said.admitted); err != nil {
			return err
		}
	}
	for g, goal := range w.Problem.ActiveGoals() {
		form := w.Goals[g]
		promised, reached := float64(before[g]+said.deltas[g])*form.Unit, float64(w.Score(g))*form.Unit
		if _, bound := goal.(problem.GoalBinder); bound && !form.Peak && !near(promised, reached) {
			return fmt.Errorf("goal %s: Delta promised %g, but the move gives %g", goal.Name(), promised, reached)
		}
	}
	return nil
}

func (w walker) scores() []int64 {
	scores := make([]int64, len(w.Goals))
	for g := range scores {
		scores[g] = w.Score(g)
	}
	return scores
}

func (w walker) placement() problem.Placement { return w.Snapshot() }

func (w walker) name(u problem.Unit) string {
	var names []string
	for _, vm := range w.Members(u) {
		names = append(names, w.Problem.VMs[vm].Name)
	}
	return strings.Join(names, "+")
}

func (w walker) hostName(h problem.HostID) string {
	if h == problem.NoHost {
		return "no host"
	}
	return w.Problem.Hosts[h].Name
}

func (w walker) describe() string {
	var places []string
	for u, h := range w.Assignment() {
		places = append(places, w.name(problem.Unit(u))+" on "+w.hostName(h))
	}
	return strings.Join(places, ", ")
}

func (w walker) describeMove(m move) string {
	text := fmt.Sprintf("%s from %s to %s", w.name(m.u), w.hostName(m.from), w.hostName(m.to))
	if m.v != problem.NoUnit {
		text += ", in exchange for " + w.name(m.v)
	}
	return text
}
