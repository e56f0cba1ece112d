package standin

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/konglet/konglet/kong"
	"github.com/konglet/konglet/kong/kongtest"
)

var flavors = []kong.RouterFlavor{"traditional", "traditional_compatible", "expressions"}

// A pair is a real Kong and a stand-in with the same settings.
type pair struct{ kong, standIn string }

// newPair returns the Admin URLs of a pair that holds no entities.
func newPair(t *testing.T, flavor kong.RouterFlavor) pair {
	t.Helper()
	k, settings := realKong(t, flavor), settingsFor(flavor)
	options := kongtest.Options{
		Flavor: string(flavor), UntrustedLua: settings.Settings["untrusted_lua"], PortMaps: strings.Fields(settings.Settings["port_maps"]),
	}
	for _, listen := range settings.StreamListen {
		options.StreamListen = append(options.StreamListen, k.Address.String()+":"+listen)
	}
	standIn := kongtest.New(t, options)
	standIn.ExpectRefusals()
	requireAccepted(t, flavor, `{"_format_version":"3.0"}`)
	return pair{k.AdminURL, standIn.URL}
}

// agree sends a request to both, and returns Kong's reply.
func (p pair) agree(t *testing.T, r request) reply {
	t.Helper()
	want, got := r.send(t, p.kong), r.send(t, p.standIn)
	if want, got := essence(t, r, want), essence(t, r, got); got != want {
		t.Errorf("%s %.300s\nstand-in: %v\n    Kong: %v", r.Path, r.Body, got, want)
	}
	return want
}

var randomID = regexp.MustCompile(`[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}`)

// essence rids a reply of what is random: the IDs that Kong makes up, and the
// order of whatever it reads from a Lua table. Of a 201, where Kong repeats each
// entity with its defaults and timestamps, it keeps the IDs.
func essence(t *testing.T, to request, r reply) reply {
	t.Helper()
	mask := func(id string) string {
		if strings.Contains(to.Body, id) {
			return id
		}
		return "random"
	}
	var body map[string]any
	if json.Unmarshal([]byte(r.body), &body) != nil {
		return r
	}
	if r.status == http.StatusCreated {
		delete(body, "workspaces")
		for list, entities := range body {
			byID, _ := entities.(map[string]any)
			var ids []string
			for id := range byID {
				ids = append(ids, randomID.ReplaceAllStringFunc(id, mask))
			}
			body[list] = slices.Sorted(slices.Values(ids))
		}
	}
	sort := func(value any) {
		list, _ := value.([]any)
		slices.SortFunc(list, func(a, b any) int { return cmp.Compare(marshal(t, a), marshal(t, b)) })
	}
	flattened, _ := body["flattened_errors"].([]any)
	for _, item := range flattened {
		sort(item.(map[string]any)["errors"])
	}
	sort(flattened)
	r.body = randomID.ReplaceAllStringFunc(marshal(t, body), mask)
	return r
}

func marshal(t *testing.T, value any) string {
	t.Helper()
	data, err := json.Marshal(value)
	must(t, err)
	return string(data)
}

func get[T any](t *testing.T, adminURL, path string) (result T) {
	t.Helper()
	got := request{Method: http.MethodGet, Path: path}.send(t, adminURL)
	if got.status != http.StatusOK {
		t.Fatalf("GET %s: %v", path, got)
	}
	must(t, json.Unmarshal([]byte(got.body), &result))
	return result
}

// agreeOnHash compares the hashes in /status. Of one that is random, it compares
// only whether it stands for an empty config.
func (p pair) agreeOnHash(t *testing.T, random bool) {
	t.Helper()
	type status struct {
		Hash string `json:"configuration_hash"`
	}
	want, got := get[status](t, p.kong, "/status").Hash, get[status](t, p.standIn, "/status").Hash
	empty := func(hash string) bool { return strings.Trim(hash, "0") == "" }
	alike := len(got) == len(want) && empty(got) == empty(want)
	if !alike || (!random && got != want) {
		t.Errorf("the stand-in's hash is %q, and Kong's is %q", got, want)
	}
}

// Each config is pushed with and without flatten_errors, and each of its
// entities is validated alone.
func TestConfigsGetTheSameReplies(t *testing.T) {
	needKong(t)
	type configCase struct {
		Name, Refused string
		Schemas       bool
		Options       kongtest.Options
		Config        map[string]any
	}
	for _, c := range readCases[configCase](t, "../../kong/kongtest/testdata/configs.yaml") {
		if !reflect.DeepEqual(c.Options, kongtest.Options{Flavor: c.Options.Flavor}) {
			continue // It needs another version, edition or plugin.
		}
		t.Run(c.Name, func(t *testing.T) {
			if c.Schemas && os.Getenv("SHARED_DIR") == "" {
				t.Skip("needs Kong's schemas in SHARED_DIR")
			}
			p := newPair(t, kong.RouterFlavor(c.Options.Flavor))
			c.Config["_format_version"] = "3.0"
			config := marshal(t, c.Config)
			p.agree(t, request{Path: "/config", ContentType: "text/yaml", Body: config})
			p.agreeOnHash(t, false)
			p.agree(t, push(config))
			for _, list := range slices.Sorted(maps.Keys(c.Config)) {
				entities, _ := c.Config[list].([]any)
				for _, entity := range entities {
					if _, ok := entity.(map[string]any); ok {
						p.agree(t, request{Path: "/schemas/" + list + "/validate", ContentType: "application/json", Body: marshal(t, entity)})
					}
				}
			}
		})
	}
}

func TestRequestsGetTheSameReplies(t *testing.T) {
	needKong(t)
	type requestCase struct {
		Name string
		request
		Size       int
		Statuses   []int
		RandomHash bool
	}
	leaf, leafKey := issue(t, false, time.Hour)
	ca, caKey := issue(t, true, time.Hour)
	expired, _ := issue(t, true, -time.Hour)
	pems := strings.NewReplacer("<leaf>", leaf, "<leaf key>", leafKey, "<ca>", ca, "<ca key>", caKey, "<expired>", expired)
	for _, c := range readCases[requestCase](t, "testdata/requests.yaml") {
		t.Run(c.Name, func(t *testing.T) {
			if len(c.Statuses) == 0 {
				t.Fatal("the case lists no statuses")
			}
			p := newPair(t, "")
			c.Body = pems.Replace(c.Body)
			c.Body += strings.Repeat(" ", max(0, c.Size-len(c.Body)))
			for _, want := range c.Statuses {
				if got := p.agree(t, c.request); got.status != want {
					t.Errorf("Kong answers %d, and the case expects %d", got.status, want)
				}
				p.agreeOnHash(t, c.RandomHash)
			}
		})
	}
}

// A description is the part of GET / that Konglet reads. PortMaps is of any
// type, because Kong writes an empty list as {}.
type description struct {
	Version, Edition string
	Plugins          struct {
		Available map[string]struct {
			Version  string
			Priority int
		} `json:"available_on_server"`
	}
	Configuration struct {
		Database     string
		RouterFlavor string    `json:"router_flavor"`
		UntrustedLua string    `json:"untrusted_lua"`
		PortMaps     any       `json:"port_maps"`
		Proxy        listeners `json:"proxy_listeners"`
		Stream       listeners `json:"stream_listeners"`
	}
}

// listeners is nil for Kong's {}, which tells that from [].
type listeners []struct {
	Port     int
	SSL, UDP bool
}

func (l *listeners) UnmarshalJSON(data []byte) error {
	if string(data) == "{}" {
		return nil
	}
	type plain listeners
	return json.Unmarshal(data, (*plain)(l))
}

func TestBothDescribeThemselvesAlike(t *testing.T) {
	needKong(t)
	for _, flavor := range flavors {
		t.Run(string(flavor), func(t *testing.T) {
			p := newPair(t, flavor)
			if want, got := get[description](t, p.kong, "/"), get[description](t, p.standIn, "/"); !reflect.DeepEqual(got, want) {
				t.Errorf("\nstand-in: %+v\n    Kong: %+v", got, want)
			}
		})
	}
}
