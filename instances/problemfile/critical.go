package problemfile

import (
	"slices"
	"strings"

	"github.com/stowage-solver/stowage/heuristics"
	"github.com/stowage-solver/stowage/internal/document"
	"github.com/stowage-solver/stowage/internal/quantity"
)

var flagWords = []string{"true", "yes", "on", "false", "no", "off"}

// critical reads the resources in which a VM is critical: those it names, or else those its usage shows.
func (d *decoder) critical(row vmRow, demand []int64) []bool {
	n, history := row.critical, d.history(row.history)
	if !given(n) {
		return heuristics.CriticalByUsage(demand, history, heuristics.CriticalThreshold)
	}
	critical := make([]bool, len(d.problem.Resources))
	if n.Kind() == document.Scalar && slices.Contains(flagWords, strings.ToLower(n.Text())) {
		critical = slices.Repeat([]bool{d.flag(n)}, len(critical))
	} else {
		for name := range d.oneOrMore(n) {
			if r, known := d.resource(name); known {
				critical[r] = true
			}
		}
	}
	if !slices.Contains(critical, true) {
		return nil
	}
	return critical
}

// history reads samples of use, by resource and in the units of a demand.
func (d *decoder) history(n document.Node) [][]float64 {
	if !given(n) {
		return nil
	}
	history := make([][]float64, len(d.problem.Resources))
	for _, field := range d.mapFields(n, "a map such as {cpu: [3.1, 3.8]}") {
		r, known := d.resource(field.Key)
		if !known {
			break
		}
		resource := d.problem.Resources[r]
		for sample := range d.oneOrMore(field.Value) {
			q := d.quantity(sample)
			if resource.Bytes && !q.Bytes() && q.Float() > 0 && q.Whole < quantity.TinyBytes && q.Unit != quantity.Decimal {
				d.fail(sample, "%.40q is too little for %s, which is in bytes: give the use with its unit, such as 12Gi", sample.Text(), resource.Name)
			}
			history[r] = append(history[r], q.Float()*float64(resource.Scale))
		}
	}
	return history
}

func (w *writer) critical(critical []bool) {
	var names []string
	for r, resource := range w.problem.Resources {
		if r < len(critical) && critical[r] {
			names = append(names, resource.Name)
		}
	}
	if names != nil {
		w.key("critical").texts(names)
	}
}
