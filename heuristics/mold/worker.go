package mold

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// worker searches from one start, on one goroutine.
type worker struct {
	*layout
	ctx    context.Context
	random *rand.Rand
	// natives lists the molded VMs that run on each host now.
	natives [][]problem.Unit
	// scale turns a quantity into a share of the mean host.
	scale     []float64
	mostMoves int
	// stepsLeft ends a run that has no time limit.
	stepsLeft int

	// open lists the hosts that may take load.
	open   []problem.HostID
	isOpen []bool
	// locked marks the hosts that their ordinary VMs alone overload. They are left as they are.
	locked    []bool
	suspects  []problem.HostID
	suspected []bool
	weights   []float64

	nothing, giverSize, takerSize, sum []int64
	// stages are ever better layouts. A plan may not reach the last.
	stages [][]seat
}

func newWorker(ctx context.Context, m *problem.Model, random *rand.Rand) *worker {
	hosts, sized := m.Hosts(), func() []int64 { return make([]int64, m.Width()) }
	w := &worker{
		layout: newLayout(m), ctx: ctx, random: random, natives: make([][]problem.Unit, hosts), mostMoves: math.MaxInt,
		stepsLeft: math.MaxInt, isOpen: make([]bool, hosts), locked: make([]bool, hosts), suspected: make([]bool, hosts),
		weights: slices.Repeat([]float64{1}, hosts*m.Width()), nothing: sized(), giverSize: sized(), takerSize: sized(), sum: sized(),
	}
	if m.Problem.MaxMoves != nil {
		w.mostMoves = *m.Problem.MaxMoves
	}
	for vm := range problem.Unit(m.Units()) {
		if home := m.Home(vm); home != problem.NoHost && w.serviceOf[vm] != ordinary {
			w.natives[home] = append(w.natives[home], vm)
		}
	}
	for r := range m.Width() {
		var room int64
		for h := range problem.HostID(hosts) {
			room += m.Room(h)[r]
		}
		w.scale = append(w.scale, float64(hosts)/float64(max(room, 1)))
	}
	return w
}

func (w *worker) usable(h problem.HostID) bool {
	return w.rules.Problem.Hosts[h].State == problem.Active && !w.locked[h]
}

// openWhere opens the usable hosts that are wanted, and no others.
func (w *worker) openWhere(wanted func(problem.HostID) bool) {
	w.open = w.open[:0]
	for h := range problem.HostID(len(w.isOpen)) {
		if w.isOpen[h] = w.usable(h) && wanted(h); w.isOpen[h] {
			w.open = append(w.open, h)
		}
	}
}

// attempt keeps a change if it succeeds and the overloads that it causes can be relieved.
func (w *worker) attempt(steps int, change func() bool) bool {
	w.commit()
	done := change() && w.relieve(steps)
	if !done {
		w.rollBack()
	}
	clear(w.suspected)
	w.suspects = w.suspects[:0]
	for i := range w.weights {
		w.weights[i] = 1
	}
	return done
}

// attemptAnywhere tries a change on the hosts that are on, and then on all.
func (w *worker) attemptAnywhere(change func() bool) bool {
	for _, wanted := range []func(problem.HostID) bool{w.rules.On, w.usable} {
		if w.openWhere(wanted); w.attempt(2000+20*len(w.open), change) {
			return true
		}
	}
	return false
}

func (w *worker) keepStage() {
	const most = 32
	if len(w.stages) == most {
		w.stages = slices.Delete(w.stages, most/2, most/2+1)
	}
	w.stages = append(w.stages, slices.Clone(w.seats))
}
