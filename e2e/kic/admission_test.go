package kic

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/kong/kongtest"
)

// secretMark is in every value of a Secret in these tests.
const secretMark = "hunter2"

// An admissionStep applies an object that has a default apiVersion and class. With
// the label "unchecked", it is created past the webhook.
type admissionStep struct {
	Apply map[string]any
	// Denied and Warned are parts of what the user must be told.
	Denied, Warned string
	Delete         string
}

// An admitting cluster has a sidecar whose webhook it asks as the Helm chart's
// configuration does: about many kinds, on one path.
type admitting struct {
	*cluster.Cluster
	kong     *kongtest.Server
	sidecar  *cluster.Sidecar
	barriers int

	mu       sync.Mutex
	warnings string
}

func (a *admitting) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.warnings += text
}

func (a *admitting) takeWarnings() (text string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	text, a.warnings = a.warnings, ""
	return text
}

func startAdmitting(t *testing.T, reviewVersion string) *admitting {
	a := &admitting{Cluster: shared.Get(t), kong: kongtest.New(t, kongtest.Options{})}
	a.kong.ExpectRefusals()
	config, quiet := rest.CopyConfig(a.Config), a.Dynamic
	config.WarningHandlerWithContext = a
	a.Dynamic = dynamic.NewForConfigOrDie(config)
	t.Cleanup(func() { a.Dynamic = quiet })

	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	must(t, err)
	address := cluster.ReserveAddress(t)
	a.sidecar = cluster.StartSidecarEnv(t, a.LeastPrivilege(t, strings.ToLower(strings.ReplaceAll(t.Name(), "/", "-"))), []string{
		"CONTROLLER_ADMISSION_WEBHOOK_LISTEN=" + address,
		"CONTROLLER_ADMISSION_WEBHOOK_CERT=" + string(chain),
		"CONTROLLER_ADMISSION_WEBHOOK_KEY=" + string(key),
	}, "--kong-admin-url="+a.kong.URL)
	a.sidecar.WaitReady()
	a.Apply(t, fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: kong}
webhooks:
- name: validations.kong.konghq.com
  admissionReviewVersions: [%s]
  sideEffects: None
  failurePolicy: Fail
  clientConfig: {url: "https://%s", caBundle: %s}
  objectSelector: {matchExpressions: [{key: unchecked, operator: DoesNotExist}]}
  rules:
  - {apiGroups: [configuration.konghq.com], apiVersions: ["*"], resources: ["*"], operations: [CREATE, UPDATE, DELETE]}
  - {apiGroups: [""], apiVersions: [v1], resources: [secrets, services], operations: [CREATE, UPDATE]}
`, reviewVersion, address, base64.StdEncoding.EncodeToString(chain)))
	probes := 0
	cluster.Eventually(t, "the webhook is in force", func() error {
		probes++
		err := a.TryApply(t.Context(), fmt.Sprintf(unknownPlugin, probes))
		if err == nil || !strings.Contains(err.Error(), "Kong refused") {
			return fmt.Errorf("an unknown plugin gives: %w", err)
		}
		return nil
	})
	return a
}

const unknownPlugin = "apiVersion: configuration.konghq.com/v1\nkind: KongPlugin\nmetadata: {name: probe-%d}\nplugin: no-such-plugin"

// catchUp waits until the sidecar has seen every Secret, KongPlugin and
// KongConsumer so far: a watch brings the changes to its kind in order.
func (a *admitting) catchUp(t *testing.T) {
	t.Helper()
	a.barriers++
	mark := fmt.Sprintf("barrier-%d.", a.barriers)
	a.Apply(t, strings.ReplaceAll(`
apiVersion: v1
kind: Secret
metadata: {name: barrier, labels: {unchecked: "", konghq.com/credential: acl}}
stringData: {group: MARK}
---
apiVersion: configuration.konghq.com/v1
kind: KongPlugin
metadata: {name: barrier, labels: {unchecked: ""}, annotations: {konghq.com/tags: MARK}}
plugin: request-termination
---
apiVersion: configuration.konghq.com/v1
kind: KongConsumer
metadata: {name: barrier, labels: {unchecked: ""}, annotations: {kubernetes.io/ingress.class: kong, konghq.com/plugins: barrier}}
username: MARK
credentials: [barrier]
`, "MARK", mark))
	cluster.Eventually(t, "Kong has the barrier", func() error {
		if n := bytes.Count(a.kong.Config(), []byte(mark)); n != 3 {
			return fmt.Errorf("it has %d of 3 objects", n)
		}
		return nil
	})
}

func (a *admitting) take(t *testing.T, namespace string, step admissionStep) {
	t.Helper()
	if kind, name, ok := strings.Cut(step.Delete, " "); ok {
		a.Delete(t, kind, namespace+"/"+name)
		return
	}
	object := (&unstructured.Unstructured{Object: step.Apply}).DeepCopy()
	if object.SetAPIVersion("configuration.konghq.com/v1"); !strings.HasPrefix(object.GetKind(), "Kong") {
		object.SetAPIVersion("v1")
	}
	if object.GetAnnotations() == nil {
		object.SetAnnotations(map[string]string{"kubernetes.io/ingress.class": "kong"})
	}
	if object.GetNamespace() == "" && object.GetKind() != "KongClusterPlugin" {
		object.SetNamespace(namespace)
	}
	a.takeWarnings()
	denial := ""
	if err := a.ApplyObject(t.Context(), object); err != nil {
		denial = err.Error()
	}
	for _, said := range [][2]string{{denial, step.Denied}, {a.takeWarnings(), step.Warned}} {
		got, want := said[0], strings.ReplaceAll(said[1], "NS/", namespace+"/")
		if (got == "") != (want == "") || !strings.Contains(got, want) || strings.Contains(got, secretMark) {
			t.Fatalf("applying %v says %q, want %q", step.Apply, got, want)
		}
	}
}

func TestAdmission(t *testing.T) {
	type scenario struct {
		Name  string
		Steps []admissionStep
	}
	for _, version := range []string{"v1", "v1beta1"} {
		t.Run(version, func(t *testing.T) {
			a := startAdmitting(t, version)
			for i, s := range readYAML[[]scenario](t, "testdata/admission.yaml") {
				t.Run(s.Name, func(t *testing.T) {
					for _, step := range s.Steps {
						a.take(t, fmt.Sprint("case-", i), step)
						a.catchUp(t)
					}
				})
			}
			t.Run("a plugin is allowed while Kong is away", func(t *testing.T) {
				a.kong.Stop()
				must(t, a.TryApply(t.Context(), fmt.Sprintf(unknownPlugin, 0)))
				if said := a.takeWarnings(); !strings.Contains(said, "could not check KongPlugin default/probe-0") {
					t.Errorf("the warning is %q", said)
				}
			})
			if code := a.sidecar.Terminate(); code != 0 || strings.Contains(a.sidecar.Log(), secretMark) {
				t.Errorf("the sidecar exits with %d, or logs a secret", code)
			}
		})
	}
}
