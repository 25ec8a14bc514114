package server

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

type metrics struct {
	registry *prometheus.Registry
	requests *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
}

func newMetrics(q *queue) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	add.NewGaugeFunc(
		prometheus.GaugeOpts{Name: "stowage_solves_running", Help: "Requests to solve, plan or check that run now."},
		func() float64 { return float64(len(q.running)) })
	add.NewGaugeFunc(
		prometheus.GaugeOpts{Name: "stowage_solves_waiting", Help: "Requests to solve, plan or check that wait, send their body or take their answer."},
		func() float64 { return float64(max(len(q.admitted)-len(q.running), 0)) })
	return &metrics{
		registry: registry,
		requests: add.NewCounterVec(prometheus.CounterOpts{
			Name: "stowage_http_requests_total", Help: "Requests by path and status; 499 is a client that left.",
		}, []string{"path", "code"}),
		seconds: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "stowage_http_request_duration_seconds", Help: "Time to answer, with the wait in the queue.",
			Buckets: []float64{.001, .0025, .005, .01, .025, .1, .25, 1, 2.5, 10, 25, 60},
		}, []string{"path"}),
	}
}

func (m *metrics) page() http.Handler { return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}) }

// counting labels a handler's requests with a fixed path, so that clients cannot add series.
func (m *metrics) counting(path string, next http.Handler) http.Handler {
	label := prometheus.Labels{"path": path}
	counted := promhttp.InstrumentHandlerCounter(m.requests.MustCurryWith(label), next)
	return promhttp.InstrumentHandlerDuration(m.seconds.MustCurryWith(label), counted)
}
