package server

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"

	"github.com/stowage-solver/stowage/internal/printable"
	"github.com/stowage-solver/stowage/internal/source"
)

// statusGone is what metrics count, as nginx does, for a client that left before its answer.
const statusGone = 499

// failure is an answer other than 200.
type failure struct {
	status int
	// Message is the place and the cause in one line.
	Message string `json:"message"`
	Cause   string `json:"cause"`
	In      string `json:"in,omitempty"`
	Line    int    `json:"line,omitempty"`
	Column  int    `json:"column,omitempty"`
	Path    string `json:"path,omitempty"`
}

func refuse(status int, format string, args ...any) *failure {
	cause := fmt.Sprintf(format, args...)
	return &failure{status: status, Message: cause, Cause: cause}
}

// BadInput marks an error as the client's fault. A [*source.Error] keeps its place.
func BadInput(err error) error {
	f := refuse(http.StatusBadRequest, "%v", err)
	if at, placed := errors.AsType[*source.Error](err); placed {
		f.Cause, f.In, f.Line, f.Column, f.Path = at.Cause, at.File, at.Line, at.Column, at.Path
	}
	return f
}

// BadParameter is [BadInput] for a parameter of the query.
func BadParameter(name string, cause error) error {
	return BadInput(&source.Error{File: "query", Path: name, Cause: cause.Error()})
}

func (f *failure) Error() string { return f.Message }

func (f *failure) ServeHTTP(w http.ResponseWriter, _ *http.Request) { f.write(w) }

func (f *failure) write(w http.ResponseWriter) {
	switch f.status {
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	var document bytes.Buffer
	_ = printable.WriteJSON(&document, map[string]*failure{"error": f}) // Texts and numbers always encode.
	writeJSON(w, f.status, document.Bytes())
}
