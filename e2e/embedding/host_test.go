// Package embedding tests what a host program sees of Konglet, on a real API server.
package embedding

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/e2e/cluster"
)

// quiet is how long a test watches for something that must not happen.
const quiet = 400 * time.Millisecond

var shared = cluster.Shared{Setup: func(t cluster.T, c *cluster.Cluster) {
	gateway := cluster.GatewayCRDs(t, cluster.GatewayRelease, cluster.Standard, "GatewayClass", "Gateway", "HTTPRoute")
	c.InstallCRDs(t, append(crds(t), gateway...)...)
}}

func TestMain(m *testing.M) {
	code := m.Run()
	shared.Stop()
	os.Exit(code)
}

// A widget decodes both Widgets, which are namespaced, and Gadgets, which are not.
type widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Size   int    `json:"size,omitempty"`
		Secret string `json:"secret,omitempty"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions,omitempty"`
	} `json:"status,omitzero"`
}

func widgetKind() konglet.Kind {
	return konglet.Kind{Group: "example.com", Name: "Widget", Resource: "widgets", Versions: []string{"v1"}}
}

func gadgetKind() konglet.Kind {
	return konglet.Kind{Group: "example.com", Name: "Gadget", Resource: "gadgets", Versions: []string{"v1"}}
}

func secretKind() konglet.Kind {
	return konglet.Kind{Name: "Secret", Resource: "secrets", Versions: []string{"v1"}}
}

// manifest writes an object of the group example.com.
func manifest(kind, key, spec string) string {
	namespace, name, _ := cache.SplitMetaNamespaceKey(key)
	return fmt.Sprintf("apiVersion: example.com/v1\nkind: %s\nmetadata: {namespace: %q, name: %s}\nspec: {%s}\n", kind, namespace, name, spec)
}

func widgetYAML(name, spec string) string { return manifest("Widget", "shop/"+name, spec) }

// A host is a running controller and its log.
type host struct {
	*konglet.Controller
	log  *transcript
	stop func()
}

// startHost runs the given loops, and none of Konglet's if there are any.
func startHost(t testing.TB, config konglet.Config, loops ...*konglet.Loop) host {
	t.Helper()
	log := new(transcript)
	config.Logger, config.HostLoopsOnly = log.logger(), len(loops) > 0
	controller, err := konglet.New(config)
	must(t, err)
	must(t, controller.Register(loops...))
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the host logged:\n%s", log)
		}
	})
	return host{controller, log, cluster.Run(t, controller)}
}

// in checks a loop's phase, and then its version and detail as far as want goes.
func (h host) in(loop, want string) func() error {
	return func() error {
		states := h.Kinds()
		state := states[slices.IndexFunc(states, func(s konglet.KindState) bool { return s.Name == loop })]
		if got := fmt.Sprintf("%s %s %s", state.Phase, state.Version, state.Detail); !strings.HasPrefix(got, want) {
			return fmt.Errorf("%s is %q, want %q", loop, got, want)
		}
		return nil
	}
}

// A transcript collects a log, a program's output, or the keys reconciled.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *transcript) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *transcript) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

func (s *transcript) logger() logr.Logger {
	return funcr.New(func(prefix, args string) { fmt.Fprintln(s, prefix, args) }, funcr.Options{Verbosity: 1})
}

// reconcile writes the key, as "<shop/a>", or as "</a>" with no namespace.
func (s *transcript) reconcile(_ context.Context, key konglet.Key) (konglet.Result, error) {
	_, err := fmt.Fprintf(s, "<%s>", key)
	return konglet.Result{}, err
}

func (s *transcript) count(text string) int { return strings.Count(s.String(), text) }

func (s *transcript) has(text string) func() error {
	return func() error {
		if s.count(text) == 0 {
			return fmt.Errorf("no %q in:\n%s", text, s)
		}
		return nil
	}
}

// hasCondition checks for one that starts like "Ready=True: the message".
func hasCondition(t *testing.T, c *cluster.Cluster, kind, key, want string) func() error {
	return func() error {
		obj, err := cluster.Get[widget](t, c, kind, key)
		if err != nil {
			return err
		}
		for _, got := range obj.Status.Conditions {
			if strings.HasPrefix(fmt.Sprintf("%s=%s: %s", got.Type, got.Status, got.Message), want) {
				return nil
			}
		}
		return fmt.Errorf("%s %s lacks %s: %v", kind, key, want, obj.Status.Conditions)
	}
}

func crds(t cluster.T, kinds ...string) []cluster.CRD {
	return cluster.ReadCRDs(t, "testdata", kinds...)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](got, want T) error {
	if got != want {
		return fmt.Errorf("got %v, want %v", got, want)
	}
	return nil
}
