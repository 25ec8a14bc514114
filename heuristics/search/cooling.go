package search

import "time"

// cooling tells how far an annealing has come. The last of a stage is hastened, so that it ends cold.
type cooling struct {
	w           *worker
	began, work int64
	beganAt     time.Time
	// allowed is the time that it may take, or 0 if the stage has no deadline.
	allowed time.Duration
}

// newCooling starts one of an amount of work, which leaves time to move so many units after it.
func (w *worker) newCooling(work int64, units int) cooling {
	c := cooling{w: w, began: w.spent, work: work, beganAt: time.Now()}
	if deadline := w.stage.deadline; !deadline.IsZero() {
		c.allowed = max(deadline.Sub(c.beganAt)/100*98-time.Duration(units)*2*time.Microsecond, 1)
	}
	return c
}

// expected returns about how much work it will do.
func (c *cooling) expected() int64 {
	if c.allowed == 0 {
		return c.work
	}
	return min(c.work, int64(c.allowed))
}

// progress runs from 0, and the annealing ends when it reaches 1.
func (c *cooling) progress() float64 {
	progress := float64(c.w.spent-c.began) / float64(c.work)
	if c.allowed == 0 {
		return progress
	}
	return max(progress, float64(time.Since(c.beganAt))/float64(c.allowed))
}
