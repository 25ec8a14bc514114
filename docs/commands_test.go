package docs

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

// buildProgram also reads the sources, so that go test does not reuse a result from before they changed.
func buildProgram(t *testing.T) string {
	sources(t, "*.go")
	program := filepath.Join(t.TempDir(), "stowage.exe") // Windows needs the suffix.
	goCommand(t, root, "build", "-ldflags=-s", "-o", program, "./cmd/stowage")
	return program
}

func TestTheManualAgainstTheProgram(t *testing.T) {
	program, all := buildProgram(t), pages(t)
	for _, p := range all {
		t.Run(filepath.Base(p.path), func(t *testing.T) {
			t.Parallel()
			s := newShell(t, program)
			var output string
			for _, b := range p.blocks {
				if b.file != "" {
					s.write(b.file, b.text)
				}
			}
			for _, b := range p.blocks {
				switch b.language {
				case "sh":
					output = s.runBlock(b.text)
				case "text":
					assert.True(t, shows(b.text, output), "the page shows:\n%s\nbut the first command above it prints:\n%s", b.text, output)
				case "yaml":
					s.load(b.text)
				case "json":
					assert.True(t, json.Valid([]byte(b.text)), b.text)
				case "csv":
					reads := regexp.MustCompile(`(?m)^stowage .* ` + regexp.QuoteMeta(b.file) + `\s`)
					assert.True(t, b.file != "" && reads.MatchString(readText(t, p.path)), "no command reads this table:\n%s", b.text)
				}
			}
		})
	}
	t.Run("names", func(t *testing.T) { checkNames(t, newShell(t, program), all) })
}

var solveTime = regexp.MustCompile(`\(auto, [^)]*\)`)

// shows says whether the text is the output, in which a line "..." stands for any lines.
func shows(text, output string) bool {
	pattern := regexp.QuoteMeta(solveTime.ReplaceAllString(text, ""))
	pattern = strings.ReplaceAll(pattern, `\.\.\.`+"\n", `(.*\n)*`)
	return regexp.MustCompile("^" + pattern + "$").MatchString(solveTime.ReplaceAllString(output, ""))
}

func TestShows(t *testing.T) {
	assert.True(t, shows("7 hosts (auto, 1ms)\n...\nend\n", "7 hosts (auto, 2s)\na\nb\nend\n"))
	assert.False(t, shows("7 hosts\n...\nend\n", "8 hosts\nend\n"))
	assert.False(t, shows("7 hosts\n", "7 hosts\nmore\n"))
}

// load reads a YAML block. Part of a problem file gets the hosts and VMs that it lacks.
func (s *shell) load(text string) {
	var keys map[string]yaml.Node
	require.NoError(s.t, yaml.Unmarshal([]byte(text), &keys), text)
	has := func(key string) bool { return keys[key].Kind != 0 }
	switch {
	case has("apiVersion"): // The extender's tests give it to a real scheduler.
	case has("tasks"):
		s.stowage(text, "schedule", "-", "--solver", "fcfs")
	default:
		if !has("hosts") {
			text += `hosts:
  - {name: esx, count: 2, capacity: {cpu: 64, memory: 512Gi}, labels: {zone: a}}
  - {name: far, capacity: {cpu: 64}, soft_capacity: {cpu: 48}, labels: {zone: b}}
`
		}
		if !has("vms") {
			text += "vms: [{name: web, demand: {cpu: 1, memory: 1Gi}}, {name: api, demand: {cpu: 1, memory: 1Gi}}]\n"
		}
		s.stowage(text, "convert", "-")
	}
}

var (
	listedName = regexp.MustCompile(`(?m)^  ([a-z][\w-]*)  `)
	flagName   = regexp.MustCompile(`--[a-z][a-z-]*`)
	flagRow    = regexp.MustCompile("(?m)^\\| `(--[a-z-]+)")
)

// checkNames demands that the manual has every command, flag and solver, and lists no flag that is gone.
func checkNames(t *testing.T, s *shell, all []page) {
	var manual string
	for _, p := range all {
		manual += readText(t, p.path)
	}
	commands := listedName.FindAllStringSubmatch(s.stowage("", "--help"), -1)
	require.NotEmpty(t, commands)
	var flags []string
	for _, command := range commands {
		if command[1] != "help" {
			assert.Regexp(t, "\\| \\[?`"+command[1]+"[ `]", readText(t, "commands.md"))
			flags = append(flags, flagName.FindAllString(s.stowage("", command[1], "--help"), -1)...)
		}
	}
	documented := flagName.FindAllString(manual, -1)
	for _, flag := range slices.Compact(slices.Sorted(slices.Values(flags))) {
		assert.True(t, slices.Contains(documented, flag), "no page has %s", flag)
	}
	for _, row := range flagRow.FindAllStringSubmatch(manual, -1) {
		assert.True(t, slices.Contains(flags, row[1]), "no command has %s", row[1])
	}
	var solvers []struct{ Name string }
	require.NoError(t, json.Unmarshal([]byte(s.stowage("", "solvers", "-o", "json")), &solvers))
	require.NotEmpty(t, solvers)
	for _, solver := range solvers {
		assert.True(t, strings.Contains(readText(t, "solvers.md"), "`"+solver.Name+"`"), "solvers.md lacks %s", solver.Name)
	}
}
