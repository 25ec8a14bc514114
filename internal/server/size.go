package server

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/stowage-solver/stowage/instances/alibaba"
	"github.com/stowage-solver/stowage/instances/problemfile"
	"github.com/stowage-solver/stowage/instances/vbp"
	"github.com/stowage-solver/stowage/instances/vmp"
	"github.com/stowage-solver/stowage/internal/document"
	"github.com/stowage-solver/stowage/internal/quantity"
	"github.com/stowage-solver/stowage/internal/source"
)

// declaredSize adds up the counts of hosts and VMs in a file without making any, as a few bytes can ask for gigabytes.
// What it cannot read counts as nothing, and is left for the file's reader to explain.
func declaredSize(data []byte) (size float64) {
	file, err := source.Stream("", bytes.NewReader(data))
	switch {
	case err != nil:
	case alibaba.Recognize(file.Head):
		rows, column := rowsOf(data), -1
		for row := rows(); row != nil; row = rows() {
			if column < 0 {
				column = slices.IndexFunc(row, func(heading string) bool { return strings.EqualFold(heading, "nb_instances") })
			} else if column < len(row) {
				size += sum(row[column])
			}
		}
	case vbp.Recognize(file.Head):
		rows := rowsOf(data)
		_, _, _ = rows(), rows(), rows() // dimensions, capacities, rows
		for row := rows(); row != nil; row = rows() {
			size += 2 * sum(row[max(len(row)-1, 0):]...) // Each item brings a bin.
		}
	case vmp.Recognize(file.Head):
		rows := rowsOf(data)
		_, hosts, _, _, vms := rows(), rows(), rows(), rows(), rows()
		size = sum(hosts...) + sum(vms...)
	case problemfile.Recognize(file.Head):
		size = problemFileSize(data)
	}
	return size
}

// rowsOf returns a function that gives the fields of the next line, or nil at the end.
func rowsOf(data []byte) func() []string {
	lines := source.NewLines("", data)
	return func() []string {
		line, more := lines.Next()
		if !more {
			return nil
		}
		return strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;"`, r) })
	}
}

func sum(counts ...string) (total float64) {
	for _, text := range counts {
		if count, err := quantity.Parse(text); err == nil {
			total += max(count.Float(), 0)
		}
	}
	return total
}

func problemFileSize(data []byte) (size float64) {
	root, err := document.Parse("", string(source.Text(data)))
	if err != nil {
		return 0
	}
	var fields []document.Field
	for _, list := range root.Fields(nil) {
		if key := list.Key.Text(); key != "hosts" && key != "vms" {
			continue
		}
		for item := range list.Value.Items() {
			fields = item.Fields(fields[:0])
			if i := slices.IndexFunc(fields, func(field document.Field) bool { return field.Key.Text() == "count" }); i >= 0 {
				size += sum(fields[i].Value.Text())
			} else {
				size++
			}
		}
	}
	return size
}
