// Package server is the HTTP side of "stowage serve": routes, access, limits, metrics and shutdown.
// It is given the commands that answer, so that they are those of the command line.
// docs/serve.md describes the API, and openapi.yaml states it for programs.
package server

import (
	"context"
	_ "embed"
	"errors"
	"log"
	"net"
	"net/http"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/stowage-solver/stowage/instances/problemfile"
)

// How long a client may take.
const (
	headerTimeout   = 10 * time.Second
	transferTimeout = time.Minute // to send a body, and again to take an answer
	idleTimeout     = 2 * time.Minute
)

// How long shutdown waits.
const (
	windUp = 5 * time.Second // for the best answers of solves that it has cut short
	linger = time.Second     // for other requests, once the last job is answered
)

//go:embed openapi.yaml
var description []byte

// Config says what to serve, and to whom.
type Config struct {
	Solve, Plan, Check Command
	// Extender, if not nil, is served under /extender/, outside the queue.
	Extender http.Handler
	Access   Access
	Limits   Limits
	// Log takes failures that are not a client's fault.
	Log *log.Logger
}

type server struct {
	Config
	queue   *queue
	metrics *metrics
	// closing ends when shutdown begins, and cut when its grace is over.
	closing, cut context.Context
}

// Serve answers on a listener from [Access.Listen] until ctx ends. Then it turns away the requests that wait,
// and gives those that run [Limits.Grace], after which they answer with the best that they have.
func Serve(ctx context.Context, listener net.Listener, c Config) error {
	cut, cutShort := context.WithCancel(context.WithoutCancel(ctx))
	defer cutShort()
	s := &server{Config: c, queue: newQueue(c.Limits), closing: ctx, cut: cut}
	s.metrics = newMetrics(s.queue)
	routes, err := s.routes()
	if err != nil {
		return err
	}
	web := &http.Server{
		Handler:           routes,
		ErrorLog:          c.Log,
		MaxHeaderBytes:    256 << 10,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       transferTimeout,
		WriteTimeout:      transferTimeout,
		IdleTimeout:       idleTimeout,
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	defer time.AfterFunc(c.Limits.Grace, cutShort).Stop()
	return s.shutDown(context.WithoutCancel(ctx), web)
}

// shutDown waits for the jobs, but hardly at all for clients that are merely connected or slow to ask.
func (s *server) shutDown(ctx context.Context, web *http.Server) error {
	ctx, giveUp := context.WithTimeout(ctx, s.Limits.Grace+windUp)
	defer giveUp()
	drained := make(chan error, 1)
	go func() {
		drained <- s.queue.drain(ctx)
		time.AfterFunc(linger, giveUp)
	}()
	if web.Shutdown(ctx) == nil {
		return nil
	}
	if <-drained != nil {
		return errors.Join(errors.New("stopped with requests still unanswered"), web.Close())
	}
	return web.Close()
}

// healthPath needs no credentials, as probes have none.
const healthPath = "/healthz"

type route struct {
	method, path string
	handler      http.Handler
}

func (s *server) routes() (http.Handler, error) {
	openAPI, err := yaml.YAMLToJSON(description)
	if err != nil {
		return nil, err
	}
	routes := []route{
		{http.MethodPost, "/v1/solve", s.answering(s.Solve, wholeBody)},
		{http.MethodPost, "/v1/plan", s.answering(s.Plan, envelope{key: "to", required: true}.open)},
		{http.MethodPost, "/v1/check", s.answering(s.Check, envelope{key: "result"}.open)},
		{http.MethodGet, healthPath, fixed([]byte(`{"status": "ok"}` + "\n"))},
		{http.MethodGet, "/metrics", s.metrics.page()},
		{http.MethodGet, "/openapi.json", fixed(openAPI)},
		{http.MethodGet, "/problem.schema.json", fixed(problemfile.Schema())},
	}
	if s.Extender != nil {
		extender := http.StripPrefix("/extender", s.Extender)
		routes = append(routes, route{http.MethodPost, "/extender/filter", extender}, route{http.MethodPost, "/extender/prioritize", extender})
	}
	mux := http.NewServeMux()
	handle := func(pattern, label string, h http.Handler) {
		mux.Handle(pattern, s.metrics.counting(label, s.Access.guard(h)))
	}
	for _, r := range routes {
		handle(r.method+" "+r.path, r.path, r.handler)
		handle(r.path, r.path, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Allow", r.method)
			refuse(http.StatusMethodNotAllowed, "%s takes only %s", r.path, r.method).write(w)
		}))
	}
	handle("/", "other", refuse(http.StatusNotFound, "there is no such path: /openapi.json lists them"))
	return mux, nil
}

func fixed(document []byte) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, http.StatusOK, document) })
}

func writeJSON(w http.ResponseWriter, status int, document []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_, _ = w.Write(document) // A client that has gone cannot be told.
}
