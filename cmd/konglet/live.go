package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/konglet/konglet/cmd/konglet/internal/model"
	"github.com/konglet/konglet/kong"
)

// readKong asks a running Kong what it is and what it serves, by two GETs.
func (in *input) readKong(ctx context.Context, address string) (*model.Router, error) {
	var about struct {
		Version, Edition string
		Configuration    struct {
			Flavor  string `json:"router_flavor"`
			Include string `json:"nginx_proxy_include"`
			// Kong writes an empty list as {}.
			Requires json.RawMessage `json:"untrusted_lua_sandbox_requires"`
		}
		Plugins struct {
			Available map[string]json.RawMessage `json:"available_on_server"`
		}
	}
	var dump struct{ Config string }
	if err := in.askKong(ctx, address, "/", &about); err != nil {
		return nil, err
	}
	if about.Version == "" {
		return nil, errors.New("this is not Kong's Admin API: GET / names no version")
	}
	if err := in.askKong(ctx, address, "/config", &dump); err != nil {
		return nil, err
	}
	config, err := loadConfig(file{"Kong's config", []byte(dump.Config)})
	if err != nil {
		return nil, fmt.Errorf("the config that Kong holds: %w", err)
	}

	unlessGiven := func(flag, value string) {
		if !in.flags.Changed(flag) {
			_ = in.flags.Lookup(flag).Value.Set(value) // These take any text.
		}
	}
	unlessGiven("kong-router-flavor", about.Configuration.Flavor)
	unlessGiven("kong-version", about.Version)
	if about.Edition == "enterprise" || strings.Count(about.Version, ".") > 2 {
		unlessGiven("kong-edition", "enterprise")
	}
	if c := about.Configuration; strings.HasSuffix(c.Include, "konglet/locations.conf") && strings.Contains(string(c.Requires), `"ngx.ssl"`) {
		unlessGiven("kong-deploy-settings", "true")
	}
	for name := range about.Plugins.Available {
		unlessGiven("kong-plugins", name)
	}
	return model.NewRouter(config, kong.RouterFlavor(about.Configuration.Flavor)), nil
}

// askKong's errors have neither the URL nor the answer, since both may hold secrets.
func (in *input) askKong(ctx context.Context, address, path string, result any) error {
	header, headerErr := in.options.kong.header()
	tlsConfig, tlsErr := in.options.kong.tls()
	if err := errors.Join(headerErr, tlsErr); err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(address, "/")+path, nil)
	if err != nil {
		return errors.New("the Admin URL is not of the form http://HOST:PORT or https://HOST:PORT")
	}
	request.Header, request.Host, request.Close = header, header.Get("Host"), true
	client := &http.Client{
		Transport: &http.Transport{TLSClientConfig: tlsConfig}, Timeout: 2 * time.Minute,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if cause, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("GET %s: %w", path, cause.Err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("GET %s was answered %d; it needs the Admin API of a DB-less Kong", path, response.StatusCode)
	}
	if json.NewDecoder(io.LimitReader(response.Body, maxInput)).Decode(result) != nil {
		return fmt.Errorf("the answer to GET %s is not Kong's, or is over %d MiB", path, maxInput>>20)
	}
	return nil
}
