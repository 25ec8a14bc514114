package openb_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/instances"
	"github.com/stowage-solver/stowage/problem"
)

const (
	nodes = "sn,cpu_milli,memory_mib,gpu,model\nbare,32000,1024,0,\ntwo,64000,2048,2,T4\nfour,96000,4096,4,V100\n"
	short = "name,cpu_milli,memory_mib,num_gpu,gpu_milli\n"
	pods  = "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos\n" +
		"part,500,16,1,460,V100|T4|T4,LS\nwhole,8000,64,4,1000,V100,BE\nnone,1000,8,0,0,,LS\nsame,500,16,1,1000,t4|V100,LS\n"
)

// load reads a folder that has the texts as files, in order.
func load(t *testing.T, texts ...string) (*instances.Instance, error) {
	folder := t.TempDir()
	for i, text := range texts {
		require.NoError(t, os.WriteFile(filepath.Join(folder, strconv.Itoa(i)), []byte(text), 0o600))
	}
	return instances.Load(nil, folder)
}

func TestCardsAreCells(t *testing.T) {
	instance, err := load(t, nodes, pods)
	require.NoError(t, err)
	p := instance.Problem
	assert.Equal(t, problem.Host{Name: "bare", Capacity: []int64{32000, 1 << 30, 0}, Cost: 1}, p.Hosts[0])
	assert.Equal(t, [][]int64{{0, 0, 1000}, {0, 0, 1000}}, p.Hosts[1].Cells)
	assert.Equal(t, problem.VM{Name: "part", Demand: []int64{500, 16 << 20, 460}, MoveCost: 1}, p.VMs[0])
	assert.Equal(t, problem.VM{Name: "whole", Demand: []int64{8000, 64 << 20, 4000}, Cells: 4, MoveCost: 1}, p.VMs[1])
	assert.Equal(t, []problem.Rule{
		problem.Only{Label: "T4 or V100", VMs: []problem.VMID{0, 3}, On: problem.Selector{Hosts: []problem.HostID{1, 2}}},
		problem.Only{Label: "V100", VMs: []problem.VMID{1}, On: problem.Selector{Labels: map[string]string{"model": "V100"}}},
	}, p.Rules)

	saved := func(text string) string {
		return "\ufeffCluster\r\n" + strings.NewReplacer(",", ";", "\n", "\r\n", "cpu_milli", "CPU_Milli").Replace(text)
	}
	for _, files := range [][]string{{pods, nodes}, {saved(nodes), saved(pods)}, {nodes + pods}, {"Apache License", nodes, pods}} {
		again, err := load(t, files...)
		require.NoError(t, err)
		assert.Equal(t, p, again.Problem)
	}
}

func TestListOfFiveColumnsHasNoRules(t *testing.T) {
	instance, err := load(t, nodes, short+"a,1,1,2,1000\n")
	require.NoError(t, err)
	assert.Equal(t, 2, instance.Problem.VMs[0].Cells)
	assert.Empty(t, instance.Problem.Rules)
}

func TestModelThatNoNodeHasAllowsNoNode(t *testing.T) {
	instance, err := load(t, nodes, pods+"odd,1,1,1,1000,H100,LS\n")
	require.NoError(t, err)
	assert.Equal(t, problem.Only{Label: "H100", VMs: []problem.VMID{4}}, instance.Problem.Rules[2])
	assert.Contains(t, instance.Notes[0], `:6: gpu_spec names the model "H100"`)
}

func TestBadLists(t *testing.T) {
	for message, files := range map[string][]string{
		"name one list of nodes and one of pods":            {nodes, pods, pods},
		"also name a list of pods":                          {nodes},
		"also name the list of nodes":                       {pods},
		"no row follows the header":                         {nodes, short},
		`1:2: column "num_gpu": the number is missing`:      {nodes, short + "a,1,1"},
		"takes none of the card":                            {nodes, short + "a,1,1,1,0"},
		"only a pod with one card":                          {nodes, short + "a,1,1,2,500"},
		`from 0 to 1000, but found "1500"`:                  {nodes, short + "a,1,1,1,1500"},
		`0:5: column "sn": "two" is listed twice, first on`: {nodes + "two,1,1,0,", pods},
		"the header has no column memory_mib":               {"sn,cpu_milli,gpu\na,1,1", pods},
	} {
		_, err := load(t, files...)
		assert.ErrorContains(t, err, message)
	}
}
