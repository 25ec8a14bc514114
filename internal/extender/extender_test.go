package extender

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	protocol "k8s.io/kube-scheduler/extender/v1"
)

func post(path string, body io.Reader) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	v := viewOf([]string{"a", "b", "c"}, newPod("light", "b", 1, 4), newPod("heavy", "c", 8, 32))
	handler(v).ServeHTTP(reply, httptest.NewRequest(http.MethodPost, path, body))
	return reply
}

func TestProtocol(t *testing.T) {
	const (
		names = `{"Pod": {}, "Nodes": null, "NodeNames": ["a", "b", "c"]}`
		nodes = `{"pod": {}, "nodes": {"items": [{"metadata": {"name": "a"}}, {"metadata": {"name": "b"}, "status": {"capacity": {"cpu": "2"}}}]}}`
	)
	var byName, whole protocol.ExtenderFilterResult
	require.NoError(t, json.Unmarshal(post("/filter", strings.NewReader(names)).Body.Bytes(), &byName))
	assert.Equal(t, protocol.ExtenderFilterResult{NodeNames: &[]string{"c", "b"}}, byName)
	require.NoError(t, json.Unmarshal(post("/filter", strings.NewReader(nodes)).Body.Bytes(), &whole))
	require.Len(t, whole.Nodes.Items, 1)
	assert.Equal(t, "b", whole.Nodes.Items[0].Name)
	assert.EqualValues(t, 2, whole.Nodes.Items[0].Status.Capacity.Cpu().Value())
	assert.JSONEq(t, `[{"Host": "c", "Score": 10}, {"Host": "b", "Score": 6}]`, post("/prioritize", strings.NewReader(names)).Body.String())
	assert.JSONEq(t, `[{"Host": "b", "Score": 10}]`, post("/prioritize", strings.NewReader(nodes)).Body.String())
	assert.JSONEq(t, `[]`, post("/prioritize", strings.NewReader(`{"Pod": {}, "NodeNames": []}`)).Body.String())
}

func TestBadRequests(t *testing.T) {
	for _, body := range []string{``, `{`, `[]`, `null`, `{"Pod": {}}`, `{"NodeNames": ["a"]}`, `{"Pod": {}, "Nodes": {}, "NodeNames": []}`,
		`{"Pod": {"spec": {"overhead": {"cpu": "lots"}}}, "NodeNames": ["a"]}`,
		`{"Pod": {}, "NodeNames": "a"}`, `{"Pod": {}, "NodeNames": ["a"`, `{"Pod": {}, "Nodes": {"items": [{"spec": 1}]}}`,
		`{"Pod": {}, "Nodes": {"items": [{}` + strings.Repeat(",{}", maxNodes) + `]}}`,
		`{"Pod": {` + strings.Repeat(" ", maxObject) + `}, "NodeNames": []}`} {
		assert.Equal(t, http.StatusBadRequest, post("/filter", strings.NewReader(body)).Code, "%.80s", body)
	}
	assert.Equal(t, http.StatusRequestEntityTooLarge, post("/filter", strings.NewReader(strings.Repeat(" ", maxBody+1))).Code)
}

func TestOnlyAFewLargeBodiesAreReadAtOnce(t *testing.T) {
	const asked = `{"Pod": {}, "NodeNames": ["a"]}`
	extender := handler(viewOf([]string{"a"}))
	status := func(body io.Reader) int {
		reply := httptest.NewRecorder()
		extender.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, "/filter", body))
		return reply.Code
	}
	statuses := make(chan int)
	var senders []*io.PipeWriter
	for range mostLargeBodies {
		body, sender := io.Pipe()
		go func() { statuses <- status(body) }()
		_, err := io.WriteString(sender, asked)
		require.NoError(t, err)
		senders = append(senders, sender)
	}
	large := asked + strings.Repeat(" ", smallBody)
	assert.Equal(t, http.StatusTooManyRequests, status(strings.NewReader(large)))
	assert.Equal(t, http.StatusOK, status(strings.NewReader(asked)))
	for _, sender := range senders {
		require.NoError(t, sender.Close())
		assert.Equal(t, http.StatusOK, <-statuses)
	}
	assert.Equal(t, http.StatusOK, status(strings.NewReader(large)))
}

func TestStartUsesOnlyTheGivenKubeconfig(t *testing.T) {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("watch") {
			http.Error(w, "may only list", http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"kind": "NodeList", "apiVersion": "v1"}`)
	}))
	defer api.Close()
	dir := t.TempDir()
	forbidden, blank := filepath.Join(dir, "forbidden"), filepath.Join(dir, "blank")
	require.NoError(t, os.WriteFile(blank, nil, 0o600))
	const config = "current-context: a\ncontexts: [{name: a, context: {cluster: a}}]\nclusters: [{name: a, cluster: {server: %q}}]\n"
	require.NoError(t, os.WriteFile(forbidden, fmt.Appendf(nil, config, api.URL), 0o600))
	t.Setenv("KUBECONFIG", forbidden)
	for kubeconfig, want := range map[string]string{
		"":                           "no file is named",
		filepath.Join(dir, "absent"): "absent",
		blank:                        "no current-context",
		forbidden:                    "cannot list and watch nodes: may only list",
	} {
		_, err := Start(t.Context(), kubeconfig)
		assert.ErrorContains(t, err, want)
	}
}

// BenchmarkFilter offers all of 5,000 nodes that hold 30,000 pods, over loopback HTTP, while a
// thousand pods and nodes change each second.
func BenchmarkFilter(b *testing.B) {
	const nodes, pods = 5000, 30000
	random := rand.New(rand.NewPCG(1, 2))
	names := make([]string, nodes)
	for i := range names {
		names[i] = fmt.Sprintf("pool-general-purpose-europe-west-%05d", i)
	}
	v := viewOf(names)
	for i := range pods {
		v.setPod(slimPod(randomPod(random, i, names[i%nodes])))
	}
	bodies := make([][]byte, 16)
	for i := range bodies {
		var err error
		bodies[i], err = json.Marshal(protocol.ExtenderArgs{Pod: randomPod(random, pods+i, ""), NodeNames: &names})
		require.NoError(b, err)
	}
	go func() {
		for tick := time.Tick(time.Millisecond); b.Context().Err() == nil; <-tick {
			name := names[random.IntN(nodes)]
			v.setNode(slimNode(newNode(name, 16, 64)))
			v.setPod(slimPod(randomPod(random, random.IntN(pods), name)))
		}
	}()
	server := httptest.NewServer(handler(v))
	defer server.Close()
	var times []time.Duration
	for b.Loop() {
		start := time.Now()
		reply, err := server.Client().Post(server.URL+"/filter", "application/json", bytes.NewReader(bodies[len(times)%len(bodies)]))
		require.NoError(b, err)
		var result protocol.ExtenderFilterResult
		require.NoError(b, json.NewDecoder(reply.Body).Decode(&result))
		reply.Body.Close()
		times = append(times, time.Since(start))
		require.Len(b, *result.NodeNames, shortlistLength)
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
}
