package kubernetes

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/internal/source"
	"github.com/stowage-solver/stowage/problem"
)

func fileOf(name, text string) source.File {
	// Reading from a string cannot fail.
	file, _ := source.Stream(name, strings.NewReader(text))
	return file
}

func nodeDoc(name, zone, spec string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Node, spec: {%s}, status: {allocatable: {cpu: 4, memory: 8Gi, pods: 110, hugepages-2Mi: 0}},
  metadata: {name: %s, labels: {kubernetes.io/hostname: %[2]s, topology.kubernetes.io/zone: %s}}}`, spec, name, zone)
}

const smallContainer = "containers: [{name: c, resources: {requests: {cpu: 500m, memory: 1Gi}}}]"

// podDoc is a pod whose app and owner are the part of its name before the dash.
func podDoc(name, on, ownerKind, spec string) string {
	app, _, _ := strings.Cut(name, "-")
	if !strings.Contains(spec, "containers:") {
		spec = smallContainer + ", " + spec
	}
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, spec: {nodeName: %q, %s},
  metadata: {name: %s, namespace: ns, labels: {app: %s}, ownerReferences: [{kind: %q, name: %[4]s, controller: true}]}}`,
		on, spec, name, app, ownerKind)
}

func replica(name, on, spec string) string { return podDoc(name, on, "ReplicaSet", spec) }

func withMeta(doc, fields string) string {
	return strings.Replace(doc, "metadata: {", "metadata: {"+fields+", ", 1)
}

// fourNodes has a1 and a2 in zone a, and b1 and b2 in zone b.
func fourNodes(docs ...string) string {
	nodes := []string{nodeDoc("a1", "a", ""), nodeDoc("a2", "a", ""), nodeDoc("b1", "b", ""), nodeDoc("b2", "b", "")}
	return "---\n" + strings.Join(append(nodes, docs...), "\n---\n")
}

func read(t *testing.T, text string, o export.Options) (*problem.Problem, string) {
	t.Helper()
	files := []source.File{fileOf("export", text)}
	require.True(t, Recognize(files))
	p, ledger, err := Read(files, o)
	require.NoError(t, err)
	require.NoError(t, p.Validate())
	return p, fmt.Sprint(ledger.Entries)
}

func vmNamed(p *problem.Problem, name string) int {
	return slices.IndexFunc(p.VMs, func(vm problem.VM) bool { return vm.Name == "ns/"+name })
}

// targets asks the checker to which other nodes a pod may move while all else stays.
func targets(t *testing.T, p *problem.Problem, name string) string {
	var found []string
	vm := vmNamed(p, name)
	for h := range problem.HostID(len(p.Hosts)) {
		pl := problem.Placement{Host: slices.Clone(p.Current), On: slices.Repeat([]bool{true}, len(p.Hosts))}
		pl.Host[vm] = h
		verdict, err := problem.Check(p, pl)
		require.NoError(t, err)
		if h == p.Current[vm] {
			require.Empty(t, verdict.Violations, "staying is never at fault")
		} else if len(verdict.Violations) == 0 {
			found = append(found, p.Hosts[h].Name)
		}
	}
	return strings.Join(found, " ")
}

const (
	zoneKey  = "topology.kubernetes.io/zone"
	hostKey  = "kubernetes.io/hostname"
	useClaim = "volumes: [{name: v, persistentVolumeClaim: {claimName: c}}]"
	claimDoc = "{kind: PersistentVolumeClaim, metadata: {name: c, namespace: ns}, spec: {volumeName: v, accessModes: [ReadWriteOnce]}}"
	inZoneB  = "{nodeSelectorTerms: [{matchExpressions: [{key: " + zoneKey + ", operator: In, values: [b]}]}]}"
)

func term(app, key string) string {
	return fmt.Sprintf("{labelSelector: {matchLabels: {app: %s}}, topologyKey: %s}", app, key)
}

func affinity(kind string, terms ...string) string {
	return fmt.Sprintf("affinity: {%s: {requiredDuringSchedulingIgnoredDuringExecution: [%s]}}", kind, strings.Join(terms, ", "))
}

func spreadOver(key, more string) string {
	return fmt.Sprintf("topologySpreadConstraints: [{maxSkew: 1, whenUnsatisfiable: DoNotSchedule, topologyKey: %s, "+
		"labelSelector: {matchLabels: {app: web}}, %s}]", key, more)
}

func port(ip string) string {
	return fmt.Sprintf("containers: [{name: c, ports: [{containerPort: 1, hostPort: 80, hostIP: %q}]}]", ip)
}

func budgetDoc(name string, allowed int) string {
	return fmt.Sprintf("{kind: PodDisruptionBudget, metadata: {name: %s, namespace: ns}, spec: {selector: {}}, status: {disruptionsAllowed: %d}}",
		name, allowed)
}

func TestWhereAPodMayGo(t *testing.T) {
	web := func(spec string) string { return replica("web-1", "a1", spec) }
	tainted := nodeDoc("c1", "c", "taints: [{key: gpu, effect: NoSchedule}]")
	leaving := func(doc string) string { return withMeta(doc, `deletionTimestamp: "2026-01-01T00:00:00Z"`) }
	for name, c := range map[string]struct {
		docs []string
		want string
	}{
		"free":          {[]string{web("")}, "a2 b1 b2"},
		"selector":      {[]string{web("nodeSelector: {" + zoneKey + ": a}")}, "a2"},
		"node affinity": {[]string{web("affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " + inZoneB + "}}")}, "b1 b2"},
		"taint":         {[]string{web(""), tainted}, "a2 b1 b2"},
		"toleration":    {[]string{web("tolerations: [{key: gpu, operator: Exists}]"), tainted}, "a2 b1 b2 c1"},
		"cordon":        {[]string{web(""), nodeDoc("c1", "c", "unschedulable: true")}, "a2 b1 b2"},
		"volume affinity": {[]string{web(useClaim), claimDoc,
			"{kind: PersistentVolume, metadata: {name: v}, spec: {nodeAffinity: {required: " + inZoneB + "}}}"}, "b1 b2"},
		"volume zone label": {[]string{web(useClaim), claimDoc,
			"{kind: PersistentVolume, metadata: {name: v, labels: {failure-domain.beta.kubernetes.io/zone: a__c}}}"}, "a2"},
		"missing volume": {[]string{web(useClaim), claimDoc}, ""},
		"shared volume":  {[]string{web(useClaim), replica("web-2", "a1", useClaim), claimDoc, "{kind: PersistentVolume, metadata: {name: v}}"}, ""},
		"attach limit": {[]string{web(useClaim), claimDoc, "{kind: PersistentVolume, metadata: {name: v}, spec: {csi: {driver: d}}}",
			"{kind: CSINode, metadata: {name: b1}, spec: {drivers: [{name: d, allocatable: {count: 0}}]}}"}, "a2 b2"},
		"anti-affinity":           {[]string{web(affinity("podAntiAffinity", term("web", hostKey))), replica("web-2", "b1", "")}, "a2 b2"},
		"others' anti-affinity":   {[]string{web(""), replica("db-1", "b1", affinity("podAntiAffinity", term("web", zoneKey)))}, "a2"},
		"daemon's anti-affinity":  {[]string{web(""), podDoc("ds-1", "b1", "DaemonSet", affinity("podAntiAffinity", term("web", zoneKey)))}, "a2"},
		"anti-affinity to daemon": {[]string{web(affinity("podAntiAffinity", term("ds", hostKey))), podDoc("ds-1", "b1", "DaemonSet", "")}, "a2 b2"},
		"affinity":                {[]string{web(affinity("podAffinity", term("db", zoneKey))), replica("db-1", "b1", "")}, "b1 b2"},
		"affinity to daemon":      {[]string{web(affinity("podAffinity", term("ds", hostKey))), podDoc("ds-1", "b1", "DaemonSet", "")}, "b1"},
		"affinity to itself":      {[]string{web(affinity("podAffinity", term("web", zoneKey)))}, "a2 b1 b2"},
		"no pod matches all terms": {[]string{web(affinity("podAffinity", term("db", zoneKey), term("mq", zoneKey))),
			replica("db-1", "b1", ""), replica("mq-1", "b1", "")}, ""},
		"spread":                    {[]string{web(spreadOver(zoneKey, "")), replica("web-2", "b1", "")}, "a2"},
		"spread ignores leavers":    {[]string{web(spreadOver(zoneKey, "")), leaving(replica("web-2", "b1", ""))}, "a2 b1 b2"},
		"spread sees tainted zones": {[]string{web(spreadOver(zoneKey, "")), replica("web-2", "b1", ""), replica("web-3", "a2", ""), tainted}, ""},
		"spread honours taints": {[]string{web(spreadOver(zoneKey, "nodeTaintsPolicy: Honor")),
			replica("web-2", "b1", ""), replica("web-3", "a2", ""), tainted}, "a2 b1 b2"},
		"too few domains": {[]string{web(spreadOver(zoneKey, "minDomains: 3")), replica("web-2", "b1", ""), replica("web-3", "a2", "")}, ""},
		"host ports": {[]string{web(port("10.0.0.1")), replica("x-1", "a2", port("10.0.0.2")),
			replica("z-1", "b1", port("0.0.0.0")), podDoc("ds-1", "b2", "DaemonSet", port(""))}, "a2"},
		"unmodelled":  {[]string{web("schedulerName: volcano")}, ""},
		"open budget": {[]string{web(""), budgetDoc("x", 1)}, "a2 b1 b2"},
		"two budgets": {[]string{web(""), budgetDoc("x", 1), budgetDoc("z", 1)}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			p, _ := read(t, fourNodes(c.docs...), export.Options{})
			assert.Equal(t, c.want, targets(t, p, "web-1"))
		})
	}
}

func TestRefusalsAreNamedAndCanBeLifted(t *testing.T) {
	down := strings.Replace(nodeDoc("c1", "c", ""), "status: {", "status: {conditions: [{type: Ready, status: Unknown}], ", 1)
	for kind, docs := range map[string][]string{
		allowUnmanaged: {podDoc("web-1", "a1", "", "")},
		allowLocalData: {replica("web-1", "a1", "volumes: [{name: v, emptyDir: {}}]")},
		allowAnnotated: {withMeta(replica("web-1", "a1", ""), "annotations: {karpenter.sh/do-not-disrupt: 30m}")},
		allowBudget:    {replica("web-1", "a1", ""), budgetDoc("x", 0)},
		allowTolerant:  {replica("web-1", "a1", "tolerations: [{operator: Exists}]")},
		allowNotReady:  {replica("web-1", "c1", ""), down},
		allowUnsized:   {replica("web-1", "a1", "containers: [{name: c}]"), replica("big-1", "a1", "containers: [{resources: {requests: {cpu: 4}}}]")},
	} {
		p, ledger := read(t, fourNodes(docs...), export.Options{})
		assert.Empty(t, targets(t, p, "web-1"), kind)
		assert.Contains(t, ledger, "--allow "+kind)
		p, _ = read(t, fourNodes(docs...), export.Options{Allow: []string{kind}})
		assert.NotEmpty(t, targets(t, p, "web-1"), kind)
		assert.NotEmpty(t, p.VMs[vmNamed(p, "web-1")].Warning, kind)
	}
}

func TestSizes(t *testing.T) {
	p, ledger := read(t, fourNodes(
		replica("web-1", "a1", `containers: [{name: c, resources: {requests: {cpu: 1, memory: 1G}}}], overhead: {cpu: 10m},
  initContainers: [{name: s, restartPolicy: Always, resources: {requests: {cpu: 250m}}}, {name: i, resources: {requests: {cpu: 2}}}]`),
		replica("web-2", "a2", "containers: [{name: c}]"),
		podDoc("ds-1", "a1", "DaemonSet", ""),
		strings.Replace(replica("done-1", "a1", ""), "spec:", "status: {phase: Succeeded}, spec:", 1),
		replica("new-1", "", ""),
		replica("huge-1", "", "containers: [{name: c, resources: {requests: {cpu: 64}}}]"),
	), export.Options{})
	require.Len(t, p.VMs, 3)
	assert.Equal(t, []problem.HostID{problem.NoHost, 0, 1}, p.Current)
	assert.Equal(t, []int64{2260, 1e9, 1}, p.VMs[1].Demand)
	assert.Equal(t, []int64{100, 200 << 20, 1}, p.VMs[2].Demand)
	assert.Equal(t, []int64{500, 1 << 30, 1}, p.Hosts[0].Overhead)
	assert.Equal(t, []problem.Rule{problem.Budget{Label: "one pod of ReplicaSet ns/web at a time", VMs: []problem.VMID{1, 2}, Max: 1}}, p.Rules)
	assert.Contains(t, ledger, "finished pods 1")
	assert.Contains(t, ledger, "no node could take 1 [ns/huge-1]")
	assert.Contains(t, ledger, "asking for 200Mi 1 [ns/web-2]")
}

func TestWhatCanOnlyBeSized(t *testing.T) {
	p, _ := read(t, fourNodes(replica("web-1", "gone", "")), export.Options{})
	assert.Contains(t, p.NoPlan, "gone")
	p, _ = read(t, fourNodes(replica("web-1", "a1", "")), export.Options{Overcommit: map[string]float64{"cpu": 2}})
	assert.Contains(t, p.NoPlan, "overcommit")
	assert.EqualValues(t, 8000, p.Hosts[0].Capacity[0])
}
