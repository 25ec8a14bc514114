package instances

import (
	"slices"

	"github.com/stowage-solver/stowage/instances/alibaba"
	"github.com/stowage-solver/stowage/instances/bytedance"
	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/instances/kubernetes"
	"github.com/stowage-solver/stowage/instances/offer"
	"github.com/stowage-solver/stowage/instances/openb"
	"github.com/stowage-solver/stowage/instances/openstack"
	"github.com/stowage-solver/stowage/instances/problemfile"
	"github.com/stowage-solver/stowage/instances/proxmox"
	"github.com/stowage-solver/stowage/instances/roadef"
	"github.com/stowage-solver/stowage/instances/spreadsheet"
	"github.com/stowage-solver/stowage/instances/swf"
	"github.com/stowage-solver/stowage/instances/vbp"
	"github.com/stowage-solver/stowage/instances/vmp"
	"github.com/stowage-solver/stowage/instances/vsphere"
	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/problem"
)

// format is one kind of input. Both functions see all the files, as an export may span several.
type format struct {
	name string
	// claims says, from the files' heads, whether they are meant as this format, however flawed.
	claims func(files []source.File) bool
	// read returns a valid problem. The catalogue may be nil.
	read func(files []source.File, o export.Options, c *offer.Catalogue) (*Instance, error)
	// allowances are the kinds of disruption that the user may accept.
	allowances []string
}

// formats are tried in order, so those with the most distinctive marks come first.
var formats = []format{
	oneFile("bytedance", bytedance.Recognize, withoutPrices(bytedance.Read)),
	exportOf(export.Kubernetes, kubernetes.Recognize, kubernetes.ReadPriced, kubernetes.Allowances()...),
	exportOf(export.Proxmox, proxmox.Recognize, priced(proxmox.Read), proxmox.Allowances()...),
	exportOf(export.OpenStack, openstack.Recognize, priced(openstack.Read), openstack.Allowances()...),
	exportOf(export.VSphere, vsphere.Recognize, priced(vsphere.Read), vsphere.Allowances()...),
	oneFile("alibaba", alibaba.Recognize, benchmark(alibaba.Read)),
	severalFiles("alibaba-gpu", openb.Recognize, openb.Read),
	severalFiles("roadef", roadef.Recognize, func(files []source.File) (*problem.Problem, []string, error) {
		p, err := roadef.Read(files)
		return p, nil, err
	}),
	oneFile("vbp", vbp.Recognize, benchmark(vbp.Read)),
	oneFile("vmp", vmp.Recognize, benchmark(vmp.Read)),
	exportOf(export.Spreadsheet, spreadsheet.Recognize, priced(spreadsheet.Read)),
	oneFile("problem", problemfile.Recognize, problemfile.ReadPriced),
}

// claimant returns the format that the files are meant as, or nil.
func claimant(files []source.File) *format {
	if i := slices.IndexFunc(formats, func(f format) bool { return f.claims(files) }); i >= 0 {
		return &formats[i]
	}
	return nil
}

// Allowances lists the kinds of disruption that [export.Options] can allow in a format.
func Allowances(formatName string) []string {
	for _, format := range formats {
		if format.name == formatName {
			return slices.Clone(format.allowances)
		}
	}
	return nil
}

type fileReader func(name string, data []byte, c *offer.Catalogue) (p *problem.Problem, notes []string, err error)

type exportReader func(files []source.File, o export.Options, c *offer.Catalogue) (*problem.Problem, *export.Ledger, error)

// priced joins the catalogue to an export once that is read.
func priced(read export.Reader) exportReader {
	return func(files []source.File, o export.Options, c *offer.Catalogue) (*problem.Problem, *export.Ledger, error) {
		p, ledger, err := read(files, o)
		if err == nil && c != nil {
			err = c.Join(p, ledger)
		}
		return p, ledger, err
	}
}

// oneFile describes a format that holds a whole problem in one file.
func oneFile(name string, recognize func(head []byte) bool, read fileReader) format {
	return format{
		name:   name,
		claims: func(files []source.File) bool { return len(files) == 1 && recognize(files[0].Head) },
		read: func(files []source.File, _ export.Options, c *offer.Catalogue) (*Instance, error) {
			data, err := files[0].Bytes()
			if err != nil {
				return nil, err
			}
			p, notes, err := read(files[0].Name, data, c)
			return &Instance{Problem: p, Notes: notes}, err
		},
	}
}

// severalFiles describes a format of public data that spans files, and has no prices.
func severalFiles(name string, claims func([]source.File) bool, read func([]source.File) (*problem.Problem, []string, error)) format {
	unpriced := func(files []source.File, _ export.Options, c *offer.Catalogue) (*Instance, error) {
		p, notes, err := read(files)
		if err == nil && c != nil {
			err = refusePrices(c, files[0].Name)
		}
		return &Instance{Problem: p, Notes: notes}, err
	}
	return format{name: name, claims: claims, read: unpriced}
}

func refusePrices(c *offer.Catalogue, name string) error {
	return c.Errorf(0, "a table of prices goes with an export or a problem file: convert %s first", name)
}

// exportOf describes a platform's export.
func exportOf(name string, claims func([]source.File) bool, read exportReader, allowances ...string) format {
	validated := func(files []source.File, o export.Options, c *offer.Catalogue) (*Instance, error) {
		p, ledger, err := read(files, o, c)
		if err != nil {
			return nil, err
		}
		if err := p.Validate(); err != nil {
			return nil, source.Errorf(files[0].Name, 0, "%v", err)
		}
		return &Instance{Problem: p, Ledger: ledger}, nil
	}
	return format{name: name, claims: claims, allowances: allowances, read: validated}
}

// benchmark adapts the reader of a format that has no notes and no prices.
func benchmark(read func(name string, data []byte) (*problem.Problem, error)) fileReader {
	return withoutPrices(func(name string, data []byte) (*problem.Problem, []string, error) {
		p, err := read(name, data)
		return p, nil, err
	})
}

// withoutPrices adapts the reader of a format that has no prices.
func withoutPrices(read func(name string, data []byte) (*problem.Problem, []string, error)) fileReader {
	return func(name string, data []byte, c *offer.Catalogue) (*problem.Problem, []string, error) {
		if c != nil {
			return nil, nil, refusePrices(c, name)
		}
		return read(name, data)
	}
}

// unclaimed explains why no format reads the files.
func unclaimed(files []source.File) error {
	switch {
	case len(files) == 2 && files[0].Blank() != files[1].Blank():
		return source.Errorf(files[slices.IndexFunc(files, source.File.Blank)].Name, 0, "the file is empty")
	case len(files) > 1:
		return source.Errorf(files[1].Name, 0, "cannot be read together with %s: these %d files are not one problem; "+
			"name just one, or the files of one export",
			files[0].Name, len(files))
	case files[0].Blank():
		return source.Errorf(files[0].Name, 0, "the file is empty")
	case swf.Recognize(files[0].Head):
		return source.Errorf(files[0].Name, 0, "this looks like a log of batch jobs (SWF), not a placement problem: use stowage schedule")
	}
	return source.Errorf(files[0].Name, 1,
		"unknown format: expected a problem file (YAML or JSON with hosts and vms), an export of Kubernetes, vSphere (RVTools), "+
			"Proxmox VE or OpenStack, tables of hosts and VMs, a .vbp or .vmp file, a ROADEF model and assignment, "+
			"Alibaba's applications or GPU lists, or ByteDance's snapshot")
}
