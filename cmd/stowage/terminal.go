package main

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/stowage-solver/stowage/internal/printable"
	"github.com/stowage-solver/stowage/internal/render"
)

// terminal returns the stream as a file if it is a terminal that can redraw a line, or else nil.
func terminal(stream io.Writer) *os.File {
	if file, isFile := stream.(*os.File); isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		return file
	}
	return nil
}

// startProgress starts a progress line if stderr is a terminal that can redraw one.
func startProgress(stderr io.Writer) (*render.ProgressLine, bool) {
	file := terminal(stderr)
	if file == nil {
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

// statusLine returns a function that replaces the last line of stderr, if that is a terminal.
func statusLine(stderr io.Writer) func(text string) {
	file := terminal(stderr)
	if file == nil {
		return func(string) {}
	}
	// Wrapping is off while the text is written, as a line that wrapped could not be erased.
	return func(text string) { fmt.Fprint(file, "\r\x1b[K\x1b[?7l", printable.Text(text), "\x1b[?7h") }
}
