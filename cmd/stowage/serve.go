package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/stowage-solver/stowage/internal/extender"
	"github.com/stowage-solver/stowage/internal/printable"
	"github.com/stowage-solver/stowage/internal/server"
	"github.com/stowage-solver/stowage/internal/source"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Answer solve, plan and check over HTTP, and extend kube-scheduler",
		Long: `Answer POST /v1/solve, /v1/plan and /v1/check with the JSON that those commands print.
/openapi.json describes the API. With --kubeconfig, also be a kube-scheduler extender under /extender/.

Any address but loopback needs a bearer token, from --token-file or ` + tokenVariable + `, or --client-ca.
Ctrl-C or SIGTERM lets running requests finish; a second one ends at once.
With -o json, it prints {"url": ...} once it listens.`,
		Example: `  stowage serve
  curl --data-binary @cluster.yaml 'http://localhost:8080/v1/solve?drain=esx-03&time=2s'
  stowage serve --listen :8443 --token-file token --tls-cert tls.crt --tls-key tls.key`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	address := cmd.Flags().String("listen", "127.0.0.1:8080", "the `address` to listen on, as host:port; port 0 takes a free one")
	complete(cmd, "listen", cobra.NoFileCompletions)
	kubeconfig := cmd.Flags().String("kubeconfig", "", "watch the cluster in this `file`, read-only, and extend its scheduler")
	limits, credentials, format := limitFlags(cmd), credentialFlags(cmd), outputFlag(cmd, formatText, formatJSON)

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
		url := scheme + "://" + listener.Addr().String()
		config.Log.Print("listening on ", url)
		if format.value == formatJSON {
			if err := announce(cmd.OutOrStdout(), url); err != nil {
				return err
			}
		}
		return server.Serve(ctx, listener, config)
	}
	return cmd
}

// announce tells the program that started the server where it listens, without waiting for the command to end.
func announce(stdout io.Writer, url string) error {
	if err := printable.WriteJSON(stdout, map[string]string{"url": url}); err != nil {
		return err
	}
	if buffer, buffered := stdout.(*bufio.Writer); buffered {
		return buffer.Flush()
	}
	return nil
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
