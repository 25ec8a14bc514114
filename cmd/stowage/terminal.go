package main

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/stowage-solver/stowage/internal/render"
)

// echoWindow is how long after a signal another counts as the same one: timeout(1) and other
// supervisors signal both the process and its group.
const echoWindow = 50 * time.Millisecond

// untilInterrupted returns a context that the first Ctrl-C or SIGTERM ends. A second ends the
// process. Before this call there is no answer to save, so either ends the process as usual.
func untilInterrupted(parent context.Context) context.Context {
	ctx, cancel := context.WithCancel(parent)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cancel()
		first := time.Now()
		for range signals {
			if time.Since(first) > echoWindow {
				if term.IsTerminal(int(os.Stderr.Fd())) {
					os.Stderr.WriteString("\n") // The shell's prompt would follow the progress line.
				}
				os.Exit(exitInterrupted)
			}
		}
	}()
	return ctx
}

// startProgress starts a progress line if stderr is a terminal that can redraw one.
func startProgress(stderr io.Writer) (*render.ProgressLine, bool) {
	file, isFile := stderr.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return nil, false
	}
	width := func() int {
		if columns, _, err := term.GetSize(int(file.Fd())); err == nil && columns > 0 {
			return columns
		}
		return 80
	}
	return render.StartProgress(file, started, width), true
}
