package main

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/kong"
	"golang.org/x/net/http/httpguts"
)

// kongOptions say where Kong is and how to talk to it.
type kongOptions struct {
	urls      []string
	service   konglet.Key
	portNames []string

	configFile, flavor                     string
	gapSeconds, timeoutSeconds             float64
	combinedServices, deploySettings, tags bool

	headers                     []string
	token, authority, cert, key source
	serverName                  string
	skipVerify                  bool
}

func (k *kongOptions) discovers() bool { return k.service != konglet.Key{} }

// encoding has the fields that decide what is written for some objects.
func (k *kongOptions) encoding() kong.Config {
	return kong.Config{RouterFlavor: kong.RouterFlavor(k.flavor), DeploySettings: k.deploySettings, CombinedServices: k.combinedServices, NoTags: !k.tags}
}

func (k *kongOptions) config() (kong.Config, error) {
	config := k.encoding()
	config.AdminURLs, config.Discover, config.ConfigFile = k.urls, k.discovers(), k.configFile
	config.MinPushGap = time.Duration(k.gapSeconds * float64(time.Second))
	config.Timeout = time.Duration(k.timeoutSeconds * float64(time.Second))
	if slices.Equal(k.urls, []string{"none"}) {
		config.AdminURLs = nil
		if k.configFile == "" {
			return config, errors.New("--kong-admin-url=none needs --kong-config-file")
		}
	}
	var headerErr, tlsErr error
	config.Headers, headerErr = k.header()
	config.TLS, tlsErr = k.tls()
	return config, errors.Join(headerErr, tlsErr)
}

// header's errors quote nothing, since headers carry credentials.
func (k *kongOptions) header() (http.Header, error) {
	const tokenHeader = "Kong-Admin-Token"
	header := http.Header{}
	for i, line := range k.headers {
		name, value, ok := strings.Cut(line, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !ok || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("--kong-admin-header: item %d is not NAME:VALUE", i+1)
		}
		header.Add(name, value)
	}
	text, err := k.token.read()
	token := strings.TrimSpace(string(text))
	if !httpguts.ValidHeaderFieldValue(token) {
		return nil, errors.New("--kong-admin-token: the token must be one line of text")
	}
	if token != "" && header.Get(tokenHeader) == "" {
		header.Set(tokenHeader, token)
	}
	return header, err
}

func (k *kongOptions) tls() (*tls.Config, error) {
	config := &tls.Config{ServerName: k.serverName, InsecureSkipVerify: k.skipVerify}
	if k.authority.given() {
		text, err := k.authority.read()
		if err != nil {
			return nil, err
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("--%s gives no PEM certificate", k.authority.flag)
		}
	}
	if k.cert.given() || k.key.given() {
		if _, err := readKeyPair(k.cert, k.key); err != nil {
			return nil, err
		}
		// Each new connection reads the files again, so a renewal needs no restart.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			pair, err := readKeyPair(k.cert, k.key)
			return &pair, err
		}
	}
	return config, nil
}
