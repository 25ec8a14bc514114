package main

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stowage-solver/stowage/internal/server"
	"github.com/stowage-solver/stowage/internal/source"
)

const tokenVariable = "STOWAGE_TOKEN"

// wellFormedToken is long enough not to be guessed, and fits in a header.
var wellFormedToken = regexp.MustCompile(`^[!-~]{16,}$`)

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
