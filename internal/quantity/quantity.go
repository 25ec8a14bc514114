// Package quantity reads and writes exact sizes such as 0.5, 500m, 32Gi and 10Gbit.
package quantity

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"regexp"
	"strconv"
	"strings"
)

// FinestScale is the number of parts into which 1 can be divided.
const FinestScale = 1_000_000_000

// Unit is the family of a quantity's suffix.
type Unit uint8

// The families of suffix.
const (
	Bare         Unit = iota
	Milli             // m
	Decimal           // k, M, G, ...
	BinaryBytes       // B, Ki, MiB, ...
	DecimalBytes      // kB, MB, ...
	Bits              // bit, Mbit, Gbps, ...
)

// Quantity is a number from 0 up, to nine decimal places.
type Quantity struct {
	Whole int64
	// Nanos is the fraction, in parts of [FinestScale].
	Nanos int32
	Unit  Unit
	// Rounded says that the text had more decimal places.
	Rounded bool
}

var (
	spelling = regexp.MustCompile(`^([-+]?(?:\d+(?:_\d+)*\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?)[\s\x{a0}]*([a-zA-Z/]*)$`)
	suffixes = regexp.MustCompile(`^(?:([kmgtpe])(i?))?(|b|b/s|bits?|bits?/s|bps)$`)
	comma    = regexp.MustCompile(`^[\d.]+,\d`)
)

// Parse reads a number with an optional suffix. Its errors quote the text.
func Parse(text string) (Quantity, error) {
	if q, ok := parseCommon(text); ok {
		return q, nil
	}
	q, err := parse(strings.TrimSpace(text))
	if err != nil {
		return Quantity{}, fmt.Errorf("%.40q %w", text, err)
	}
	return q, nil
}

// multiplier is what a suffix means: times factor, and then over 10 to the power of places.
type multiplier struct {
	factor uint64
	places int
	unit   Unit
}

var commonSuffixes = func() map[string]multiplier {
	known := map[string]multiplier{"m": {1, 3, Milli}}
	for suffix := range strings.FieldsSeq("B k K M G T Ki Mi Gi Ti Pi KiB MiB GiB TiB kB KB MB GB TB") {
		factor, unit, _ := parseSuffix(suffix)
		known[suffix] = multiplier{factor.Num().Uint64(), 0, unit}
	}
	return known
}()

// parseCommon reads the usual spellings, of which a file may hold millions, without big numbers.
func parseCommon(text string) (q Quantity, ok bool) {
	const mostDigits = 18
	var digits uint64
	end, point := 0, -1
	for ; end < len(text) && end < mostDigits; end++ {
		if c := text[end]; c == '.' && point < 0 && end > 0 {
			point = end
		} else if '0' <= c && c <= '9' {
			digits = digits*10 + uint64(c-'0')
		} else {
			break
		}
	}
	m, known := multiplier{factor: 1}, true
	if end < len(text) {
		m, known = commonSuffixes[strings.TrimPrefix(text[end:], " ")]
	}
	if point >= 0 {
		m.places += end - point - 1
	}
	high, value := bits.Mul64(digits, m.factor)
	if end == 0 || !known || m.places > 9 || high > 0 || value > math.MaxInt64 {
		return Quantity{}, false
	}
	divisor := uint64(math.Pow10(m.places))
	return Quantity{Whole: int64(value / divisor), Nanos: int32(value % divisor * (FinestScale / divisor)), Unit: m.unit}, true
}

func parse(text string) (Quantity, error) {
	const longest = 100
	parts := spelling.FindStringSubmatch(text)
	if comma.MatchString(text) {
		return Quantity{}, errors.New("is ambiguous: write decimals with a point, and thousands with no separator")
	}
	if parts == nil || len(text) > longest {
		return Quantity{}, errors.New("is not a quantity, such as 4, 0.5, 500m or 32Gi")
	}
	value, unit, err := parseSuffix(parts[2])
	if err != nil {
		return Quantity{}, err
	}
	// The pattern lets through only what SetString reads.
	number, _ := new(big.Rat).SetString(strings.ReplaceAll(parts[1], "_", ""))
	if number.Sign() < 0 {
		return Quantity{}, errors.New("is negative")
	}
	value.Mul(value, number)
	whole, fraction, _ := strings.Cut(value.FloatString(9), ".")
	places, _ := value.FloatPrec()
	nanos, _ := strconv.Atoi(fraction)
	q := Quantity{Nanos: int32(nanos), Unit: unit, Rounded: places > 9}
	if q.Whole, err = strconv.ParseInt(whole, 10, 64); err != nil {
		return Quantity{}, errors.New("is too large")
	}
	if q.Rounded && q.Whole == 0 && q.Nanos == 0 {
		return Quantity{}, errors.New("is too small: the least above 0 is 1e-9")
	}
	return q, nil
}

// parseSuffix ignores letter case, except where it tells milli from mega and bits from bytes.
func parseSuffix(suffix string) (*big.Rat, Unit, error) {
	switch suffix {
	case "":
		return big.NewRat(1, 1), Bare, nil
	case "m":
		return big.NewRat(1, 1000), Milli, nil
	}
	parts := suffixes.FindStringSubmatch(strings.ToLower(suffix))
	if parts == nil {
		return nil, 0, errors.New("has an unknown unit: use m, k, M, G, T, Ki, Mi, Gi, Ti, or one such as GB, GiB or Gbit")
	}
	prefix, binary, tail := parts[1], parts[2] != "", parts[3]
	base, unit := int64(1000), Decimal
	if binary {
		base, unit = 1024, BinaryBytes
	}
	smallB := strings.Contains(suffix, "b")
	switch {
	case len(tail) > 1 && tail != "b/s" && !strings.Contains(suffix, "Bps"), tail == "b/s" && smallB:
		unit = Bits
	case tail == "" || binary:
	case smallB && suffix != strings.ToLower(suffix):
		return nil, 0, fmt.Errorf("is ambiguous: write %[1]sB or %[1]siB for bytes, or %[1]sbit for bits", suffix[:1])
	case prefix == "":
		unit = BinaryBytes
	default:
		unit = DecimalBytes
	}
	factor := int64(1)
	for range strings.IndexAny("kmgtpe", prefix) + 1 {
		factor *= base
	}
	return big.NewRat(factor, 1), unit, nil
}

// Bytes reports whether the suffix says that the quantity counts bytes.
func (q Quantity) Bytes() bool { return q.Unit == BinaryBytes || q.Unit == DecimalBytes }

// Float returns the nearest floating-point number.
func (q Quantity) Float() float64 { return float64(q.Whole) + float64(q.Nanos)/FinestScale }

// Scale returns the least power of ten that makes the quantity whole.
func (q Quantity) Scale() int64 {
	scale := int64(1)
	for int64(q.Nanos)*scale%FinestScale != 0 {
		scale *= 10
	}
	return scale
}

// Scaled returns the quantity times a power of ten from its Scale to [FinestScale], or false if
// that overflows.
func (q Quantity) Scaled(scale int64) (int64, bool) {
	fraction := int64(q.Nanos) * scale / FinestScale
	if q.Whole > (math.MaxInt64-fraction)/scale {
		return 0, false
	}
	return q.Whole*scale + fraction, true
}

// Format writes scaled/scale exactly, so that [Parse] reads it back. The scale must divide
// [FinestScale]. A number of bytes gets the largest suffix that keeps it whole.
func Format(scaled, scale int64, bytes bool) string {
	whole, nanos := scaled/scale, scaled%scale*(FinestScale/scale)
	suffix, fraction := "", ""
	if nanos != 0 {
		fraction = strings.TrimRight(fmt.Sprintf(".%09d", nanos), "0")
	}
	if bytes {
		suffix = "B"
		for _, larger := range []string{"Ki", "Mi", "Gi", "Ti", "Pi"} {
			if nanos != 0 || whole == 0 || whole%1024 != 0 {
				break
			}
			whole, suffix = whole/1024, larger
		}
	}
	return strconv.FormatInt(whole, 10) + fraction + suffix
}
