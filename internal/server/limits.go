package server

import (
	"context"
	"net/http"
	"time"

	"github.com/stowage-solver/stowage/problem"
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
	// Grace is how long running requests may go on after shutdown begins.
	Grace time.Duration
}

// DefaultLimits suit a machine that does other work too.
func DefaultLimits() Limits {
	return Limits{
		BodyBytes: 64 << 20, Size: 500_000, DefaultTime: 10 * time.Second, MaxTime: time.Minute,
		Solves: 2, Queue: 8, Wait: 10 * time.Second, Grace: 10 * time.Second,
	}
}

// Admit refuses a problem that is larger than [Limits.Size].
func (l Limits) Admit(p *problem.Problem) error {
	size := len(p.VMs)
	for h := range p.Hosts {
		size += max(1, len(p.Hosts[h].Cells)) // A cell takes as much memory as a host.
	}
	return l.admitSize(float64(size))
}

func (l Limits) admitSize(size float64) error {
	if size > float64(l.Size) {
		return refuse(http.StatusRequestEntityTooLarge, "the problem has %.0f hosts and VMs, but this server's --max-size is %d", size, l.Size)
	}
	return nil
}

// queue bounds the requests that hold a body, and those of them that run. Each holds one item in the channel.
type queue struct {
	admitted, running chan struct{}
	wait              time.Duration
}

func newQueue(l Limits) *queue {
	return &queue{admitted: make(chan struct{}, l.Solves+l.Queue), running: make(chan struct{}, l.Solves), wait: l.Wait}
}

func (q *queue) enter() error {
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
		return refuse(http.StatusServiceUnavailable, "the server is shutting down")
	case <-time.After(q.wait):
		return refuse(http.StatusServiceUnavailable, "the server is busy: the request waited %v for its turn", q.wait)
	}
}

func (q *queue) finish() { <-q.running }
