package contract

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/konglet/konglet/e2e/cluster"
)

// A server is either of the two, as a client sees it.
type server struct {
	host   string
	client *http.Client
	// resources are by their plural.
	resources map[string]resource
}

type resource struct {
	apiVersion, kind      string
	namespaced, hasStatus bool
}

func versionPath(apiVersion string) string {
	if apiVersion == "v1" {
		return "/api/v1"
	}
	return "/apis/" + apiVersion
}

func connect(t *testing.T, config *rest.Config) *server {
	client, err := rest.HTTPClientFor(config)
	must(t, err)
	s := &server{config.Host, client, map[string]resource{}}
	for _, apiVersion := range []string{
		"v1", "admissionregistration.k8s.io/v1", "apiextensions.k8s.io/v1", "apps/v1", "autoscaling/v2", "batch/v1",
		"coordination.k8s.io/v1", "discovery.k8s.io/v1", "networking.k8s.io/v1", "policy/v1", "rbac.authorization.k8s.io/v1",
		"example.com/v1", "gateway.networking.k8s.io/v1",
	} {
		var list metav1.APIResourceList
		if code := s.call(t, http.MethodGet, versionPath(apiVersion), "", &list); code != http.StatusOK {
			t.Fatalf("discovering %s: %d", apiVersion, code)
		}
		for _, r := range list.APIResources {
			hasStatus := slices.ContainsFunc(list.APIResources, func(sub metav1.APIResource) bool { return sub.Name == r.Name+"/status" })
			if !strings.Contains(r.Name, "/") {
				s.resources[r.Name] = resource{apiVersion, r.Kind, r.Namespaced, hasStatus}
			}
		}
	}
	// A row installs this kind.
	s.resources["visitors"] = resource{"example.com/v1", "Visitor", true, false}
	return s
}

func (s *server) send(ctx context.Context, t *testing.T, verb, url, body string) *http.Response {
	t.Helper()
	method, contentType := verb, "application/json"
	switch verb {
	case http.MethodPatch:
		contentType = string(types.MergePatchType)
	case "APPLY":
		method, contentType = http.MethodPatch, string(types.ApplyYAMLPatchType)
	}
	request, err := http.NewRequestWithContext(ctx, method, s.host+url, strings.NewReader(body))
	must(t, err)
	request.Header.Set("Content-Type", contentType)
	response, err := s.client.Do(request)
	must(t, err)
	return response
}

func (s *server) call(t *testing.T, verb, url, body string, reply any) (code int) {
	t.Helper()
	response := s.send(t.Context(), t, verb, url, body)
	defer response.Body.Close()
	if response.Header.Get("Content-Type") == "application/json" {
		must(t, json.NewDecoder(response.Body).Decode(reply))
	}
	return response.StatusCode
}

// A telling is one row on one server.
type telling struct {
	*server
	row
	t                *testing.T
	which, namespace string
	// variables are those of a step's Body.
	variables map[string]string
	// seen has each UID and resource version, so that they can be compared by order of appearance.
	seen []string
}

// play returns a line for each reply and each event.
func (s *server) play(t *testing.T, which, namespace string, r row) (lines []string) {
	tl := &telling{server: s, row: r, t: t, which: which, namespace: namespace, variables: map[string]string{}}
	tl.take(step{Send: "POST namespaces", Body: map[string]any{"metadata": metav1.ObjectMeta{Name: namespace}}})
	var list metav1.List
	if r.Watch != "" {
		url, _ := tl.url(r.Watch)
		s.call(t, http.MethodGet, url, "", &list)
	}
	for _, each := range r.Steps {
		lines = append(lines, each.Send+": "+tl.take(each))
	}
	if r.Watch != "" {
		lines = append(lines, tl.events(list.ResourceVersion)...)
	}
	return lines
}

func (tl *telling) url(target string) (string, resource) {
	name := regexp.MustCompile(`^\w+`).FindString(target)
	r, ok := tl.resources[name]
	if !ok {
		tl.t.Fatalf("%s: there is no resource %s", tl.which, name)
	}
	if r.namespaced {
		return path.Join(versionPath(r.apiVersion), "namespaces", tl.namespace, target), r
	}
	return path.Join(versionPath(r.apiVersion), target), r
}

func (tl *telling) take(s step) (line string) {
	verb, target, _ := strings.Cut(s.Send, " ")
	url, r := tl.url(target)
	want, fields := cmp.Or(s.Code, http.StatusOK), map[string]any{}
	if verb == http.MethodPost {
		want = cmp.Or(s.Code, http.StatusCreated)
	}
	if verb == http.MethodPost || verb == http.MethodPut || verb == "APPLY" {
		fields["apiVersion"], fields["kind"] = r.apiVersion, r.kind
	}
	maps.Copy(fields, s.Body)
	body, err := json.Marshal(fields)
	must(tl.t, err)
	expanded := regexp.MustCompile(`\$\w+\.\w+`).ReplaceAllStringFunc(string(body), func(name string) string {
		if tl.variables[name] == "" {
			tl.t.Fatalf("%s: %s is not known yet", tl.which, name)
		}
		return tl.variables[name]
	})
	try := func() error {
		var reply map[string]any
		code := tl.call(tl.t, verb, url, expanded, &reply)
		line = fmt.Sprint(code)
		if verb != http.MethodDelete || code != http.StatusOK {
			line += " " + tl.describe(reply)
		}
		if code != want || (s.Until != nil && !strings.Contains(line, *s.Until)) {
			return fmt.Errorf("%s: %s got %d, want %d: %v", tl.which, s.Send, code, want, reply)
		}
		return nil
	}
	if s.Until != nil {
		cluster.Eventually(tl.t, s.Send, try)
	} else if err := try(); err != nil {
		tl.t.Error(err)
	}
	return line
}

func (tl *telling) events(from string) (lines []string) {
	ctx, cancel := context.WithTimeout(tl.t.Context(), time.Minute)
	defer cancel()
	url, _ := tl.url(tl.Watch)
	if !strings.Contains(url, "?") {
		url += "?"
	}
	response := tl.send(ctx, tl.t, http.MethodGet, url+"&watch=true&resourceVersion="+from, "")
	defer response.Body.Close()
	for decoder := json.NewDecoder(response.Body); ; {
		var event struct {
			Type   string
			Object map[string]any
		}
		if err := decoder.Decode(&event); err != nil {
			tl.t.Fatalf("%s: after the events %q: %v", tl.which, lines, err)
		}
		if name, _, _ := unstructured.NestedString(event.Object, "metadata", "name"); name == "end" {
			return lines
		}
		lines = append(lines, event.Type+" "+tl.describe(event.Object))
	}
}

// describe writes what both servers must agree on in an object, a list or a Status.
func (tl *telling) describe(reply map[string]any) string {
	obj := &unstructured.Unstructured{Object: reply}
	switch items, isList := reply["items"].([]any); {
	case obj.GetKind() == "Status", reply == nil:
		// A real server answers for a path that it lacks in plain text, which client-go reads by its code.
		return strings.TrimSuffix(fmt.Sprint(cmp.Or(reply["reason"], any(""))), string(metav1.StatusReasonNotFound))
	case isList:
		var lines []string
		for _, item := range items {
			lines = append(lines, tl.describe(item.(map[string]any)))
		}
		return fmt.Sprint(lines)
	}
	tl.remember(obj)
	obj.SetManagedFields(nil)
	if prefix := obj.GetGenerateName(); prefix != "" {
		obj.SetName(regexp.MustCompile(`^`+prefix+`\w{5}$`).ReplaceAllString(obj.GetName(), prefix+"*"))
	}
	shown := obj.Object
	if tl.Show != nil {
		shown = map[string]any{}
		for _, path := range tl.Show {
			shown[path], _, _ = unstructured.NestedFieldNoCopy(obj.Object, strings.Split(path, ".")...)
		}
	}
	text, err := json.Marshal(shown)
	must(tl.t, err)
	return tl.anonymous(string(text))
}

func (tl *telling) remember(obj *unstructured.Unstructured) {
	name := obj.GetName()
	tl.variables["$uid."+name] = cmp.Or(tl.variables["$uid."+name], string(obj.GetUID()))
	tl.variables["$first."+name] = cmp.Or(tl.variables["$first."+name], obj.GetResourceVersion())
	tl.variables["$last."+name] = obj.GetResourceVersion()
}

// anonymous replaces times, and numbers UIDs and resource versions by their first appearance.
func (tl *telling) anonymous(text string) string {
	text = regexp.MustCompile(`Timestamp":"[^"]+"`).ReplaceAllString(text, `Timestamp":"set"`)
	return regexp.MustCompile(`(uid|resourceVersion)":"[^"]+"`).ReplaceAllStringFunc(text, func(field string) string {
		if !slices.Contains(tl.seen, field) {
			tl.seen = append(tl.seen, field)
		}
		name, _, _ := strings.Cut(field, ":")
		return fmt.Sprint(name, ":#", slices.Index(tl.seen, field))
	})
}
