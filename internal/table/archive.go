package table

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"io"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
	"golang.org/x/net/html/charset"

	"github.com/stowage-solver/stowage/internal/source"
)

// The limits of a workbook. Real ones unpack to under 30 times their size.
const (
	maxUnpacked = 1 << 30
	maxGrowth   = 200
	// smallWorkbook is the unpacked size up to which any growth is allowed.
	smallWorkbook = 32 << 20
)

// archive is a workbook as the zip file that it is. It answers what excelize does not: that library
// unpacks everything to list the sheets, and reads a damaged sheet as one that ends early.
type archive struct {
	*zip.Reader
	data []byte
}

// openArchive judges a workbook's size before any of it is unpacked.
func openArchive(f source.File) (archive, error) {
	data, err := f.Bytes()
	if err != nil {
		return archive{}, err
	}
	reader, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return archive{}, damaged(f)
	}
	unpacked := 0.0
	for _, part := range reader.File {
		unpacked += float64(part.UncompressedSize64)
	}
	switch {
	case unpacked > maxUnpacked:
		err = source.Errorf(f.Name, 0, "the workbook unpacks to more than the limit of 1 GiB: remove the sheets that are not needed")
	case unpacked > float64(max(smallWorkbook, maxGrowth*len(data))):
		err = source.Errorf(f.Name, 0, "the workbook unpacks to more than the limit of %d times its size: save its tables as CSV", maxGrowth)
	}
	return archive{reader, data}, err
}

func damaged(f source.File) error {
	return source.Errorf(f.Name, 0, "this is not an xlsx workbook, or it is damaged or cut off: save it again as xlsx or CSV")
}

// verify checks each part against its checksum.
func (a archive) verify() error {
	for _, part := range a.File {
		content, err := part.Open()
		if err != nil {
			return err
		}
		if _, err := io.Copy(io.Discard, content); err != nil {
			return err
		}
	}
	return nil
}

// decoder reads the XML of a part.
func (a archive) decoder(part string) (*xml.Decoder, error) {
	content, err := a.Open(part)
	decoder := xml.NewDecoder(content)
	decoder.CharsetReader = charset.NewReaderLabel
	return decoder, err
}

func decodePart[T any](a archive, part string) (content T, err error) {
	decoder, err := a.decoder(part)
	if err == nil {
		err = decoder.Decode(&content)
	}
	return content, err
}

type relationships struct {
	All []struct {
		ID     string `xml:"Id,attr"`
		Type   string `xml:",attr"`
		Target string `xml:",attr"`
	} `xml:"Relationship"`
}

type sheetList struct {
	Sheets []struct {
		Name string `xml:"name,attr"`
		ID   string `xml:"id,attr"`
	} `xml:"sheets>sheet"`
}

// sheetPart is a sheet's name, and the part that holds it.
type sheetPart struct{ name, part string }

// sheets follows the links from the archive to its workbook, and from that to the sheets.
func (a archive) sheets() ([]sheetPart, error) {
	resolve := func(folder, target string) string {
		if path.IsAbs(target) {
			return target[1:]
		}
		return path.Join(folder, target)
	}
	links, err := decodePart[relationships](a, "_rels/.rels")
	if err != nil {
		return nil, err
	}
	var book string
	for _, link := range links.All {
		if strings.HasSuffix(link.Type, "/officeDocument") {
			book = resolve("", link.Target)
		}
	}
	folder, name := path.Split(book)
	if links, err = decodePart[relationships](a, folder+"_rels/"+name+".rels"); err != nil {
		return nil, err
	}
	parts := map[string]string{}
	for _, link := range links.All {
		parts[link.ID] = resolve(folder, link.Target)
	}
	list, err := decodePart[sheetList](a, book)
	sheets := make([]sheetPart, len(list.Sheets))
	for i, s := range list.Sheets {
		sheets[i] = sheetPart{s.Name, parts[s.ID]}
	}
	return sheets, err
}

// pointOrThousands matches the cells whose value depends on whether they are numbers or text.
var pointOrThousands = regexp.MustCompile(`^[1-9]\d{0,2}\.\d{3}$`)

// decimals returns the cells of a sheet that look like 1.234 and are stored as numbers. It fails unless all the sheet's XML is whole.
func (a archive) decimals(part string) (map[cellAt]bool, error) {
	decoder, err := a.decoder(part)
	decimals, at, isNumber := map[cellAt]bool{}, cellAt{}, false
	for err == nil {
		var token xml.Token
		token, err = decoder.Token()
		switch token := token.(type) {
		case xml.StartElement:
			switch token.Name.Local {
			case "row":
				at = cellAt{at.line + 1, -1}
				if line, err := strconv.Atoi(attribute(token, "r")); err == nil {
					at.line = line
				}
			case "c":
				at.column++
				if column, _, err := excelize.CellNameToCoordinates(attribute(token, "r")); err == nil {
					at.column = column - 1
				}
				isNumber = attribute(token, "t") == "" || attribute(token, "t") == "n"
			}
		case xml.CharData:
			if isNumber && pointOrThousands.Match(token) {
				decimals[at] = true
			}
		}
	}
	if err != io.EOF {
		return nil, err
	}
	return decimals, nil
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
