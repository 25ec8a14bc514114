package instances_test

import (
	"bytes"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/stowage-solver/stowage/instances/problemfile"
	"github.com/stowage-solver/stowage/instances/resultfile"
	"github.com/stowage-solver/stowage/plan/replay"
	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// stored holds files of version 1, as convert and solve wrote them at commit 62e595f. Users keep such
// files, so every release must open them whole. Never edit them or write them again.
const stored = "testdata/v1/"

func readStored(t *testing.T, name string) []byte {
	data, err := os.ReadFile(stored + name)
	require.NoError(t, err)
	return data
}

func generic(t *testing.T, text []byte) (document map[string]any) {
	require.NoError(t, yaml.Unmarshal(text, &document))
	return document
}

// assertKept wants each stored value in its place. A later release may write more keys.
func assertKept(t *testing.T, path string, was, is any) {
	switch was := was.(type) {
	case map[string]any:
		require.IsType(t, was, is, path)
		for key, value := range was {
			assertKept(t, path+"."+key, value, is.(map[string]any)[key])
		}
	case []any:
		require.Len(t, is, len(was), path)
		for i, item := range was {
			assertKept(t, fmt.Sprintf("%s[%d]", path, i), item, is.([]any)[i])
		}
	default:
		assert.Equal(t, was, is, path)
	}
}

func TestStoredProblemsOpenWhole(t *testing.T) {
	for _, name := range []string{"rules.yaml", "rules.json", "services.yaml", "mix.yaml"} {
		var again bytes.Buffer
		require.NoError(t, problemfile.WriteYAML(&again, sample(t, stored+name)))
		assertKept(t, name, generic(t, readStored(t, name)), generic(t, again.Bytes()))
		assert.NoError(t, meetsSchema(t, string(readStored(t, name))), name)
	}
}

func TestStoredResultsOpenWholeAndStillHold(t *testing.T) {
	for _, name := range []string{"rules", "services", "mix"} {
		p, text := sample(t, stored+name+".yaml"), readStored(t, name+".result.json")
		claim, err := resultfile.Read(name, bytes.NewReader(text), p)
		require.NoError(t, err)

		var again bytes.Buffer
		require.NoError(t, resultfile.Write(&again, p, &solvers.Result{Placement: claim.Placement, Plan: claim.Plan}))
		was, is := generic(t, text), generic(t, again.Bytes())
		for _, key := range []string{"version", "placement", "hosts_on", "sizes", "stopped", "plan"} {
			assertKept(t, name+"."+key, was[key], is[key])
		}

		verdict, err := problem.Check(p, claim.Placement)
		require.NoError(t, err)
		assert.Empty(t, verdict.Violations, name)
		assert.Empty(t, replay.Check(p, claim.Plan, claim.Placement), name)
		assert.Len(t, claim.Goals, len(was["goals"].(map[string]any)), name)
		for _, goal := range p.Goals {
			assert.InDelta(t, claim.Goals[goal.Name()], goal.Value(p, claim.Placement), 1e-6, "%s: %s", name, goal.Name())
		}
	}
}
