package swf_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/batch"
	"github.com/stowage-solver/stowage/instances/swf"
)

func line(job int, seconds string, allocated, requested, status int) string {
	return fmt.Sprintf("%5d 0 7 %s\t%d 1.5 -1 %d 900 -1 %d 1 1 -1 -1 -1 -1 -1\n", job, seconds, allocated, requested, status)
}

func ExampleRead() {
	tasks, err := swf.Read("jobs.swf", []byte("; Version: 2.2\n7 0 5 120 4 -1 -1 4 600 -1 1 1 1 -1 -1 -1 -1 -1\n"))
	fmt.Println(tasks, err)
	// Output: [{7 4 120}] <nil>
}

func TestLogsAsTheyAreSaved(t *testing.T) {
	log := line(1, "10.5", 4, 8, 1) + "\n; Note\n" + line(2, "-1", -1, 8, 5) +
		line(3, "30", 2, 2, 1) + line(3, "10", 2, 2, 2) + line(3, "20", 2, 2, 3) + // a job and its parts
		line(4, "1", 1, 1, 2) + line(4, "2", 1, 1, 4) // parts alone
	want := []batch.Task{
		{Name: "1", Cores: 4, Seconds: 10.5}, {Name: "2", Cores: 8}, {Name: "3", Cores: 2, Seconds: 30},
		{Name: "4", Cores: 1, Seconds: 1}, {Name: "4 (line 9)", Cores: 1, Seconds: 2},
	}
	for _, text := range []string{log, "\ufeff" + strings.ReplaceAll(log, "\n", "\r\n"), strings.TrimSpace(log)} {
		require.True(t, swf.Recognize([]byte(strings.TrimPrefix(text, "\ufeff"))))
		tasks, err := swf.Read("log", []byte(text))
		require.NoError(t, err)
		assert.Equal(t, want, tasks)
	}
}

func TestFlawsNameTheirPlace(t *testing.T) {
	for text, want := range map[string]string{
		line(1, "1,5", 1, 1, 1): "log:2: field 4, the run time",
		line(1, "NaN", 1, 1, 1): "log:2: field 4, the run time",
		line(1, "5", -2, 1, 1):  "log:2: field 5, the allocated processors",
		"1 2 3":                 "log:2: a job has 18 fields",
		"":                      "log: the log has no jobs",
	} {
		_, err := swf.Read("log", []byte("; Version: 2.2\n"+text))
		assert.ErrorContains(t, err, want)
	}
}

func TestOtherFilesAreNoLogs(t *testing.T) {
	for _, text := range []string{"", "3\n10 10 10\n", ";;\nname;cores;seconds\n", ";name;cores;seconds\n;a;1;2\n", "tasks: []"} {
		assert.False(t, swf.Recognize([]byte(text)), text)
	}
}
