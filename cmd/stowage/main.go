// Command stowage decides which VM goes on which host, and says how close that is to the best.
//
// Run "stowage help" for its commands.
package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/stowage-solver/stowage/internal/printable"
	"github.com/stowage-solver/stowage/solvers"
)

// The exit codes.
const (
	exitOK          = 0
	exitFailure     = 1
	exitBadInput    = 2
	exitBroken      = 3
	exitInterrupted = 130
)

// started is when the process began, from which --time counts.
var started = time.Now()

// errBroken ends a command whose output has already said what is unplaced or broken.
var errBroken = errors.New("something is unplaced or broken")

// badInput is an error that the user's files or flags caused.
type badInput struct{ error }

// usersFault returns the cause of an error that bad input explains, or nil.
func usersFault(err error) error {
	if bad, is := errors.AsType[badInput](err); is {
		return bad.error
	}
	if errors.Is(err, solvers.ErrInvalid) {
		return err
	}
	return nil
}

func main() {
	// Asking for SIGPIPE turns a closed pipe into an error of the write.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	paceCollector()
	os.Exit(run(os.Args[1:], os.Stdout, os.Stderr))
}

func run(args []string, stdout, stderr io.Writer) int {
	// The buffer also remembers a failed write, of which cobra's own output says nothing.
	out := bufio.NewWriterSize(stdout, 1<<16)
	root := rootCommand()
	root.SetArgs(args)
	root.SetOut(out)
	root.SetErr(stderr)
	addBuiltins(root)
	understood := false
	root.PersistentPreRun = func(*cobra.Command, []string) { understood = true }

	cmd, err := root.ExecuteC()
	if failed := out.Flush(); errors.Is(failed, syscall.EPIPE) {
		return exitFailure // The reader has what it wanted, as with head, so there is nothing to say.
	} else if failed != nil {
		notify(stderr, "cannot write the output: "+failed.Error())
		return exitFailure
	}
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, errBroken):
		return exitBroken
	case errors.Is(err, errInterrupted):
		return exitInterrupted
	}
	notify(stderr, err.Error())
	if !understood {
		fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
		return exitBadInput
	}
	if usersFault(err) != nil {
		return exitBadInput
	}
	return exitFailure
}

// notify prints a notice or an error, with its later lines indented.
func notify(stderr io.Writer, message string) {
	prefix := "stowage: "
	for line := range strings.Lines(strings.TrimSpace(message)) {
		if line = strings.TrimSpace(line); line != "" {
			fmt.Fprintln(stderr, prefix+printable.Text(line))
			prefix = "  "
		}
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "stowage",
		Short: "Decide which VM goes on which host",
		Long: `Stowage decides which VM goes on which host, says how close that is to the best, and plans a
safe way there. It only reads and advises: it changes nothing in your cluster.

Exit codes: 0 all is well, 1 failure, 2 bad input or usage, 3 something is unplaced or broken.`,
		Example: `  stowage solve cluster.yaml
  stowage solve cluster.yaml --drain esx-03
  stowage check cluster.yaml`,
		Version:       versionText(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		solveCommand(), frontCommand(), planCommand(), checkCommand(), explainCommand(), compareCommand(),
		scheduleCommand(), simulateCommand(), requestsCommand(),
		serveCommand(), convertCommand(), generateCommand(), solversCommand(), schemaCommand(),
	)
	return root
}

// addBuiltins adds cobra's help and completion, which by themselves would take any word and exit 0.
// They write to the streams that root has now.
func addBuiltins(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Args = func(_ *cobra.Command, topic []string) error {
				_, _, err := root.Find(topic)
				return err
			}
		case "completion":
			cmd.RunE = func(*cobra.Command, []string) error {
				return badInput{errors.New("name a shell: bash, zsh, fish or powershell")}
			}
		}
	}
}

// version is set in a release build, with -ldflags "-X main.version=v1.2.3".
var version string

// versionText is that of the release, or else the module's tag or commit as the go command recorded it.
func versionText() string {
	recorded := ""
	if build, known := debug.ReadBuildInfo(); known {
		recorded = build.Main.Version
	}
	return cmp.Or(version, recorded, "(devel)")
}
