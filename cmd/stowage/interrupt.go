package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

// echoWindow is how long after a signal another counts as the same one: timeout(1) and other
// supervisors signal both the process and its group.
const echoWindow = 50 * time.Millisecond

// stopSignals ask the program to stop.
var stopSignals = []os.Signal{os.Interrupt, syscall.SIGTERM}

// errInterrupted ends a command that was told to stop before it had anything to say.
var errInterrupted = errors.New("interrupted")

// writing is held while a temporary file exists, which an exit would leave behind.
var writing sync.Mutex

// untilInterrupted returns a context that the first Ctrl-C or SIGTERM ends. A second ends the
// process. Before this call there is no answer to save, so either ends the process as usual.
func untilInterrupted(parent context.Context) context.Context {
	ctx, cancel := context.WithCancel(parent)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, stopSignals...)
	go func() {
		<-signals
		cancel()
		first := time.Now()
		for range signals {
			if time.Since(first) > echoWindow {
				writing.Lock()
				if terminal(os.Stderr) != nil {
					os.Stderr.WriteString("\n") // The shell's prompt would follow the progress line.
				}
				os.Exit(exitInterrupted)
			}
		}
	}()
	return ctx
}

// uninterrupted lets a brief task finish where a signal would have ended the process, and then returns [errInterrupted].
func uninterrupted(task func() error) error {
	held := make(chan os.Signal, 1)
	signal.Notify(held, stopSignals...)
	err := task()
	signal.Stop(held)
	if len(held) > 0 {
		return errInterrupted
	}
	return err
}
