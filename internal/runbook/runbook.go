// Package runbook writes a plan as a shell script for the platform that the problem came from.
// Stowage never runs it.
package runbook

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
)

// writers has, by [problem.Problem.Platform], what writes the body of the script's main function.
// A writer fails if a host or VM that the plan touches lacks what the platform knows it by.
var writers = map[string]func(*script) error{
	export.Kubernetes: writeKubernetes,
	export.VSphere:    writeVSphere,
	export.Proxmox:    writeProxmox,
	export.OpenStack:  writeOpenStack,
}

// Supports returns why no runbook can be written for a problem, or nil.
func Supports(p *problem.Problem) error {
	switch {
	case writers[p.Platform] == nil:
		return errors.New("a script needs an export of Kubernetes, vSphere, Proxmox VE or OpenStack, or a problem file converted from one")
	case len(p.Services()) > 0:
		return fmt.Errorf("a script cannot resize, start or stop the VMs of the service %s: take the steps from -o json", p.Services()[0].Label)
	case p.Divided():
		return errors.New("a script cannot pin VMs to the cells of a host, on which the plan's safety rests: take the steps from -o json")
	case p.NoPlan != "":
		return errors.New("there is no plan to write as a script: " + p.NoPlan)
	}
	return nil
}

// Write writes the script, or nothing at all if it fails. The plan may be nil if no VM runs.
func Write(w io.Writer, p *problem.Problem, steps *plan.Plan, end problem.Placement) error {
	if err := Supports(p); err != nil {
		return err
	}
	s := &script{problem: p, end: end}
	if steps != nil {
		s.steps = slices.DeleteFunc(slices.Clone(steps.Steps), s.switchesOffered)
	}
	if err := s.refuseBought(); err != nil && p.Platform != export.Kubernetes {
		return err
	}
	if err := writers[p.Platform](s); err != nil {
		return err
	}
	// The shell reads all of main before it runs any, so a script that was cut off does nothing.
	_, err := fmt.Fprintf(w, "%s%s\nmain() {\n:\n%s}\n\nmain \"$@\"\n", preamble, &s.head, &s.body)
	return err
}

const preamble = `#!/usr/bin/env bash
# Written by Stowage, which has run none of it. Read it before you do.
# It checks that each VM is still where the export said, takes the steps one at a time, waits for
# each, and stops at the first that fails. It powers nothing off unless POWER_OFF=yes is set.
set -euo pipefail

say() { printf '%s\n' "$*" >&2; }
fail() { say "stopped: $*"; exit 1; }
`

// script is a runbook being written.
type script struct {
	problem *problem.Problem
	// steps are in an order that is safe to take one by one.
	steps []plan.Step
	end   problem.Placement
	// head holds comments and functions, and body the commands of main.
	head, body bytes.Buffer
}

// define adds shell text of our own above main. It must hold nothing of the user's.
func (s *script) define(text string) { s.head.WriteString(text) }

// run adds a command to main, with each argument quoted.
func (s *script) run(command string, arguments ...string) {
	s.body.WriteString(command)
	for _, argument := range arguments {
		s.body.WriteString(" " + quote(argument))
	}
	s.body.WriteByte('\n')
}

// comment adds a line of comment to main.
func (s *script) comment(format string, args ...any) {
	oneLine := func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}
	fmt.Fprintf(&s.body, "\n# %s\n", strings.Map(oneLine, fmt.Sprintf(format, args...)))
}

// quote makes any text one word of the shell, and shows no control character raw.
func quote(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	var word strings.Builder
	for _, b := range []byte(text) {
		fmt.Fprintf(&word, `\x%02x`, b)
	}
	return "$'" + word.String() + "'"
}
