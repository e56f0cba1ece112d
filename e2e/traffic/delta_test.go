package traffic

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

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

// pushWhole returns once the one worker has loaded a config.
func pushWhole(t *testing.T, proxy *edge.Proxy, config []byte) {
	_, before, err := proxy.Kong.Reloads(t.Context())
	must(t, err)
	if status, reply := askKong(t, proxy, http.MethodPost, "/config", string(config)); status != http.StatusCreated {
		t.Fatalf("%d %s", status, reply)
	}
	for finished := before; finished < before+2; { // It loads for HTTP and for streams.
		_, finished, err = proxy.Kong.Reloads(t.Context())
		must(t, err)
	}
}

func hashOf(t *testing.T, proxy *edge.Proxy) string {
	var status struct {
		Hash string `json:"configuration_hash"`
	}
	_, reply := askKong(t, proxy, http.MethodGet, "/status", "")
	must(t, json.Unmarshal([]byte(reply), &status))
	return status.Hash
}

// deltaHash is what every delta that these tests write themselves leads to.
const deltaHash = "11111111111111111111111111111111"

func sendDelta(t *testing.T, proxy *edge.Proxy, from string, put, deleted []byte) (status int, reply string) {
	delta := fmt.Sprintf(`{"from":%q,"to":%q,"timeout":60,"put":%s,"delete":%s}`, from, deltaHash, put, deleted)
	return askKong(t, proxy, http.MethodPost, "/konglet/delta", delta)
}

func TestWholePushThatOvertakesADeltaLosesNoGuard(t *testing.T) {
	proxy := startWithPlugin(t, kong.TraditionalCompatible, map[string]string{"untrusted_lua": "on"})
	proxy.Forget()
	story := readYAML[struct{ Config, Put, Whole json.RawMessage }](t, "testdata/deltas/overtaken.yaml")
	pushWhole(t, proxy, story.Config)
	if got := edge.OutcomeOf(edge.Send(t.Context(), proxy.Address, edge.Request{URL: "http://shop.example/jam"})); got.Status != "202" {
		t.Fatalf("/jam answers %s", got)
	}
	from, answer := hashOf(t, proxy), make(chan int, 1)
	outcomes := edge.Flood(t.Context(), proxy.Address, []edge.Request{{URL: "http://shop.example/"}}, time.Millisecond, func() {
		go func() {
			defer close(answer)
			status, _ := sendDelta(t, proxy, from, story.Put, []byte("{}"))
			answer <- status
		}()
		for hashOf(t, proxy) != deltaHash && len(answer) == 0 {
			time.Sleep(10 * time.Millisecond)
		}
		pushWhole(t, proxy, story.Whole)
	})
	if status := <-answer; status != http.StatusServiceUnavailable || len(outcomes[0]) != 1 || outcomes[0][edge.Outcome{Status: "401"}] == 0 {
		t.Errorf("the delta was answered %d, and requests with no key %v", status, outcomes[0])
	}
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
	pushWhole(t, proxy, table.Config)
	holds := func() (hash, config string) {
		_, config = askKong(t, proxy, http.MethodGet, "/config", "")
		return hashOf(t, proxy), config
	}
	hash, config := holds()

	for _, c := range table.Cases {
		t.Run(c.Name, func(t *testing.T) {
			if status, reply := sendDelta(t, proxy, cmp.Or(c.From, hash), c.Put, c.Delete); status != c.Status || !strings.Contains(reply, c.Want) {
				t.Errorf("got %d %s, want %d with %q", status, reply, c.Status, c.Want)
			}
			hashAfter, configAfter := holds()
			if changed := hashAfter != hash || configAfter != config; changed != (c.Status == http.StatusOK) {
				t.Errorf("Kong holds %s:\n%s", hashAfter, configAfter)
			}
		})
	}
}
