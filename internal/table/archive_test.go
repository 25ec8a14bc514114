package table

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
)

// workbookOf returns a workbook whose sheet has a header and then the given XML. The method is zip's, to store or to compress.
func workbookOf(t *testing.T, method uint16, rows string) string {
	blank, err := excelize.NewFile().WriteToBuffer()
	require.NoError(t, err)
	parts, err := zip.NewReader(bytes.NewReader(blank.Bytes()), int64(blank.Len()))
	require.NoError(t, err)
	var saved strings.Builder
	out := zip.NewWriter(&saved)
	for _, part := range parts.File {
		if part.Name != "xl/worksheets/sheet1.xml" {
			require.NoError(t, out.Copy(part))
		}
	}
	sheet, err := out.CreateHeader(&zip.FileHeader{Name: "xl/worksheets/sheet1.xml", Method: method})
	require.NoError(t, err)
	_, err = io.WriteString(sheet, `<worksheet><dimension ref="A1:XFD1048576"/><sheetData>`+
		`<row><c t="str"><v>name</v></c><c t="str"><v>size</v></c></row>`+rows)
	require.NoError(t, err)
	require.NoError(t, out.Close())
	return saved.String()
}

const (
	sheetRow = `<row><c t="str"><v>a</v></c><c><v>1.125</v></c></row>`
	sheetEnd = `</sheetData></worksheet>`
)

func TestAStrayCellFarAwayDoesNoHarm(t *testing.T) {
	stray := `<row r="1048576"><c t="str"><v>b</v></c><c><v>2.125</v></c><c r="XFD1048576"><v>1</v></c></row>`
	values, err := sizes(workbookOf(t, zip.Store, sheetRow+stray+sheetEnd), false)
	require.NoError(t, err)
	assert.Equal(t, []float64{1.125, 2.125}, values)
}

func TestFlawedWorkbooksAreRefused(t *testing.T) {
	var sparse strings.Builder
	for line := 2; line < 300; line++ {
		fmt.Fprintf(&sparse, `<row><c r="XFD%d"><v>1</v></c></row>`, line)
	}
	for name, c := range map[string][2]string{
		"sheet cut off":  {workbookOf(t, zip.Store, sheetRow), "damaged or cut off"},
		"broken XML":     {workbookOf(t, zip.Store, sheetRow+"&"+sheetRow+sheetEnd), "damaged or cut off"},
		"a changed byte": {strings.Replace(workbookOf(t, zip.Store, sheetRow+sheetEnd), "1.125", "7.125", 1), "damaged or cut off"},
		"sparse":         {workbookOf(t, zip.Store, sparse.String()+sheetEnd), "reach out to column XFD"},
		"swelling":       {workbookOf(t, zip.Deflate, strings.Repeat(" ", smallWorkbook)+sheetEnd), "200 times its size"},
	} {
		_, err := sizes(c[0], false)
		assert.ErrorContains(t, err, c[1], name)
	}
}
