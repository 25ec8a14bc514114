package runbook_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/internal/runbook"
	"github.com/stowage-solver/stowage/problem"
)

func TestCellsAreRefused(t *testing.T) {
	p := &problem.Problem{Platform: export.Proxmox, Hosts: []problem.Host{{Cells: [][]int64{{1}, {1}}}}}
	require.ErrorContains(t, runbook.Supports(p), "cannot pin VMs to the cells")
}
