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

// Admit refuses a problem that is larger than [Limits.Size].
func (l Limits) Admit(p *problem.Problem) error {
	size := len(p.VMs)
	for h := range p.Hosts {
		size += max(1, len(p.Hosts[h].Cells)) // A cell takes as much memory as a host.
	}
	return l.admitSize(float64(size), len(p.Resources))
}

// Other limits follow from those that can be set.
const (
	// quantitiesForEach is how many resources a problem of the largest size may have.
	quantitiesForEach = 20
	// mostUnpacked is the size to which a workbook may unpack, in bodies.
	mostUnpacked = 4
)

// admitFile refuses a file that would take too much memory to read.
func (l Limits) admitFile(data []byte) error {
	if most := mostUnpacked * l.BodyBytes; unpackedSize(data) > float64(most) {
		const message = "the workbook unpacks to more than %d bytes, which is %d times this server's --max-body: send what stowage convert makes of it"
		return refuse(http.StatusRequestEntityTooLarge, message, most, mostUnpacked)
	}
	return l.admitSize(declaredSize(data))
}

func (l Limits) admitSize(size float64, resources int) error {
	if size > float64(l.Size) {
		return refuse(http.StatusRequestEntityTooLarge, "the problem has %.0f hosts and VMs, but this server's --max-size is %d", size, l.Size)
	}
	if size*float64(resources) > quantitiesForEach*float64(l.Size) {
		const message = "the problem has %.0f hosts and VMs with %d resources, but this server's --max-size allows %d quantities in all"
		return refuse(http.StatusRequestEntityTooLarge, message, size, resources, quantitiesForEach*l.Size)
	}
	return nil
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
