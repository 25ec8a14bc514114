package problemfile_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/instances/problemfile"
)

func fileWithVM(keys string) []byte {
	return []byte("hosts: [{name: h, capacity: {cpu: 8, memory: 64Gi}}]\nvms: [{name: v, demand: {cpu: 500m, memory: 10Gi}, " + keys + "}]")
}

func TestCriticalIsGivenOrTakenFromUsage(t *testing.T) {
	for keys, want := range map[string][]bool{
		"critical: True":     {true, true},
		"critical: false":    nil,
		"critical: []":       nil,
		"critical: cpu":      {true, false},
		"critical: [memory]": {false, true},
		"usage: {cpu: [300m, 0.4], memory: [10Gi, 0]}": {true, false},
		"usage: {cpu: [0.3], memory: 7Gi}":             {false, true},
		"usage: {cpu: []}":                             nil,
		"usage: {cpu: [0.5]}, critical: no":            nil,
	} {
		p, _, err := problemfile.Read("p.yaml", fileWithVM(keys))
		require.NoError(t, err, keys)
		require.Equal(t, want, p.VMs[0].Critical, keys)
		assertSurvives(t, p, p)
	}
}

func TestBadCriticalityIsRefused(t *testing.T) {
	for keys, want := range map[string]string{
		"critical: [memroy]":     `unknown resource "memroy"`,
		"critical: {cpu: true}":  "expected a list",
		"usage: {gpu: [1]}":      `unknown resource "gpu"`,
		"usage: {cpu: [busy]}":   "busy",
		"usage: {memory: [0.8]}": "with its unit",
		"usage: [1, 2]":          "expected a map",
	} {
		_, _, err := problemfile.Read("p.yaml", fileWithVM(keys))
		require.ErrorContains(t, err, want, keys)
	}
}
