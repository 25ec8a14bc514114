package trace

import "time"

var timeLayouts = []string{
	"2.1.2006 15:04:05", "2.1.2006 15:04", time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04",
	"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05", "2006-01-02 15:04", time.DateOnly, time.TimeOnly, "15:04",
}

const timeHint = "write seconds, or a time such as 2024-03-01 14:05"

// parseDate returns the seconds of a date or a time of day. One without a zone is in UTC.
func parseDate(cell string) (float64, bool) {
	for _, layout := range timeLayouts {
		if date, err := time.Parse(layout, cell); err == nil {
			return float64(date.Unix()) + float64(date.Nanosecond())/1e9, true
		}
	}
	return 0, false
}

// epochSeconds takes a time that as seconds would be after the year 5000 for milliseconds.
func epochSeconds(value float64) float64 {
	if value > 1e11 {
		return value / 1000
	}
	return value
}
