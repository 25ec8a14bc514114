package docs

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// shell runs the lines of a page that use Stowage, in a folder of stand-ins for users' files. It knows
// comments, quotes, pipes and > FILE.
type shell struct {
	t               *testing.T
	program, folder string
	server          *server
}

func newShell(t *testing.T, program string) *shell {
	s := &shell{t: t, program: program, folder: t.TempDir()}
	s.addFixtures()
	return s
}

func (s *shell) write(name, text string) {
	path := filepath.Join(s.folder, name)
	require.NoError(s.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(s.t, os.WriteFile(path, []byte(text), 0o600))
}

var (
	comment     = regexp.MustCompile(`\s+# .*`)
	usesStowage = regexp.MustCompile(`(^|[ (])stowage |^curl `)
	word        = regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)
	timeLimit   = regexp.MustCompile(`(--time |time=)\d+s`)
	sourced     = regexp.MustCompile(`^source <\((.*)\)$`)
)

// runBlock returns what the first line that it runs prints.
func (s *shell) runBlock(text string) string {
	var outputs []string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(comment.ReplaceAllString(line, ""))
		line = strings.Replace(line, "go run ./cmd/stowage", "stowage", 1)
		line = timeLimit.ReplaceAllString(sourced.ReplaceAllString(line, "$1"), "${1}0.3s")
		if usesStowage.MatchString(line) {
			outputs = append(outputs, s.runLine(line))
		}
	}
	return append(outputs, "")[0]
}

func (s *shell) runLine(line string) (output string) {
	pipeline, file, redirected := strings.Cut(line, " > ")
	for stage := range strings.SplitSeq(pipeline, " | ") {
		words := word.FindAllString(stage, -1)
		for i := range words {
			words[i] = strings.Trim(words[i], `'"`)
		}
		switch name, args := words[0], words[1:]; {
		case name == "stowage" && args[0] == "serve":
			s.serve(args)
		case name == "stowage":
			output = s.stowage(output, args...)
		case name == "curl":
			s.curl(args)
		case name == "dot":
			assert.Contains(s.t, output, "digraph", line)
		case name == "jq" && args[0] == ".front[0]":
			var saved struct{ Front []json.RawMessage }
			require.NoError(s.t, json.Unmarshal([]byte(readText(s.t, filepath.Join(s.folder, args[1]))), &saved))
			require.NotEmpty(s.t, saved.Front)
			output = string(saved.Front[0])
		default:
			s.t.Fatalf("nothing stands in for %s, in: %s", name, line)
		}
	}
	if redirected {
		s.write(file, output)
	}
	return output
}

// command uses two threads, as an answer depends on their number.
func (s *shell) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), s.program, args...)
	foreign := slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "STOWAGE_") })
	cmd.Dir, cmd.Env = s.folder, append(foreign, "GOMAXPROCS=2")
	return cmd
}

// stowage must succeed and print something. Only a check of the cluster as it runs may find fault with it.
func (s *shell) stowage(input string, args ...string) string {
	var stderr strings.Builder
	cmd := s.command(args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	output, err := cmd.Output()
	if args[0] == "check" && !slices.Contains(args, "--result") && cmd.ProcessState.ExitCode() == 3 {
		err = nil
	}
	if assert.NoError(s.t, err, "stowage %s\n%s%.1000s%.1000s", strings.Join(args, " "), &stderr, output, input) {
		assert.NotEmpty(s.t, output, args)
	}
	return string(output)
}
