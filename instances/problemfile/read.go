// Package problemfile reads and writes Stowage's own format, in YAML or JSON.
// docs/problem-file.md describes it, and [Schema] states it for editors and other programs.
package problemfile

import (
	_ "embed"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/instances/offer"
	"github.com/stowage-solver/stowage/internal/document"
	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/problem"
)

// version is the latest version of the format.
const version = 1

//go:embed problem.schema.json
var schema []byte

// Schema returns the format's JSON Schema.
func Schema() []byte { return slices.Clone(schema) }

var opening = regexp.MustCompile(`(?m)\A\s*[{#]|^---|^[ \t]*["']?[\w$-]+["']?[ \t]*:(\s|$)`)

// Recognize reports whether a text that starts with head could be a problem file: it is YAML or JSON.
func Recognize(head []byte) bool { return opening.Match(head) }

// Read parses a file, which errors call name, into a valid problem. The notes point out what is
// allowed but looks like a slip.
func Read(name string, data []byte) (p *problem.Problem, notes []string, err error) {
	return ReadPriced(name, data, nil)
}

// ReadPriced is [Read] with a catalogue, if not nil, whose types join those of the file.
func ReadPriced(name string, data []byte, c *offer.Catalogue) (p *problem.Problem, notes []string, err error) {
	root, err := document.Parse(name, source.String(data))
	if err != nil {
		return nil, nil, err
	}
	d := &decoder{problem: &problem.Problem{}, catalogue: c}
	if d.readProblem(root); d.err != nil {
		return nil, nil, d.err
	}
	p, notes = d.problem, d.notes
	p, err = source.Validated(name, p)
	return p, notes, err
}

// decoder gives a document its meaning. Its first error sticks, and later steps do no harm.
type decoder struct {
	problem *problem.Problem
	notes   []string
	err     error

	hosts names[problem.HostID]
	vms   names[problem.VMID]
	sizes sizes

	catalogue *offer.Catalogue
	types     []offer.Type
	unpriced  []unpriced

	services     []serviceRow
	serviceIndex map[string]int
	spares       int

	// labelSets holds each distinct set of labels, and labelValues the values that hosts give each key.
	labelSets   map[string]map[string]string
	labelValues map[string]map[string]bool
	// listed counts the members of all distinct lists of hosts and VMs, and members those of all lists.
	listed, members int
	// nameBytes is the length of all the names that counts make.
	nameBytes int
	// fields is reused by loops over a map that read no other map.
	fields []document.Field
}

var problemKeys = []string{
	"version", "hosts", "vms", "groups", "rules", "traffic", "topology", "goals", "max_moves", "migration", "$schema",
	"platform", "no_plan", "decimals", "host_types", "services",
}

func (d *decoder) readProblem(root document.Node) {
	// A later version may have keys that this one lacks, so its number is judged first.
	for _, field := range root.Fields(nil) {
		if field.Key.Text() == "version" && field.Value.Kind() != document.Null {
			if stated := d.whole(field.Value, 1, math.MaxInt32); stated > version {
				d.fail(field.Value, "the file is of version %d, but this release reads up to version %d: upgrade Stowage", stated, version)
			}
		}
	}
	top := d.object(root, problemKeys, openEnded)
	d.labelSets, d.labelValues = map[string]map[string]string{}, map[string]map[string]bool{}
	d.problem.Platform, d.problem.NoPlan = strings.ToLower(d.prose(top.get("platform"))), d.prose(top.get("no_plan"))
	d.readMigration(top.get("migration"))
	if !given(top.get("host_types")) && d.catalogue == nil {
		d.need(&top, "hosts")
	}
	d.readHosts(top.get("hosts"))
	d.readTypes(top.get("host_types"))
	if !given(top.get("services")) {
		d.need(&top, "vms")
	}
	d.readVMs(top.get("vms"))
	d.readServices(top.get("services"))
	d.readDecimals(top.get("decimals"))
	d.surveyShapes(top.get("goals"), false)
	d.settleSizes()
	d.settleCells()
	d.addCatalogue()
	d.settleServices()
	d.readGroups(top.get("groups"))
	d.readRules(top.get("rules"))
	d.readTraffic(top.get("traffic"))
	for label := range d.oneOrMore(top.get("topology")) {
		d.problem.Topology = append(d.problem.Topology, d.labelKey(label))
	}
	d.readGoals(top.get("goals"))
	if limit := top.get("max_moves"); given(limit) {
		d.problem.MaxMoves = new(d.whole(limit, 0, math.MaxInt32))
	}
	d.offerTypes(root)
}
