package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/stowage-solver/stowage/instances/roadef"
	"github.com/stowage-solver/stowage/problem"
)

// solutionFile is the file in the ROADEF contest's format that --solution asks for, if any.
type solutionFile struct{ sideFile }

func solutionFlag(cmd *cobra.Command) *solutionFile {
	file := &solutionFile{sideFile{flag: "solution"}}
	file.register(cmd, "also write the index of each VM's host to this `file`, as the ROADEF contest does", "solution.txt")
	return file
}

// suits returns why the file could not hold an answer to the problem, or nil.
func (s *solutionFile) suits(p *problem.Problem) error {
	if s.path != "" && (p.Divided() || len(p.Services()) > 0) {
		return badInput{errors.New("--solution: such a file holds only hosts, and neither cells nor sizes: use -o json")}
	}
	return nil
}

func (s *solutionFile) write(p *problem.Problem, pl problem.Placement) error {
	return s.save(func(w io.Writer) error { return roadef.WriteSolution(w, p, pl) })
}
