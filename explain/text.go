package explain

import (
	"fmt"
	"math"
	"strings"

	"github.com/stowage-solver/stowage/internal/printable"
)

// few is how many names a text lists, unless it is asked for all.
const few = 6

func list(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// page collects lines that are safe to show on a terminal.
type page struct {
	strings.Builder
	most int
}

func newPage(all bool) *page {
	if all {
		return &page{most: math.MaxInt}
	}
	return &page{most: few}
}

func (p *page) line(format string, args ...any) {
	p.WriteString(printable.Text(fmt.Sprintf(format, args...)) + "\n")
}

func (p *page) heading(format string, args ...any) {
	p.WriteByte('\n')
	p.line(format, args...)
}

// names writes a line that lists the names, if there are any.
func (p *page) names(lead string, names []string) {
	if len(names) > 0 {
		p.line("%s: %s", lead, list(names, p.most))
	}
}

// each writes a line for each of the first texts.
func (p *page) each(lead string, texts []string) {
	for _, text := range texts[:min(len(texts), p.most)] {
		p.line("%s: %s", lead, text)
	}
	if len(texts) > p.most {
		p.line("%s: %d more", lead, len(texts)-p.most)
	}
}

func (p *page) end(conflict *Conflict, cutShort bool) string {
	if conflict != nil {
		p.WriteString("\n" + conflict.Text(p.most > few))
	}
	if cutShort {
		p.heading("This rests on a solve that was cut short. To explain a full one, give its JSON to --result.")
	}
	return p.String()
}

// Text describes the conflict for a terminal. It lists all names, or the first few of each kind.
func (c *Conflict) Text(all bool) string {
	p := newPage(all)
	if c.Diffuse() && !all {
		p.line("Impossible for the fleet as a whole, because %s.", c.Proof)
		return p.String()
	}
	p.line("Impossible, because these cannot all be had on these hosts:")
	p.names("  "+count(len(c.VMs), "VM"), c.VMs)
	p.each("  rule", c.Rules)
	p.names("  pinned", c.Pinned)
	p.names("  cordoned", c.Cordoned)
	p.names("  draining", c.Draining)
	if c.MaxMoves != nil {
		p.line("  max_moves: %d", *c.MaxMoves)
	}
	p.line("  proof: %s", c.Proof)
	switch {
	case !c.Minimal:
		p.line("The set is not known to be minimal: a smaller one may conflict too.")
	case c.AllVMs:
		p.line("The set is minimal but for its VMs, which these rules do not let be judged apart.")
	default:
		p.line("The set is minimal: without any one of these, the rest can be had.")
	}
	return p.String()
}

// Text describes the overview for a terminal, as [Conflict.Text] does.
func (o *Overview) Text(all bool) string {
	p := newPage(all)
	p.line("%s: %s", o.Outcome, o.Summary)
	p.names("  "+count(len(o.Unplaced), "VM")+" left out", o.Unplaced)
	p.each("  broken", o.Breaches)
	if o.Headroom != "" {
		p.line("%s", o.Headroom)
	}
	return p.end(o.Conflict, o.Outcome == OutOfTime || o.CutShort && o.Headroom != "")
}

// Text describes the report for a terminal, as [Conflict.Text] does.
func (r *VMReport) Text(all bool) string {
	p := newPage(all)
	p.line("%s", r.Summary)
	p.names("  shares its host with", r.With)
	p.each("  broken", r.Breaches)
	p.heading("With every other VM where the answer has it:")
	p.names("  "+count(len(r.Open), "host")+" open", r.Open)
	for _, c := range r.Closed {
		lead := "closed by " + c.Text
		if c.Kind == "cordoned" || c.Kind == "drain" {
			lead = c.Text
		}
		p.names(fmt.Sprintf("  %s %s", count(len(c.Hosts), "host"), lead), c.Hosts)
	}
	if r.Unexamined > 0 {
		p.line("  %s not examined, as its rules are slow to judge", count(r.Unexamined, "host"))
	} else if len(r.Open)+len(r.Closed) == 0 {
		p.line("  there is no other host")
	}
	if len(r.Changes) > 0 && r.Host == "" {
		p.heading("Any one of these would let it in:")
	} else if len(r.Changes) > 0 {
		p.heading("Any one of these would let it move:")
	}
	for _, change := range r.Changes {
		p.line("  on %s: %s", change.Host, change.Text)
	}
	return p.end(r.Conflict, r.CutShort)
}

// Text describes the report for a terminal, as [Conflict.Text] does.
func (r *HostReport) Text(all bool) string {
	p := newPage(all)
	p.line("%s", r.Summary)
	for _, reason := range r.Reasons {
		if p.names("  "+reason.Text, reason.VMs); len(reason.VMs) == 0 {
			p.line("  %s", reason.Text)
		}
	}
	if len(r.Leaving) > 0 {
		p.line("  it loses %s: %s", count(len(r.Leaving), "VM"), listMoves(r.Leaving, p.most))
	}
	return p.end(nil, r.CutShort)
}
