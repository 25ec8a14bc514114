package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/stowage-solver/stowage/internal/source"
)

// A Command reads a request's query, and returns the job that answers it. Errors of either that are
// the client's fault come from [BadInput].
type Command func(query url.Values) (Job, error)

// Job is a request that has been understood.
type Job struct {
	// Time is the limit that the request names, or zero.
	Time time.Duration
	// Run writes the answer as JSON, and returns notices about it. When ctx ends, it gives the best that it has.
	Run func(ctx context.Context, in Input, answer io.Writer) (notices []string, err error)
}

// Input is the files that a request holds.
type Input struct {
	Problem []byte
	// Result is the target of plan or the result to check. It is nil if there is none.
	Result []byte
}

// overrun is how far past the time that it named a job may go before it is cut short.
const overrun = 250 * time.Millisecond

// Clients refuse answers with long headers.
const (
	mostNotices     = 10
	mostNoticeBytes = 400
)

func (s *server) answering(command Command, unpack func(body []byte) (Input, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The answer is held, so that a slow reader keeps no solver waiting and a late error still has its status.
		var answer bytes.Buffer
		var notices []string
		job, err := s.understand(r, command)
		if err == nil {
			err = s.queue.enter(s.closing)
		}
		if err == nil {
			// The place is kept until the answer is sent, which bounds the answers in memory.
			defer s.queue.leave()
			notices, err = s.run(w, r, job, unpack, &answer)
		}
		s.reply(download{w, s.patience()}, r, answer.Bytes(), notices, err)
	})
}

func (s *server) reply(w http.ResponseWriter, r *http.Request, answer []byte, notices []string, err error) {
	switch refusal, refused := errors.AsType[*failure](err); {
	case refused:
		// Otherwise net/http would wait for the rest of the body before it sends the refusal.
		w.Header().Set("Connection", "close")
		refusal.write(w)
	case r.Context().Err() != nil:
		w.WriteHeader(statusGone)
	case err != nil:
		s.Log.Printf("%s: %q", r.URL.Path, err)
		refuse(http.StatusInternalServerError, "%v", err).write(w)
	default:
		for _, notice := range notices[:min(len(notices), mostNotices)] {
			quoted := strconv.QuoteToASCII(notice)
			w.Header().Add("Stowage-Notice", quoted[1:min(len(quoted)-1, mostNoticeBytes)])
		}
		writeJSON(w, http.StatusOK, answer)
	}
}

func (s *server) understand(r *http.Request, command Command) (Job, error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return Job{}, BadParameter("", fmt.Errorf("%w: write %% as %%25 and ; as %%3B", err))
	}
	job, err := command(query)
	if err == nil && job.Time > s.Limits.MaxTime {
		err = BadParameter("time", fmt.Errorf("this server's --max-time is %v", s.Limits.MaxTime))
	}
	return job, err
}

func (s *server) run(w http.ResponseWriter, r *http.Request, job Job, unpack func([]byte) (Input, error), answer io.Writer) ([]string, error) {
	// Until the body has been read, a disconnect goes unnoticed.
	body, err := s.readBody(w, r)
	if err != nil {
		return nil, err
	}
	if err := s.queue.start(r.Context(), s.closing); err != nil {
		return nil, err
	}
	defer s.queue.finish()
	limit := s.Limits.DefaultTime
	if job.Time > 0 {
		limit = job.Time + overrun
	}
	// This is no deadline, which a solver would take as time to use up.
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer time.AfterFunc(limit, cancel).Stop()
	defer context.AfterFunc(s.cut, cancel)()
	in, err := unpack(body)
	if err != nil {
		return nil, BadInput(err)
	}
	if err := s.Limits.admitFile(in.Problem); err != nil {
		return nil, err
	}
	return job.Run(ctx, in, answer)
}

func wholeBody(body []byte) (Input, error) { return Input{Problem: body}, nil }

// envelope is a JSON object with "problem" and, under key, a result. Each is JSON, or a string with the text of a file.
type envelope struct {
	key      string
	required bool
}

func (e envelope) open(body []byte) (Input, error) {
	wanted := fmt.Sprintf(`send a JSON object with "problem" and %q`, e.key)
	body = source.Text(body)
	var members map[string]jsontext.Value
	err := json.Unmarshal(body, &members)
	if syntax, malformed := errors.AsType[*jsontext.SyntacticError](err); malformed {
		before := body[:min(int(syntax.ByteOffset), len(body))]
		line, column := 1+bytes.Count(before, []byte("\n")), len(before)-bytes.LastIndexByte(before, '\n')
		return Input{}, &source.Error{File: "body", Line: line, Column: column, Cause: fmt.Sprintf("%v: %s", syntax.Err, wanted)}
	}
	if err != nil || members["problem"] == nil || e.required && members[e.key] == nil {
		return Input{}, &source.Error{File: "body", Cause: wanted}
	}
	for key := range members {
		if key != "problem" && key != e.key {
			return Input{}, &source.Error{File: "body", Cause: fmt.Sprintf("unknown key %.60q: %s, and options in the query", key, wanted)}
		}
	}
	return Input{Problem: fileIn(members["problem"]), Result: fileIn(members[e.key])}, nil
}

func fileIn(member jsontext.Value) []byte {
	if member.Kind() != '"' {
		return member
	}
	text, _ := jsontext.AppendUnquote([]byte{}, member) // It has been parsed once.
	return text
}
