// Package export holds what the readers of platforms' exports share: the user's choices, and the
// ledger that accounts for every row.
package export

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/problem"
)

// Reader reads the files of one export.
type Reader func(files []source.File, o Options) (*problem.Problem, *Ledger, error)

// The values of [problem.Problem.Platform].
const (
	Kubernetes = "kubernetes"
	VSphere    = "vsphere"
	Proxmox    = "proxmox"
	OpenStack  = "openstack"
	// Spreadsheet has no runbook.
	Spreadsheet = "spreadsheet"
)

// Options are the user's choices about an export. The zero value is the safe default.
type Options struct {
	// Overcommit gives, by resource name, how much may be allocated for each unit that a host has.
	// It replaces the platform's own ratio or the default.
	Overcommit map[string]float64
	// CountPoweredOff makes VMs that are switched off take their full size.
	CountPoweredOff bool
	// Allow lists the kinds of disruption that are refused by default, but that the user accepts.
	Allow []string
}

// Allows reports whether the user accepts a kind of disruption, by name or by "all".
func (o Options) Allows(kind string) bool {
	return slices.Contains(o.Allow, kind) || slices.Contains(o.Allow, "all")
}

// Overcommitted returns a quantity times a ratio, rounded down, and at most a quantity too large
// for any problem.
func Overcommitted(quantity int64, ratio float64) int64 {
	if ratio == 1 {
		return quantity
	}
	// 10 × 1.1 must not fall just short of 11.
	return int64(math.Min(float64(quantity)*ratio*(1+1e-15), 2*problem.MaxTotal))
}

// Kind is a heading of the ledger.
type Kind string

// The headings of a ledger, in the order in which they are shown.
const (
	Read      Kind = "read"      // rows that became hosts, VMs and rules
	Skipped   Kind = "skipped"   // rows that did not, by reason
	Pinned    Kind = "pinned"    // workloads or hosts that stay, for a constraint that is not modelled or a refusal
	Assumed   Kind = "assumed"   // numbers and policies that the export does not give
	Unchecked Kind = "unchecked" // what the export cannot show
)

// Kinds lists the headings in order.
func Kinds() []Kind { return []Kind{Read, Skipped, Pinned, Assumed, Unchecked} }

// Entry is one line of a ledger.
type Entry struct {
	Kind Kind `json:"kind"`
	// Text says what and why. If Count is set, it reads on from that number: "finished pods".
	Text  string `json:"text"`
	Count int    `json:"count,omitempty"`
	// Names are those of the things counted, where that helps the user.
	Names []string `json:"names,omitempty"`
}

// plainNoun matches a text that is only a noun in the plural, with at most one word before it.
var plainNoun = regexp.MustCompile(`^([\w-]+ )?[\w-]+s$`)

// Label is Text as it is shown after the count: "node" for one, where Text is "nodes".
// A longer text names a kind of thing, and stays as it is.
func (e Entry) Label() string {
	if e.Count != 1 || !plainNoun.MatchString(e.Text) {
		return e.Text
	}
	if stem, found := strings.CutSuffix(e.Text, "ies"); found {
		return stem + "y"
	}
	return strings.TrimSuffix(e.Text, "s")
}

// Ledger says what an import read, skipped and assumed. The zero Ledger is empty and ready.
type Ledger struct {
	Entries []Entry
	// Machines describes the hosts' hardware, as far as the export shows it, for matching with a price list.
	Machines map[problem.HostID]Machine `json:"-"`
	index    map[entryKey]int
}

// Machine is the hardware of a host.
type Machine struct {
	Model string
	// Size is its capacity before any overcommit.
	Size []int64
	// Priced says that the export gave the host's cost.
	Priced bool
}

// Describe records a host's hardware.
func (l *Ledger) Describe(host problem.HostID, m Machine) {
	if l.Machines == nil {
		l.Machines = map[problem.HostID]Machine{}
	}
	l.Machines[host] = m
}

// Add appends the entries of another ledger.
func (l *Ledger) Add(other *Ledger) {
	for _, from := range other.Entries {
		e := l.entry(from.Kind, from.Text)
		e.Count, e.Names = e.Count+from.Count, append(e.Names, from.Names...)
	}
}

type entryKey struct {
	kind Kind
	text string
}

func (l *Ledger) entry(kind Kind, text string) *Entry {
	i, known := l.index[entryKey{kind, text}]
	if !known {
		if l.index == nil {
			l.index = map[entryKey]int{}
		}
		i, l.index[entryKey{kind, text}] = len(l.Entries), len(l.Entries)
		l.Entries = append(l.Entries, Entry{Kind: kind, Text: text})
	}
	return &l.Entries[i]
}

// Notef adds a line that counts nothing, once.
func (l *Ledger) Notef(kind Kind, format string, args ...any) {
	l.entry(kind, fmt.Sprintf(format, args...))
}

// Count adds to the number of things that a line counts.
func (l *Ledger) Count(kind Kind, text string, count int) {
	if count > 0 {
		l.entry(kind, text).Count += count
	}
}

// Name counts one more thing, by name.
func (l *Ledger) Name(kind Kind, text, name string) {
	e := l.entry(kind, text)
	e.Count, e.Names = e.Count+1, append(e.Names, name)
}
