package e2e

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/konglet/konglet/e2e/edge"
	"github.com/konglet/konglet/kong/kongtest"
)

// A kong is an Admin API, real or not, behind a proxy that records its pushes.
type kong struct {
	t   testing.TB
	url string
	// One of these is nil.
	actual  *edge.Kong
	standIn *kongtest.Server

	mu        sync.Mutex // guards the rest
	stopped   bool
	mayRefuse bool
	answer    int
	polls     int
	attempts  []int // the status of each push
	accepted  [][]byte
	held      []byte // nil after a delta
	deltas    int    // how many were accepted
}

// idleKongs are real ones that earlier tests have finished with. Starting one
// takes seconds.
var idleKongs = make(chan *edge.Kong, 16)

// newKong returns an empty Kong with the expressions router: a real one if there
// is one, except in benchmarks, which time Konglet alone.
func newKong(t testing.TB) *kong {
	if _, benchmark := t.(*testing.B); benchmark || !edge.HasKong() {
		return newStandIn(t, kongtest.Options{})
	}
	var actual *edge.Kong
	select {
	case actual = <-idleKongs:
	default:
		var err error
		actual, err = edge.StartKong(t.Context(), edge.KongOptions{Flavor: "expressions"})
		must(t, err)
	}
	t.Cleanup(func() { giveBack(actual) })
	k := record(t, actual.AdminURL)
	k.actual = actual
	return k
}

// newOwnKong returns a real Kong that no other test shares.
func newOwnKong(t testing.TB, options edge.KongOptions) *kong {
	actual, err := edge.StartKong(t.Context(), options)
	must(t, err)
	t.Cleanup(actual.Close)
	k := record(t, actual.AdminURL)
	k.actual = actual
	return k
}

// giveBack empties a Kong for the next test, or closes it if that fails.
func giveBack(actual *edge.Kong) {
	reply, err := http.Post(actual.AdminURL+"/config", "application/json", strings.NewReader(`{"_format_version": "3.0"}`))
	if err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusCreated {
		select {
		case idleKongs <- actual:
			return
		default:
		}
	}
	actual.Close()
}

func closeIdleKongs() {
	close(idleKongs)
	for actual := range idleKongs {
		actual.Close()
	}
}

func newStandIn(t testing.TB, options kongtest.Options) *kong {
	options.Flavor = cmp.Or(options.Flavor, "expressions")
	standIn := kongtest.New(t, options)
	standIn.ExpectRefusals() // The record judges them, as it does a real Kong's.
	k := record(t, standIn.URL)
	k.standIn = standIn
	return k
}

func record(t testing.TB, adminURL string) *kong {
	target, err := url.Parse(adminURL)
	must(t, err)
	k := &kong{t: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { k.serve(w, r, target) }))
	t.Cleanup(server.Close)
	k.url = server.URL
	return k
}

func (k *kong) serve(w http.ResponseWriter, r *http.Request, target *url.URL) {
	body, err := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))

	// One request at a time, so that the record is in Kong's order.
	k.mu.Lock()
	defer k.mu.Unlock()
	if r.URL.Path == "/status" {
		k.polls++
	}
	if err != nil || k.stopped {
		panic(http.ErrAbortHandler)
	}
	isDelta := r.Method == http.MethodPost && r.URL.Path == "/konglet/delta"
	isPush := isDelta || (r.Method == http.MethodPost && r.URL.Path == "/config")
	if isPush && k.answer != 0 {
		k.attempts = append(k.attempts, k.answer)
		w.WriteHeader(k.answer)
		return
	}
	(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			// A push goes through even if its sender dies, or its fate would be unknown.
			r.Out = r.Out.WithContext(context.WithoutCancel(r.In.Context()))
		},
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
		ModifyResponse: func(reply *http.Response) error {
			if isPush {
				k.attempts = append(k.attempts, reply.StatusCode)
			}
			refused := reply.StatusCode == http.StatusBadRequest || reply.StatusCode == http.StatusInternalServerError
			if isPush && refused && !k.mayRefuse {
				k.t.Errorf("Kong answered %s to this config: %s", reply.Status, body)
			}
			if isPush && reply.StatusCode == http.StatusCreated {
				k.accepted, k.held = append(k.accepted, body), body
			}
			if isDelta && reply.StatusCode == http.StatusOK {
				k.deltas, k.held = k.deltas+1, nil
			}
			return nil
		},
	}).ServeHTTP(w, r)
}

func (k *kong) locked(f func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	f()
}

// stop and resume make Kong unreachable for a while. It keeps its config.
func (k *kong) stop()   { k.locked(func() { k.stopped = true }) }
func (k *kong) resume() { k.locked(func() { k.stopped = false }) }

// answerPushes gives every push that status and stores nothing. Zero ends that.
func (k *kong) answerPushes(status int) { k.locked(func() { k.answer = status }) }

// restartEmpty leaves Kong running with no config. The changes need a stand-in.
func (k *kong) restartEmpty(changes ...func(*kongtest.Options)) {
	k.stop()
	if k.actual != nil {
		must(k.t, k.actual.Restart(k.t.Context()))
	} else {
		k.standIn.Restart(changes...)
	}
	k.locked(func() { k.stopped, k.held = false, nil })
}

// expectRefusals must come before any push that Kong will refuse.
func (k *kong) expectRefusals() { k.locked(func() { k.mayRefuse = true }) }

func (k *kong) current() (held []byte) {
	k.locked(func() { held = k.held })
	return held
}

func (k *kong) history() (accepted [][]byte) {
	k.locked(func() { accepted = k.accepted })
	return accepted
}

func (k *kong) noMorePushes() check {
	return nothingNew("pushes, by status", func() (attempts []int) {
		k.locked(func() { attempts = k.attempts })
		return attempts
	})
}

// isPolled holds once the sidecar has asked Kong what it holds, has acted on the
// answer or the lack of one, and has asked again.
func (k *kong) isPolled() check {
	return twoMore("polls of Kong", func() (polls int) {
		k.locked(func() { polls = k.polls })
		return polls
	})
}

// pushed wants the number of configs that Kong has accepted.
func (k *kong) pushed(want int) check {
	return func() error {
		if got := len(k.history()); got != want {
			return fmt.Errorf("%d configs were accepted, want %d", got, want)
		}
		return nil
	}
}

// hasHashOf wants a real Kong to report the hash of a config, however that reached it.
func (k *kong) hasHashOf(config []byte) error {
	hash, err := k.actual.Hash(k.t.Context())
	return cmp.Or(err, mentions("Kong's hash", hash, fmt.Sprintf("%x", md5.Sum(bytes.TrimSpace(config)))))
}

// A config is the lists of a pushed document, such as "routes".
type config map[string][]entity

// An entity has the fields that tests read, from every list.
type entity struct {
	ID, Name, Host, Target, Username, Cert string
	Route, Service, Upstream, Certificate  string
	Weight                                 *int
	Tags                                   []string
	Config                                 struct {
		StatusCode int `json:"status_code"`
	}
}

func parseConfig(document []byte) (config, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(document, &fields); err != nil {
		return nil, fmt.Errorf("no config is held: %w", err)
	}
	c := config{}
	for name, value := range fields {
		if strings.HasPrefix(name, "_") {
			continue
		}
		var list []entity
		if err := json.Unmarshal(value, &list); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		c[name] = list
	}
	return c, nil
}

func (c config) where(list string, keep func(entity) bool) []entity {
	return slices.DeleteFunc(slices.Clone(c[list]), func(e entity) bool { return !keep(e) })
}

// from returns the entities that were made from an object.
func (c config) from(list, ref string) []entity {
	kind, key, _ := strings.Cut(ref, " ")
	tags := []string{"k8s-kind:" + kind, "k8s-name:" + key}
	if namespace, name, ok := strings.Cut(key, "/"); ok {
		tags = []string{tags[0], "k8s-name:" + name, "k8s-namespace:" + namespace}
	}
	return c.where(list, func(e entity) bool {
		return !slices.ContainsFunc(tags, func(tag string) bool { return !slices.Contains(e.Tags, tag) })
	})
}

func (e entity) is(reference string) bool {
	return reference != "" && (reference == e.Name || reference == e.ID)
}

// outcomes says what becomes of the requests that an object's routes match: they
// go to targets, or are answered with a status.
func (c config) outcomes(ref string) ([]string, error) {
	routes := c.from("routes", ref)
	if len(routes) == 0 {
		return nil, fmt.Errorf("the config has no route for %s", ref)
	}
	var outcomes []string
	for _, route := range routes {
		outcomes = append(outcomes, c.outcomesOf(route)...)
	}
	slices.Sort(outcomes)
	return slices.Compact(outcomes), nil
}

func (c config) outcomesOf(route entity) (outcomes []string) {
	for _, plugin := range c["plugins"] {
		if plugin.Name == "request-termination" && (route.is(plugin.Route) || plugin.Route == "" && plugin.Service == route.Service) {
			return []string{fmt.Sprint(plugin.Config.StatusCode)}
		}
	}
	for _, service := range c.where("services", func(e entity) bool { return e.is(route.Service) }) {
		for _, upstream := range c.where("upstreams", func(e entity) bool { return e.is(service.Host) }) {
			for _, target := range c.where("targets", func(e entity) bool { return upstream.is(e.Upstream) }) {
				if target.Weight != nil && *target.Weight == 0 {
					target.Target += " draining"
				}
				outcomes = append(outcomes, target.Target)
			}
		}
	}
	return outcomes
}

func (k *kong) holds(f func(config) error) check {
	return func() error {
		c, err := parseConfig(k.current())
		if err != nil {
			return err
		}
		return f(c)
	}
}

// configured holds once Kong has an entity, without which it never turns ready.
func (k *kong) configured() error {
	return k.holds(func(c config) error {
		for _, list := range c {
			if len(list) > 0 {
				return nil
			}
		}
		return errors.New("the config has no entity")
	})()
}

// sends wants the sorted targets of an object's routes.
func (k *kong) sends(ref string, targets ...string) check {
	return k.holds(func(c config) error {
		got, err := c.outcomes(ref)
		return cmp.Or(err, equal("the outcomes of "+ref, got, targets))
	})
}

// fails wants an object's routes to keep their matches and answer 500.
func (k *kong) fails(ref string) check { return k.sends(ref, "500") }

func (k *kong) has(list, ref string) check {
	return k.holds(func(c config) error {
		if len(c.from(list, ref)) == 0 {
			return fmt.Errorf("the config has no %s for %s", list, ref)
		}
		return nil
	})
}

func (k *kong) lacks(ref string) check {
	return k.holds(func(c config) error {
		for list := range c {
			if len(c.from(list, ref)) > 0 {
				return fmt.Errorf("the config has %s for %s", list, ref)
			}
		}
		return nil
	})
}

func (k *kong) mentions(text string) check {
	return func() error { return mentions("Kong's config", string(k.current()), text) }
}

func (k *kong) presents(serverName string, pair keyPair) check {
	return k.holds(func(c config) error {
		for _, sni := range c.where("snis", func(e entity) bool { return e.Name == serverName }) {
			for _, certificate := range c.where("certificates", func(e entity) bool { return e.is(sni.Certificate) }) {
				if strings.TrimSpace(certificate.Cert) == strings.TrimSpace(pair.cert) {
					return nil
				}
			}
		}
		return fmt.Errorf("the config lacks that certificate for %s: %+v", serverName, c["snis"])
	})
}

// alwaysSent wants every config so far to send the objects' traffic to pods.
func (k *kong) alwaysSent(refs ...string) check {
	return func() error {
		for i, document := range k.history() {
			c, err := parseConfig(document)
			if err != nil {
				return err
			}
			for _, ref := range refs {
				if got, err := c.outcomes(ref); len(got) == 0 || slices.Contains(got, "500") {
					return errors.Join(fmt.Errorf("config %d sends %s to %v", i+1, ref, got), err)
				}
			}
		}
		return k.configured()
	}
}
