// Package kubetest runs a real Kubernetes control plane for a test: etcd, kube-apiserver and
// kube-scheduler from PATH, on loopback, with throw-away credentials. There is no kubelet and there
// are no controllers, so a test plays those that it needs.
package kubetest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// patience is how long anything may take on a busy machine.
const patience = 2 * time.Minute

// Cluster is a running control plane.
type Cluster struct {
	dir, url, token string
	client          *http.Client
	// exited receives the name of the first server that ends.
	exited chan string
}

// Profile is a profile of the scheduler, in YAML's flow style. A pod picks one by its schedulerName.
type Profile string

// MostAllocated returns a profile that packs pods. It keeps the default plugins, but for the one
// that balances resources, which works against packing.
func MostAllocated(schedulerName string) Profile {
	return Profile(fmt.Sprintf(`{schedulerName: %q, plugins: {score: {disabled: [{name: NodeResourcesBalancedAllocation}]}},
  pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]}`, schedulerName))
}

// Confined returns a profile that is the default one, but binds only to one node. Unlike an
// affinity on the pod, it does not change which nodes count for topology spread.
func Confined(schedulerName, node string) Profile {
	return Profile(fmt.Sprintf(`{schedulerName: %q, pluginConfig: [{name: NodeAffinity, args: {addedAffinity: {
  requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchFields: [
  {key: metadata.name, operator: In, values: [%q]}]}]}}}}]}`, schedulerName, node))
}

// Start starts a control plane that ends with the test. Its scheduler has the default profile and
// those given. If a program is missing the test is skipped, or fails when CI is true.
func Start(t testing.TB, profiles ...Profile) *Cluster {
	t.Helper()
	for _, program := range []string{"etcd", "kube-apiserver", "kube-scheduler", "kubectl"} {
		if _, err := exec.LookPath(program); err != nil {
			require.NotEqual(t, "true", os.Getenv("CI"), "%s must be on PATH when CI=true", program)
			t.Skipf("%s is not on PATH; .ci/run installs it", program)
		}
	}
	c := &Cluster{dir: t.TempDir(), token: rand.Text(), exited: make(chan string, 1)}
	ports := freePorts(t, 3)
	store, peer := "http://127.0.0.1:"+ports[0], "http://127.0.0.1:"+ports[1]
	c.serve(t, "etcd", "--data-dir="+c.path("etcd"), "--unsafe-no-fsync", "--listen-client-urls="+store, "--advertise-client-urls="+store,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	c.startAPIServer(t, store, ports[2])
	c.startScheduler(t, profiles)
	return c
}

func (c *Cluster) startAPIServer(t testing.TB, store, port string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	der, err := x509.MarshalECPrivateKey(key)
	require.NoError(t, err)
	keyFile := c.write(t, "accounts.key", string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der})))
	c.url = "https://127.0.0.1:" + port
	guestToken := rand.Text()
	tokens := c.write(t, "tokens.csv", c.token+",test,test,system:masters\n"+guestToken+",guest,guest\n")
	c.serve(t, "kube-apiserver", "--etcd-servers="+store, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+port,
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24", "--cert-dir="+c.dir,
		"--anonymous-auth=false", "--token-auth-file="+tokens,
		"--audit-policy-file="+c.write(t, "audit.yaml", auditPolicy), "--audit-log-path="+c.path("audit.log"),
		"--authorization-mode=AlwaysAllow", "--enable-priority-and-fairness=false",
		"--service-account-issuer="+c.url, "--service-account-key-file="+keyFile, "--service-account-signing-key-file="+keyFile,
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection")
	for deadline := time.Now().Add(patience); !c.ready(); time.Sleep(100 * time.Millisecond) {
		if len(c.exited) > 0 || time.Now().After(deadline) {
			t.Fatalf("the API server did not start:\n%s\n%s", c.logEnd("etcd"), c.logEnd("kube-apiserver"))
		}
	}
	c.writeKubeconfig(t, "kubeconfig", c.token)
	c.writeKubeconfig(t, guestKubeconfig, guestToken)
}

func (c *Cluster) writeKubeconfig(t testing.TB, name, token string) {
	c.write(t, name, fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: %q, certificate-authority: apiserver.crt}}]
users: [{name: test, user: {token: %q}}]
`, c.url, token))
}

// ready connects with the certificate that the API server makes for itself as it starts.
func (c *Cluster) ready() bool {
	roots := x509.NewCertPool()
	certificate, err := os.ReadFile(c.path("apiserver.crt"))
	if err != nil || !roots.AppendCertsFromPEM(certificate) {
		return false
	}
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}
	c.client = &http.Client{Transport: transport, Timeout: patience}
	for _, path := range []string{"/readyz", "/api/v1/namespaces/default"} {
		body, err := c.request(http.MethodGet, path, nil)
		if err != nil {
			return false
		}
		body.Close()
	}
	return true
}

func (c *Cluster) startScheduler(t testing.TB, profiles []Profile) {
	const config = `apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
percentageOfNodesToScore: 100
`
	c.AddScheduler(t, config, append([]Profile{"{schedulerName: default-scheduler}"}, profiles...)...)
	c.Sync(t)
}

// AddScheduler starts one more scheduler, whose profiles need names of their own. The configuration
// is a KubeSchedulerConfiguration in block YAML without profiles, leaderElection or clientConnection.
func (c *Cluster) AddScheduler(t testing.TB, configuration string, profiles ...Profile) {
	var config strings.Builder
	fmt.Fprintf(&config, `%s
leaderElection: {leaderElect: false}
clientConnection: {kubeconfig: %q, qps: 5000, burst: 5000}
profiles:
`, configuration, c.path("kubeconfig"))
	for _, profile := range profiles {
		fmt.Fprintf(&config, "- %s\n", profile)
	}
	c.serve(t, "kube-scheduler", "--secure-port=0", "--config="+c.write(t, "scheduler-"+rand.Text()+".yaml", config.String()))
}

// Command returns a command in which kubectl reaches this cluster and no other.
func (c *Cluster) Command(t testing.TB, program string, arguments ...string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), program, arguments...)
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.dir, "KUBECONFIG=" + c.path("kubeconfig")}
	command.WaitDelay = time.Second
	endWithParent(command)
	return command
}

// serve runs a server until the test ends.
func (c *Cluster) serve(t testing.TB, program string, arguments ...string) {
	log, err := os.OpenFile(c.path(program+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	require.NoError(t, err)
	defer log.Close()
	server := c.Command(t, program, arguments...)
	server.Stdout, server.Stderr = log, log
	require.NoError(t, server.Start())
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = server.Wait() // Every end is an error: the test's context kills it.
		select {
		case c.exited <- program:
		default:
		}
	}()
	t.Cleanup(func() { <-done })
}

func (c *Cluster) logEnd(program string) string {
	log, _ := os.ReadFile(c.path(program + ".log"))
	return program + ": " + string(log[max(0, len(log)-2000):])
}

func (c *Cluster) path(name string) string { return filepath.Join(c.dir, name) }

func (c *Cluster) write(t testing.TB, name, content string) string {
	require.NoError(t, os.WriteFile(c.path(name), []byte(content), 0o600))
	return c.path(name)
}

func freePorts(t testing.TB, count int) []string {
	ports := make([]string, count)
	for i := range ports {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		defer listener.Close()
		ports[i] = strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}
