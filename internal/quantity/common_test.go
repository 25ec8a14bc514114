package quantity

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCommonSpellingsReadAsWithBigNumbers(t *testing.T) {
	numbers := []string{
		"", "0", "7", "007", "4.", ".5", "1.5", "1.2.3", "0.000001", "0.0000001", "0.123456789", "0.1234567891", "8191", "8192", "8388608",
		"999999999999999999", "9223372036854775807", "9223372036854775808", "123456789.123456789", "1e3", "1_000", "-1",
	}
	read := 0
	for _, number := range numbers {
		for _, suffix := range append(slices.Collect(maps.Keys(commonSuffixes)), "", " ", " GiB", "Gb", "x") {
			if got, ok := parseCommon(number + suffix); ok {
				want, err := parse(number + suffix)
				require.NoError(t, err, number+suffix)
				require.Equal(t, want, got, number+suffix)
				read++
			}
		}
	}
	require.Greater(t, read, 200)
}
