package trace

import (
	"cmp"
	"math"
	"slices"
	"time"
)

var timeLayouts = []string{
	"2.1.2006 15:04:05", "2.1.2006 15:04", time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04",
	"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05", "2006-01-02 15:04", time.DateOnly, time.TimeOnly, "15:04",
	"2006/1/2 15:04:05", "2006/1/2 15:04", "2 Jan 2006 15:04:05", "2 Jan 2006 15:04",
}

const timeHint = "write seconds, or a time such as 2024-03-01 14:05"

const secondsInDay = 86400

// dateless is the midnight that a time of day without a date is counted from, as [time.Parse] does.
var dateless = float64(time.Date(0, time.January, 1, 0, 0, 0, 0, time.UTC).Unix())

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

// passMidnights gives days to samples that have only times of day, if they run past midnight. The
// order of the rows is all that tells the days apart, so it refuses where that is not enough.
func (r *readings) passMidnights(t *Trace) error {
	if !r.crossesMidnight() {
		return nil
	}
	const hint = "the times have no date and seem to cross midnight, but %s: write dates too, as in 2024-03-01 14:05"
	for vm, samples := range r.samples {
		if samples[0].seconds != r.samples[0][0].seconds {
			return r.vms[vm].errorf(hint, "the VMs do not all begin at the same time")
		}
		for i := 1; i < len(samples); i++ {
			samples[i].seconds += secondsInDay * math.Ceil((samples[i-1].seconds-samples[i].seconds)/secondsInDay)
			if samples[i].seconds-samples[i-1].seconds > secondsInDay/2 {
				return r.vms[vm].errorf(hint, "this VM's rows are not in order of time, or are over 12 hours apart")
			}
		}
	}
	t.notef("The times have no date. One that is earlier than the VM's last is taken to be on the next day.")
	return nil
}

// crossesMidnight reports whether all samples are times of day, and two that follow each other, in a
// VM's rows or from one VM's life to the next, are nearer by way of midnight.
func (r *readings) crossesMidnight() bool {
	crosses := false
	lives := make([][2]float64, len(r.samples))
	for vm, samples := range r.samples {
		if lives[vm][0], lives[vm][1] = span(samples); lives[vm][1] >= dateless+secondsInDay {
			return false
		}
		for i := 1; i < len(samples); i++ {
			crosses = crosses || math.Abs(samples[i].seconds-samples[i-1].seconds) > secondsInDay/2
		}
	}
	slices.SortFunc(lives, func(a, b [2]float64) int { return cmp.Compare(a[0], b[0]) })
	for i := 1; i < len(lives); i++ {
		crosses = crosses || lives[i][0]-lives[i-1][1] > secondsInDay/2
		lives[i][1] = max(lives[i][1], lives[i-1][1])
	}
	return crosses
}
