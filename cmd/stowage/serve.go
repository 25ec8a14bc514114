package main

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/stowage-solver/stowage/internal/extender"
	"github.com/stowage-solver/stowage/internal/server"
	"github.com/stowage-solver/stowage/internal/source"
)

const tokenVariable = "STOWAGE_TOKEN"

// wellFormedToken is long enough not to be guessed, and fits in a header.
var wellFormedToken = regexp.MustCompile(`^[!-~]{16,}$`)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Answer solve, plan and check over HTTP, and extend kube-scheduler",
		Long: `Answer POST /v1/solve, /v1/plan and /v1/check with the JSON that those commands print.
/openapi.json describes the API. With --kubeconfig, also be a kube-scheduler extender under /extender/.

Any address but loopback needs a bearer token, from --token-file or ` + tokenVariable + `, or --client-ca.
Ctrl-C or SIGTERM lets running requests finish; a second one ends at once.`,
		Example: `  stowage serve
  curl --data-binary @cluster.yaml 'http://localhost:8080/v1/solve?drain=esx-03&time=2s'
  stowage serve --listen :8443 --token-file token --tls-cert tls.crt --tls-key tls.key`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	address := cmd.Flags().String("listen", "127.0.0.1:8080", "the `address` to listen on, as host:port; port 0 takes a free one")
	complete(cmd, "listen", cobra.NoFileCompletions)
	kubeconfig := cmd.Flags().String("kubeconfig", "", "watch the cluster in this `file`, read-only, and extend its scheduler")
	limits, credentials := limitFlags(cmd), credentialFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if !cmd.Flags().Changed("default-time") {
			limits.DefaultTime = min(limits.DefaultTime, limits.MaxTime)
		} else if limits.DefaultTime > limits.MaxTime {
			return badInput{fmt.Errorf("--default-time is above the --max-time of %v", limits.MaxTime)}
		}
		config := apiConfig(*limits)
		config.Log = log.New(cmd.ErrOrStderr(), "stowage: ", 0)
		if config.Access, err = credentials.access(); err != nil {
			return badInput{err}
		}
		if *kubeconfig != "" && config.Access.Token != "" && credentials.clientCA == "" {
			return badInput{errors.New("kube-scheduler cannot send a token: give --client-ca too, or listen on loopback without a token")}
		}
		listener, err := listen(config.Access, *address)
		if err != nil {
			return err
		}
		defer listener.Close()
		ctx := untilInterrupted(cmd.Context())
		if *kubeconfig != "" {
			switch config.Extender, err = extender.Start(ctx, *kubeconfig); {
			case ctx.Err() != nil:
				return nil
			case errors.Is(err, os.ErrNotExist):
				return badInput{err}
			case err != nil:
				return err
			}
		}
		scheme := "http"
		if config.Access.TLS != nil {
			scheme = "https"
		} else if bound, isTCP := listener.Addr().(*net.TCPAddr); isTCP && !bound.IP.IsLoopback() {
			config.Log.Print("without --tls-cert, the token crosses the network in the clear")
		}
		config.Log.Printf("listening on %s://%s", scheme, listener.Addr())
		return server.Serve(ctx, listener, config)
	}
	return cmd
}

func listen(access server.Access, address string) (net.Listener, error) {
	listener, err := access.Listen(address)
	if errors.Is(err, server.ErrExposed) {
		return nil, badInput{fmt.Errorf("--listen %s: %w: give --token-file, %s or --client-ca", address, err, tokenVariable)}
	}
	if _, malformed := errors.AsType[*net.AddrError](err); malformed {
		return nil, badInput{fmt.Errorf("--listen: %w: give a host and a port, such as 127.0.0.1:8080", err)}
	}
	return listener, err
}

func limitFlags(cmd *cobra.Command) *server.Limits {
	limits := server.DefaultLimits()
	add := func(name, usage, preset string, set func(string) error) {
		cmd.Flags().Func(name, usage+" (default "+preset+")", set)
		complete(cmd, name, cobra.NoFileCompletions)
	}
	count := func(name, usage string, least int, value *int) {
		add(name, usage, strconv.Itoa(*value), func(text string) (err error) {
			if *value, err = strconv.Atoi(text); err != nil || *value < least || *value > source.MaxHosts+source.MaxVMs {
				return fmt.Errorf("give a whole number from %d to %d", least, source.MaxHosts+source.MaxVMs)
			}
			return nil
		})
	}
	duration := func(name, usage string, value *time.Duration) {
		add(name, usage, value.String(), func(text string) (err error) {
			if *value, err = parseTime(text); err == nil && *value == 0 {
				return errors.New("give a time above 0")
			}
			return err
		})
	}
	add("max-body", "refuse a body above this `size`", fmt.Sprintf("%dMi", limits.BodyBytes>>20), func(text string) error {
		size, err := resource.ParseQuantity(strings.TrimSuffix(text, "B"))
		if limits.BodyBytes = size.Value(); err != nil || limits.BodyBytes < 1 || limits.BodyBytes > source.MaxBytes {
			return errors.New("give a size below 2Gi, such as 64Mi")
		}
		return nil
	})
	count("max-size", "refuse a problem of more than `N` hosts and VMs", 1, &limits.Size)
	count("max-solves", "run `N` requests at once", 1, &limits.Solves)
	count("queue", "let `N` more requests wait", 0, &limits.Queue)
	duration("queue-time", "the `limit` on a request's wait for its turn", &limits.Wait)
	duration("default-time", "the `limit` on a request that names no time", &limits.DefaultTime)
	duration("max-time", "the highest `limit` that a request may name", &limits.MaxTime)
	duration("grace", "the `time` that running requests get at shutdown", &limits.Grace)
	return &limits
}

// credentialFiles are the files that say who may call.
type credentialFiles struct{ token, certificate, key, clientCA string }

func credentialFlags(cmd *cobra.Command) *credentialFiles {
	files := &credentialFiles{}
	cmd.Flags().StringVar(&files.token, "token-file", "", "require the bearer token in this `file` (default $"+tokenVariable+")")
	cmd.Flags().StringVar(&files.certificate, "tls-cert", "", "serve HTTPS with the certificate in this PEM `file`")
	cmd.Flags().StringVar(&files.key, "tls-key", "", "the PEM `file` with the certificate's key")
	cmd.Flags().StringVar(&files.clientCA, "client-ca", "", "in place of the token, accept client certificates from the CA in this PEM `file`")
	return files
}

func (f *credentialFiles) access() (access server.Access, err error) {
	token, required := os.LookupEnv(tokenVariable)
	origin := tokenVariable
	if f.token != "" {
		data, err := os.ReadFile(f.token)
		if err != nil {
			return access, fmt.Errorf("--token-file: %w", err)
		}
		token, required, origin = string(source.Text(data)), true, f.token
	}
	if access.Token = strings.TrimSpace(token); required && !wellFormedToken.MatchString(access.Token) {
		return access, fmt.Errorf("%s: a token is 16 or more ASCII characters without spaces, as from 'openssl rand -hex 32'", origin)
	}
	access.TLS, err = f.tlsConfig()
	return access, err
}

// tlsConfig is nil for plain HTTP.
func (f *credentialFiles) tlsConfig() (*tls.Config, error) {
	switch {
	case f.certificate == "" && f.key == "" && f.clientCA == "":
		return nil, nil
	case f.certificate == "" || f.key == "":
		return nil, errors.New("HTTPS and --client-ca need both --tls-cert and --tls-key")
	}
	pair, err := tls.LoadX509KeyPair(f.certificate, f.key)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	config := &tls.Config{Certificates: []tls.Certificate{pair}}
	if f.clientCA != "" {
		authorities, err := os.ReadFile(f.clientCA)
		if err != nil {
			return nil, fmt.Errorf("--client-ca: %w", err)
		}
		if config.ClientCAs = x509.NewCertPool(); !config.ClientCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("--client-ca: %s holds no PEM certificate", f.clientCA)
		}
	}
	return config, nil
}
