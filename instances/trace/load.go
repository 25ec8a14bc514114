package trace

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/internal/source"
)

// format is a kind of trace file.
type format struct {
	name      string
	recognize func(source.File) bool
	read      func(*Trace, []source.File) error
	// maxBytes limits one file.
	maxBytes int64
}

var formats = []format{
	{"PlanetLab", isSeries(1), readSeries(1), maxSeriesBytes},
	{"Google", isSeries(2), readSeries(2), maxSeriesBytes},
	{"Bitbrains or Materna", isGWA, readGWA, source.MaxBytes},
	{"Azure readings", isAzureReadings, readSamples(1, 0, 4), source.MaxBytes},
	{"Azure VM table", isAzureTable, readAzureTable, source.MaxBytes},
	{"Alibaba machine usage", isAlibabaUsage, readSamples(0, 1, 2), source.MaxBytes},
	{"arrivals", isArrivals, readArrivals, source.MaxBytes},
	{"usage table", isUsage, readUsage, source.MaxBytes},
}

func formatOf(f source.File) (format, error) {
	if f.Blank() {
		return format{}, source.Errorf(f.Name, 0, "the file is empty")
	}
	if i := slices.IndexFunc(formats, func(kind format) bool { return kind.recognize(f) }); i >= 0 {
		return formats[i], nil
	}
	hint := "a table of usage needs the columns time, vm and cpu"
	if bytes.HasPrefix(f.Head, []byte("PK")) {
		hint += ", and a zip archive must be unpacked first"
	}
	return format{}, source.Errorf(f.Name, 0, "this is no known kind of trace: %s", hint)
}

// Load reads one trace from files, folders and tar archives, which may be gzipped. The format is told by
// content, and files are taken sorted by name.
func Load(paths ...string) (*Trace, error) {
	files, err := gather(paths, MaxUnpacked)
	if err != nil {
		return nil, err
	}
	var found format
	for _, f := range files {
		kind, err := formatOf(f)
		if err != nil {
			return nil, err
		}
		if found.name != "" && found.name != kind.name {
			return nil, source.Errorf(f.Name, 0, "its format is %s, but that of %s is %s: give one kind of trace",
				kind.name, files[0].Name, found.name)
		}
		found = kind
	}
	t := &Trace{Format: found.name, step: usualStep}
	if err := found.read(t, files); err != nil {
		return nil, err
	}
	if len(t.vms) == 0 {
		return nil, source.Errorf(files[0].Name, 0, "the trace has no samples")
	}
	seen := make(map[string]*series, len(t.vms))
	for i := range t.vms {
		vm := &t.vms[i]
		if other := seen[vm.name]; other != nil {
			return nil, vm.errorf("VM %q is also in %s: give each VM once, such as one day's folder", vm.name, other.file)
		}
		seen[vm.name] = vm
	}
	return t, nil
}

// vmOf names the VM that has a file to itself.
func vmOf(f source.File) series {
	return series{name: strings.TrimSuffix(strings.TrimSuffix(filepath.Base(f.Name), ".csv"), ".txt"), file: f.Name}
}
