package report

import (
	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/instances/resultfile"
	"github.com/stowage-solver/stowage/problem"
)

// How much the tables show. The search finds every host, VM and step.
const (
	mostRows   = 50
	mostNames  = 24
	mostGroups = 24
	mostSteps  = 200
	// mostInSearch limits the resources that the search shows of a host or VM.
	mostInSearch = 8
)

// capped is the start of a list.
type capped[T any] struct {
	Shown       []T
	Total, More int
}

func first[T any](all []T, most int) capped[T] {
	shown := min(len(all), most)
	return capped[T]{all[:shown], len(all), len(all) - shown}
}

// namedList is some hosts or VMs, and what they have in common.
type namedList struct {
	Text  string
	Names capped[string]
}

// lists gathers names under texts, in the order in which the texts first appear.
type lists struct {
	texts []string
	names map[string][]string
}

func (l *lists) add(text, name string) {
	if l.names == nil {
		l.names = map[string][]string{}
	}
	if l.names[text] == nil {
		l.texts = append(l.texts, text)
	}
	l.names[text] = append(l.names[text], name)
}

func (l *lists) capped() capped[namedList] {
	all := make([]namedList, len(l.texts))
	for i, text := range l.texts {
		all[i] = namedList{text, first(l.names[text], mostNames)}
	}
	return first(all, mostRows)
}

// cautions is what a reader must know before acting on the answer.
type cautions struct {
	Notes              capped[string]
	Unplaced, Warnings capped[namedList]
	Breaches           capped[problem.Violation]
}

func cautionsOf(page Page) cautions {
	p, result := page.Problem, page.Result
	var unplaced, warnings lists
	for _, left := range result.Unplaced {
		unplaced.add(left.Reason, p.VMs[left.VM].Name)
	}
	for _, warning := range resultfile.Warnings(p, result) {
		for _, vm := range warning.VMs {
			warnings.add(warning.Text, p.VMs[vm].Name)
		}
	}
	return cautions{first(result.Notes, mostRows), unplaced.capped(), warnings.capped(), first(result.Violations, mostRows)}
}

// ledgerPart is the entries under one heading of a ledger.
type ledgerPart struct {
	Kind    export.Kind
	Entries capped[ledgerRow]
}

type ledgerRow struct {
	namedList
	Count int
}

func ledgerOf(ledger *export.Ledger) []ledgerPart {
	if ledger == nil {
		return nil
	}
	var parts []ledgerPart
	for _, kind := range export.Kinds() {
		var rows []ledgerRow
		for _, entry := range ledger.Entries {
			if entry.Kind == kind {
				rows = append(rows, ledgerRow{namedList{entry.Label(), first(entry.Names, mostNames)}, entry.Count})
			}
		}
		if rows != nil {
			parts = append(parts, ledgerPart{kind, first(rows, mostRows)})
		}
	}
	return parts
}
