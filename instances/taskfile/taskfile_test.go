package taskfile_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/stowage-solver/stowage/batch"
	"github.com/stowage-solver/stowage/instances/taskfile"
)

func load(text string) (*batch.Workload, error) { return taskfile.Load(strings.NewReader(text), "-") }

func ExampleLoad() {
	w, err := taskfile.Load(strings.NewReader("name,cores,minutes\nrender,8,2\n"), "-")
	fmt.Println(w.Tasks, err)
	// Output: [{render 8 120}] <nil>
}

func workbook(t *testing.T, rows ...[]any) string {
	book := excelize.NewFile()
	for i, row := range rows {
		require.NoError(t, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row))
	}
	saved, err := book.WriteToBuffer()
	require.NoError(t, err)
	return saved.String()
}

func TestSpellingsOfOneTask(t *testing.T) {
	for _, text := range []string{
		"tasks: [{name: a, cores: 4, seconds: 1h30m}]",
		`{"tasks": [{"name": "a", "cores": 4.0, "seconds": 5.4e3}]}`,
		"\ufeffTonight\r\n\r\nTask;CPUs;Run time (h)\r\na;4;1,5\r\n",
		"job\tcores\tduration\na\t4\t90 min\n",
		"name,cores,hours\na,4,1h30m\n",
		"JobID|NCPUS|Elapsed\na|4|0-01:30:00\n",
		workbook(t, []any{"Name", "Cores", "Minutes"}, []any{"a", 4, 90}),
	} {
		w, err := load(text)
		require.NoError(t, err, text)
		assert.Equal(t, []batch.Task{{Name: "a", Cores: 4, Seconds: 5400}}, w.Tasks, text)
	}
}

func TestFleetSurvivesAResult(t *testing.T) {
	w, err := load(`hosts:
  - {name: a, count: 2, cores: 9, busy_watts: 5, idle_watts: 1, speed: 2, vms: [{name: v, cores: 4}]}
  - {name: b, cores: 3, busy_watts: 4, idle_watts: 0}`)
	require.NoError(t, err)
	assert.Equal(t, []batch.VM{
		{Name: "a-1/v", Host: 0, Cores: 4, Speed: 2}, {Name: "a-2/v", Host: 1, Cores: 4, Speed: 2}, {Name: "b", Host: 2, Cores: 3, Speed: 1},
	}, w.VMs)
	var out bytes.Buffer
	require.NoError(t, taskfile.WriteResult(&out, w, &batch.Result{Front: []batch.Schedule{{}}}, false))
	var result struct{ Fleet json.RawMessage }
	require.NoError(t, json.Unmarshal(out.Bytes(), &result))
	again, err := load(string(result.Fleet))
	require.NoError(t, err)
	assert.Equal(t, w, again)
}

func TestFlawsNameTheirPlace(t *testing.T) {
	const host = "hosts:\n- {cores: 4, busy_watts: 5, "
	for text, want := range map[string]string{
		"tasks:\n- {core: 1, seconds: 1}":                    `:2:4: tasks[0]: unknown key "core"`,
		"tasks:\n- {cores: 1.5, seconds: 1}":                 "tasks[0].cores: expected a whole number",
		"tasks:\n- {cores: 1}":                               "tasks[0]: seconds is missing",
		"tasks:\n- {cores: 1, seconds: -1}":                  "tasks[0].seconds: expected a number",
		"tasks:\n- {cores: 1, seconds: 1, count: 999999999}": "more tasks than the limit",
		host + "idle_watts: 6}":                              "hosts[0]: a core draws more when idle",
		host + "idle_watts: 1, speed: 0}":                    "hosts[0]: a speed must be",
		host + "idle_watts: 1, vms: [{name: v, cores: 5}]}":  "the host has 4 cores, but its VMs have 5",
		"name,cores,seconds\na,1,2\na,1,2":                   `:3: there is already a task named "a"`,
		"name,cores,seconds\na,1,soon":                       `:2: column "seconds": "soon" is not a number`,
		"name,cores,seconds\na,500m,1":                       "has a unit that does not belong here",
		"name,cores\na,1":                                    "no column gives the run time",
		"name,cores,busy watts\na,1,2":                       "needs both",
		"\x1f\x8b\x08":                                       "compressed",
		"hello":                                              "unknown format",
		" \n":                                                "empty",
	} {
		_, err := load(text)
		assert.ErrorContains(t, err, want)
	}
}

func TestACellFormattedAsATimeIsReadAsShown(t *testing.T) {
	for _, heading := range []string{"Duration", "Hours", "Run time (min)"} {
		got, err := load(workbook(t, []any{"Name", "Cores", heading}, []any{"a", 4, 90 * time.Minute}))
		require.NoError(t, err)
		assert.InDelta(t, 5400, got.Tasks[0].Seconds, 0.01, heading)
	}
}
