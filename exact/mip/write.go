package mip

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	longestName = 60
	// termsOnLine keeps the lines of an LP file within the 560 characters that CPLEX reads.
	termsOnLine = 4
)

// safeName returns a name that every reader of MPS and LP files takes. It starts with the kind and
// the number, so it is unique and is no keyword, and goes on with the name's ASCII letters and digits.
func safeName(kind string, number int, name string) string {
	return kind + strconv.Itoa(number) + "_" + strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, name[:min(len(name), longestName)])
}

// spell writes a number so that it is read back exactly.
func spell(value float64) string { return strconv.FormatFloat(value, 'g', -1, 64) }

// portable is a program in the form that readers agree on. They differ about a constant in the
// objective and about rows with two bounds, so a last variable that is fixed at 1 carries the
// constant, and such rows are split.
type portable struct {
	variables []variable
	rows      []inequality
	objective []term
}

type inequality struct {
	name  string
	terms []term
	sense sense
	side  float64
}

// sense is how each format spells the relation of a row to its right-hand side.
type sense struct{ mps, lp string }

func (p *program) portable() portable {
	one := len(p.variables)
	out := portable{
		variables: slices.Concat(p.variables, []variable{{name: "one", lower: 1, upper: 1}}),
		objective: slices.Concat(p.objective, []term{{one, p.constant}}),
	}
	for v := range out.variables {
		out.variables[v].name = safeName("x", v, out.variables[v].name)
	}
	for _, r := range p.rows {
		add := func(s sense, side float64) {
			if len(r.terms) == 0 {
				r.terms = []term{{one, 0}}
			}
			out.rows = append(out.rows, inequality{safeName("r", len(out.rows), r.name), r.terms, s, side})
		}
		if r.lower == r.upper {
			add(sense{"E", "="}, r.lower)
			continue
		}
		if !math.IsInf(r.lower, -1) {
			add(sense{"G", ">="}, r.lower)
		}
		if !math.IsInf(r.upper, 1) {
			add(sense{"L", "<="}, r.upper)
		}
	}
	return out
}

// writeMPS writes the program in free MPS format.
func (p *program) writeMPS(w io.Writer) error {
	form, out := p.portable(), bufio.NewWriter(w)
	line := func(fields ...string) {
		for _, field := range fields {
			out.WriteByte(' ')
			out.WriteString(field)
		}
		out.WriteByte('\n')
	}
	out.WriteString("NAME stowage FREE\nROWS\n N goal\n")
	for _, r := range form.rows {
		line(r.sense.mps, r.name)
	}
	out.WriteString("COLUMNS\n")
	costs := make([]float64, len(form.variables))
	for _, t := range form.objective {
		costs[t.variable] = t.coefficient
	}
	// The last variable is continuous, so it closes any run of integers.
	inIntegers := false
	for v, column := range form.columns() {
		variable := form.variables[v]
		if variable.integer != inIntegers {
			inIntegers = variable.integer
			marker := "'INTEND'"
			if inIntegers {
				marker = "'INTORG'"
			}
			line("MARKER", "'MARKER'", marker)
		}
		if costs[v] != 0 || len(column) == 0 {
			line(variable.name, "goal", spell(costs[v]))
		}
		for _, e := range column {
			line(variable.name, form.rows[e.row].name, spell(e.coefficient))
		}
	}
	out.WriteString("RHS\n")
	for _, r := range form.rows {
		if r.side != 0 {
			line("RHS", r.name, spell(r.side))
		}
	}
	out.WriteString("BOUNDS\n")
	for _, v := range form.variables {
		if math.IsInf(v.lower, -1) {
			line("MI", "BOUND", v.name)
		} else if v.lower != 0 {
			line("LO", "BOUND", v.name, spell(v.lower))
		}
		// An integer with no bound given is taken for a binary.
		if math.IsInf(v.upper, 1) {
			line("PL", "BOUND", v.name)
		} else {
			line("UP", "BOUND", v.name, spell(v.upper))
		}
	}
	out.WriteString("ENDATA\n")
	return out.Flush()
}

type columnEntry struct {
	row         int
	coefficient float64
}

func (form portable) columns() [][]columnEntry {
	columns := make([][]columnEntry, len(form.variables))
	for i, r := range form.rows {
		for _, t := range r.terms {
			columns[t.variable] = append(columns[t.variable], columnEntry{i, t.coefficient})
		}
	}
	return columns
}

// writeLP writes the program in CPLEX LP format.
func (p *program) writeLP(w io.Writer) error {
	form, out := p.portable(), bufio.NewWriter(w)
	writeSum := func(name string, terms []term) {
		fmt.Fprintf(out, " %s:", name)
		for i, t := range terms {
			if i > 0 && i%termsOnLine == 0 {
				out.WriteString("\n  ")
			}
			sign := "+"
			if t.coefficient < 0 {
				sign = "-"
			}
			fmt.Fprintf(out, " %s %s %s", sign, spell(math.Abs(t.coefficient)), form.variables[t.variable].name)
		}
	}
	out.WriteString("Minimize\n")
	writeSum("goal", form.objective)
	out.WriteString("\nSubject To\n")
	for _, r := range form.rows {
		writeSum(r.name, r.terms)
		fmt.Fprintf(out, " %s %s\n", r.sense.lp, spell(r.side))
	}
	out.WriteString("Bounds\n")
	for _, v := range form.variables {
		fmt.Fprintf(out, " %s <= %s <= %s\n", strings.ToLower(spell(v.lower)), v.name, strings.ToLower(spell(v.upper)))
	}
	out.WriteString("General\n")
	for _, v := range form.variables {
		if v.integer {
			fmt.Fprintf(out, " %s\n", v.name)
		}
	}
	out.WriteString("End\n")
	return out.Flush()
}
