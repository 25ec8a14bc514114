package server

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/instances"
)

// rig is a server on loopback whose job runs until its context ends, unless the body is "quick" or "large".
type rig struct {
	*testing.T
	url            string
	client         *http.Client
	started, ended chan struct{}
	stop           func() error
}

func start(t *testing.T, change func(*Config)) *rig {
	r := &rig{T: t, client: &http.Client{Transport: &http.Transport{}}, started: make(chan struct{}, 9), ended: make(chan struct{}, 9)}
	run := func(ctx context.Context, in Input, w io.Writer) ([]string, error) {
		if string(in.Problem) == "large" {
			_, err := w.Write(make([]byte, largeAnswer))
			return nil, err
		}
		if string(in.Problem) != "quick" {
			r.started <- struct{}{}
			<-ctx.Done()
			r.ended <- struct{}{}
		}
		_, err := io.WriteString(w, "best")
		return []string{"a\r\nb: c"}, err
	}
	c := Config{Limits: DefaultLimits(), Log: log.New(io.Discard, "", 0)}
	c.Limits.Solves, c.Limits.DefaultTime, c.Limits.Wait, c.Limits.Grace = 1, time.Hour, time.Hour, time.Millisecond
	c.Solve = func(url.Values) (Job, error) { return Job{Run: run}, nil }
	c.Extender = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { io.WriteString(w, r.URL.Path) })
	change(&c)
	listener, err := c.Access.Listen("127.0.0.1:0")
	require.NoError(t, err)
	r.url = "http://" + listener.Addr().String()
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- Serve(ctx, listener, c) }()
	r.stop = sync.OnceValue(func() error {
		r.client.CloseIdleConnections()
		cancel()
		return <-done
	})
	t.Cleanup(func() { assert.NoError(t, r.stop()) })
	return r
}

type reply struct {
	status int
	header http.Header
	body   string
}

// send makes a GET if there is no body. The status is 0 if there is no answer.
func (r *rig) send(ctx context.Context, path, body string, headers ...string) reply {
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	// The length is hidden, so that limits have to count.
	request, _ := http.NewRequestWithContext(ctx, method, r.url+path, io.MultiReader(strings.NewReader(body)))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := r.client.Do(request)
	if err != nil {
		return reply{body: err.Error()}
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(text)}
}

func (r *rig) solve(body string, headers ...string) reply {
	return r.send(r.Context(), "/v1/solve", body, headers...)
}

func (r *rig) solveLater(ctx context.Context) chan reply {
	answer := make(chan reply, 1)
	go func() { answer <- r.send(ctx, "/v1/solve", "slow") }()
	return answer
}

func (r *rig) awaitMetric(line string) {
	shown := func() bool { return strings.Contains(r.send(r.Context(), "/metrics", "").body, line+"\n") }
	require.Eventually(r, shown, 20*time.Second, time.Millisecond, line)
}

func TestOnlyLoopbackIsServedWithoutCredentials(t *testing.T) {
	errBound := errors.New("would have bound")
	bind := func(_, _ string) (net.Listener, error) { return nil, errBound }
	attempt := func(a Access, address string) error {
		_, err := a.listen(address, bind)
		return err
	}
	for _, address := range []string{":80", "0.0.0.0:80", "[::]:80", "192.0.2.1:80", "localhost.example:80"} {
		assert.ErrorIs(t, attempt(Access{}, address), ErrExposed, address)
		assert.ErrorIs(t, attempt(Access{TLS: &tls.Config{}}, address), ErrExposed, address)
		assert.ErrorIs(t, attempt(Access{Token: "t"}, address), errBound, address)
		assert.ErrorIs(t, attempt(Access{TLS: &tls.Config{ClientCAs: x509.NewCertPool()}}, address), errBound, address)
	}
	for _, address := range []string{"127.0.0.1:80", "[::1]:80", "LocalHost:80"} {
		assert.ErrorIs(t, attempt(Access{}, address), errBound, address)
	}
}

func TestWebPagesAreRefused(t *testing.T) {
	r := start(t, func(*Config) {})
	for _, header := range [][]string{{"Host", "page.example"}, {"Origin", "https://page.example"}, {"Sec-Fetch-Site", "same-site"}} {
		assert.Equal(t, 403, r.solve("quick", header...).status, header)
		assert.Equal(t, 403, r.send(t.Context(), "/extender/filter", "{}", header...).status, header)
	}
	for _, host := range []string{"localhost", "localhost:1", "[::1]:1"} {
		assert.Equal(t, 200, r.solve("quick", "Host", host).status, host)
	}
}

func TestTokenGuardsAllButHealth(t *testing.T) {
	r := start(t, func(c *Config) { c.Access.Token = "secret" })
	for header, status := range map[string]int{"": 401, "Bearer secre": 401, "Basic secret": 401, "Bearer secret": 200, "bearer secret": 200} {
		assert.Equal(t, status, r.solve("quick", "Authorization", header, "Host", "stowage.example").status, header)
	}
	assert.Equal(t, 401, r.send(t.Context(), "/metrics", "").status)
	assert.Equal(t, 401, r.send(t.Context(), "/extender/filter", "{}").status)
	assert.Equal(t, 200, r.send(t.Context(), "/healthz", "").status)
}

func selfSigned(t *testing.T) (tls.Certificate, *x509.CertPool) {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	leaf, err := x509.ParseCertificate(der)
	require.NoError(t, err)
	pool := x509.NewCertPool()
	pool.AddCert(leaf)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private}, pool
}

func TestVerifiedCertificateStandsInForTheToken(t *testing.T) {
	own, roots := selfSigned(t)
	known, clients := selfSigned(t)
	stranger, _ := selfSigned(t)
	r := start(t, func(c *Config) { c.Access.TLS = &tls.Config{Certificates: []tls.Certificate{own}, ClientCAs: clients} })
	r.url = strings.Replace(r.url, "http", "https", 1)
	status := func(certificates ...tls.Certificate) int {
		r.client.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, Certificates: certificates}}
		return r.send(t.Context(), "/extender/filter", "{}", "Authorization", "Bearer ").status
	}
	assert.Equal(t, 200, status(known))
	assert.Equal(t, 401, status())
	assert.Contains(t, []int{0, 401}, status(stranger))
}

func TestFullQueueRefusesAndShutdownAnswersEveryone(t *testing.T) {
	r := start(t, func(c *Config) { c.Limits.Queue = 1 })
	running := r.solveLater(t.Context())
	<-r.started
	waiting := r.solveLater(t.Context())
	r.awaitMetric("stowage_solves_waiting 1")
	refused := r.solve("quick")
	assert.Equal(t, 429, refused.status)
	assert.Equal(t, "1", refused.header.Get("Retry-After"))
	assert.Equal(t, "/prioritize", r.send(t.Context(), "/extender/prioritize", "{}").body, "the extender does not queue")

	require.NoError(t, r.stop())
	assert.Equal(t, "best", (<-running).body)
	assert.Equal(t, 503, (<-waiting).status)
}

func TestWaitIsBoundedAndDisconnectFreesTheSolver(t *testing.T) {
	r := start(t, func(c *Config) { c.Limits.Wait = 20 * time.Millisecond })
	ctx, disconnect := context.WithCancel(t.Context())
	r.solveLater(ctx)
	<-r.started
	assert.Equal(t, 503, r.solve("quick").status)
	disconnect()
	<-r.ended
	r.awaitMetric(`stowage_http_requests_total{code="499",path="/v1/solve"} 1`)
	assert.Equal(t, 200, r.solve("quick").status)
}

func TestDefaultTimeEndsAJobWithItsBest(t *testing.T) {
	answer := start(t, func(c *Config) { c.Limits.DefaultTime = time.Millisecond }).solve("slow")
	assert.Equal(t, "best", answer.body)
	assert.Equal(t, `a\r\nb: c`, answer.header.Get("Stowage-Notice"))
}

func TestSizesAreRefusedBeforeTheJobRuns(t *testing.T) {
	r := start(t, func(c *Config) { c.Limits.BodyBytes, c.Limits.Size = 100, 10 })
	assert.Contains(t, r.solve(strings.Repeat("x", 101)).body, "--max-body")
	assert.Contains(t, r.solve("hosts: [&h {count: 5}, *h]\nvms: [{name: a}]").body, "has 11 hosts and VMs")
	assert.Equal(t, 413, r.solve(`{"vms": [{"count": 1e6}]}`).status)
	assert.Empty(t, r.started)
}

func TestDeclaredSizeIsWhatReadersMake(t *testing.T) {
	for _, text := range []string{
		"hosts: [{name: h, count: 3, capacity: {cpu: 1}}]\nvms: [{name: v, count: 1e1, demand: {cpu: 1}}, {name: w, demand: {}}]",
		"2\r\n10 10\r\n2\r\n5 5 3\r\n\r\n1 1 4\r\n",
		"name\n3,4\n8,16\n8,16\n2\n1 1 1\n2 2 1\n",
		"host,cpu,count\nh,8,3\n\nvm,cpu,Qty\nv,1,12\n",
		"host,cpu,quantity\nh,8,3\n\nvm,replicas,cpu\nv,12,1\n",
		workbook(t, [][]any{{"host", "cpu", "count"}, {"h", 8, 3}, {}, {"vm", "cpu", "instances"}, {"v", 1, 12}}),
	} {
		instance, err := instances.Load(strings.NewReader(text), "-")
		require.NoError(t, err)
		size, _ := declaredSize([]byte(text))
		assert.EqualValues(t, len(instance.Problem.Hosts)+len(instance.Problem.VMs), size, text)
	}
	const applications = "A title\napp_id\tnb_instances\tcore\tmemory\tinter_degree\tinter_aff\n1\t5\t1\t1\t0\t[]\n2\t2\t1\t1\t0\t[]\n"
	size, _ := declaredSize([]byte(applications))
	assert.EqualValues(t, 7, size)
}
