// Package vmp reads the VM placement instances of Peake, Amos, Costen, Masala and Lloyd.
//
// A file has a line each for its name, the number of hosts, their CPU, their RAM and the number of
// VMs, and then a row for each VM: its CPU, its RAM and an expiry time, which is not used.
//
// With several types of host (set C), the three lines about hosts have a value for each type,
// separated by commas.
package vmp

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/problem"
)

var (
	title      = regexp.MustCompile(`^[^#{\[][^:]*$`)
	hostCounts = regexp.MustCompile(`^-?\d+(\s*,\s*-?\d+)*$`)
)

// Recognize reports whether a text that starts with head is meant as a .vmp file.
func Recognize(head []byte) bool {
	lines := source.NewLines("", head)
	first, _ := lines.Next()
	second, _ := lines.Next()
	return title.MatchString(first) && hostCounts.MatchString(second)
}

// Read parses a file, which errors call name. Hosts become host-1, host-2, ... and VMs vm-1,
// vm-2, ..., with the resources cpu and memory.
func Read(name string, data []byte) (*problem.Problem, error) {
	lines := source.NewLines(name, data)
	lines.Need("the instance's name")
	counts := readCounts(lines)
	cpu := numbers(lines, "the CPU of each host type", len(counts))
	memory := numbers(lines, "the RAM of each host type", len(counts))
	vms := int(lines.Whole("the number of VMs", lines.Need("the number of VMs"), source.MaxVMs))
	var demands [][]int64
	for len(demands) < vms && lines.Err == nil {
		demands = append(demands, numbers(lines, fmt.Sprintf("the CPU, RAM and expiry of VM %d of %d", len(demands)+1, vms), 3)[:2:2])
	}
	if _, more := lines.Next(); more {
		lines.Fail("the file goes on after the %d VMs that it declares", vms)
	}
	if lines.Err != nil {
		return nil, lines.Err
	}
	p := &problem.Problem{Resources: problem.Resources("cpu", "memory"), VMs: make([]problem.VM, vms)}
	for kind, count := range counts {
		p.Hosts = source.AppendHosts(p.Hosts, count, []int64{cpu[kind], memory[kind]})
	}
	for vm, demand := range demands {
		p.VMs[vm] = problem.VM{Name: source.Numbered("vm", vm), Demand: demand}
	}
	return source.Validated(name, p)
}

// readCounts reads the number of hosts of each type.
func readCounts(lines *source.Lines) (counts []int) {
	total := 0
	for _, field := range split(lines.Need("the number of hosts")) {
		count := int(lines.Whole("the number of hosts", field, source.MaxHosts))
		counts, total = append(counts, count), total+count
	}
	if total > source.MaxHosts {
		lines.Fail("there are more hosts than the limit of %d", source.MaxHosts)
	}
	return counts
}

// numbers reads a line of count numbers.
func numbers(lines *source.Lines, what string, count int) []int64 {
	values := make([]int64, count)
	fields := split(lines.Need(what))
	if len(fields) != count {
		lines.Fail("found %d values, but expected %d: %s", len(fields), count, what)
		return values
	}
	for i, field := range fields {
		values[i] = lines.Whole("a value for "+what, field, problem.MaxTotal)
	}
	return values
}

func split(line string) []string {
	return strings.FieldsFunc(line, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}
