package server

import (
	"archive/zip"
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/stowage-solver/stowage/instances/alibaba"
	"github.com/stowage-solver/stowage/instances/problemfile"
	"github.com/stowage-solver/stowage/instances/spreadsheet"
	"github.com/stowage-solver/stowage/instances/vbp"
	"github.com/stowage-solver/stowage/instances/vmp"
	"github.com/stowage-solver/stowage/internal/document"
	"github.com/stowage-solver/stowage/internal/quantity"
	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/internal/table"
)

// declaredSize adds up the hosts, VMs and resources in a file without making any, as a few bytes can ask for gigabytes.
// What it cannot read counts as nothing, and is left for the file's reader to explain.
func declaredSize(data []byte) (size float64, resources int) {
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
		_, capacities, _ := rows(), rows(), rows() // between the numbers of dimensions and of rows
		resources = len(capacities)
		for row := rows(); row != nil; row = rows() {
			size += 2 * sum(row[max(len(row)-1, 0):]...) // Each item brings a bin.
		}
	case vmp.Recognize(file.Head):
		rows := rowsOf(data)
		_, hosts, _, _, vms := rows(), rows(), rows(), rows(), rows()
		size = sum(hosts...) + sum(vms...)
	case spreadsheet.Recognize([]source.File{file}):
		size = countedRows(file)
	case problemfile.Recognize(file.Head):
		return problemFileSize(data)
	}
	return size, resources
}

// unpackedSize is that of a workbook, or 0 for any other file. Reading a part past its stated size fails.
func unpackedSize(data []byte) (size float64) {
	if archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data))); err == nil {
		for _, part := range archive.File {
			size += float64(part.UncompressedSize64)
		}
	}
	return size
}

// countedRows adds up the columns in which a row of a spreadsheet stands for many hosts or VMs.
func countedRows(file source.File) (size float64) {
	isHeader := func(cells []string) bool { return len(cells) > 1 && !slices.ContainsFunc(cells, table.IsNumber) }
	tables, _ := table.Read(file, table.Layout{Header: isHeader})
	for _, t := range tables {
		if column := t.Column("count", "quantity", "qty", "replicas", "instances"); column >= 0 {
			for _, count := range t.Numbers(column, true) {
				if count.Known() {
					size += max(count.Float(), 0)
				}
			}
		}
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

func problemFileSize(data []byte) (size float64, resources int) {
	root, err := document.Parse("", string(source.Text(data)))
	if err != nil {
		return 0, 0
	}
	var fields, quantities []document.Field
	named := map[string]bool{}
	for _, list := range root.Fields(nil) {
		if key := list.Key.Text(); key != "hosts" && key != "vms" {
			continue
		}
		for item := range list.Value.Items() {
			count := 1.0
			fields = item.Fields(fields[:0])
			for _, field := range fields {
				switch field.Key.Text() {
				case "count":
					count = sum(field.Value.Text())
				case "capacity", "demand":
					quantities = field.Value.Fields(quantities[:0])
					for _, quantity := range quantities {
						named[quantity.Key.Text()] = true
					}
				}
			}
			size += count
		}
	}
	return size, len(named)
}
