package patterns

import (
	"context"
	"time"
)

// Budget is the work that solvers may do, in units of about a nanosecond on each thread.
type Budget struct {
	ctx             context.Context
	work, sinceLook int64
	threads         int
}

// NewBudget returns a budget that also ends with the context.
func NewBudget(ctx context.Context, work int64, threads int) *Budget {
	return &Budget{ctx: ctx, work: work, threads: max(threads, 1)}
}

// Spend counts work, and reports whether any is left.
func (b *Budget) Spend(work int64) bool {
	const workPerLook = 200_000
	if b.work, b.sinceLook = b.work-work, b.sinceLook+work; b.sinceLook > workPerLook {
		if b.sinceLook = 0; b.ctx.Err() != nil {
			b.work = 0
		}
	}
	return b.work > 0
}

// left returns the work that there is still time for.
func (b *Budget) left() int64 {
	if deadline, timed := b.ctx.Deadline(); timed {
		return max(0, min(b.work, int64(time.Until(deadline))))
	}
	return max(0, b.work)
}
