package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stowage-solver/stowage/internal/server"
)

const servedProblem = `{"hosts": [{"name": "h", "count": 3, "capacity": {"cpu": 4}}],
"vms": [{"name": "a", "demand": {"cpu": 2}, "host": "h-1"}, {"name": "b", "demand": {"cpu": 2}, "host": "h-2"}]}`

// apiClient calls a server on loopback, and holds each answer to the description that it serves.
type apiClient struct {
	*testing.T
	url         string
	description struct {
		Paths map[string]map[string]struct {
			Parameters []apiReference
			Responses  map[string]apiResponse
		}
		Components struct {
			Schemas   map[string]*jsonschema.Schema
			Responses map[string]apiResponse
		}
	}
}

type apiReference struct {
	Ref string `json:"$ref"`
}

type apiResponse struct {
	apiReference
	Content map[string]struct{ Schema *jsonschema.Schema }
}

func startAPI(t *testing.T) *apiClient {
	config := apiConfig(server.DefaultLimits())
	config.Log = log.New(t.Output(), "", 0)
	listener, err := config.Access.Listen("127.0.0.1:0")
	require.NoError(t, err)
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- server.Serve(ctx, listener, config) }()
	t.Cleanup(func() {
		stop()
		assert.NoError(t, <-done)
	})
	c := &apiClient{T: t, url: "http://" + listener.Addr().String()}
	_, text := c.call("GET", "/openapi.json", "")
	require.NoError(t, json.Unmarshal([]byte(strings.ReplaceAll(text, "#/components/schemas/", "#/$defs/")), &c.description))
	for _, schema := range c.description.Components.Schemas {
		forbidUndescribedKeys(schema)
	}
	return c
}

func forbidUndescribedKeys(schema *jsonschema.Schema) {
	if schema.Properties != nil && schema.AdditionalProperties == nil {
		schema.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
	}
	for _, property := range schema.Properties {
		forbidUndescribedKeys(property)
	}
	if schema.Items != nil {
		forbidUndescribedKeys(schema.Items)
	}
}

func (c *apiClient) call(method, target, body string) (*http.Response, string) {
	request, err := http.NewRequest(method, c.url+target, strings.NewReader(body))
	require.NoError(c, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(c, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(c, err)
	return response, string(text)
}

func (c *apiClient) post(target, body string) (int, string) {
	response, text := c.call("POST", target, body)
	path, _, _ := strings.Cut(target, "?")
	described, listed := c.description.Paths[path]["post"].Responses[strconv.Itoa(response.StatusCode)]
	require.True(c, listed, "%s: %s %s", target, response.Status, text)
	if described.Ref != "" {
		described = c.description.Components.Responses[filepath.Base(described.Ref)]
	}
	schema := *described.Content[response.Header.Get("Content-Type")].Schema
	schema.Defs = c.description.Components.Schemas
	resolved, err := schema.Resolve(nil)
	require.NoError(c, err)
	var document map[string]any
	require.NoError(c, json.Unmarshal([]byte(text), &document))
	assert.NoError(c, resolved.Validate(document), target)
	return response.StatusCode, text
}

func TestServeAnswersAsTheCommandLineDoes(t *testing.T) {
	c := startAPI(t)
	example := func(name string) string {
		data, err := os.ReadFile("../../examples/" + name)
		require.NoError(t, err)
		return string(data)
	}
	const together, incomplete = `{"placement": {"a": "h-1", "b": "h-1"}}`, `{"placement": {"a": "h-1"}}`
	// Plain requests follow those with options, which must not linger.
	for _, test := range []struct{ command, query, problem, key, result, shows string }{
		{"solve", "drain=h-1&spare=1&overcommit=cpu=2&max-use=cpu=90%25&seed=3", servedProblem, "", "", `"survives"`},
		{"solve", "solver=ffd&goal=hosts", example("cluster.yaml"), "", "", `"ffd"`},
		{"solve", "count-powered-off&max-moves=0", servedProblem, "", "", `"hosts": 2`},
		{"solve", "", servedProblem, "", "", `"migrate"`},
		{"solve", "threads=1", example("mix.yaml"), "", "", `"fleet"`},
		{"solve", "drain=h-1,h-2&drain=h-3", servedProblem, "", "", `"conflict"`},
		{"solve", "", "1\n10\n1\n5 4\n", "", "", `"optimal"`},
		{"solve", "", "Host,CPU\n", "", "", `"error"`},
		{"plan", "", servedProblem, "to", together, `"migrate"`},
		{"plan", "", servedProblem, "to", incomplete, `"no_plan"`},
		{"check", "spare=1", example("cluster.yaml"), "", "", `"headroom"`},
		{"check", "", servedProblem, "result", incomplete, `"ok": false`},
	} {
		file := func(text string) string {
			path := filepath.Join(t.TempDir(), "file")
			require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
			return path
		}
		args, body := []string{test.command, file(test.problem), "-o", "json"}, test.problem
		for pair := range strings.FieldsFuncSeq(test.query, func(r rune) bool { return r == '&' }) {
			flag, _ := url.QueryUnescape(pair)
			args = append(args, "--"+flag)
		}
		if test.key != "" {
			args = append(args, "--"+test.key, file(test.result))
			body = fmt.Sprintf(`{"problem": %s, %q: %s}`, test.problem, test.key, test.result)
		} else if test.command == "check" {
			text, _ := json.Marshal(map[string]string{"problem": test.problem})
			body = string(text)
		}
		var printed strings.Builder
		exit := run(args, &printed, io.Discard)
		status, answer := c.post("/v1/"+test.command+"?"+test.query, body)
		assert.Contains(t, answer, test.shows, args)
		if exit == exitBadInput {
			assert.Equal(t, 400, status, args)
		} else {
			assert.Equal(t, 200, status, args)
			assert.Equal(t, printed.String(), answer, args)
		}
	}
}

func TestServeNamesPlaceAndCause(t *testing.T) {
	c := startAPI(t)
	for _, test := range []struct {
		target, body string
		status       int
		shows        string
	}{
		{"solve", "hosts: []\nvms: [{name: a, demand: {cpu: x}}]", 400, `"message": "problem:2:31: vms[0].demand.cpu: `},
		{"solve", "", 400, "the file is empty"},
		{"solve", "../../examples/tiny.yaml", 400, "unknown format"},
		{"solve?report=page.html", servedProblem, 400, "unknown parameter"},
		{"solve?highs=highs", servedProblem, 400, "unknown parameter"},
		{"solve?drain=", servedProblem, 400, "query: drain: a name is missing"},
		{"solve?max-use=cpu=80%", servedProblem, 400, "%25"},
		{"solve?time=2h", servedProblem, 400, "--max-time"},
		{"solve?threads=1024", servedProblem, 400, "query: threads"},
		{"solve", "1\n10\n1\n5 5000000\n", 413, "--max-size"},
		{"solve", "hosts: [{name: h, capacity: {cpu: 1}}]\nvms: [{name: v, count: 10000, demand: {}}]\nrules:\n" +
			strings.Repeat("- {kind: apart, vms: [v]}\n", 2001), 413, "name VMs 20010000 times"},
		{"plan", `{"problem": ` + servedProblem + `}`, 400, `\"to\"`},
		{"plan", `{"problem": ` + servedProblem + `, "to": {"placement": {"z": "h-1"}}}`, 400, `"in": "to"`},
		{"check", "{\n\"problem\": ]", 400, "body:2:12"},
		{"check", `{"problem": ` + servedProblem + `, "reslut": {}}`, 400, "reslut"},
		{"check", `{"problem": ` + servedProblem + `, "result": ""}`, 400, `"in": "result"`},
	} {
		status, answer := c.post("/v1/"+test.target, test.body)
		assert.Equal(t, test.status, status, test)
		assert.Contains(t, answer, test.shows)
	}
}

func TestServeDescribesItsPathsAndEveryFlag(t *testing.T) {
	c := startAPI(t)
	for path, operations := range c.description.Paths {
		response, _ := c.call("DELETE", path, "")
		assert.Equal(t, []string{strings.ToLower(response.Header.Get("Allow"))}, slices.Collect(maps.Keys(operations)), path)
	}
	for cmd, parameters := range map[*cobra.Command][]string{
		solveCommand(): solveParameters, planCommand(): planParameters, checkCommand(): checkParameters,
	} {
		var described []string
		for _, parameter := range c.description.Paths["/v1/"+cmd.Name()]["post"].Parameters {
			described = append(described, filepath.Base(parameter.Ref))
		}
		assert.ElementsMatch(t, parameters, described)
		for line := range strings.Lines(cmd.Flags().FlagUsages()) {
			_, usage, _ := strings.Cut(line, "--")
			local := []string{"all", "output", "report", "to", "result", "highs", "solution"}
			assert.Contains(t, slices.Concat(parameters, local), strings.Fields(usage)[0])
		}
	}
}

func TestServeReadsATokenAsItIsSaved(t *testing.T) {
	const token = "0123456789abcdef"
	t.Setenv(tokenVariable, "")
	_, err := (&credentialFiles{}).access()
	assert.ErrorContains(t, err, tokenVariable, "an empty token must not open the server")

	path := filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(path, []byte("\uFEFF"+token+"\r\n"), 0o600))
	access, err := (&credentialFiles{token: path}).access()
	require.NoError(t, err)
	assert.Equal(t, token, access.Token)
}
