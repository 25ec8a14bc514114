// Package extender is a kube-scheduler extender that packs pods onto few nodes. It keeps its own
// read-only view of the cluster. The scheduler alone decides where a pod can run: the extender only
// chooses among the nodes that it is offered, and always keeps one.
package extender

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	protocol "k8s.io/kube-scheduler/extender/v1"
)

// Start watches the cluster that the kubeconfig file names until ctx ends. Once it has seen every
// node and pod, it returns a handler for POST /filter and POST /prioritize.
func Start(ctx context.Context, kubeconfig string) (http.Handler, error) {
	client, err := connect(kubeconfig)
	if err != nil {
		return nil, fmt.Errorf("kubeconfig %q: %w", kubeconfig, err)
	}
	v := newView()
	if err := watch(ctx, client, v); err != nil {
		return nil, err
	}
	return handler(v), nil
}

func handler(v *view) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /filter", verb(v.filter))
	mux.Handle("POST /prioritize", verb(v.prioritize))
	return inTurns(mux)
}

// inTurns lets only a few large bodies into memory at once. A scheduler asks about one pod at a time.
func inTurns(next http.Handler) http.Handler {
	turns := make(chan struct{}, mostLargeBodies)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength < 0 || r.ContentLength > smallBody {
			select {
			case turns <- struct{}{}:
				defer func() { <-turns }()
			default:
				w.Header().Set("Connection", "close")
				http.Error(w, "too many large requests at once: set nodeCacheCapable in the scheduler's configuration", http.StatusTooManyRequests)
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

// verb serves one of the protocol's calls.
func verb[Reply any](answer func(*request) (Reply, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var reply Reply
		asked, err := readRequest(w, r)
		if err == nil {
			reply, err = answer(asked)
		}
		_, tooLarge := errors.AsType[*http.MaxBytesError](err)
		switch {
		case tooLarge:
			message := fmt.Sprintf("the request is over %d MiB: set nodeCacheCapable in the scheduler's configuration", maxBody>>20)
			http.Error(w, message, http.StatusRequestEntityTooLarge)
		case err != nil:
			http.Error(w, "cannot read the request: "+err.Error(), http.StatusBadRequest)
		default:
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(reply) // It fails only if the scheduler has gone.
		}
	}
}

// filter keeps the shortlist.
func (v *view) filter(r *request) (protocol.ExtenderFilterResult, error) {
	return r.keeping(v.choose(r.pod, r.names))
}

// prioritize scores the shortlist from the top score down. The scheduler adds nothing for the rest.
func (v *view) prioritize(r *request) (protocol.HostPriorityList, error) {
	scores := protocol.HostPriorityList{}
	for place, c := range v.choose(r.pod, r.names) {
		score := protocol.MaxExtenderPriority * int64(shortlistLength-place) / shortlistLength
		scores = append(scores, protocol.HostPriority{Host: c.name, Score: score})
	}
	return scores, nil
}

func pick[T any](all []T, chosen []candidate) []T {
	picked := make([]T, len(chosen))
	for i, c := range chosen {
		picked[i] = all[c.index]
	}
	return picked
}
