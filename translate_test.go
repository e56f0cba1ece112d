package konglet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// A keptSnapshot is a data plane that keeps what it is given.
type keptSnapshot struct {
	*Snapshot
	report Report
	err    error
	silent bool
}

func (k *keptSnapshot) Watch(ctx context.Context, changed func(ProxyState)) {
	changed(ProxyState{Err: errors.New("not yet")})
	if !k.silent {
		changed(ProxyState{Capabilities: &Capabilities{Entities: true}})
	}
	<-ctx.Done()
}

func (k *keptSnapshot) Apply(_ context.Context, snapshot *Snapshot) (Report, error) {
	k.Snapshot = snapshot
	return k.report, k.err
}

// manifestObjects reads a file in testdata/translate, and then more documents.
func manifestObjects(t *testing.T, name string, more ...string) []*unstructured.Unstructured {
	t.Helper()
	objects := readDocuments(t, "testdata/translate/"+name, func(_, _ string) {})
	for _, document := range more {
		objects = append(objects, decodeDocuments(t, document)...)
	}
	return objects
}

func translateInto(t *testing.T, plane *keptSnapshot, config Config, objects []*unstructured.Unstructured) Translation {
	t.Helper()
	config.DataPlane = plane
	translation, err := Translate(t.Context(), config, objects)
	if err != nil {
		t.Fatal(err)
	}
	return translation
}

func statusText(t Translation) (text string) {
	for _, status := range t.Statuses {
		text += fmt.Sprintln(status.Object)
	}
	return text
}

func TestManifestsAsWrittenEqualWhatAClusterStores(t *testing.T) {
	config := Config{Publish: Publish{Service: Key{Namespace: "shop", Name: "cart"}}}
	var want keptSnapshot
	stored := translateInto(t, &want, config, manifestObjects(t, "stored.yaml"))
	if len(want.Routes) != 3 || len(want.ServerNames) != 1 || len(want.Endpoints[0].Targets) != 1 || len(stored.Findings) > 0 {
		t.Fatalf("the stored objects give %+v and %v", want.Snapshot, stored.Findings)
	}
	objects := manifestObjects(t, "written.yaml")
	for range 2 {
		slices.Reverse(objects)
		var got keptSnapshot
		written := translateInto(t, &got, config, objects)
		if !reflect.DeepEqual(got.Snapshot, want.Snapshot) || len(written.Findings) > 0 {
			t.Errorf("got %+v and %v, want %+v", got.Snapshot, written.Findings, want.Snapshot)
		}
		if text := statusText(written); !strings.Contains(text, "192.0.2.1") {
			t.Errorf("the publish Service's address is not in %s", text)
		}
	}
	if !reflect.DeepEqual(objects, manifestObjects(t, "written.yaml")) {
		t.Error("Translate changed its input")
	}
}

func TestTranslateSaysWhatIsNotServed(t *testing.T) {
	const api = "apiVersion: gateway.networking.k8s.io/v1, "
	route := func(spec string) string {
		return "{" + api + "kind: HTTPRoute, metadata: {name: x, namespace: shop}, spec: {" + spec + "}}"
	}
	const edge = "{namespace: default, name: edge}"
	tests := []struct {
		name     string
		config   Config
		manifest string
		// want is the finding, after "!" if it is a refusal. Empty means none.
		want string
	}{
		{name: "a route with no Gateway", manifest: route("parentRefs: [{name: gone}]"), want: "!Gateway shop/gone is not among the manifests"},
		{name: "a route with one Gateway of two", manifest: route("parentRefs: [{name: gone}, " + edge + "]"), want: "Gateway shop/gone is not among the manifests"},
		{name: "a route for a mesh", manifest: route(`parentRefs: [{group: "", kind: Service, name: gone}]`)},
		{name: "a route for another instance", config: Config{Gateway: Key{Namespace: "default", Name: "edge"}}, manifest: route("parentRefs: [{name: gone}]")},
		{name: "a route outside the watched namespaces", config: Config{Namespaces: []string{"default"}}, manifest: route("parentRefs: 7")},
		{name: "a kind that is switched off", config: Config{Disabled: []string{kindHTTPRoute}}, manifest: route("parentRefs: 7")},
		{name: "a route that no listener takes", manifest: route("parentRefs: [{namespace: default, name: edge, port: 1}]"), want: "!Gateway default/edge has no listener that the parentRef selects"},
		{name: "a missing Service", manifest: route("parentRefs: [" + edge + "], rules: [{backendRefs: [{name: gone, port: 80}]}]"), want: "!Service shop/gone was not found"},
		{name: "a misspelt field", manifest: route("parentRefs: [" + edge + "], hostname: a"), want: `ignoring unknown field "spec.hostname"`},
		{name: "a field of the wrong type", manifest: route("hostnames: a"), want: "!cannot decode HTTPRoute shop/x: json: cannot unmarshal string"},
		{name: "a Gateway with no class", manifest: "{" + api + "kind: Gateway, metadata: {name: x}, spec: {gatewayClassName: gone}}", want: "!GatewayClass gone is not among the manifests"},
		{name: "an Ingress with no class", manifest: "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: x}}", want: "!it names no class"},
		{name: "an Ingress of another class", manifest: "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: x}, spec: {ingressClassName: nginx}}"},
		{name: "a misspelt field of Kong's", manifest: "{apiVersion: configuration.konghq.com/v1alpha1, kind: KongLicense, metadata: {name: x}, enable: false}", want: `ignoring unknown field "enable"; did you mean enabled?`},
		{name: "a name that no cluster takes", manifest: "{apiVersion: v1, kind: Service, metadata: {name: Cart}}", want: "!its name or namespace is not valid"},
		{name: "a kind in lower case", manifest: "{apiVersion: v1, kind: service, metadata: {name: x}}", want: "!service of v1 cannot be read; write it as Service of v1"},
		{name: "a kind in the wrong group", manifest: "{apiVersion: networking.k8s.io/v1beta1, kind: HTTPRoute, metadata: {name: x}}", want: "!HTTPRoute of networking.k8s.io/v1beta1 cannot be read"},
		{name: "no name", manifest: "{apiVersion: v1, kind: Service, metadata: {name: 7}}", want: "!metadata.name is missing"},
		{name: "a Secret that is not base64", manifest: "{apiVersion: v1, kind: Secret, metadata: {name: x}, data: {a: hunter2!}}", want: "!cannot decode Secret default/x: illegal base64"},
		{name: "an alpha version", manifest: "{apiVersion: gateway.networking.k8s.io/v1alpha2, kind: TCPRoute, metadata: {name: x}}", want: "in a cluster that serves the kind only at v1alpha2"},
		{name: "an alpha version with its gate", config: Config{GatewayAlpha: true}, manifest: "{apiVersion: gateway.networking.k8s.io/v1alpha2, kind: TCPRoute, metadata: {name: x}}"},
		{name: "an old version of another shape", manifest: "{apiVersion: gateway.networking.k8s.io/v1alpha2, kind: BackendTLSPolicy, metadata: {name: x}}", want: "!BackendTLSPolicy of gateway.networking.k8s.io/v1alpha2 cannot be read"},
		{name: "an old group", manifest: "{apiVersion: networking.x-k8s.io/v1alpha1, kind: HTTPRoute, metadata: {name: x}}", want: "!HTTPRoute of networking.x-k8s.io/v1alpha1 cannot be read"},
		{name: "an object twice", manifest: "{" + api + "kind: GatewayClass, metadata: {name: kong}, spec: {controllerName: " + DefaultControllerName + "}}"},
		{name: "an object twice, changed", manifest: "{apiVersion: v1, kind: Service, metadata: {name: cart, namespace: shop}, spec: {ports: [{name: http, port: 80}]}}", want: "it replaces an earlier object"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			objects := manifestObjects(t, "stored.yaml", test.manifest)
			found := translateInto(t, new(keptSnapshot), test.config, objects).Findings
			message, refused := strings.CutPrefix(test.want, "!")
			if test.want == "" && len(found) == 0 {
				return
			}
			if test.want == "" || len(found) != 1 || found[0].Index != len(objects)-1 || found[0].Refused != refused || !strings.HasPrefix(found[0].Message, message) {
				t.Errorf("got %+v, want %q", found, test.want)
			}
		})
	}
}

func TestObjectsNeverAppliedAreYoungest(t *testing.T) {
	route := func(name, metadata string) string {
		return "{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {namespace: shop, name: " + name + metadata +
			"}, spec: {parentRefs: [{namespace: default, name: edge}]}}"
	}
	var plane keptSnapshot
	translateInto(t, &plane, Config{Disabled: []string{kindIngress}}, manifestObjects(t, "stored.yaml",
		route("a", ""), route("z", ", uid: u, creationTimestamp: '2020-01-01T00:00:00Z'"), route("z", "")))
	var got []string
	for _, r := range plane.Routes {
		got = append(got, r.Source.Name+string(r.Source.UID))
	}
	if want := []string{"zu", "a", "cart"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTranslateFollowsTheDataPlane(t *testing.T) {
	objects := manifestObjects(t, "stored.yaml")
	cart := ObjectRef{kindHTTPRoute, "shop", "cart"}
	refusing := translateInto(t, &keptSnapshot{report: Report{Refused: map[ObjectRef]string{cart: "too long"}}}, Config{}, objects)
	if want := []Finding{{cart, 4, "too long", true}}; !slices.Equal(refusing.Findings, want) || !strings.Contains(statusText(refusing), "too long") {
		t.Errorf("a refusal gives %v", refusing)
	}
	warning := translateInto(t, &keptSnapshot{report: Report{Warnings: map[ObjectRef]string{cart: "mind this"}}}, Config{}, objects)
	if want := []Finding{{cart, 4, "mind this", false}}; !slices.Equal(warning.Findings, want) || strings.Contains(statusText(warning), "mind this") {
		t.Errorf("a warning gives %v", warning)
	}
	failing := translateInto(t, &keptSnapshot{err: os.ErrClosed}, Config{}, objects)
	if !errors.Is(failing.Err, os.ErrClosed) || !strings.Contains(statusText(failing), "reason:Pending status:False type:Programmed") {
		t.Errorf("a failure gives %v", failing)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Translate(ended, Config{DataPlane: &keptSnapshot{silent: true}}, objects); !errors.Is(err, context.Canceled) {
		t.Errorf("a data plane that never answers gives %v", err)
	}
}
