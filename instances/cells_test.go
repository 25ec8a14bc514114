package instances_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/problem"
)

func TestCellsRulesAndGoalsOfAProblemFile(t *testing.T) {
	p := sample(t, "testdata/cells.yaml")
	const disk, cpu, memory = 0, 1, 2
	numa, cards := p.Hosts[0], p.Hosts[2]
	assert.Equal(t, []int64{100, 16, 48 << 30, 0}, numa.Capacity)
	assert.Equal(t, []int64{0, 12, 48 << 30, 0}, numa.SoftCapacity)
	assert.Equal(t, []int64{0, 8, 16 << 30, 0}, numa.Cells[1])
	assert.Equal(t, []int64{50, 32, 64 << 30, 40}, cards.Capacity, "the shape counts gpu in tenths")
	assert.Equal(t, []problem.CellSet{0b11, 0b10, 0b10, 0, 0}, p.CurrentCells)
	assert.Equal(t, problem.VM{Name: "wide", Demand: []int64{0, 6, 8 << 30, 0}, Cells: 2, MoveCost: 2.5}, p.VMs[0])
	web := []problem.VMID{1, 2}
	assert.Equal(t, []problem.Rule{
		problem.Spread{Label: "web", VMs: web, Min: 2, Per: "zone"},
		problem.Depends{Label: "web on wide", VMs: web, Others: []problem.VMID{0}, Per: "zone"},
		problem.Transient{Label: "disk", Resource: disk},
	}, p.Rules)
	assert.Equal(t, []problem.Goal{
		&problem.Fragments{Shape: []int64{0, 1, 0, 5}, Cells: 2, Of: "cpu"},
		&problem.Weighted{Label: "total", Terms: []problem.WeightedGoal{
			{Goal: problem.Overuse{Resource: cpu}, Weight: 10},
			{Goal: problem.Imbalance{Resource: cpu, Other: memory, Ratio: 4 << 30}, Weight: 1e-9},
			{Goal: &problem.RouteCost{Per: "zone", Domains: []string{"a", "b"}, Costs: [][]float64{{0, 5}, {7, 0}}}, Weight: 1},
			{Goal: &problem.GroupMoves{Groups: [][]problem.VMID{web, {0, 4}}}, Weight: 1},
			{Goal: problem.Hosts, Weight: 3},
			{Goal: problem.MoveCost, Weight: 1},
		}},
		problem.Moves,
	}, p.Goals)
}

const divided = "hosts: [{name: h, cells: {count: 2, capacity: {cpu: 4}}, capacity: {memory: 8Gi}}, {name: whole, capacity: {cpu: 4}}]\nvms:\n"

func TestRunningVMsThatNameNoCellsGetSomeWithANote(t *testing.T) {
	instance, err := load(divided + "- {name: a, demand: {cpu: 3}, host: h}\n- {name: b, demand: {cpu: 3}, host: h, host_cells: [0]}")
	require.NoError(t, err)
	assert.Equal(t, []problem.CellSet{0b10, 0b01}, instance.Problem.CurrentCells)
	require.Len(t, instance.Notes, 1)
	assert.Contains(t, instance.Notes[0], "vms[0]: the running VMs that have no host_cells, 1 in all")
}

func TestCellsAndGoalsThatMakeNoSense(t *testing.T) {
	for text, message := range map[string]string{
		"hosts: [{name: h, capacity: {cpu: 9}, cells: [{cpu: 4}, {cpu: 4}]}]\nvms: []": "capacity: the capacity of cpu is 9, but the cells have 8",
		"hosts: [{name: h, capacity: {cpu: 7}, cells: [{cpu: 4}, {cpu: 4}]}]\nvms: []": "the capacity of cpu is 7",
		"hosts: [{name: h, capacity: {cpu: 8}, cells: 2}]\nvms: []":                    "{count: 8, capacity: {gpu: 1}}",
		"hosts: [{name: h, cells: []}]\nvms: []":                                       "capacity is missing",

		divided + "- {name: a, demand: {cpu: 1}, host: h, host_cells: 2}":                 `its cells are 0 to 1`,
		divided + "- {name: a, demand: {cpu: 1}, host: whole, host_cells: 0}":             `"whole" has no cells`,
		divided + "- {name: a, demand: {cpu: 1}, host: h, cells: 3}":                      `spreads over 3 cells, but "h" has 2`,
		divided + "- {name: a, demand: {cpu: 1}, host: h, cells: 2, host_cells: 0}":       "cells is 2, but host_cells lists 1",
		divided + "- {name: a, demand: {memory: 1Gi}, host: h, host_cells: 0}":            "asks for nothing that the cells",
		fleet + "goals: {kind: fragments, shape: {cpus: 1}}":                              `unknown resource "cpus"; did you mean "cpu"?`,
		fleet + "goals: {kind: weighted, name: Cost, terms: moves}":                       "is a built-in goal",
		fleet + "goals: {kind: imbalance, resource: cpu, other: memory, ratio: 4}":        "is ambiguous",
		fleet + "goals: {kind: route_cost, domains: [big], costs: [[0, 1]]}":              "costs[0]: expected 1 costs",
		fleet + "goals: {kind: group_moves, groups: [web, web-2]}":                        `"web-2" is in an earlier group`,
		fleet + "goals: [{kind: overuse, resource: cpu}, {kind: overuse, resource: cpu}]": "put them in one weighted sum",
		fleet + "rules: [{kind: spread, vms: web, min: 3}]":                               "only 2 VMs",
	} {
		_, err := load(text)
		assert.ErrorContains(t, err, message)
	}
}

func TestHostTypesAreNotComparedByTotalsAcrossCells(t *testing.T) {
	instance, err := load(`
host_types:
  - {name: small-cards, price: 1, cells: {count: 4, capacity: {gpu: 1}}}
  - {name: large-card, price: 2, cells: [{gpu: 2}]}
vms: [{name: job, count: 9, demand: {gpu: 1.5}}]`)
	require.NoError(t, err)
	large := 0
	for _, host := range instance.Problem.Hosts {
		if host.Offer == "large-card" {
			large++
			assert.Equal(t, [][]int64{{20}}, host.Cells)
		}
	}
	assert.GreaterOrEqual(t, large, 9)
}
