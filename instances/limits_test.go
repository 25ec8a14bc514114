package instances_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/instances"
)

const applications = "app_id\tnb_instances\tcore\tmemory\tinter_degree\tinter_aff\n"

func TestSmallFilesCannotAskForTooMuch(t *testing.T) {
	long := strings.Repeat("x", 100_000)
	crowd := fleet + "- {name: many, count: 100000, demand: {}}\n"
	for _, c := range [][2]string{
		{"x-a: &a " + long + "\nx-b: [" + strings.Repeat("*a,", 20_000) + "]", "aliases repeat more values"},
		{"hosts: " + strings.Repeat("[", 20_000), "nested deeper than the limit of 64"},
		{crowd + "rules:\n" + strings.Repeat("- {kind: apart, vms: many}\n", 10_001), "rules[10000].vms: the rules name hosts and VMs more often"},
		{"apiVersion: v1\nkind: Pod\nx: &a " + long + "\nspec: [" + strings.Repeat("*a,", 1000) + "]", ":1: the aliases of the object"},
		{"apiVersion: v1\nkind: Pod\nspec: &a [*a]", ":1: the aliases of the object"},
		{"1\n10\n3\n1 4999999\n1 4999999\n", ":5: there are more items than the limit"},
		{"A\n5000000\n9\n9\n5000000\n1 1 1\n", "is it cut off?"},
		{applications + long + "\t4000000\t1\t1\t0\t[]\n", ":2: the names that counts make are longer"},
		{applications + "1\t4000000\t1\t1\t200\t[" + strings.Repeat("(1, 1),", 200) + "]\n", ":2: the rules name hosts and VMs more often"},
	} {
		_, err := load(c[0])
		assert.ErrorContains(t, err, c[1])
	}
}

func TestTablesCannotAskForTooMuch(t *testing.T) {
	var wide strings.Builder
	for column := range 2000 {
		fmt.Fprintf(&wide, ",label %d", column)
	}
	for vms, message := range map[string]string{
		"name,cpu,count\n" + strings.Repeat("x", 1000) + ",1,4000000\n": `vms.csv:2: column "name": the names that counts make are longer`,
		"name,cpu" + wide.String() + "\na,1\n":                          "vms.csv:1: the table has more columns than the limit",
	} {
		folder := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(folder, "hosts.csv"), []byte("name,cpu\nh,8\n"), 0o600))
		require.NoError(t, os.WriteFile(filepath.Join(folder, "vms.csv"), []byte(vms), 0o600))
		_, err := instances.Load(nil, folder)
		assert.ErrorContains(t, err, message)
	}
}

func TestJSONCutOffAnywhereIsRefused(t *testing.T) {
	for _, path := range []string{stored + "rules.json", "bytedance/testdata/small.json"} {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		text := strings.TrimSpace(string(data))
		for end := 20; end < len(text); end += 17 {
			_, err := load(text[:end])
			require.ErrorContains(t, err, "cut off", "%s at %d", path, end)
		}
	}
}
