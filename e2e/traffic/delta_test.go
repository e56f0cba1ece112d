package traffic

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/konglet/konglet/e2e/edge"
	"github.com/konglet/konglet/kong"
)

func startWithPlugin(t *testing.T, flavor kong.RouterFlavor, settings map[string]string) *edge.Proxy {
	if !edge.Isolated() {
		t.Skip("the model has no plugin")
	}
	options := edge.ProxyOptions{Address: edge.NewAddress(), Ports: proxyPorts(), Flavor: flavor, Plugin: true, Settings: settings}
	proxy, err := edge.StartProxy(t.Context(), t, options)
	must(t, err)
	t.Cleanup(proxy.Close)
	_, err = proxy.Apply(t.Context(), baseObjects(t))
	must(t, err)
	return proxy
}

// expectNoReload returns a function that fails the test if Kong has been given a whole config since.
func expectNoReload(t *testing.T, proxy *edge.Proxy) (check func()) {
	before, _, err := proxy.Kong.Reloads(t.Context())
	must(t, err)
	return func() {
		after, _, err := proxy.Kong.Reloads(t.Context())
		if err != nil || after != before {
			t.Errorf("Kong reloaded %d times, with error %v", after-before, err)
		}
	}
}

func readYAML[T any](t *testing.T, path string) (value T) {
	text, err := os.ReadFile(path)
	must(t, err)
	must(t, yaml.UnmarshalStrict(text, &value))
	return value
}

func TestWhatDeltasLeaveAlone(t *testing.T) {
	for _, flavor := range routers() {
		t.Run(string(flavor), func(t *testing.T) {
			proxy := startWithPlugin(t, flavor, map[string]string{"untrusted_lua": "on"})
			for _, r := range readYAML[[]row](t, "testdata/deltas/rows.yaml") {
				t.Run(r.Name, func(t *testing.T) {
					must(t, r.validate())
					defer expectNoReload(t, proxy)()
					r.run(t, proxy)
				})
			}
		})
	}
}

func TestRestartedKongletSendsNothingAfterDeltas(t *testing.T) {
	proxy := startWithPlugin(t, kong.Expressions, nil)
	defer expectNoReload(t, proxy)()
	for _, routes := range []int{1, 300, 2} {
		objects := append(baseObjects(t), ballast(t, routes)...)
		_, err := proxy.Apply(t.Context(), objects)
		must(t, err)
		proxy.Forget()
		_, err = proxy.Apply(t.Context(), objects)
		must(t, err)
	}
}

func askKong(t *testing.T, proxy *edge.Proxy, method, path, body string) (status int, reply string) {
	request, err := http.NewRequestWithContext(t.Context(), method, proxy.AdminURL+path, strings.NewReader(body))
	must(t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, string(text)
}

func TestDeltaThatIsRefusedChangesNothing(t *testing.T) {
	proxy := startWithPlugin(t, kong.TraditionalCompatible, nil)
	proxy.Forget()
	table := readYAML[struct {
		Config json.RawMessage
		Cases  []struct {
			Name, From, Want string
			Put, Delete      json.RawMessage
			Status           int
		}
	}](t, "testdata/deltas/refusals.yaml")
	if status, reply := askKong(t, proxy, http.MethodPost, "/config", string(table.Config)); status != http.StatusCreated {
		t.Fatalf("%d %s", status, reply)
	}
	holds := func() (hash, config string) {
		var status struct {
			Hash string `json:"configuration_hash"`
		}
		_, reply := askKong(t, proxy, http.MethodGet, "/status", "")
		must(t, json.Unmarshal([]byte(reply), &status))
		_, config = askKong(t, proxy, http.MethodGet, "/config", "")
		return status.Hash, config
	}
	hash, config := holds()

	for _, c := range table.Cases {
		t.Run(c.Name, func(t *testing.T) {
			if c.From == "" {
				c.From = hash
			}
			delta := fmt.Sprintf(`{"from":%q,"to":%q,"timeout":60,"put":%s,"delete":%s}`, c.From, strings.Repeat("1", 32), c.Put, c.Delete)
			if status, reply := askKong(t, proxy, http.MethodPost, "/konglet/delta", delta); status != c.Status || !strings.Contains(reply, c.Want) {
				t.Errorf("got %d %s, want %d with %q", status, reply, c.Status, c.Want)
			}
			hashAfter, configAfter := holds()
			if changed := hashAfter != hash || configAfter != config; changed != (c.Status == http.StatusOK) {
				t.Errorf("Kong holds %s:\n%s", hashAfter, configAfter)
			}
		})
	}
}
