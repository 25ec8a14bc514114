package placing

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/stowage-solver/stowage/genetic"
	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
)

// Operators are what is particular to an algorithm. Each leaves the child's placement in the workshop, which it must
// load or clear first, and returns whatever else the child inherits.
type Operators[Genes any] interface {
	Create(w *Workshop, index int) Genes
	Breed(w *Workshop, a, b *Member[Genes]) Genes
}

// Member is a judged placement.
type Member[Genes any] struct {
	Genes Genes
	// Hosts is the assignment of units.
	Hosts []problem.HostID
	// Fills has [Workshop.Fill] of each unit's host.
	Fills []float32
	merit
}

// invalid is the breach of a placement that may not be given as an answer.
const invalid = math.MaxFloat64

type merit struct {
	// breach counts old breaches that are left, and then unplaced VMs.
	breach   float64
	breached bool
	unplaced int
	scores   []int64
	// guide breaks ties in the goal aimed at, towards placements from which it is easier to improve.
	guide float64
}

func (a merit) compare(b merit) int {
	return cmp.Or(cmp.Compare(a.breach, b.breach), slices.Compare(a.scores, b.scores))
}

// judge returns the merit of the placement in the workshop. If no plan reaches that, it also returns how far one gets.
func (w *Workshop) judge() (merit, *plan.Stuck) {
	m := merit{breach: float64(w.Unplaced()), unplaced: w.Unplaced()}
	for g := range w.Goals {
		m.scores = append(m.scores, w.Score(g))
	}
	if !w.Running && !w.Tracked() {
		return m, nil
	}
	placement := w.Snapshot()
	verdict, err := problem.Check(w.Problem, placement)
	stranded := slices.ContainsFunc(verdict.Unplaced, func(vm problem.VMID) bool { return w.Problem.Home(vm) != problem.NoHost })
	valid := err == nil && !stranded && len(verdict.NewBreaches()) == 0
	if valid && w.Problem.Plannable() {
		_, err = plan.Reachable(w.Model, placement)
	}
	m.breached = len(verdict.Violations) > 0
	m.breach += float64(len(verdict.Violations)) * float64(len(w.Problem.VMs)+1)
	if !valid || err != nil {
		m.breach = invalid
	}
	stuck, _ := errors.AsType[*plan.Stuck](err)
	return m, stuck
}

// judgeReachable is judge, once the placement is cut back to what a plan reaches. Among thousands of moves a few nearly
// always wait for each other, and the rest are worth keeping.
func (w *Workshop) judgeReachable() merit {
	if w.Running && w.Context.Err() != nil {
		// The child is likely to be unfinished, and judging it is slow.
		return merit{breach: invalid, scores: make([]int64, len(w.Goals))}
	}
	m, stuck := w.judge()
	if stuck == nil {
		return m
	}
	reached := make([]problem.HostID, w.Units())
	for u := range reached {
		reached[u] = stuck.Reached[w.Members(problem.Unit(u))[0]]
	}
	w.Load(reached)
	m, _ = w.judge()
	return m
}

// everyGoal is the stage in which all goals count alike.
const everyGoal = -1

// breeder runs an algorithm's operators for one stage.
type breeder[Genes any] struct {
	Operators[Genes]
	w *Workshop
	// stage is the goal to improve, or everyGoal.
	stage int
	// seeds are the first members of the first population.
	seeds []*Member[Genes]
}

func (b breeder[Genes]) Create(index int, random *rand.Rand) *Member[Genes] {
	b.begin(random)
	if index < len(b.seeds) {
		b.w.Load(b.seeds[index].Hosts)
		return b.finish(b.seeds[index].Genes)
	}
	return b.finish(b.Operators.Create(b.w, index))
}

func (b breeder[Genes]) Breed(mother, father *Member[Genes], random *rand.Rand) *Member[Genes] {
	b.begin(random)
	return b.finish(b.Operators.Breed(b.w, mother, father))
}

func (b breeder[Genes]) Evaluate(m *Member[Genes]) genetic.Fitness {
	objectives := make([]float64, 0, len(m.scores)+1)
	for g, score := range m.scores {
		if b.stage == everyGoal && g >= len(b.w.Problem.ActiveGoals()) {
			break
		}
		objectives = append(objectives, float64(score))
		if g == b.stage {
			objectives = append(objectives, m.guide)
		}
	}
	return genetic.Fitness{Objectives: objectives, Breach: m.breach}
}

func (b breeder[Genes]) begin(random *rand.Rand) {
	w := b.w
	w.Random, w.Aim, w.lead = random, b.stage, 0
	if b.stage == everyGoal {
		w.Aim = random.IntN(len(w.Goals))
	}
	// Earlier goals must not get worse, but a greedy choice that always puts them first never trades a tie in them.
	if b.stage == everyGoal || random.IntN(2) == 0 {
		w.lead = w.Aim
	}
}

// finish records the child. Where the goal charges for hosts its guide is Falkenauer's sum of squared fills, which
// favours a few full hosts over many half full. For a peak it favours even hosts.
func (b breeder[Genes]) finish(genes Genes) *Member[Genes] {
	w := b.w
	m := &Member[Genes]{Genes: genes, Fills: make([]float32, w.Units()), merit: w.judgeReachable()}
	m.Hosts = slices.Clone(w.Assignment())
	form := &w.Goals[w.Aim]
	for _, h := range w.Used() {
		fill := w.Fill(h)
		for _, u := range w.Residents(h) {
			m.Fills[u] = float32(fill)
		}
		if form.Peak {
			m.guide += math.Pow(w.Peak(h, nil), 8)
		} else if form.On != nil {
			m.guide -= fill * fill
		}
	}
	// The same hosts in another order must tie.
	m.guide = math.Round(m.guide * 1e9)
	return m
}

// distinctFirst ranks lexicographically, but puts copies of a fitness last, so that one member cannot take over.
func distinctFirst(all []genetic.Fitness, keep int) []int {
	var distinct, copies []int
	for _, i := range genetic.Lexicographic(all, len(all)) {
		if n := len(distinct); n > 0 && all[distinct[n-1]].Breach == all[i].Breach &&
			slices.Equal(all[distinct[n-1]].Objectives, all[i].Objectives) {
			copies = append(copies, i)
		} else {
			distinct = append(distinct, i)
		}
	}
	return append(distinct, copies...)[:min(keep, len(all))]
}
