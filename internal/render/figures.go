package render

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/stowage-solver/stowage/problem"
	"github.com/stowage-solver/stowage/solvers"
)

// Whole writes a count with commas between its thousands.
func Whole(n int) string { return grouped(strconv.Itoa(n)) }

func grouped(number string) string {
	digits, _, _ := strings.Cut(number, ".")
	first := len(digits) - len(strings.TrimPrefix(digits, "-"))
	for at := len(digits) - 3; at > first; at -= 3 {
		number = number[:at] + "," + number[at:]
	}
	return number
}

// Counted writes a count and its noun, such as 1 host or 2 breaches.
func Counted(n int, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "ch"):
		return Whole(n) + " " + noun + "es"
	}
	return Whole(n) + " " + noun + "s"
}

// Amount writes a goal's value in its unit, or a dash for none.
func Amount(goal string, value float64) string {
	switch {
	case math.IsInf(value, 0) || math.IsNaN(value):
		return "-"
	case goal == problem.Balance.Name():
		return fmt.Sprintf("%.1f%%", 100*value)
	case goal == problem.Energy.Name():
		return decimal(value) + " W"
	}
	return decimal(value)
}

func decimal(value float64) string {
	if math.Abs(value) < 1 {
		return strconv.FormatFloat(value, 'g', 4, 64)
	}
	return grouped(strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(value, 'f', 2, 64), "0"), "."))
}

// Gap shows 0% only for a goal that is at its bound.
func Gap(goal solvers.GoalValue) string {
	switch share := goal.Gap(); {
	case math.IsInf(share, 0) || math.IsNaN(share):
		return "-"
	case share == 0:
		return "0%"
	case share < 0.001:
		return "<0.1%"
	default:
		return fmt.Sprintf("%.1f%%", 100*share)
	}
}

// Percent never rounds an overload down to 100%.
func Percent(share float64) string {
	switch {
	case math.IsNaN(share):
		return "-"
	case math.IsInf(share, 1):
		return "over"
	case share > 1:
		share = max(share, 1.01)
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

// Clock writes an estimate in its two largest units, such as 45s, 5m10s or 2h05m.
func Clock(seconds float64) string {
	seconds = math.Round(seconds)
	minutes := math.Floor(seconds / 60)
	switch {
	case minutes == 0:
		return fmt.Sprintf("%.0fs", seconds)
	case minutes < 60:
		return fmt.Sprintf("%.0fm%02.0fs", minutes, math.Mod(seconds, 60))
	}
	return fmt.Sprintf("%.0fh%02.0fm", math.Floor(minutes/60), math.Mod(minutes, 60))
}
