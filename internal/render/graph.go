package render

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/stowage-solver/stowage/internal/printable"
	"github.com/stowage-solver/stowage/plan"
	"github.com/stowage-solver/stowage/problem"
)

const criticalColour = "#d55e00"

// graph is a plan to draw, with its critical path.
type graph struct {
	*page
	steps []plan.Step
	// rank is each step's place on the critical path, from 1, or 0.
	rank []int
}

func newGraph(w io.Writer, p *problem.Problem, steps *plan.Plan) graph {
	g := graph{page: newPage(w, p, Options{}), steps: steps.Steps, rank: make([]int, len(steps.Steps))}
	for place, i := range steps.CriticalPath() {
		g.rank[i] = place + 1
	}
	return g
}

func (g graph) criticalEdge(from, to int) bool {
	return g.rank[from] > 0 && g.rank[to] == g.rank[from]+1
}

// label returns the lines of a step's box, escaped and joined.
func (g graph) label(i int, escape func(string) string, newLine string) string {
	step := &g.steps[i]
	vm, where := Describe(g.p, step)
	title := strings.TrimSuffix(fmt.Sprintf("%d %s %s", i+1, step.Action, vm), " ")
	lines := []string{title, where, Clock(step.Start) + " to " + Clock(step.End)}
	for n, line := range lines {
		lines[n] = escape(printable.Text(line))
	}
	return strings.Join(lines, newLine)
}

// In a label, Graphviz gives meaning to backslashes and to HTML entities.
var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

// DOT draws a plan for Graphviz. An arrow leads to a step from each that it waits for.
func DOT(w io.Writer, p *problem.Problem, steps *plan.Plan) error {
	const highlight = `color="` + criticalColour + `", penwidth=3`
	g := newGraph(w, p, steps)
	g.out.WriteString("digraph plan {\n  rankdir=LR;\n  node [shape=box];\n")
	for i, step := range g.steps {
		fmt.Fprintf(g.out, `  s%d [label="%s"`, i+1, g.label(i, dotEscapes.Replace, `\n`))
		if g.rank[i] > 0 {
			g.out.WriteString(", " + highlight)
		}
		g.out.WriteString("];\n")
		for _, earlier := range step.After {
			fmt.Fprintf(g.out, "  s%d -> s%d", earlier+1, i+1)
			if g.criticalEdge(earlier, i) {
				g.out.WriteString(" [" + highlight + "]")
			}
			g.out.WriteString(";\n")
		}
	}
	g.out.WriteString("}\n")
	return g.out.Flush()
}

// Mermaid draws a plan as a flowchart. An arrow leads to a step from each that it waits for.
func Mermaid(w io.Writer, p *problem.Problem, steps *plan.Plan) error {
	g := newGraph(w, p, steps)
	g.out.WriteString("flowchart LR\n  classDef critical stroke:" + criticalColour + ",stroke-width:3px\n")
	for i, step := range g.steps {
		fmt.Fprintf(g.out, `  s%d["%s"]`, i+1, g.label(i, escapeMermaid, "<br>"))
		if g.rank[i] > 0 {
			g.out.WriteString(":::critical")
		}
		g.out.WriteString("\n")
		for _, earlier := range step.After {
			arrow := "-->"
			if g.criticalEdge(earlier, i) {
				arrow = "==>"
			}
			fmt.Fprintf(g.out, "  s%d %s s%d\n", earlier+1, arrow, i+1)
		}
	}
	return g.out.Flush()
}

// escapeMermaid writes most punctuation as entity codes, since a label may otherwise hold HTML,
// Markdown, links, icons and formulas.
func escapeMermaid(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" -/,()", r) {
			escaped.WriteRune(r)
		} else {
			escaped.WriteString("#" + strconv.Itoa(int(r)) + ";")
		}
	}
	return escaped.String()
}
