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

	fastjson "github.com/go-json-experiment/json"
	core "k8s.io/api/core/v1"
	protocol "k8s.io/kube-scheduler/extender/v1"
)

// maxBody leaves room for 5,000 whole nodes of 25 KB each.
const maxBody = 128 << 20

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
	return mux
}

// verb serves one of the protocol's calls. The answer is given the names of the nodes on offer.
func verb[Reply any](answer func(args *protocol.ExtenderArgs, names []string) Reply) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var args protocol.ExtenderArgs
		err := fastjson.UnmarshalRead(http.MaxBytesReader(w, r.Body, maxBody), &args, fastjson.MatchCaseInsensitiveNames(true))
		_, tooLarge := errors.AsType[*http.MaxBytesError](err)
		switch {
		case tooLarge:
			message := fmt.Sprintf("the request is over %d MiB: set nodeCacheCapable in the scheduler's configuration", maxBody>>20)
			http.Error(w, message, http.StatusRequestEntityTooLarge)
		case err != nil:
			http.Error(w, "the request is not an ExtenderArgs: "+err.Error(), http.StatusBadRequest)
		case args.Pod == nil || (args.Nodes == nil) == (args.NodeNames == nil):
			http.Error(w, "the request needs a Pod, and either Nodes or NodeNames", http.StatusBadRequest)
		default:
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(answer(&args, offered(&args))) // It fails only if the scheduler has gone.
		}
	}
}

func offered(args *protocol.ExtenderArgs) []string {
	if args.NodeNames != nil {
		return *args.NodeNames
	}
	names := make([]string, len(args.Nodes.Items))
	for i := range names {
		names[i] = args.Nodes.Items[i].Name
	}
	return names
}

// filter keeps the shortlist. It names no failed nodes: the scheduler shows those only when none is
// left, and thousands of them would cost both sides more than the choice does.
func (v *view) filter(args *protocol.ExtenderArgs, names []string) protocol.ExtenderFilterResult {
	best := v.choose(slimPod(args.Pod), names)
	if args.NodeNames != nil {
		kept := pick(names, best)
		return protocol.ExtenderFilterResult{NodeNames: &kept}
	}
	return protocol.ExtenderFilterResult{Nodes: &core.NodeList{Items: pick(args.Nodes.Items, best)}}
}

// prioritize scores the shortlist from the top score down. The scheduler adds nothing for the rest.
func (v *view) prioritize(args *protocol.ExtenderArgs, names []string) protocol.HostPriorityList {
	scores := protocol.HostPriorityList{}
	for place, name := range pick(names, v.choose(slimPod(args.Pod), names)) {
		score := protocol.MaxExtenderPriority * int64(shortlistLength-place) / shortlistLength
		scores = append(scores, protocol.HostPriority{Host: name, Score: score})
	}
	return scores
}

func pick[T any](all []T, chosen []candidate) []T {
	picked := make([]T, len(chosen))
	for i, c := range chosen {
		picked[i] = all[c.index]
	}
	return picked
}
