package extender

import (
	"sync"
	"time"

	"k8s.io/client-go/tools/cache"
)

// assumedFor is how long a pod counts on the node chosen for it while no binding is seen.
const assumedFor = 30 * time.Second

// view is the load of each node, as far as it is known. It is safe for concurrent use.
type view struct {
	mutex sync.Mutex
	hosts map[string]*host
	pods  map[cache.ObjectName]*tenant
	// demand is what the pods request, and room what the nodes offer.
	demand, room amounts
}

// host is a node's account. Pods and nodes are watched apart, so pods can come before their node
// and outlast it.
type host struct {
	allocatable, used amounts
	// workloads counts the pods that are not overhead.
	workloads int64
	exists    bool
}

// tenant is a pod's entry in a host's account.
type tenant struct {
	node     string
	requests amounts
	overhead bool
	// expiry is nil once the pod is bound.
	expiry *time.Timer
}

func newView() *view {
	return &view{hosts: map[string]*host{}, pods: map[cache.ObjectName]*tenant{}}
}

// edit changes a host's account, which is kept only while it has a node or a pod.
func (v *view) edit(name string, change func(*host)) {
	h := v.hosts[name]
	if h == nil {
		h = &host{}
		v.hosts[name] = h
	}
	v.room.add(h.allocatable, -1)
	v.demand.add(h.used, -1)
	change(h)
	v.room.add(h.allocatable, 1)
	v.demand.add(h.used, 1)
	if *h == (host{}) {
		delete(v.hosts, name)
	}
}

func (v *view) setNode(n *node) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.edit(n.Name, func(h *host) { h.allocatable, h.exists = n.allocatable, true })
}

func (v *view) removeNode(n *node) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.edit(n.Name, func(h *host) { h.allocatable, h.exists = amounts{}, false })
}

func (v *view) setPod(p *pod) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	key := cache.MetaObjectToName(p)
	if p.node == "" && v.assumed(key) {
		return // This news may be older than the choice.
	}
	v.release(key)
	if p.node != "" {
		v.admit(key, &tenant{node: p.node, requests: p.requests, overhead: p.overhead})
	}
}

func (v *view) removePod(p *pod) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.release(cache.MetaObjectToName(p))
}

// choose returns the shortlist for a pod, and assumes that the pod goes to the first on it: in a
// burst the scheduler asks about many more pods before the watch reports this one's binding.
func (v *view) choose(p *pod, names []string) []candidate {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	key := cache.MetaObjectToName(p)
	if v.assumed(key) {
		v.release(key)
	}
	best := v.shortlist(p.requests, names)
	if len(best) > 0 && v.pods[key] == nil {
		v.assume(key, &tenant{node: best[0].name, requests: p.requests, overhead: p.overhead})
	}
	return best
}

func (v *view) assume(key cache.ObjectName, t *tenant) {
	t.expiry = time.AfterFunc(assumedFor, func() {
		v.mutex.Lock()
		defer v.mutex.Unlock()
		if v.pods[key] == t {
			v.release(key)
		}
	})
	v.admit(key, t)
}

func (v *view) assumed(key cache.ObjectName) bool {
	t := v.pods[key]
	return t != nil && t.expiry != nil
}

func (v *view) admit(key cache.ObjectName, t *tenant) {
	v.pods[key] = t
	v.charge(t, 1)
}

func (v *view) release(key cache.ObjectName) {
	t := v.pods[key]
	if t == nil {
		return
	}
	if t.expiry != nil {
		t.expiry.Stop()
	}
	delete(v.pods, key)
	v.charge(t, -1)
}

func (v *view) charge(t *tenant, times int64) {
	v.edit(t.node, func(h *host) {
		h.used.add(t.requests, times)
		if !t.overhead {
			h.workloads += times
		}
	})
}
