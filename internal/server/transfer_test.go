package server

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
)

// largeAnswer is more than the buffers of a connection hold.
const largeAnswer = 48 << 20

// begin sends the start of a request on a connection of its own.
func (r *rig) begin(text string) *net.TCPConn {
	connection, err := net.Dial("tcp", strings.TrimPrefix(r.url, "http://"))
	require.NoError(r, err)
	r.Cleanup(func() { connection.Close() })
	require.NoError(r, connection.SetDeadline(time.Now().Add(30*time.Second)))
	_, err = io.WriteString(connection, text)
	require.NoError(r, err)
	return connection.(*net.TCPConn)
}

func posting(length int, body string) string {
	return fmt.Sprintf("POST /v1/solve HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", length, body)
}

func (r *rig) replyOn(connection net.Conn) reply {
	response, err := http.ReadResponse(bufio.NewReader(connection), nil)
	require.NoError(r, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(r, err)
	return reply{response.StatusCode, response.Header, string(text)}
}

func workbook(t *testing.T, rows [][]any) string {
	book := excelize.NewFile()
	for i, row := range rows {
		require.NoError(t, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row))
	}
	saved, err := book.WriteToBuffer()
	require.NoError(t, err)
	return saved.String()
}

func TestStalledAndCutOffBodiesAreRefusedAndFreeTheirPlace(t *testing.T) {
	r := start(t, func(c *Config) { c.Limits.Queue, c.Limits.Stall = 0, 300*time.Millisecond })
	stalled := r.replyOn(r.begin(posting(100, "hosts")))
	assert.Equal(t, 408, stalled.status)
	assert.Contains(t, stalled.body, "too slowly")
	r.awaitMetric("stowage_solves_waiting 0")

	connection := r.begin(posting(100, "hosts"))
	require.NoError(t, connection.CloseWrite())
	assert.Contains(t, r.replyOn(connection).body, "cut off after 5 bytes")
	r.awaitMetric("stowage_solves_waiting 0")
	assert.Empty(t, r.started)
}

func TestRefusalsDoNotWaitForTheBody(t *testing.T) {
	r := start(t, func(c *Config) { c.Limits.Queue, c.Limits.BodyBytes = 0, 1000 })
	assert.Equal(t, 413, r.replyOn(r.begin(posting(1001, ""))).status)
	r.awaitMetric("stowage_solves_waiting 0")
	r.solveLater(t.Context())
	<-r.started
	assert.Equal(t, 429, r.replyOn(r.begin(posting(100, "hosts"))).status)
}

func TestJobOutlastsTheLimitOnPauses(t *testing.T) {
	r := start(t, func(c *Config) { c.Limits.Stall, c.Limits.DefaultTime = 300*time.Millisecond, 600*time.Millisecond })
	assert.Equal(t, "best", r.replyOn(r.begin(posting(4, "slow"))).body)
}

func TestUntakenAnswerKeepsItsPlaceUntilItStalls(t *testing.T) {
	r := start(t, func(c *Config) { c.Limits.Queue, c.Limits.Stall = 0, time.Hour })
	connection := r.begin(posting(5, "large"))
	_, err := connection.Read(make([]byte, 1))
	require.NoError(t, err)
	assert.Equal(t, 429, r.solve("quick").status)
	require.NoError(t, connection.Close())

	r = start(t, func(c *Config) { c.Limits.Queue, c.Limits.Stall = 0, 300*time.Millisecond })
	r.begin(posting(5, "large"))
	r.awaitMetric(`stowage_http_requests_total{code="200",path="/v1/solve"} 1`)
	assert.Equal(t, 200, r.solve("quick").status)
}

func TestShutdownIsCleanBesideSlowClients(t *testing.T) {
	r := start(t, func(c *Config) { c.Limits.Stall = time.Hour })
	r.begin("")
	r.begin("POST /v1/solve HTTP/1.1\r\nHo")
	r.begin("POST /nowhere HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n")
	uploading := r.begin(posting(100, "hosts"))
	r.awaitMetric("stowage_solves_waiting 1")
	require.NoError(t, r.stop())
	assert.Equal(t, 503, r.replyOn(uploading).status)
}

func TestUnderLoadEachRequestIsAnsweredOrRefused(t *testing.T) {
	r := start(t, func(c *Config) { c.Limits.Solves, c.Limits.Queue = 2, 3 })
	var clients sync.WaitGroup
	for range 32 {
		clients.Go(func() {
			for range 10 {
				if answer := r.solve("quick"); answer.status != 429 {
					assert.Equal(t, "best", answer.body)
				}
			}
		})
	}
	clients.Wait()
	r.awaitMetric("stowage_solves_waiting 0")
	r.awaitMetric("stowage_solves_running 0")
	assert.Equal(t, 200, r.solve("quick").status)
}

func TestWorkbooksAndWideProblemsAreRefusedBeforeTheJobRuns(t *testing.T) {
	r := start(t, func(c *Config) { c.Limits.BodyBytes, c.Limits.Size = 20_000, 10 })
	assert.Contains(t, r.solve(workbook(t, [][]any{{"host", "cpu", "count"}, {"h", 8, 4_000_000}})).body, "has 4000000 hosts and VMs")
	padding := []any{strings.Repeat("a", 30_000), strings.Repeat("b", 30_000), strings.Repeat("c", 30_000)}
	assert.Contains(t, r.solve(workbook(t, [][]any{padding})).body, "unpacks to more than 80000 bytes")
	var demand []string
	for resource := range 21 {
		demand = append(demand, fmt.Sprintf("r%d: 1", resource))
	}
	assert.Contains(t, r.solve("vms: [{name: v, count: 10, demand: {"+strings.Join(demand, ", ")+"}}]").body, "with 21 resources")
	assert.Empty(t, r.started)
}
