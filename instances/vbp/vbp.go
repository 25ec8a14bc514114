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
	rows := lines.Whole("the number of rows", lines.Need("the number of rows"), source.MaxVMs)

	p := &problem.Problem{}
	for row := int64(1); row <= rows && lines.Err == nil; row++ {
		readRow(lines, p, dimensions, lines.Need(fmt.Sprintf("row %d of %d", row, rows)))
	}
	if _, more := lines.Next(); more {
		lines.Fail("the file goes on after the %d rows that it declares", rows)
	}
	if lines.Err != nil {
		return nil, lines.Err
	}
	for r := range dimensions {
		p.Resources = append(p.Resources, problem.Resource{Name: "r" + strconv.Itoa(r+1)})
	}
	p.Hosts = make([]problem.Host, len(p.VMs))
	for h := range p.Hosts {
		p.Hosts[h] = problem.Host{Name: source.Numbered("host", h), Capacity: capacity, Cost: 1}
	}
	return source.Validated(name, p)
}

func readRow(lines *source.Lines, p *problem.Problem, dimensions int, row string) {
	fields := strings.Fields(row)
	if len(fields) != dimensions+1 {
		lines.Fail("found %d numbers, but a row has %d sizes and a multiplicity", len(fields), dimensions)
		return
	}
	demand := quantities(lines, "a size", fields[:dimensions])
	count := int(lines.Whole("the multiplicity", fields[dimensions], source.MaxVMs))
	if most := min(source.MaxVMs, source.MaxEntries/dimensions); len(p.VMs)+count > most {
		lines.Fail("there are more items than the limit of %d", most)
		return
	}
	for range count {
		p.VMs = append(p.VMs, problem.VM{Name: source.Numbered("vm", len(p.VMs)), Demand: demand})
	}
}

func quantities(lines *source.Lines, what string, fields []string) []int64 {
	numbers := make([]int64, len(fields))
	for r, field := range fields {
		numbers[r] = lines.Whole(what, field, problem.MaxTotal)
	}
	return numbers
}
