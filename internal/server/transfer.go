package server

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"time"
)

// writeChunk is how much of an answer a client must take within [Limits.Stall].
const writeChunk = 64 << 10

// patience times one transfer, which may neither stall nor go on for ever.
type patience struct {
	stall time.Duration
	end   time.Time
}

func (s *server) patience() patience {
	return patience{stall: s.Limits.Stall, end: time.Now().Add(transferTimeout)}
}

// next is the deadline of the next read or write.
func (p patience) next() time.Time {
	return time.Now().Add(min(p.stall, time.Until(p.end)))
}

// upload is the body of a request. It ends when the client stalls or the server shuts down.
// Setting a deadline fails only if the client has gone, which the read then reports.
type upload struct {
	body       io.Reader
	connection *http.ResponseController
	patience   patience
	closing    context.Context
}

func (u upload) Read(buffer []byte) (int, error) {
	_ = u.connection.SetReadDeadline(u.patience.next())
	// This comes second, as the deadline above may have replaced the one that shutdown set.
	if err := u.closing.Err(); err != nil {
		u.abort()
		return 0, err
	}
	return u.body.Read(buffer)
}

func (u upload) abort() { _ = u.connection.SetReadDeadline(time.Now()) }

func (s *server) readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	tooLarge := refuse(http.StatusRequestEntityTooLarge, "the body is larger than this server's --max-body of %d bytes", s.Limits.BodyBytes)
	if r.ContentLength > s.Limits.BodyBytes {
		return nil, tooLarge
	}
	if coding := r.Header.Get("Content-Encoding"); coding != "" && !strings.EqualFold(coding, "identity") {
		return nil, refuse(http.StatusUnsupportedMediaType, "send the body without a Content-Encoding")
	}
	u := upload{http.MaxBytesReader(w, r.Body, s.Limits.BodyBytes), http.NewResponseController(w), s.patience(), s.closing}
	keepReading := context.AfterFunc(s.closing, u.abort)
	body, err := io.ReadAll(u)
	_, over := errors.AsType[*http.MaxBytesError](err)
	switch aborted := !keepReading(); {
	case aborted || s.closing.Err() != nil:
		return nil, errClosing
	case over:
		return nil, tooLarge
	case errors.Is(err, os.ErrDeadlineExceeded):
		const slow = "the body came too slowly: send it within %v, with no pause of %v"
		return nil, refuse(http.StatusRequestTimeout, slow, transferTimeout, s.Limits.Stall)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, refuse(http.StatusBadRequest, "the body was cut off after %d bytes", len(body))
	case err != nil:
		return nil, refuse(http.StatusBadRequest, "cannot read the body: %v", err)
	}
	// A deadline that passed later would look like a client that has gone.
	_ = u.connection.SetReadDeadline(time.Time{})
	return body, nil
}

// download is the way back to a client, which is dropped if it stalls.
type download struct {
	http.ResponseWriter
	patience patience
}

func (d download) Write(document []byte) (written int, err error) {
	connection := http.NewResponseController(d.ResponseWriter)
	for written < len(document) && err == nil {
		_ = connection.SetWriteDeadline(d.patience.next()) // It fails only if the client has gone.
		var n int
		n, err = d.ResponseWriter.Write(document[written:min(written+writeChunk, len(document))])
		written += n
	}
	return written, err
}
