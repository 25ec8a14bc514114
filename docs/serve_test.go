package docs

import (
	"bufio"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const token = "a-token-of-sixteen-or-more"

// server is the latest "stowage serve" of a page, with a client that trusts it.
type server struct {
	host   string
	client *http.Client
}

// serve starts the server on a free port of loopback, wherever the page has it listen.
func (s *shell) serve(args []string) {
	cluster := httptest.NewTLSServer(http.HandlerFunc(emptyCluster))
	s.t.Cleanup(cluster.Close)
	key, err := x509.MarshalPKCS8PrivateKey(cluster.TLS.Certificates[0].PrivateKey)
	require.NoError(s.t, err)
	s.write("tls.key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	s.write("tls.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cluster.Certificate().Raw})))
	s.write("token", token+"\n")
	s.write("stowage.kubeconfig", fmt.Sprintf(`current-context: c
contexts: [{name: c, context: {cluster: c}}]
clusters: [{name: c, cluster: {server: %q, certificate-authority: tls.crt}}]`, cluster.URL))

	cmd := s.command(append(args, "--listen", "127.0.0.1:0")...)
	stderr, err := cmd.StderrPipe()
	require.NoError(s.t, err)
	require.NoError(s.t, cmd.Start())
	s.t.Cleanup(func() { _ = cmd.Wait() }) // The end of the test has killed it.
	var said string
	for lines := bufio.NewScanner(stderr); lines.Scan(); said += lines.Text() {
		if _, address, listening := strings.Cut(lines.Text(), "://"); listening && strings.Contains(lines.Text(), "listening on") {
			s.server = &server{host: address, client: cluster.Client()}
			return
		}
	}
	s.t.Fatalf("stowage %v: %s", args, said)
}

// emptyCluster is a Kubernetes API with no nodes or pods, which cannot stream a list.
func emptyCluster(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	switch query := r.URL.Query(); {
	case query.Has("sendInitialEvents"):
		w.WriteHeader(http.StatusBadRequest)
	case query.Has("watch"):
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	default:
		kind := map[string]string{"/api/v1/nodes": "NodeList", "/api/v1/pods": "PodList"}[r.URL.Path]
		fmt.Fprintf(w, `{"apiVersion": "v1", "kind": %q, "metadata": {"resourceVersion": "1"}, "items": []}`, kind)
	}
}

// curl posts a file to the page's server, whatever host the page names.
func (s *shell) curl(args []string) {
	require.NotNil(s.t, s.server, "no server runs for curl %v", args)
	address, err := url.Parse(args[len(args)-1])
	require.NoError(s.t, err)
	address.Host = s.server.host
	file := strings.TrimPrefix(args[slices.Index(args, "--data-binary")+1], "@")
	request, err := http.NewRequest(http.MethodPost, address.String(), strings.NewReader(readText(s.t, filepath.Join(s.folder, file))))
	require.NoError(s.t, err)
	if i := slices.Index(args, "-H"); i >= 0 {
		name, value, _ := strings.Cut(args[i+1], ": ")
		request.Header.Set(name, strings.ReplaceAll(value, "$(cat token)", token))
	}
	response, err := s.server.client.Do(request)
	require.NoError(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	assert.Equal(s.t, http.StatusOK, response.StatusCode, "curl %v: %s", args, body)
}
