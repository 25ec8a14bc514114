// Package source is what all readers of users' files share: files, lines, limits, and errors that
// have a place.
package source

import (
	"fmt"
	"strings"

	"github.com/stowage-solver/stowage/problem"
)

// The largest problem that a reader accepts.
const (
	MaxBytes     = 1<<31 - 1
	MaxHosts     = 5_000_000
	MaxVMs       = 5_000_000
	MaxResources = 1000
	// MaxEntries limits what a small file can expand to: the quantities of all hosts and VMs, and
	// the members of all distinct lists.
	MaxEntries = 100_000_000
	// MaxMembers limits the members of all rules where a list that several share counts each time, as each must judge it.
	MaxMembers = 1_000_000_000
	// MaxNameBytes limits the length of all the names that counts make.
	MaxNameBytes = 100 * MaxVMs
)

// The causes of errors about limits that several readers hold.
var (
	TooManyMembers = fmt.Sprintf("the rules name hosts and VMs more often in all than the limit of %d times", MaxMembers)
	NamesTooLong   = fmt.Sprintf("the names that counts make are longer in all than the limit of %d bytes", MaxNameBytes)
)

// Error is bad input. Line and Column count from 1, and are 0 where unknown.
type Error struct {
	File         string
	Line, Column int
	// Path leads to the value in a structured file, such as vms[3].demand.cpu.
	Path  string
	Cause string
}

func (e *Error) Error() string {
	var b strings.Builder
	b.WriteString(e.File)
	if e.Line > 0 {
		fmt.Fprintf(&b, ":%d", e.Line)
		if e.Column > 0 {
			fmt.Fprintf(&b, ":%d", e.Column)
		}
	}
	if e.Path != "" {
		b.WriteString(": " + e.Path)
	}
	return b.String() + ": " + e.Cause
}

// Errorf returns an [Error] about a line of a file, or with line 0 about all of it.
func Errorf(file string, line int, format string, args ...any) error {
	return &Error{File: file, Line: line, Cause: fmt.Sprintf(format, args...)}
}

// Validated returns the problem that was read from a file, or why it is not valid.
func Validated(file string, p *problem.Problem) (*problem.Problem, error) {
	if err := p.Validate(); err != nil {
		return nil, Errorf(file, 0, "%v", err)
	}
	return p, nil
}
