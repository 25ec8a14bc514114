// Package roadef reads the machine reassignment problems that Google set for the ROADEF/EURO
// Challenge 2012, and reads and writes their solution files.
//
// A problem is a model and an initial assignment. Both are whole numbers between white space, in
// which line breaks mean nothing. An assignment or a solution has a machine's index for each process.
package roadef

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"

	"github.com/stowage-solver/stowage/instances/vbp"
	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/problem"
)

var (
	numeric = regexp.MustCompile(`\A\s*(\d+(\s|\z)|\z)`)
	oneLine = regexp.MustCompile(`\A\s*\d+([ \t]+\d+){2,}\s*\z`)
)

// Recognize reports whether the files are meant as a problem of the contest, though one may be missing or cut off.
func Recognize(files []source.File) bool {
	pair := len(files) == 2 && numeric.Match(files[0].Head) && numeric.Match(files[1].Head)
	if len(files) == 1 && oneLine.Match(files[0].Head) {
		return true
	}
	return slices.ContainsFunc(files, func(f source.File) bool {
		opening := opening(f)
		return (opening == likeModel || pair && opening == likeCutModel) && !isVBP(f)
	})
}

// likeness is how much the head of a file looks like a model.
type likeness int

const (
	unlikeModel  likeness = iota
	likeCutModel          // it ends before its first machine does
	likeModel
)

func opening(f source.File) likeness {
	if f.Blank() || !numeric.Match(f.Head) {
		return unlikeModel
	}
	m := &model{numbers: newNumbers(f.Name, f.Head), problem: &problem.Problem{}}
	m.readResources()
	if m.next("") == 0 {
		m.fail("")
	}
	for range 3 + 2*len(m.problem.Resources) {
		m.next("")
	}
	switch {
	case m.err == nil:
		return likeModel
	case !m.more():
		return likeCutModel
	}
	return unlikeModel
}

// isVBP keeps a packing instance whose capacities are 1 from being taken for a model.
func isVBP(f source.File) bool {
	data, err := f.Bytes()
	if err != nil {
		return false
	}
	_, err = vbp.Read(f.Name, data)
	return err == nil
}

// Read reads a model and its initial assignment, in either order, into a valid problem. Processes
// become the VMs p0, p1, ..., machines the hosts m0, m1, ..., and the contest's cost the goal total.
func Read(files []source.File) (*problem.Problem, error) {
	if len(files) > 2 {
		return nil, source.Errorf(files[0].Name, 0,
			"a ROADEF problem is two files, but here are %d: name one model and its initial assignment", len(files))
	}
	m, other, err := findModel(files)
	switch {
	case err != nil:
		return nil, err
	case len(files) == 1 && m.err == nil:
		return nil, source.Errorf(m.name, 0, "this is a ROADEF model: also name the file with its initial assignment")
	case len(files) == 1 && oneLine.Match(files[0].Head):
		return nil, source.Errorf(m.name, 1,
			"one line of numbers is no problem: name a ROADEF assignment together with its model, and give a .vbp file its line breaks")
	case m.err != nil:
		return nil, m.err
	case opening(other) == likeModel && isModel(other):
		return nil, source.Errorf(other.Name, 0, "this is a second ROADEF model, beside %s: name one, and its initial assignment", m.name)
	}
	data, err := other.Bytes()
	if err != nil {
		return nil, err
	}
	if m.problem.Current, err = ReadSolution(other.Name, data, m.problem); err != nil {
		return nil, err
	}
	return source.Validated(m.name, m.problem)
}

// findModel returns the file that is a model, or else the one that reads as one for longest, and the other file.
func findModel(files []source.File) (best *model, other source.File, err error) {
	for i, f := range files {
		data, err := f.Bytes()
		if err != nil {
			return nil, other, err
		}
		if m := parseModel(f.Name, data); best == nil || m.err == nil || m.end > best.end || m.end == best.end && !m.more() {
			best, other = m, files[len(files)-1-i]
		}
		if best.err == nil {
			break
		}
	}
	return best, other, nil
}

func isModel(f source.File) bool {
	m, _, err := findModel([]source.File{f})
	return err == nil && m.err == nil
}

// IsSolution reports whether a text starts as an assignment or a solution does.
func IsSolution(text []byte) bool { return len(bytes.TrimSpace(text)) > 0 && numeric.Match(text) }

// ReadSolution reads an assignment or a solution of a problem from a file, which errors call name.
func ReadSolution(name string, data []byte, p *problem.Problem) ([]problem.HostID, error) {
	n, hosts := newNumbers(name, data), make([]problem.HostID, len(p.VMs))
	for vm := range hosts {
		if n.err == nil && !n.more() {
			n.fail("the file ends after %d machines, but the problem has %d processes: is it cut off, or of another model?", vm, len(hosts))
		}
		n.within("process", vm)
		hosts[vm] = problem.HostID(n.upTo(len(p.Hosts)-1, "the machine"))
	}
	if n.more() {
		n.fail("the file goes on after a machine for each of the %d processes: is it of another model?", len(hosts))
	}
	return hosts, n.err
}

// WriteSolution writes the index of each VM's host. It writes nothing if one has none.
func WriteSolution(w io.Writer, p *problem.Problem, pl problem.Placement) error {
	var line []byte
	for vm, host := range pl.Host {
		if host == problem.NoHost {
			return fmt.Errorf("%s has no host, which a solution file cannot say", p.VMs[vm].Name)
		}
		line = append(strconv.AppendInt(line, int64(host), 10), ' ')
	}
	_, err := w.Write(append(bytes.TrimSpace(line), '\n'))
	return err
}
