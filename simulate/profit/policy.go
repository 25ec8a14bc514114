package profit

// Policy chooses the VM for each request, or rejects the request.
type Policy string

// The policies of the thesis.
const (
	// MaxProfit takes the VM where the request's own allowable delay most exceeds the delay that it causes.
	MaxProfit Policy = "maxprofit"
	// MaxUtil takes the VM that has been used least so far.
	MaxUtil Policy = "maxutil"
	// MinDelay takes the VM with the least load and distance, of those where no running request would pass its limit.
	MinDelay Policy = "mindelay"
)

// Policies returns every policy.
func Policies() []Policy { return []Policy{MaxProfit, MaxUtil, MinDelay} }

// tolerance, in seconds, keeps rounding from deciding whether a limit is met exactly.
const tolerance = 1e-9

// choose returns the best server, the first of equals, or nil to reject the request.
func (p Policy) choose(servers []server, length, k float64) *server {
	var best *server
	var least float64
	for i := range servers {
		if cost, allowed := p.cost(&servers[i], length, k); allowed && (best == nil || cost < least) {
			best, least = &servers[i], cost
		}
	}
	return best
}

// cost is the body of the outer loop in Figures 2 to 4.
func (p Policy) cost(s *server, length, k float64) (cost float64, allowed bool) {
	work := length / s.MIPS
	var caused, load float64
	allowed = s.foresee(work, func(v service, without, with float64) bool {
		caused += with - without
		load += v.work
		if p == MinDelay && with-v.start > k*v.work+tolerance {
			return false
		}
		slack := max(0, s.lastStart+v.work-without) // Eqs. 3 and 4
		return with-without <= allowableDelay(slack, v.work, k)+tolerance
	})
	switch p {
	case MaxProfit:
		gain := allowableDelay(0, work, k) - caused
		return -gain, allowed && gain > tolerance
	case MaxUtil:
		return s.utilisation(s.now), allowed
	default:
		return load/float64(s.Cores) + s.Transmission, allowed // Eq. 7
	}
}

// allowableDelay is Eq. 5, in which aad/TMIN is k-1.
func allowableDelay(slack, work, k float64) float64 { return slack + (k-1)*(slack+work) }
