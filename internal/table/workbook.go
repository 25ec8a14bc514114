package table

import (
	"archive/zip"
	"bytes"
	"regexp"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/stowage-solver/stowage/internal/source"
)

// IsWorkbook reports whether a file is a zip archive, as an xlsx workbook is.
func IsWorkbook(f source.File) bool { return bytes.HasPrefix(f.Head, []byte("PK\x03\x04")) }

// IsClosedWorkbook reports whether a file has the container of xls files and of encrypted workbooks,
// neither of which can be read.
func IsClosedWorkbook(f source.File) bool { return bytes.HasPrefix(f.Head, []byte("\xd0\xcf\x11\xe0")) }

// SheetNames lists a workbook's sheets. It is nil for any other file.
func SheetNames(f source.File) (names []string) {
	if IsWorkbook(f) {
		_ = withWorkbook(f, func(book *excelize.File) error {
			names = book.GetSheetList()
			return nil
		})
	}
	return names
}

func withWorkbook(f source.File, use func(*excelize.File) error) (err error) {
	data, err := f.Bytes()
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return damaged(f)
	}
	left := uint64(maxUnpacked)
	for _, part := range archive.File {
		if part.UncompressedSize64 > left {
			return source.Errorf(f.Name, 0, "the workbook unpacks to more than the limit of 1 GiB: remove the sheets that are not needed")
		}
		left -= part.UncompressedSize64
	}
	// excelize indexes with numbers from the file, and can panic on a damaged one.
	defer func() {
		if recover() != nil {
			err = damaged(f)
		}
	}()
	// With equal limits nothing of the export is written to a temporary file.
	options := excelize.Options{RawCellValue: true, UnzipSizeLimit: maxUnpacked, UnzipXMLSizeLimit: maxUnpacked}
	book, err := excelize.OpenReader(bytes.NewReader(data), options)
	if err != nil {
		return damaged(f)
	}
	defer book.Close()
	return use(book)
}

func damaged(f source.File) error {
	return source.Errorf(f.Name, 0, "this is not an xlsx workbook, or it is damaged or cut off: save it again as xlsx or CSV")
}

func readWorkbook(f source.File, l Layout, peek bool) (sheets []*sheet, err error) {
	err = withWorkbook(f, func(book *excelize.File) error {
		cells := 0
		if book.SheetCount == 0 {
			return damaged(f)
		}
		for _, name := range book.GetSheetList() {
			if l.Sheet != nil && !l.Sheet(name) {
				continue
			}
			rows, err := book.Rows(name)
			if err != nil {
				return damaged(f)
			}
			s := &sheet{file: f.Name, name: name}
			for line := 1; rows.Next() && !(peek && len(s.rows) == headRows); line++ {
				row, err := rows.Columns(excelize.Options{RawCellValue: true})
				if err != nil || line > excelize.TotalRows {
					return damaged(f)
				}
				s.add(line, row)
				if cells += len(row); cells > maxCells {
					return tooManyCells(f.Name)
				}
			}
			if rows.Error() != nil || rows.Close() != nil {
				return damaged(f)
			}
			if !peek {
				s.findTexts(book)
			}
			if !peek && l.Times {
				s.findTimes(book)
			}
			sheets = append(sheets, s)
		}
		return nil
	})
	return sheets, err
}

// ShowsTime reports whether a workbook formats a cell as a time, such as 1:30:00. Its number is then in days.
func (t *Table) ShowsTime(row Row, column int) bool { return t.sheet.times[[2]int{row.Line, column}] }

func (s *sheet) findTimes(book *excelize.File) {
	s.times = map[[2]int]bool{}
	rows, err := book.Rows(s.name)
	if err != nil {
		return
	}
	defer rows.Close()
	for line, i := 1, 0; i < len(s.rows) && rows.Next(); line++ {
		if shown, err := rows.Columns(excelize.Options{RawCellValue: false}); err == nil && s.rows[i].Line == line {
			for column, cell := range s.rows[i].Cells[:min(len(shown), len(s.rows[i].Cells))] {
				if strings.Contains(shown[column], ":") && !strings.Contains(cell, ":") {
					s.times[[2]int{line, column}] = true
				}
			}
			i++
		}
	}
}

var pointOrThousands = regexp.MustCompile(`^[1-9]\d{0,2}\.\d{3}$`)

// findTexts asks for the type of only those cells whose value depends on it, as asking is slow.
func (s *sheet) findTexts(book *excelize.File) {
	s.texts = map[[2]int]bool{}
	for _, row := range s.rows {
		for column, cell := range row.Cells {
			if len(cell) < 5 || cell[len(cell)-4] != '.' || !pointOrThousands.MatchString(cell) {
				continue
			}
			name, _ := excelize.CoordinatesToCellName(column+1, row.Line)
			kind, err := book.GetCellType(s.name, name)
			s.texts[[2]int{row.Line, column}] = err != nil || kind != excelize.CellTypeUnset && kind != excelize.CellTypeNumber
		}
	}
}
