package konglettest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/konglet/konglet"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// A transport answers requests on the caller's goroutine.
type transport struct{ *Server }

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	var body []byte
	if r.Body != nil {
		defer r.Body.Close()
		var err error
		body, err = io.ReadAll(r.Body)
		if err != nil {
			return nil, err
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.offline {
		return nil, errors.New("the server is offline")
	}
	response := &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {runtime.ContentTypeJSON}}, Request: r}
	reply, refusal := t.serve(r, body)
	if refusal != nil {
		reply, response.StatusCode = statusOf(refusal), int(refusal.ErrStatus.Code)
	}
	if stream, ok := reply.(io.ReadCloser); ok {
		response.Body = stream
		return response, nil
	}
	text, err := json.Marshal(reply)
	response.Body = io.NopCloser(bytes.NewReader(text))
	return response, err
}

func statusOf(refusal *apierrors.StatusError) metav1.Status {
	status := refusal.ErrStatus
	status.APIVersion, status.Kind = "v1", "Status"
	return status
}

// A request is about one object, or about a collection if its key has no name.
type request struct {
	*http.Request
	resource *resource
	version  schema.GroupVersion
	key      konglet.Key
	toStatus bool
	body     []byte
}

// serve returns what to encode as the reply, or the stream of a watch.
func (s *Server) serve(r *http.Request, body []byte) (any, *apierrors.StatusError) {
	noSuchPath := apierrors.NewGenericServerResponse(http.StatusNotFound, "", schema.GroupResource{}, "", "", 0, false)
	// With the core group's empty name put in, a path is GROUP/VERSION/REST.
	path := strings.Split(strings.TrimPrefix(r.URL.Path, "/"), "/")
	switch path[0] {
	case "api":
		path[0] = ""
	case "apis":
		path = path[1:]
	default:
		return nil, noSuchPath
	}
	if len(path) <= 2 {
		if listing := s.discover(path); listing != nil {
			return listing, nil
		}
		return nil, noSuchPath
	}
	req, rest := request{Request: r, version: schema.GroupVersion{Group: path[0], Version: path[1]}, body: body}, path[2:]
	if len(rest) > 2 && rest[0] == "namespaces" && rest[2] != "status" {
		req.key.Namespace, rest = rest[1], rest[2:]
	}
	for _, each := range s.resources {
		if each.serves(req.version) && each.Resource == rest[0] {
			req.resource = each
		}
	}
	if len(rest) > 1 {
		req.key.Name = rest[1]
	}
	req.toStatus = len(rest) == 3 && rest[2] == "status" && req.resource != nil && req.resource.hasStatus
	if r.Method != http.MethodGet {
		s.writes++
	}
	switch {
	case req.resource == nil || (len(rest) > 2 && !req.toStatus):
		return nil, noSuchPath
	case req.resource.forbidden:
		return nil, apierrors.NewForbidden(req.resource.groupResource(), req.key.Name, errors.New("the test forbids it"))
	case r.URL.Query().Has("dryRun") || (r.Method == http.MethodDelete && bytes.Contains(body, []byte(`"dryRun"`))):
		return nil, apierrors.NewBadRequest("konglettest has no dry run")
	case req.key.Name != "":
		return s.serveObject(req)
	case r.Method == http.MethodGet:
		return s.serveCollection(req)
	case r.Method == http.MethodPost:
		return s.write(req, nil)
	}
	return nil, apierrors.NewMethodNotSupported(req.resource.groupResource(), r.Method)
}

// discover lists the versions of a group, or the resources at one of them. It returns
// nil if there are none.
func (s *Server) discover(path []string) any {
	var group metav1.APIGroup
	var list metav1.APIResourceList
	for _, kind := range slices.Sorted(maps.Keys(s.resources)) {
		r := s.resources[kind]
		for _, version := range r.Versions {
			served := metav1.GroupVersionForDiscovery{GroupVersion: r.Group + "/" + version, Version: version}
			if slices.Equal(path, []string{r.Group}) && !slices.Contains(group.Versions, served) {
				group.Versions = append(group.Versions, served)
			}
			if slices.Equal(path, []string{r.Group, version}) {
				list.APIResources = append(list.APIResources, metav1.APIResource{Name: r.Resource, Kind: kind, Namespaced: r.namespaced})
				if r.hasStatus {
					list.APIResources = append(list.APIResources, metav1.APIResource{Name: r.Resource + "/status", Kind: kind, Namespaced: r.namespaced})
				}
			}
		}
	}
	switch {
	case len(group.Versions) > 0:
		return group
	case len(list.APIResources) > 0:
		return list
	}
	return nil
}

func (s *Server) serveObject(req request) (any, *apierrors.StatusError) {
	old := req.resource.objects[req.key]
	isMergePatch := req.Method == http.MethodPatch && req.Header.Get("Content-Type") == string(types.MergePatchType)
	switch {
	case old == nil:
		return nil, apierrors.NewNotFound(req.resource.groupResource(), req.key.Name)
	case req.Method == http.MethodGet:
		return req.present(old), nil
	case req.Method == http.MethodDelete:
		s.remove(req.resource, req.key)
		return req.present(old), nil
	case req.Method == http.MethodPut || isMergePatch:
		return s.write(req, old)
	}
	return nil, apierrors.NewMethodNotSupported(req.resource.groupResource(), req.Method)
}

// write creates an object if old is nil, and otherwise updates or patches it.
func (s *Server) write(req request, old *unstructured.Unstructured) (any, *apierrors.StatusError) {
	r, obj := req.resource, &unstructured.Unstructured{}
	if err := utiljson.Unmarshal(req.body, &obj.Object); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	if req.Method == http.MethodPatch {
		obj.Object = mergePatch(old.DeepCopy().Object, obj.Object)
	}
	obj.SetNamespace(req.key.Namespace)
	switch {
	case old == nil && r.objects[keyOf(obj)] != nil:
		return nil, apierrors.NewAlreadyExists(r.groupResource(), obj.GetName())
	case old == nil:
		if r.hasStatus {
			delete(obj.Object, "status")
		}
	case obj.GetName() != old.GetName():
		return nil, apierrors.NewBadRequest("the name of the object differs from that in the URL")
	case obj.GetResourceVersion() != old.GetResourceVersion():
		return nil, apierrors.NewConflict(r.groupResource(), obj.GetName(), errors.New("the object has been modified"))
	case req.toStatus:
		written := obj
		obj = old.DeepCopy()
		copyStatus(obj, written)
	case r.hasStatus:
		copyStatus(obj, old)
	}
	if err := s.put(r, obj); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return req.present(obj), nil
}

// mergePatch applies a patch of RFC 7386 to fields, which it may change.
func mergePatch(fields, patch map[string]any) map[string]any {
	if fields == nil {
		fields = map[string]any{}
	}
	for name, value := range patch {
		switch value := value.(type) {
		case nil:
			delete(fields, name)
		case map[string]any:
			inner, _ := fields[name].(map[string]any)
			fields[name] = mergePatch(inner, value)
		default:
			fields[name] = value
		}
	}
	return fields
}

// present returns an object at the version that was asked for, or its metadata alone.
func (req request) present(obj *unstructured.Unstructured) map[string]any {
	shown := maps.Clone(obj.Object)
	if req.metadataOnly() {
		shown = map[string]any{"metadata": obj.Object["metadata"]}
	}
	shown["apiVersion"], shown["kind"] = req.presentedType()
	return shown
}

func (req request) metadataOnly() bool {
	return strings.Contains(req.Header.Get("Accept"), "as=PartialObjectMetadata")
}

func (req request) presentedType() (apiVersion, kind string) {
	if req.metadataOnly() {
		return metav1.SchemeGroupVersion.String(), "PartialObjectMetadata"
	}
	return req.version.String(), req.resource.Name
}

func (s *Server) serveCollection(req request) (any, *apierrors.StatusError) {
	query := req.URL.Query()
	byField, fieldErr := fields.ParseSelector(query.Get("fieldSelector"))
	byLabel, labelErr := labels.Parse(query.Get("labelSelector"))
	if err := errors.Join(fieldErr, labelErr); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	inScope := func(obj *unstructured.Unstructured) bool {
		return (req.key.Namespace == "" || req.key.Namespace == obj.GetNamespace()) &&
			byField.Matches(fields.Set{"metadata.name": obj.GetName(), "metadata.namespace": obj.GetNamespace()})
	}
	if query.Get("watch") == "true" {
		from, err := strconv.Atoi(query.Get("resourceVersion"))
		if err != nil || from == 0 || query.Has("sendInitialEvents") || !byLabel.Empty() {
			return nil, apierrors.NewBadRequest("a watch must start from the resourceVersion of a list, and have no label selector")
		}
		return s.watch(req, from, inScope), nil
	}
	items := []map[string]any{}
	for _, obj := range req.resource.sorted() {
		if inScope(obj) && byLabel.Matches(labels.Set(obj.GetLabels())) {
			items = append(items, req.present(obj))
		}
	}
	apiVersion, kind := req.presentedType()
	return struct {
		metav1.TypeMeta
		Metadata metav1.ListMeta  `json:"metadata"`
		Items    []map[string]any `json:"items"`
	}{metav1.TypeMeta{APIVersion: apiVersion, Kind: kind + "List"}, metav1.ListMeta{ResourceVersion: strconv.Itoa(s.version)}, items}, nil
}
