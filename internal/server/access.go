package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"golang.org/x/net/netutil"
)

// mostConnections bounds the memory of clients that have asked nothing yet. Further ones wait to be accepted.
const mostConnections = 2048

// ErrExposed refuses to serve anyone who can reach an address other than loopback.
var ErrExposed = errors.New("an address other than loopback needs a token or client certificates")

// Access says who may call. The zero value admits the programs of this machine, but no web page.
type Access struct {
	// Token, if not empty, is the bearer token that callers must send.
	Token string
	// TLS may be nil. A certificate that its ClientCAs verify stands in for the token.
	TLS *tls.Config
}

// open reports whether callers need no credentials.
func (a Access) open() bool { return a.Token == "" && (a.TLS == nil || a.TLS.ClientCAs == nil) }

// Listen opens a TCP address, given as host:port, unless that would be [ErrExposed].
func (a Access) Listen(address string) (net.Listener, error) { return a.listen(address, net.Listen) }

func (a Access) listen(address string, bind func(network, address string) (net.Listener, error)) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	switch {
	case err != nil:
		return nil, err
	case a.open() && !loopback(host):
		return nil, ErrExposed
	case strings.EqualFold(host, "localhost"):
		host = "127.0.0.1" // A resolver could say otherwise.
	}
	listener, err := bind("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, err
	}
	if listener = netutil.LimitListener(listener, mostConnections); a.TLS == nil {
		return listener, nil
	}
	config := a.TLS.Clone()
	if config.ClientCAs != nil {
		config.ClientAuth = tls.VerifyClientCertIfGiven
	}
	return tls.NewListener(listener, config), nil
}

func loopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

func (a Access) guard(next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case origins.Check(r) != nil:
			refuse(http.StatusForbidden, "requests from web pages of another origin are refused").write(w)
		case a.open() && !loopback((&url.URL{Host: r.Host}).Hostname()):
			// A page whose own name has been pointed at loopback is of the same origin, but it still sends that name.
			refuse(http.StatusForbidden, "without a token, the Host header must be localhost or a loopback address").write(w)
		case !a.open() && r.URL.Path != healthPath && !a.knows(r):
			refuse(http.StatusUnauthorized, `send the server's token as "Authorization: Bearer TOKEN", or a client certificate`).write(w)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (a Access) knows(r *http.Request) bool {
	if r.TLS != nil && len(r.TLS.VerifiedChains) > 0 {
		return true
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	// Digests have one length, so the time tells nothing of the token's.
	sent, wanted := sha256.Sum256([]byte(strings.TrimSpace(token))), sha256.Sum256([]byte(a.Token))
	return a.Token != "" && strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(sent[:], wanted[:]) == 1
}
