// Package vbp reads vector bin packing instances.
//
// A file gives the number of dimensions, a bin's capacity in each, the number of rows, and then the
// rows: an item's size in each dimension, and how many such items there are.
package vbp

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/problem"
)

var opening = regexp.MustCompile(`^\s*\d+(\s[-+.\d\s]*)?$`)

// Recognize reports whether a text that starts with head is meant as a .vbp file.
func Recognize(head []byte) bool {
	line, _ := source.NewLines("", head).Next()
	return opening.MatchString(line)
}

// Read parses a file, which errors call name. The items become vm-1, vm-2, ... and the dimensions
// r1, r2, ... As bins are unlimited, there is a host for each item.
func Read(name string, data []byte) (*problem.Problem, error) {
	lines := source.NewLines(name, data)
	dimensions := int(lines.Whole("the number of dimensions", lines.Need("the number of dimensions"), source.MaxResources))
	if dimensions == 0 {
		lines.Fail("the number of dimensions must be 1 or more")
	}
	fields := strings.Fields(lines.Need("the capacities"))
	if len(fields) != dimensions {
		lines.Fail("found %d capacities for %d dimensions", len(fields), dimensions)
	}
	capacity := quantities(lines, "a capacity", fields)
	declared := lines.Whole("the number of rows", lines.Need("the number of rows"), source.MaxVMs)

	// No item is made before the file is known to be whole, as a short one can ask for millions.
	var rows []row
	items, most := 0, min(source.MaxVMs, source.MaxEntries/max(dimensions, 1))
	for int64(len(rows)) < declared && lines.Err == nil {
		r := readRow(lines, dimensions, lines.Need(fmt.Sprintf("row %d of %d", len(rows)+1, declared)))
		if rows, items = append(rows, r), items+r.count; items > most {
			lines.Fail("there are more items than the limit of %d", most)
		}
	}
	if _, more := lines.Next(); more {
		lines.Fail("the file goes on after the %d rows that it declares", declared)
	}
	if lines.Err != nil {
		return nil, lines.Err
	}
	p := &problem.Problem{Hosts: source.AppendHosts(nil, items, capacity), VMs: make([]problem.VM, 0, items)}
	for r := range dimensions {
		p.Resources = append(p.Resources, problem.Resource{Name: "r" + strconv.Itoa(r+1)})
	}
	for _, r := range rows {
		for range r.count {
			p.VMs = append(p.VMs, problem.VM{Name: source.Numbered("vm", len(p.VMs)), Demand: r.demand})
		}
	}
	return source.Validated(name, p)
}

// row is a number of equal items.
type row struct {
	demand []int64
	count  int
}

func readRow(lines *source.Lines, dimensions int, line string) row {
	fields := strings.Fields(line)
	if len(fields) != dimensions+1 {
		lines.Fail("found %d numbers, but a row has %d sizes and a multiplicity", len(fields), dimensions)
		return row{}
	}
	return row{quantities(lines, "a size", fields[:dimensions]), int(lines.Whole("the multiplicity", fields[dimensions], source.MaxVMs))}
}

func quantities(lines *source.Lines, what string, fields []string) []int64 {
	numbers := make([]int64, len(fields))
	for r, field := range fields {
		numbers[r] = lines.Whole(what, field, problem.MaxTotal)
	}
	return numbers
}
