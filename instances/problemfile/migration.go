package problemfile

import (
	"math"
	"strconv"

	"github.com/stowage-solver/stowage/internal/document"
	"github.com/stowage-solver/stowage/internal/quantity"
	"github.com/stowage-solver/stowage/problem"
)

var migrationKeys = []string{
	"bandwidth", "per_host", "dirty_rate", "create_seconds", "delete_seconds", "resize_seconds", "power_on_seconds", "power_off_seconds",
}

// leastBareRate is the least rate that needs no unit. A smaller number is surely in millions or
// billions, and nothing says which.
const leastBareRate = 1e6

func (d *decoder) readMigration(n document.Node) {
	o := d.object(n, migrationKeys, closed)
	d.problem.Migration = problem.Migration{
		Bandwidth:       d.bandwidth(o.get("bandwidth")),
		PerHost:         d.whole(o.get("per_host"), 1, math.MaxInt32),
		DirtyRate:       d.dirtyRate(o.get("dirty_rate")),
		CreateSeconds:   d.positiveSeconds(o.get("create_seconds")),
		DeleteSeconds:   d.positiveSeconds(o.get("delete_seconds")),
		ResizeSeconds:   d.positiveSeconds(o.get("resize_seconds")),
		PowerOnSeconds:  d.number(o.get("power_on_seconds")),
		PowerOffSeconds: d.number(o.get("power_off_seconds")),
	}
}

// positiveSeconds refuses 0, which the problem would take for the default.
func (d *decoder) positiveSeconds(n document.Node) float64 {
	seconds := d.number(n)
	if given(n) && seconds == 0 {
		d.fail(n, "the time must be above 0: write 0.001 for next to none, or leave it out for the default")
	}
	return seconds
}

// bandwidth returns bits a second.
func (d *decoder) bandwidth(n document.Node) float64 {
	if !d.is(n, document.Scalar, "a bandwidth such as 10Gbit") {
		return 0
	}
	q, err := quantity.Parse(n.Text())
	bits := q.Float()
	if q.Bytes() {
		bits *= 8
	}
	switch {
	case err != nil:
		d.fail(n, "%v", err)
	case bits == 0 || bits > problem.MaxNumber:
		d.fail(n, "the bandwidth must be above 0 and at most %g bits a second", problem.MaxNumber)
	case q.Unit == quantity.Milli || q.Unit == quantity.Bare && bits < leastBareRate:
		d.fail(n, "%.40q is ambiguous: give a unit, as in 10Gbit or 500MB/s", n.Text())
	}
	return bits
}

// dirtyRate returns whole bytes a second.
func (d *decoder) dirtyRate(n document.Node) float64 {
	if !d.is(n, document.Scalar, "a rate such as 50Mi or 50MB/s") {
		return 0
	}
	q, err := quantity.Parse(n.Text())
	bytes := q.Float()
	if q.Unit == quantity.Bits {
		bytes /= 8
	}
	switch {
	case err != nil:
		d.fail(n, "%v", err)
	case bytes > problem.MaxNumber:
		d.fail(n, "the dirty rate must be at most %g bytes a second", problem.MaxNumber)
	case bytes == 0 && d.problem.Migration.DirtyRate > 0:
		d.fail(n, "a VM's dirty rate must be above 0 where migration has one: write 1B for next to none")
	case bytes > 0 && (q.Unit == quantity.Milli || q.Unit == quantity.Bare && bytes < leastBareRate):
		d.fail(n, "%.40q is ambiguous: give a unit, as in 50Mi or 50MB/s", n.Text())
	}
	return math.Ceil(bytes)
}

func (w *writer) migration(m problem.Migration) {
	if m == (problem.Migration{}) {
		return
	}
	w.section("migration").open("{")
	if m.Bandwidth != 0 {
		w.key("bandwidth").quantity(formatBandwidth(m.Bandwidth))
	}
	w.unlessZero("per_host", float64(m.PerHost))
	w.dirtyRate(m.DirtyRate)
	w.unlessZero("create_seconds", m.CreateSeconds)
	w.unlessZero("delete_seconds", m.DeleteSeconds)
	w.unlessZero("resize_seconds", m.ResizeSeconds)
	w.unlessZero("power_on_seconds", m.PowerOnSeconds)
	w.unlessZero("power_off_seconds", m.PowerOffSeconds)
	w.close("}")
}

func (w *writer) dirtyRate(bytes float64) {
	if bytes != 0 {
		w.key("dirty_rate").quantity(quantity.Format(int64(math.Ceil(bytes)), 1, true))
	}
}

func formatBandwidth(bits float64) string {
	prefix := ""
	for _, larger := range []string{"k", "M", "G", "T"} {
		if bits != float64(int64(bits)/1000*1000) {
			break
		}
		bits, prefix = bits/1000, larger
	}
	return strconv.FormatFloat(bits, 'f', -1, 64) + prefix + "bit"
}
