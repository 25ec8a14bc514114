package quantity

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]Quantity{
		"1_000": {Whole: 1000}, "1e3": {Whole: 1000}, "010.5": {Whole: 10, Nanos: 5e8}, "500m": {Nanos: 5e8, Unit: Milli},
		"1G": {Whole: 1e9, Unit: Decimal}, "1.5GiB": {Whole: 3 << 29, Unit: BinaryBytes}, "32 GB": {Whole: 32e9, Unit: DecimalBytes},
		"7B": {Whole: 7, Unit: BinaryBytes}, "10Gbps": {Whole: 1e10, Unit: Bits}, "0.30000000000000004": {Nanos: 3e8, Rounded: true},
	} {
		got, err := Parse(text)
		assert.NoError(t, err)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "-1", ".inf", "1e30", "1e-30", "8Ei", "1,000", "2Gb", "3 cores", "0x10"} {
		_, err := Parse(text)
		assert.Error(t, err, text)
	}
}
