package server

import (
	"context"
	"net/http"
	"time"
)

// Limits bound what requests may take.
type Limits struct {
	BodyBytes int64
	// Size is the most hosts and VMs, together, in a problem.
	Size int
	// DefaultTime ends a request that names no time. MaxTime is the most that one may name.
	DefaultTime, MaxTime time.Duration
	// Solves run at once. Queue more may wait, each for at most Wait.
	Solves, Queue int
	Wait          time.Duration
	// Stall is how long a client may pause while it sends a body or takes an answer.
	Stall time.Duration
	// Grace is how long running requests may go on after shutdown begins.
	Grace time.Duration
}

// DefaultLimits suit a machine that does other work too.
func DefaultLimits() Limits {
	return Limits{
		BodyBytes: 64 << 20, Size: 500_000, DefaultTime: 10 * time.Second, MaxTime: time.Minute,
		Solves: 2, Queue: 8, Wait: 10 * time.Second, Stall: 10 * time.Second, Grace: 10 * time.Second,
	}
}

var errClosing = refuse(http.StatusServiceUnavailable, "the server is shutting down")

// queue bounds the requests that hold a body or an answer, and those of them that run. Each holds one item in the channel.
type queue struct {
	admitted, running chan struct{}
	wait              time.Duration
}

func newQueue(l Limits) *queue {
	return &queue{admitted: make(chan struct{}, l.Solves+l.Queue), running: make(chan struct{}, l.Solves), wait: l.Wait}
}

func (q *queue) enter(closing context.Context) error {
	if closing.Err() != nil {
		return errClosing
	}
	select {
	case q.admitted <- struct{}{}:
		return nil
	default:
		return refuse(http.StatusTooManyRequests, "the server is busy, and its queue is full")
	}
}

func (q *queue) leave() { <-q.admitted }

func (q *queue) start(client, closing context.Context) error {
	select {
	case q.running <- struct{}{}:
		return nil
	case <-client.Done():
		return client.Err()
	case <-closing.Done():
		return errClosing
	case <-time.After(q.wait):
		return refuse(http.StatusServiceUnavailable, "the server is busy: the request waited %v for its turn", q.wait)
	}
}

func (q *queue) finish() { <-q.running }

// drain takes every place, and so returns once all requests are answered, or ctx ends.
func (q *queue) drain(ctx context.Context) error {
	for range cap(q.admitted) {
		select {
		case q.admitted <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
