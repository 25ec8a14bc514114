package answer

import (
	"context"
	"time"

	"github.com/stowage-solver/stowage/headroom"
	"github.com/stowage-solver/stowage/problem"
)

// Budget is a limit on a whole command, with its reading and printing. Throughout, a time of zero means no limit.
type Budget struct {
	Began time.Time
	Limit time.Duration
}

// leastTime is what is left of a budget that is spent. No share of it rounds down to zero.
const leastTime = time.Microsecond

// Left is the time that remains, less a reserve of at most half of it.
func (b Budget) Left(reserve time.Duration) time.Duration {
	if b.Limit == 0 {
		return 0
	}
	left := b.Limit - time.Since(b.Began)
	return max(left-min(reserve, left/2), leastTime)
}

// PrintingTime is what a budget keeps back for starting, printing an answer and exiting.
func PrintingTime(p *problem.Problem) time.Duration {
	return 10*time.Millisecond + 500*time.Nanosecond*time.Duration(len(p.VMs)+len(p.Hosts))
}

// HeadroomTime is the part of the time left that is kept for [Headroom].
func HeadroomTime(left time.Duration, p *problem.Problem, need headroom.Need) time.Duration {
	wanted := 3*time.Millisecond + 2*time.Microsecond*time.Duration(len(p.VMs))
	if need.Spare > 0 {
		wanted *= 8 // Most answers that keep no spare fail at the first loss tried. These take them all.
	}
	return min(left/10, wanted)
}

// startupTime is the part of the time left that is kept for [sizeStartup].
func startupTime(left time.Duration, p *problem.Problem) time.Duration {
	if switchedOff(p) == 0 {
		return 0
	}
	return min(left/8, 200*time.Millisecond+50*time.Microsecond*time.Duration(len(p.VMs)))
}

func within(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	if limit == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, limit)
}
