package table

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/stowage-solver/stowage/internal/source"
)

var named = Layout{Header: func(cells []string) bool {
	return slices.ContainsFunc(cells, func(cell string) bool { return Key(cell) == "name" })
}}

// sizes returns the column "size" of a file's first table.
func sizes(text string, whole bool) ([]float64, error) {
	f, _ := source.Stream("t", strings.NewReader(text))
	tables, err := Read(f, named)
	if len(tables) == 0 {
		return nil, err
	}
	var values []float64
	for _, n := range tables[0].Numbers(tables[0].Column("size"), whole) {
		values = append(values, n.Float())
	}
	return values, tables[0].Err
}

var variants = map[string]string{
	"clean":           "name,size\na,1.5\nb,2048\n",
	"BOM and CRLF":    "\ufeffname,size\r\na,1.5\r\nb,2048",
	"CR":              "name,size\ra,1.5\rb,2048\r",
	"decimal comma":   "NAME;Size\na;1,5\nb;2.048\n",
	"thousands":       "name,size\na,1.5\nb,\"2,048\"\n",
	"tabs and spaces": "name\tsize\n a \t1,5\nb\t2\u202f048\n",
	"stated":          "sep=|\nname|size\na|1.5\nb|2'048\n",
	"titles":          "Fleet, as of May;\n\n;name;size;\n;;\n;a;1.5\n\n;b;2.048E3\n",
	"total":           "name,size\na,1.5\nb,2048\nTotal,2049.5\n\nMade by hand\n",
	"bare total":      "name,size\na,1.5\nb,2048\n,2049.5\n",
	"repeated header": "name,size\na,1.5\nname,size\n# old\nb,2048\n",
	"row of dashes":   "name,size\n-,-\na,1.5\nb,2048\n",
	"short rows":      "name,size,zone\na,1.5\nb,2048",
	"short last row":  "name,size,zone\na,1.5,x\nb,2048\n",
	"bare quote":      "name,size\n19\" a,$1.50\nb,2048\n",
}

func TestVariantsReadAlike(t *testing.T) {
	for name, text := range variants {
		values, err := sizes(text, false)
		assert.NoError(t, err, name)
		assert.Equal(t, []float64{1.5, 2048}, values, name)
	}
}

func TestRefusals(t *testing.T) {
	for text, message := range map[string]string{
		"name;size\na;1.024\n":               `t:2: column "size": "1.024" is ambiguous`,
		"name;size\na;1,5\nb;1.5\nc;1,024\n": `t:4: column "size": "1,024" is ambiguous`,
		"name,size\na,1,5\n":                 "t:2: the row has 3 cells",
		"name,size\n\"a,1\nb,2\n":            "t:2: a quoted cell does not end",
		"name,size\na,-1\n":                  "is negative",
		"name,size\na,lots\n":                "is not a number",
		"name,size,Size\na,1,2\n":            "two columns have this heading",
		"name,size,zone\na,1,x\nb,20":        "t:3: the file ends in the middle of this row",
		"PK\x03\x04":                         "damaged or cut off",
	} {
		_, err := sizes(text, false)
		assert.ErrorContains(t, err, message)
	}
}

func TestFold(t *testing.T) {
	assert.Equal(t, "zürich 1", Fold("Zu\u0308rich\u00a01"))
}

func TestWholeNumbersSettleTheSeparator(t *testing.T) {
	values, err := sizes("name;size\na;8.192\nb;32.000\n", true)
	require.NoError(t, err)
	assert.Equal(t, []float64{8192, 32000}, values)
}

func TestWorkbooksGiveStoredValues(t *testing.T) {
	book := excelize.NewFile()
	require.NoError(t, book.SetSheetRow("Sheet1", "B3", &[]string{"name", "size"}))
	require.NoError(t, book.SetSheetRow("Sheet1", "B4", &[]any{"a", 1.125}))
	rounded, _ := book.NewStyle(&excelize.Style{NumFmt: 1})
	require.NoError(t, book.SetCellStyle("Sheet1", "C4", "C4", rounded))
	var saved bytes.Buffer
	require.NoError(t, book.Write(&saved))
	values, err := sizes(saved.String(), false)
	require.NoError(t, err)
	assert.Equal(t, []float64{1.125}, values)

	require.NoError(t, book.SetCellStr("Sheet1", "C4", "1.125"))
	saved.Reset()
	require.NoError(t, book.Write(&saved))
	_, err = sizes(saved.String(), false)
	assert.ErrorContains(t, err, `t:4: sheet "Sheet1", column "size": "1.125" is ambiguous`)
}
