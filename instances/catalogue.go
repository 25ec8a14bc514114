package instances

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/instances/offer"
	"github.com/stowage-solver/stowage/instances/spreadsheet"
	"github.com/stowage-solver/stowage/internal/source"
)

// strayTable refuses a table that the user named beside an export that has none, and would pass over it.
func strayTable(formatName string, files []source.File, named []string) error {
	if formatName != export.Kubernetes && formatName != export.Proxmox || len(files) == 1 {
		return nil
	}
	for _, f := range files {
		if slices.Contains([]string{".csv", ".tsv", ".xlsx", ".xls"}, strings.ToLower(filepath.Ext(f.Name))) && slices.Contains(named, f.Name) {
			return source.Errorf(f.Name, 0, "no table of prices found: it needs a header such as type,cpu,memory (GiB),price")
		}
	}
	return nil
}

// takeCatalogue reads the price list among the files, if there is one, and returns the others.
func takeCatalogue(files []source.File) (*offer.Catalogue, []source.File, error) {
	if len(files) < 2 {
		return nil, files, nil
	}
	var lists []int
	for i, f := range files {
		if spreadsheet.IsCatalogue(f) {
			lists = append(lists, i)
		}
	}
	// Beside a catalogue, a table of priced things with plain names is that of the hosts.
	if typed := slices.DeleteFunc(slices.Clone(lists), func(i int) bool { return !spreadsheet.NamesTypes(files[i]) }); len(typed) > 0 {
		lists = typed
	}
	if len(lists) == 0 {
		return nil, files, nil
	}
	rest := slices.Delete(slices.Clone(files), lists[0], lists[0]+1)
	if f := claimant(rest); f != nil && f.name == export.Spreadsheet && !spreadsheet.HasFleet(rest) {
		return nil, files, nil
	}
	if len(lists) > 1 {
		return nil, nil, source.Errorf(files[lists[1]].Name, 0, "this is a second table of prices, beside %s: give one", files[lists[0]].Name)
	}
	c, err := spreadsheet.ReadCatalogue(files[lists[0]])
	return c, rest, err
}
