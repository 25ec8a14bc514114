package kubernetes

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/internal/source"
)

const benchNode = `{apiVersion: v1, kind: Node, spec: {}, metadata: {name: xNODE, uid: u-xNODE,
  labels: {kubernetes.io/hostname: xNODE, kubernetes.io/os: linux, topology.kubernetes.io/zone: xZONE}},
  status: {allocatable: {cpu: "32", memory: 128Gi, pods: "110"}, conditions: [{type: Ready, status: "True"}]}}`

const benchBudget = `{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: xAPP, namespace: xSPACE},
  spec: {maxUnavailable: 2, selector: {matchLabels: {app: xAPP}}}, status: {disruptionsAllowed: 2}}`

const benchPod = `{apiVersion: v1, kind: Pod,
  metadata: {name: xAPP-xID, namespace: xSPACE, uid: 0b5c7a52-3f1e-4c7d-xID, labels: {app: xAPP, pod-template-hash: 5d8f7c},
    annotations: {note: "one\ntwo: three"}, ownerReferences: [{kind: xOWNER, name: xAPP-5d8f7c, uid: u-xAPP, controller: true}],
    managedFields: [{manager: kubelet, operation: Update, fieldsV1: {"f:spec": {"f:env": {%s}}}}]},
  spec: {nodeName: xNODE, nodeSelector: {kubernetes.io/os: linux}, schedulerName: default-scheduler, %s
    tolerations: [{key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300},
      {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}],
    volumes: [{name: kube-api-access-xID, projected: {sources: [{serviceAccountToken: {path: token}}]}}],
    containers: [{name: xAPP, image: "example.com/xAPP:1", ports: [{containerPort: 8080, protocol: TCP}], env: [%s],
      resources: {requests: {cpu: xCPU, memory: xMEMORY}}}]},
  status: {phase: Running, conditions: [{type: Ready, status: "True"}, {type: PodScheduled, status: "True"}],
    containerStatuses: [{name: xAPP, ready: true, allocatedResources: {cpu: xCPU, memory: xMEMORY},
      resources: {requests: {cpu: xCPU, memory: xMEMORY}}}]}}`

// render lays out an object as kubectl does an item of a list.
func render(t testing.TB, format, flow string) string {
	text, err := yaml.YAMLToJSON([]byte(flow))
	require.NoError(t, err)
	if format == "yaml" {
		text, err = yaml.JSONToYAML([]byte("[" + string(text) + "]"))
		require.NoError(t, err)
		return string(text)
	}
	indented := bytes.NewBufferString("        ")
	require.NoError(t, json.Indent(indented, text, "        ", "    "))
	return indented.String()
}

// writeExport writes 30 pods a node: 3 daemons, and 27 replicas in Deployments of 18. A quarter of
// those have anti-affinity, a quarter are spread over zones, and half have a budget.
func writeExport(t testing.TB, to io.Writer, format string, nodes int) {
	var env, managed string
	for i := range 10 {
		env += fmt.Sprintf("{name: SETTING_%d, value: SECRET}, ", i)
		managed += fmt.Sprintf(`'k:{"name":"SETTING_%d"}': {.: {}, "f:name": {}, "f:value": {}}, `, i)
	}
	var pods []string
	spread := strings.Replace(spreadOver(zoneKey, ""), "web", "xAPP", 1)
	for _, rules := range []string{"", affinity("podAntiAffinity", term("xAPP", hostKey)) + ",", "", spread + ","} {
		pods = append(pods, render(t, format, fmt.Sprintf(benchPod, managed, rules, env)))
	}
	node, budget := render(t, format, benchNode), render(t, format, benchBudget)
	out := bufio.NewWriter(to)
	before, between, after := "{\n    \"apiVersion\": \"v1\",\n    \"items\": [\n", ",\n", "\n    ],\n    \"kind\": \"List\"\n}\n"
	if format == "yaml" {
		before, between, after = "apiVersion: v1\nitems:\n", "", "kind: List\n"
	}
	write := func(text string, id, on, app int, ownerKind string) {
		values := []string{
			"xNODE", fmt.Sprint("node-", on), "xZONE", fmt.Sprint("zone-", on%3), "xID", fmt.Sprint("p", id), "xOWNER", ownerKind,
			"xAPP", fmt.Sprint("app", app), "xSPACE", fmt.Sprint("team-", app/40),
			"xCPU", fmt.Sprint(100+app*37%20*50, "m"), "xMEMORY", fmt.Sprint(256+app*13%16*256, "Mi"),
		}
		for i := 0; i < len(values); i += 2 {
			text = strings.ReplaceAll(text, values[i], values[i+1])
		}
		fmt.Fprint(out, before, text)
		before = between
	}
	for n := range nodes {
		write(node, 0, n, 0, "")
		for app := range 3 {
			write(pods[0], n, n, app, "DaemonSet")
		}
	}
	for id := range 27 * nodes {
		app := 3 + id/18
		if write(pods[app%4], id, id%nodes, app, "ReplicaSet"); id%36 == 0 {
			write(budget, id, 0, app, "")
		}
	}
	fmt.Fprint(out, after)
	require.NoError(t, out.Flush())
}

// BenchmarkRead reads 5,000 nodes and 150,000 pods. Set EXPORT_DIR to keep the files.
func BenchmarkRead(b *testing.B) {
	for _, format := range []string{"json", "yaml"} {
		b.Run(format, func(b *testing.B) {
			path := filepath.Join(cmp.Or(os.Getenv("EXPORT_DIR"), b.TempDir()), "cluster."+format)
			out, err := os.Create(path)
			require.NoError(b, err)
			writeExport(b, out, format, 5000)
			size, err := out.Seek(0, io.SeekCurrent)
			require.NoError(b, cmp.Or(err, out.Close()))
			file, err := source.Open(path)
			require.NoError(b, err)
			b.SetBytes(size)
			for b.Loop() {
				p, _, err := Read([]source.File{file}, export.Options{})
				require.NoError(b, err)
				require.Len(b, p.VMs, 135_000)
			}
		})
	}
}
