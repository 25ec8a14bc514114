package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/instances"
	"github.com/stowage-solver/stowage/instances/problemfile"
	"github.com/stowage-solver/stowage/instances/resultfile"
	"github.com/stowage-solver/stowage/plan/replay"
	"github.com/stowage-solver/stowage/problem"
)

// solved runs solve on a problem, and returns the exit code and a result whose plan is safe.
func solved(t *testing.T, p *problem.Problem, flags ...string) (int, *resultfile.Claim) {
	t.Helper()
	var file, stdout, stderr bytes.Buffer
	require.NoError(t, problemfile.WriteJSON(&file, p))
	path := filepath.Join(t.TempDir(), "problem.json")
	require.NoError(t, os.WriteFile(path, file.Bytes(), 0o600))
	code := run(append([]string{"solve", path, "-o", "json", "--threads", "2"}, flags...), &stdout, &stderr)
	claim, err := resultfile.Read("result", &stdout, p)
	require.NoError(t, err, stderr.String())
	require.NotNil(t, claim.Plan)
	require.Empty(t, replay.Check(p, claim.Plan, claim.Placement))
	return code, claim
}

func TestSecondRunMovesNothingUnlessAGoalGains(t *testing.T) {
	instance, err := instances.Load(nil, "../../examples/cluster.yaml")
	require.NoError(t, err)
	for _, goal := range problem.BuiltinGoals() {
		for _, goals := range []string{goal.Name(), goal.Name() + ",moves"} {
			if goals == "moves,moves" {
				continue
			}
			t.Run(goals, func(t *testing.T) {
				p := *instance.Problem
				code, first := solved(t, &p, "--goal", goals)
				require.Equal(t, exitOK, code)
				p.Current = first.Placement.Host
				code, second := solved(t, &p, "--goal", goals, "--seed", "1")
				require.Equal(t, exitOK, code)
				if len(second.Plan.Steps) > 0 {
					assert.Less(t, goal.Value(&p, second.Placement), goal.Value(&p, p.Start()))
				}
			})
		}
	}
}

func TestDrainingIsAnsweredForAnySetOfHosts(t *testing.T) {
	// Each host holds two VMs and has room for four, so any two hosts can go and no three.
	const hosts = 4
	p := &problem.Problem{Resources: problem.Resources("cpu")}
	for h := range problem.HostID(hosts) {
		p.Hosts = append(p.Hosts, problem.Host{Name: fmt.Sprint("node-", h), Capacity: []int64{9}, Cost: 1})
		for _, name := range []string{"a-", "b-"} {
			p.VMs = append(p.VMs, problem.VM{Name: fmt.Sprint(name, h), Demand: []int64{2}})
			p.Current = append(p.Current, h)
		}
	}
	for set := 1; set < 1<<hosts; set++ {
		var drained []string
		for h := range hosts {
			if set>>h&1 == 1 {
				drained = append(drained, p.Hosts[h].Name)
			}
		}
		code, claim := solved(t, p, "--drain", strings.Join(drained, ","))
		if len(drained) > 2 {
			assert.Equal(t, exitBroken, code, drained)
			continue
		}
		assert.Equal(t, exitOK, code, drained)
		assert.Equal(t, 2*len(drained), claim.Plan.Moves(), drained)
		for _, host := range claim.Placement.Host {
			assert.NotContains(t, drained, p.Hosts[host].Name)
		}
	}
}
