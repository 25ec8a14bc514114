package table

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/xuri/excelize/v2"

	"github.com/stowage-solver/stowage/internal/source"
)

// A workbook stores no empty cells, so a tiny one can span billions.
// Beyond the first maxEmpty, emptyPerFilled may go with each filled cell.
const (
	maxEmpty       = 4_000_000
	emptyPerFilled = 50
)

// IsWorkbook reports whether a file is a zip archive, as an xlsx workbook is.
func IsWorkbook(f source.File) bool { return bytes.HasPrefix(f.Head, []byte("PK\x03\x04")) }

// IsClosedWorkbook reports whether a file has the container of xls files and of encrypted workbooks,
// neither of which can be read.
func IsClosedWorkbook(f source.File) bool { return bytes.HasPrefix(f.Head, []byte("\xd0\xcf\x11\xe0")) }

// SheetNames lists a workbook's sheets. It is nil for any other file, and for a workbook that cannot be read.
func SheetNames(f source.File) (names []string) {
	if !IsWorkbook(f) {
		return nil
	}
	a, err := openArchive(f)
	if err != nil {
		return nil
	}
	sheets, _ := a.sheets()
	for _, s := range sheets {
		names = append(names, s.name)
	}
	return names
}

// workbook is a file whose sheets are being read.
type workbook struct {
	*excelize.File
	file source.File
	// cells counts those up to the last of each row, and filled those among them that hold something.
	cells, filled int
}

func readWorkbook(f source.File, l Layout, peek bool) (sheets []*sheet, err error) {
	a, err := openArchive(f)
	if err != nil {
		return nil, err
	}
	parts, err := a.sheets()
	if err != nil || len(parts) == 0 || !peek && a.verify() != nil {
		return nil, damaged(f)
	}
	parts = slices.DeleteFunc(parts, func(s sheetPart) bool { return l.Sheet != nil && !l.Sheet(s.name) })
	// excelize indexes with numbers from the file, and can panic on a damaged one.
	defer func() {
		if recover() != nil {
			sheets, err = nil, damaged(f)
		}
	}()
	// With equal limits nothing of the export is written to a temporary file.
	options := excelize.Options{RawCellValue: true, UnzipSizeLimit: maxUnpacked, UnzipXMLSizeLimit: maxUnpacked}
	book := workbook{file: f}
	if book.File, err = excelize.OpenReader(bytes.NewReader(a.data), options); err != nil {
		return nil, damaged(f)
	}
	defer book.Close()
	for _, part := range parts {
		s := &sheet{file: f.Name, name: part.name}
		var scan sync.WaitGroup
		var flaw error
		if !peek {
			scan.Go(func() { s.decimals, flaw = a.decimals(part.part) })
		}
		err := book.readRows(s, peek)
		if scan.Wait(); flaw != nil {
			return nil, damaged(f)
		}
		if err != nil {
			return nil, err
		}
		if !peek && l.Times {
			s.findTimes(book.File)
		}
		sheets = append(sheets, s)
	}
	return sheets, nil
}

func (w *workbook) readRows(s *sheet, peek bool) error {
	rows, err := w.Rows(s.name)
	if err != nil {
		return damaged(w.file)
	}
	for line := 1; rows.Next() && !(peek && len(s.rows) == headRows); line++ {
		row, err := rows.Columns(excelize.Options{RawCellValue: true})
		if err != nil || line > excelize.TotalRows {
			return damaged(w.file)
		}
		w.cells += len(row)
		for _, cell := range row {
			w.filled += min(len(cell), 1)
		}
		switch s.add(line, row); {
		case w.cells > maxCells:
			return tooManyCells(s.file)
		case w.cells > maxEmpty+emptyPerFilled*w.filled:
			last, _ := excelize.ColumnNumberToName(len(row))
			return source.Errorf(s.file, line, "sheet %.40q is nearly all empty cells, as its rows reach out to column %s: "+
				"delete the stray cells on the right", s.name, last)
		}
	}
	if rows.Close() != nil {
		return damaged(w.file)
	}
	return nil
}

// ShowsTime reports whether a workbook formats a cell as a time, such as 1:30:00. Its number is then in days.
func (t *Table) ShowsTime(row Row, column int) bool { return t.sheet.times[cellAt{row.Line, column}] }

func (s *sheet) findTimes(book *excelize.File) {
	s.times = map[cellAt]bool{}
	rows, err := book.Rows(s.name)
	if err != nil {
		return
	}
	defer rows.Close()
	for line, i := 1, 0; i < len(s.rows) && rows.Next(); line++ {
		if shown, err := rows.Columns(excelize.Options{RawCellValue: false}); err == nil && s.rows[i].Line == line {
			for column, cell := range s.rows[i].Cells[:min(len(shown), len(s.rows[i].Cells))] {
				if strings.Contains(shown[column], ":") && !strings.Contains(cell, ":") {
					s.times[cellAt{line, column}] = true
				}
			}
			i++
		}
	}
}
