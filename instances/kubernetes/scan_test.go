package kubernetes

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/stowage-solver/stowage/instances/export"
	"github.com/stowage-solver/stowage/internal/source"
)

func exportText(t testing.TB, format string, nodes int) string {
	var text bytes.Buffer
	writeExport(t, &text, format, nodes)
	return text.String()
}

func TestEveryContainerGivesTheSameProblem(t *testing.T) {
	plain, block := exportText(t, "json", 6), exportText(t, "yaml", 6)
	want, _ := read(t, plain, export.Options{})
	require.Len(t, want.VMs, 6*27)

	var list struct{ Items []map[string]any }
	require.NoError(t, json.Unmarshal([]byte(plain), &list))
	var byKind groups[any, map[string]any]
	for _, item := range list.Items {
		byKind.add(item["kind"], item)
		delete(item, "kind")
	}
	const logs = "==== START logs for container c of pod a/b ====\n{\"kind\": \"Pod\"\n---\n" +
		"no line end==== END logs for container c of pod a/b ====\n"
	var typed, typedYAML []string
	for kind, items := range byKind.all() {
		text, err := json.Marshal(map[string]any{"apiVersion": "v1", "items": items, "kind": fmt.Sprint(kind, "List")})
		require.NoError(t, err)
		asYAML, err := yaml.JSONToYAML(text)
		require.NoError(t, err)
		typed, typedYAML = append(typed, string(text)+"\n"), append(typedYAML, string(asYAML))
	}
	bare, err := json.Marshal(list.Items)
	require.NoError(t, err)
	bareYAML, err := yaml.JSONToYAML(bare)
	require.NoError(t, err)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	require.NoError(t, err)

	for name, text := range map[string]string{
		"yaml": block, "crlf": "\ufeff" + strings.ReplaceAll(block, "\n", "\r\n"), "utf-16": wide, "twice": plain + plain,
		"yaml for the parser": strings.ReplaceAll(block, "kind: Pod\n", "kind: 'Pod' # a pod\n"),
		"bare":                string(bare), "bare yaml": string(bareYAML),
		"dump": strings.Join(typed, logs), "yaml dump": strings.Join(typedYAML, logs+"---\n"),
	} {
		got, _ := read(t, text, export.Options{})
		assert.True(t, assert.ObjectsAreEqual(want, got), name)
	}
	files := []source.File{fileOf("logs.txt", logs)}
	for _, text := range typed {
		files = append(files, fileOf("list.json", text))
	}
	got, _, err := Read(files, export.Options{})
	require.NoError(t, err)
	assert.True(t, assert.ObjectsAreEqual(want, got), "folder")
}

func TestBadExportsAreExplainedWithoutQuotingThem(t *testing.T) {
	plain, block := exportText(t, "json", 2), exportText(t, "yaml", 2)
	dump := plain + `{"kind": "EventList", "items": []} {"kind": "ReplicationControllerList", "items": []}`
	sizeless := replica("a-1", "", "containers: [{resources: {requests: {cpu: SECRET}}}]")
	for text, want := range map[string]string{
		plain[:len(plain)/2]:                                                   "cut off",
		block[:strings.LastIndex(block, "- apiVersion")]:                       "cut off",
		"{\n    \"kind\": \"List\",\n    \"items\": [\nSECRET]}":               "export:4: this is not valid JSON",
		"kind: Pod\nspec: *SECRET\n":                                           "not valid YAML",
		`{"selfLink": "/api/v1/nodes", "Items": [{"Spec": {}}]}`:               "2017",
		`{"kind": "PodList", "metadata": {"continue": "SECRET"}, "items": []}`: "one page",
		fourNodes():                      "no pods",
		"---\n" + replica("a-1", "", ""): "no nodes",
		strings.Replace(fourNodes(), "memory: 8Gi, ", "", 1): `Node "a1": status.allocatable.memory is missing`,
		fourNodes(sizeless): "requests.cpu is not a quantity",
		dump:                "cluster-info dump -A",
	} {
		_, _, err := Read([]source.File{fileOf("export", text)}, export.Options{})
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "SECRET")
	}
}

func TestOtherFormatsAreNotClaimed(t *testing.T) {
	for _, text := range []string{
		"", "hosts:\n- {name: a, labels: {kind: Pod, apiVersion: v1}}\n", `{"data": [{"type": "node"}]}`, `[{"metadata": {}, "flavor": {}}]`,
	} {
		assert.False(t, Recognize([]source.File{fileOf("other", text)}), text)
	}
}

func FuzzRead(f *testing.F) {
	small := fourNodes(replica("web-1", "a1", spreadOver(zoneKey, "")), replica("db-1", "", affinity("podAffinity", term("web", hostKey))))
	f.Add(small)
	var items []string
	for doc := range strings.SplitSeq(small[4:], "\n---\n") {
		text, err := yaml.YAMLToJSON([]byte(doc))
		require.NoError(f, err)
		items = append(items, string(text))
	}
	list := `{"kind": "List", "items": [` + strings.Join(items, ",") + "]}"
	block, err := yaml.JSONToYAML([]byte(list))
	require.NoError(f, err)
	f.Add(list)
	f.Add(string(block))
	f.Fuzz(func(t *testing.T, text string) {
		if p, _, err := Read([]source.File{fileOf("export", text)}, export.Options{}); err == nil {
			require.NoError(t, p.Validate())
		}
	})
}
