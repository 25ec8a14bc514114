package heuristics

import (
	"cmp"
	"container/heap"
	"time"
)

// BatchWindow cuts a stream of requests into batches as [HBF] does, for any [Placer]. A request waits
// for the end of the window in which it arrived, unless it is urgent: it must start before then.
// Urgent requests that are due together form a batch, and take no others with them.
//
// It reads no clock, so it serves a scheduler and a simulation alike. It is for one goroutine.
type BatchWindow[Request any] struct {
	// Interval is the length of a window. Windows start at its multiples, as by [time.Time.Truncate].
	// With zero, every request is due when it arrives.
	Interval time.Duration

	waiting dueQueue[Request]
	added   int
}

// Add queues a request. The zero startBy lets it wait; one at or before its arrival means at once.
func (w *BatchWindow[Request]) Add(request Request, arrival, startBy time.Time) {
	due := arrival.Truncate(w.Interval).Add(w.Interval)
	if !startBy.IsZero() && startBy.Before(due) {
		due = startBy
	}
	if due.Before(arrival) {
		due = arrival
	}
	heap.Push(&w.waiting, dueRequest[Request]{request, due, w.added})
	w.added++
}

// Next returns when the next batch is due, if any request waits. An Add may bring it forward.
func (w *BatchWindow[Request]) Next() (due time.Time, waiting bool) {
	if len(w.waiting) == 0 {
		return time.Time{}, false
	}
	return w.waiting[0].due, true
}

// Take removes and returns the requests that are due by now, the earliest first.
func (w *BatchWindow[Request]) Take(now time.Time) []Request {
	var batch []Request
	for len(w.waiting) > 0 && !w.waiting[0].due.After(now) {
		batch = append(batch, heap.Pop(&w.waiting).(dueRequest[Request]).request)
	}
	return batch
}

type dueRequest[Request any] struct {
	request Request
	due     time.Time
	serial  int
}

// dueQueue implements [heap.Interface].
type dueQueue[Request any] []dueRequest[Request]

func (q dueQueue[_]) Len() int      { return len(q) }
func (q dueQueue[_]) Swap(i, j int) { q[i], q[j] = q[j], q[i] }

func (q dueQueue[_]) Less(i, j int) bool {
	return cmp.Or(q[i].due.Compare(q[j].due), cmp.Compare(q[i].serial, q[j].serial)) < 0
}

func (q *dueQueue[Request]) Push(request any) { *q = append(*q, request.(dueRequest[Request])) }

func (q *dueQueue[_]) Pop() any {
	last := len(*q) - 1
	request := (*q)[last]
	clear((*q)[last:])
	*q = (*q)[:last]
	return request
}
