package exact_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/exact"
	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers/solvertest"
)

// cards has hosts with four cards of 100, and a VM for each share.
func cards(hosts int, shares ...int64) *problem.Problem {
	p := &problem.Problem{Resources: []problem.Resource{{Name: "gpus"}}}
	for h := range hosts {
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("h", h), Capacity: []int64{400}, Cells: slices.Repeat([][]int64{{100}}, 4)})
	}
	for i, share := range shares {
		p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint("v", i), Demand: []int64{share}})
	}
	return p
}

func compile(t *testing.T, p *problem.Problem) *problem.Model {
	m, err := problem.Compile(p)
	require.NoError(t, err)
	return m
}

func TestProvesThatCardsAreTooFew(t *testing.T) {
	p := cards(2, slices.Repeat([]int64{60}, 10)...)
	assert.Equal(t, "the VMs need at least 10 cards, as no share of gpus can be split between two, and the hosts open to them have 8: "+
		"at least 2 VMs must be left out", exact.NewProver(compile(t, p)).Impossible())

	p = cards(3, slices.Repeat([]int64{60}, 6)...)
	p.Rules = []problem.Rule{problem.Only{VMs: []problem.VMID{1, 2, 3, 4, 5}, On: problem.Selector{Hosts: []problem.HostID{2}}}}
	assert.Contains(t, exact.NewProver(compile(t, p)).Impossible(), "v1 and the VMs limited to the same hosts need at least 5 cards")
}

func TestCardsBoundTheHosts(t *testing.T) {
	m := compile(t, cards(5, slices.Repeat([]int64{55}, 14)...))
	assert.Equal(t, 4.0, heuristics.Answer(t.Context(), m, heuristics.FFD).Bounds[0], "their sum would fit on two")
}

func TestSurplusIsTheVMThatTakesTheMostCards(t *testing.T) {
	p := cards(2, 60, 60, 60, 400, 60, 60, 60, 60)
	p.VMs[3].Cells = 4
	assert.Equal(t, exact.Surplus{Units: []problem.Unit{3}, Fewest: 1}, exact.NewProver(compile(t, p)).Surplus(t.Context()))
}

func TestSurplusNeverClaimsMoreThanBruteForceLeavesOut(t *testing.T) {
	claims := 0
	for seed := range uint64(1000) {
		p := solvertest.RandomProblem(solvertest.CellSeeds + seed)
		if fewest := exact.NewProver(compile(t, p)).Surplus(t.Context()).Fewest; fewest > 0 {
			claims++
			if _, best := solvertest.BruteForce(p); best.OldBreaches == 0 {
				require.GreaterOrEqual(t, best.Unplaced, fewest, seed)
			}
		}
	}
	assert.Greater(t, claims, 20)
}
