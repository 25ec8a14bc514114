package main

import (
	"fmt"
	"math"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// render fails on a column that no row fills, as its metric has then gone from the benchmark.
func (t table) render(r *results) (string, error) {
	lines := [][]string{{"Benchmark"}, {"---"}}
	for _, name := range rowNames(r.rows) {
		lines = append(lines, []string{"`" + name + "`"})
	}
	for _, c := range t.columns {
		cells := []string{c.heading, "--:"}
		for _, measured := range r.rows {
			cells = append(cells, measured.fill(c.cell))
		}
		if strings.Join(cells[2:], "") == "" {
			return "", fmt.Errorf("no benchmark reports %s", c.cell)
		}
		for i, cell := range cells {
			lines[i] = append(lines[i], cell)
		}
	}
	var text strings.Builder
	for _, cells := range lines {
		fmt.Fprintf(&text, "| %s |\n", strings.Join(cells, " | "))
	}
	fmt.Fprintf(&text, "\n<sub>`%s` took %v on %d cores of %s, with %s on %s/%s.</sub>\n",
		r.command, r.took.Round(time.Second), r.cores, r.cpu, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return text.String(), nil
}

// rowNames leaves out the name of the benchmark function, if all rows are below the same one.
func rowNames(rows []row) []string {
	var names, functions, short []string
	for _, measured := range rows {
		function, below, _ := strings.Cut(measured.name, "/")
		names, functions, short = append(names, measured.name), append(functions, function), append(short, below)
	}
	if len(slices.Compact(functions)) > 1 || slices.Contains(short, "") {
		return names
	}
	return short
}

var placeholder = regexp.MustCompile(`\{([^}:]+)(?::(\d))?\}`)

// fill returns a column's cell, or nothing if the row lacks one of its metrics.
func (r row) fill(cell string) string {
	complete := true
	cell = placeholder.ReplaceAllStringFunc(cell, func(match string) string {
		parts := placeholder.FindStringSubmatch(match)
		value, reported := r.metrics[parts[1]]
		complete = complete && reported
		if parts[1] == "ns/op" {
			return duration(value)
		}
		decimals, _ := strconv.Atoi(parts[2]) // None means 0.
		return number(value, decimals)
	})
	if !complete {
		return ""
	}
	return cell
}

func number(value float64, decimals int) string {
	if math.Abs(value) >= 1000 {
		decimals = 0 // go test prints no more.
	}
	if math.Abs(value) < math.Pow10(-decimals)/2 {
		value = 0 // It would otherwise keep its sign.
	}
	return message.NewPrinter(language.English).Sprintf(fmt.Sprintf("%%.%df", decimals), value)
}

func duration(nanoseconds float64) string {
	switch {
	case nanoseconds >= 1e9:
		return number(nanoseconds/1e9, 1) + " s"
	case nanoseconds >= 1e7:
		return number(nanoseconds/1e6, 0) + " ms"
	}
	return number(nanoseconds/1e6, 2) + " ms"
}

// splice replaces what stands between a table's markers.
func splice(page, name, rendered string) (string, error) {
	begin, end := "<!-- table "+name+" -->\n", "<!-- end "+name+" -->\n"
	before, rest, _ := strings.Cut(page, begin)
	_, after, found := strings.Cut(rest, end)
	if !found {
		return "", fmt.Errorf("the page lacks the lines %q and %q", begin, end)
	}
	return before + begin + "\n" + rendered + "\n" + end + after, nil
}
