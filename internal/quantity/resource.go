package quantity

import (
	"fmt"
	"math"
	"strconv"

	"github.com/stowage-solver/stowage/problem"
)

// TinyBytes is less memory or disk than any real VM or host has.
const TinyBytes = 1 << 20

// unlikeBytes reports whether the quantity is surely not meant as that many bytes.
func (q Quantity) unlikeBytes() bool {
	return q.Unit == Bare && q.Float() > 0 && q.Whole < TinyBytes || q.Unit == Milli || q.Unit == Bits
}

// Of reads a quantity of a resource whose scale is settled already.
func Of(resource problem.Resource, text string) (int64, error) {
	scale := max(resource.Scale, 1)
	q, err := Parse(text)
	scaled, fits := q.Scaled(scale)
	switch {
	case err != nil:
		return 0, err
	case resource.Bytes && q.unlikeBytes():
		return 0, needsUnit(resource, text)
	case q.Scale() > scale:
		return 0, fmt.Errorf("%q has more decimals than any %s in the problem, which counts it in steps of %s",
			text, resource.Name, resource.Format(1))
	case !fits || scaled > problem.MaxTotal:
		return 0, fmt.Errorf("%q makes the total of %s too large to count exactly", text, resource.Name)
	}
	return scaled, nil
}

func needsUnit(resource problem.Resource, text string) error {
	return fmt.Errorf("%q is ambiguous, as %s is in bytes: give a unit such as Mi or Gi", text, resource.Name)
}

// Ratio reads how much of other goes with 1 of resource, such as 4Gi of memory for each cpu.
func Ratio(resource, other problem.Resource, text string) (float64, error) {
	q, err := Parse(text)
	if err != nil {
		return 0, err
	}
	if other.Bytes && !resource.Bytes && q.unlikeBytes() {
		return 0, needsUnit(other, text)
	}
	// A bare ratio keeps all its digits, as one of cores to bytes needs them.
	if exact, err := strconv.ParseFloat(text, 64); err == nil {
		return exact, nil
	}
	return q.Float(), nil
}

// FormatRatio writes a ratio such that [Ratio] reads it back.
func FormatRatio(resource, other problem.Resource, ratio float64) string {
	text := strconv.FormatFloat(ratio, 'f', -1, 64)
	switch {
	case !other.Bytes || resource.Bytes:
		return text
	case ratio >= TinyBytes && ratio == math.Trunc(ratio):
		return Format(int64(ratio), 1, true)
	}
	return text + "B"
}
