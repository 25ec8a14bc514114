package render

import (
	"fmt"
	"io"
	"math"
	"sync/atomic"
	"time"

	"github.com/stowage-solver/stowage/internal/printable"
	"github.com/stowage-solver/stowage/solvers"
)

const (
	redrawEvery = 100 * time.Millisecond
	eraseToEnd  = "\x1b[K"
)

// ProgressLine redraws one line of a terminal with the best answer so far. It draws on a clock of
// its own, so a slow terminal never holds up the solver, and a quick run shows nothing.
type ProgressLine struct {
	latest     atomic.Pointer[solvers.Progress]
	stop, done chan struct{}
}

// StartProgress starts drawing. width returns the terminal's number of columns, which may change.
func StartProgress(terminal io.Writer, began time.Time, width func() int) *ProgressLine {
	line := &ProgressLine{stop: make(chan struct{}), done: make(chan struct{})}
	go func() {
		defer close(line.done)
		ticker := time.NewTicker(redrawEvery)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				text := []rune(progressText(time.Since(began), line.latest.Load()))
				// A line that wrapped could not be erased. The margin leaves room for the echo of Ctrl-C.
				fmt.Fprint(terminal, "\r", string(text[:min(len(text), max(0, width()-3))]), eraseToEnd)
			case <-line.stop:
				fmt.Fprint(terminal, "\r", eraseToEnd)
				return
			}
		}
	}()
	return line
}

// Update records a better answer. It suits [solvers.Options.Progress].
func (l *ProgressLine) Update(progress solvers.Progress) {
	progress.Goals = append([]solvers.GoalValue(nil), progress.Goals...)
	l.latest.Store(&progress)
}

// Stop erases the line, and returns when the terminal is free for other output.
func (l *ProgressLine) Stop() {
	close(l.stop)
	<-l.done
}

func progressText(elapsed time.Duration, best *solvers.Progress) string {
	text := fmt.Sprintf("%.1fs", elapsed.Seconds())
	if best == nil {
		return text + "  looking for a first placement"
	}
	if best.Unplaced > 0 {
		text += "  " + Whole(best.Unplaced) + " unplaced"
	}
	for _, goal := range best.Goals {
		text += "  " + goal.Name + " " + Amount(goal.Name, goal.Value)
		if goal.Bound < goal.Value && !math.IsInf(goal.Bound, -1) {
			text += " (bound " + Amount(goal.Name, goal.Bound) + ")"
		}
	}
	return printable.Text(text) + "  Ctrl-C stops here"
}
