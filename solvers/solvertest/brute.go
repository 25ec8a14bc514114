package solvertest

import (
	"cmp"
	"math"
	"slices"

	"github.com/stowage-solver/stowage/problem"
)

// Rank is how good a placement is. Lower is better, in the order of the fields.
type Rank struct {
	NewBreaches, OldBreaches, Unplaced int
	// Goals has a value for each of the problem's active goals.
	Goals []float64
}

// RankOf judges a placement with [problem.Check] and the goals' own values.
// It panics if the placement is not one of this problem.
func RankOf(p *problem.Problem, pl problem.Placement) Rank {
	verdict, err := problem.Check(p, pl)
	if err != nil {
		panic(err)
	}
	fresh := len(verdict.NewBreaches())
	rank := Rank{NewBreaches: fresh, OldBreaches: len(verdict.Violations) - fresh, Unplaced: len(verdict.Unplaced)}
	for _, goal := range p.ActiveGoals() {
		rank.Goals = append(rank.Goals, goal.Value(p, pl))
	}
	return rank
}

// Complete reports whether every VM that must be is placed, and nothing is broken.
func (r Rank) Complete() bool { return r.NewBreaches+r.OldBreaches+r.Unplaced == 0 }

// Compare is negative if r is the better rank, and zero if they differ by no more than rounding.
func (r Rank) Compare(other Rank) int {
	return cmp.Or(
		cmp.Compare(r.NewBreaches, other.NewBreaches),
		cmp.Compare(r.OldBreaches, other.OldBreaches),
		cmp.Compare(r.Unplaced, other.Unplaced),
		slices.CompareFunc(r.Goals, other.Goals, compareValues),
	)
}

func compareValues(a, b float64) int {
	if math.Abs(a-b) <= 1e-9*(1+min(math.Abs(a), math.Abs(b))) {
		return 0
	}
	return cmp.Compare(a, b)
}

// BruteForce returns a placement of the best rank, by trying them all. It shares no code with any
// solver. Its time grows as the hosts, or their cells, to the power of the VMs.
func BruteForce(p *problem.Problem) (problem.Placement, Rank) {
	best := p.Start()
	bestRank := RankOf(p, best)
	mayLeaveOut := func(vm problem.VMID) bool { return p.Home(vm) == none }
	eachPlacement(p, mayLeaveOut, func(pl problem.Placement, rank Rank) {
		if rank.Compare(bestRank) < 0 {
			best, bestRank = pl.Clone(), rank
		}
	})
	return best, bestRank
}

// eachPlacement visits every placement that keeps the pins. The visitor must not keep the placement.
func eachPlacement(p *problem.Problem, mayLeaveOut func(problem.VMID) bool, visit func(problem.Placement, Rank)) {
	chosen := make(hosts, len(p.VMs))
	var cells []problem.CellSet
	if p.Divided() {
		cells = make([]problem.CellSet, len(p.VMs))
	}
	whole := *p
	whole.Hosts = slices.Clone(p.Hosts)
	for h := range whole.Hosts {
		whole.Hosts[h].Cells = nil
	}
	var choose func(vm problem.VMID)
	choose = func(vm problem.VMID) {
		if int(vm) == len(chosen) {
			pl := whole.Place(chosen)
			pl.Cells = cells
			visit(pl, RankOf(p, pl))
			return
		}
		for host := none; int(host) < len(p.Hosts); host++ {
			if host == none && !mayLeaveOut(vm) || p.VMs[vm].Pinned && host != p.Home(vm) {
				continue
			}
			chosen[vm] = host
			for _, choice := range cellChoices(p, vm, host) {
				if cells != nil {
					cells[vm] = choice
				}
				choose(vm + 1)
			}
		}
	}
	choose(0)
}
