package extender

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	core "k8s.io/api/core/v1"
	protocol "k8s.io/kube-scheduler/extender/v1"
)

const (
	// maxBody leaves room for 5,000 whole nodes of 25 KB each.
	maxBody = 128 << 20
	// smallBody leaves room for a pod and the names of 5,000 nodes.
	smallBody       = 512 << 10
	mostLargeBodies = 4
	// maxObject is more than the API server stores of a pod or node.
	maxObject = 4 << 20
	maxNodes  = 100_000
)

var anyCase = json.MatchCaseInsensitiveNames(true)

// request is what the scheduler asks.
type request struct {
	pod   *pod
	names []string
	// nodes has the text of each named node, and is nil if only names were sent. Few are ever decoded.
	nodes []jsontext.Value
}

func readRequest(w http.ResponseWriter, r *http.Request) (*request, error) {
	if r.ContentLength > maxBody {
		return nil, &http.MaxBytesError{Limit: maxBody}
	}
	body := bytes.NewBuffer(make([]byte, 0, min(r.ContentLength, maxObject)+bytes.MinRead))
	if _, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, maxBody)); err != nil {
		return nil, err
	}
	return parseRequest(body.Bytes())
}

// parseRequest reads a [protocol.ExtenderArgs].
func parseRequest(body []byte) (*request, error) {
	var args struct {
		Pod       *jsontext.Value
		Nodes     *struct{ Items perNode[jsontext.Value] }
		NodeNames *perNode[string]
	}
	if err := json.Unmarshal(body, &args, anyCase); err != nil {
		return nil, err
	}
	if args.Pod == nil || (args.Nodes == nil) == (args.NodeNames == nil) {
		return nil, errors.New("it needs a Pod, and either Nodes or NodeNames")
	}
	whole, err := decode[core.Pod](*args.Pod)
	if err != nil {
		return nil, fmt.Errorf("the pod: %w", err)
	}
	if args.NodeNames != nil {
		return &request{pod: slimPod(&whole), names: *args.NodeNames}, nil
	}
	r := &request{pod: slimPod(&whole), nodes: append([]jsontext.Value{}, args.Nodes.Items...)}
	for i, text := range r.nodes {
		head, err := decode[struct{ Metadata struct{ Name string } }](text)
		if err != nil {
			return nil, fmt.Errorf("node %d: %w", i+1, err)
		}
		r.names = append(r.names, head.Metadata.Name)
	}
	return r, nil
}

// keeping returns a filter's reply in the form of the request. It names no failed nodes: the
// scheduler shows those only when none is left, and thousands would cost more than the choice does.
func (r *request) keeping(chosen []candidate) (protocol.ExtenderFilterResult, error) {
	if r.nodes == nil {
		return protocol.ExtenderFilterResult{NodeNames: new(pick(r.names, chosen))}, nil
	}
	kept := &core.NodeList{}
	for _, c := range chosen {
		whole, err := decode[core.Node](r.nodes[c.index])
		if err != nil {
			return protocol.ExtenderFilterResult{}, fmt.Errorf("node %q: %w", c.name, err)
		}
		kept.Items = append(kept.Items, whole)
	}
	return protocol.ExtenderFilterResult{Nodes: kept}, nil
}

func decode[T any](text jsontext.Value) (object T, err error) {
	if len(text) > maxObject {
		return object, fmt.Errorf("it is over %d MiB", maxObject>>20)
	}
	err = json.Unmarshal(text, &object, anyCase)
	return object, err
}

// perNode is a list that stops decoding past maxNodes.
type perNode[T any] []T

func (list *perNode[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	first, err := decoder.ReadToken()
	if err != nil || first.Kind() == 'n' {
		return err
	}
	if first.Kind() != '[' {
		return errors.New("a list is expected")
	}
	for decoder.PeekKind() != ']' {
		if len(*list) == maxNodes {
			return fmt.Errorf("there are over %d nodes", maxNodes)
		}
		var zero T
		*list = append(*list, zero)
		if err := json.UnmarshalDecode(decoder, &(*list)[len(*list)-1]); err != nil {
			return err
		}
	}
	_, err = decoder.ReadToken()
	return err
}
