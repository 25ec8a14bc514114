package headroom_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/headroom"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
	"github.com/stowage-solver/stowage/solvers/auto"
)

func TestCheckRefusesAPlacementThatIsNotOfTheProblem(t *testing.T) {
	p := &problem.Problem{
		Resources: problem.Resources("cpu"),
		Hosts:     []problem.Host{{Name: "a", Capacity: []int64{8}, Cells: [][]int64{{4}, {4}}}},
		VMs:       []problem.VM{{Name: "web", Demand: []int64{2}}},
	}
	on, home := []bool{true}, []problem.HostID{0}
	for name, pl := range map[string]problem.Placement{
		"empty":          {},
		"no such host":   {Host: []problem.HostID{7}, On: on},
		"too many cells": {Host: home, On: on, Cells: make([]problem.CellSet, 2)},
		"no such VM":     {Host: home, On: on, Size: map[problem.VMID][]int64{3: {1}}},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := headroom.Check(t.Context(), p, pl, headroom.Need{Spare: 1})
			assert.ErrorIs(t, err, solvers.ErrInvalid)
		})
	}
}

func TestNoVMsNeedNoSpare(t *testing.T) {
	p := &problem.Problem{Resources: problem.Resources("cpu"), Hosts: []problem.Host{{Name: "a", Capacity: []int64{8}}}}
	result, err := solvers.Solve(t.Context(), headroom.With(auto.Solver{}, headroom.Need{Spare: headroom.MaxSpare}), p, solvers.Options{})
	require.NoError(t, err)
	assert.Zero(t, result.Goals[0].Value)
}
