package profit

import (
	"cmp"
	"slices"
)

// service is a request on a VM. Its work is in seconds of one core of that VM, so that work is the thesis's TMIN.
type service struct{ start, work, left float64 }

// server is a VM during a run.
type server struct {
	VM
	// running is ordered by the work left, which even sharing never reorders.
	running []service
	// now is the time up to which the server has run, and busy the core-seconds that it has worked.
	now, busy float64
	lastStart float64
}

// stretch is the time that a second of work takes while n services run.
func (s *server) stretch(n int) float64 { return max(1, float64(n)/float64(s.Cores)) }

// finishBy completes every service that ends by the given time, and calls done with its work and the time that it took.
func (s *server) finishBy(until float64, done func(work, took float64)) {
	for len(s.running) > 0 {
		first := s.running[0]
		end := s.now + max(0, first.left)*s.stretch(len(s.running))
		if end > until {
			return
		}
		s.advance(end)
		s.running = s.running[1:]
		done(first.work, end-first.start)
	}
}

// advance runs up to a time before which no service ends.
func (s *server) advance(to float64) {
	work := (to - s.now) / s.stretch(len(s.running))
	for i := range s.running {
		s.running[i].left -= work
		s.busy += work
	}
	s.now = to
}

func (s *server) admit(length float64) {
	work := length / s.MIPS
	at, _ := slices.BinarySearchFunc(s.running, work, func(v service, work float64) int { return cmp.Compare(v.left, work) })
	s.running = slices.Insert(s.running, at, service{start: s.now, work: work, left: work})
	s.lastStart = s.now
}

// utilisation is Eq. 6, over all cores.
func (s *server) utilisation(now float64) float64 {
	if now == 0 {
		return 0
	}
	return s.busy / (now * float64(s.Cores))
}

// foresee yields each running service with the time at which it ends if nothing more arrives,
// and the time at which it ends if one more service with that much work starts now. It stops, and returns false, if yield does.
func (s *server) foresee(work float64, yield func(v service, without, with float64) bool) bool {
	without, with, served := s.now, s.now, 0.0
	for i, v := range s.running {
		others := len(s.running) - i
		step := v.left - served
		shared := min(max(work-served, 0), step)
		without += step * s.stretch(others)
		with += shared*s.stretch(others+1) + (step-shared)*s.stretch(others)
		served = v.left
		if !yield(v, without, with) {
			return false
		}
	}
	return true
}
