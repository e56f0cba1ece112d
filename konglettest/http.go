package konglettest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/konglet/konglet"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// A transport answers requests on the caller's goroutine.
type transport struct{ *Server }

// created is a reply that goes with the code 201.
type created struct{ reply any }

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
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.offline {
		return nil, errors.New("the server is offline")
	}
	response := &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {runtime.ContentTypeJSON}}, Request: r}
	reply, err := t.serve(r, body)
	t.collect()
	if err != nil {
		status := statusOf(err)
		reply, response.StatusCode = status, int(status.Code)
	}
	switch special := reply.(type) {
	case io.ReadCloser:
		response.Body = special
		return response, nil
	case created:
		reply, response.StatusCode = special.reply, http.StatusCreated
	}
	text, err := json.Marshal(reply)
	response.Body = io.NopCloser(bytes.NewReader(text))
	return response, err
}

// statusOf makes a 500 of any error that is not an API error, as a real server does.
func statusOf(err error) metav1.Status {
	status := metav1.Status{Status: metav1.StatusFailure, Code: http.StatusInternalServerError, Message: err.Error()}
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		status = refusal.ErrStatus
	}
	status.APIVersion, status.Kind = "v1", "Status"
	return status
}

func errNoSuchPath() error {
	return apierrors.NewGenericServerResponse(http.StatusNotFound, "", schema.GroupResource{}, "", "", 0, false)
}

func errNoDryRun() error { return apierrors.NewBadRequest("konglettest has no dry run") }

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
func (s *Server) serve(r *http.Request, body []byte) (any, error) {
	// With the core group's empty name put in, a path is GROUP/VERSION/REST.
	path := strings.Split(strings.TrimPrefix(r.URL.Path, "/"), "/")
	switch path[0] {
	case "api":
		path[0] = ""
	case "apis":
		path = path[1:]
	default:
		return nil, errNoSuchPath()
	}
	if len(path) <= 2 {
		return s.discover(path)
	}
	if r.Method != http.MethodGet {
		s.writes++
	}
	req, ok := s.route(schema.GroupVersion{Group: path[0], Version: path[1]}, path[2:])
	req.Request, req.body = r, body
	switch {
	case !ok:
		return nil, errNoSuchPath()
	case req.resource.forbidden:
		return nil, apierrors.NewForbidden(req.resource.groupResource(), req.key.Name, errors.New("the test forbids it"))
	case r.URL.Query().Has("dryRun"):
		return nil, errNoDryRun()
	case req.key.Name != "":
		return s.serveObject(req)
	case r.Method == http.MethodGet:
		return s.serveCollection(req)
	case r.Method == http.MethodPost && (req.key.Namespace != "" || req.resource.has(clusterScoped)):
		return s.create(req)
	}
	return nil, apierrors.NewMethodNotSupported(req.resource.groupResource(), r.Method)
}

// route reads what follows the version in a path, and reports whether the server has such a path.
func (s *Server) route(version schema.GroupVersion, rest []string) (req request, ok bool) {
	if len(rest) > 2 && rest[0] == "namespaces" && rest[2] != "status" {
		req.key.Namespace, rest = rest[1], rest[2:]
	}
	if len(rest) > 1 {
		req.key.Name = rest[1]
	}
	r := s.find(func(r *resource) bool { return r.serves(version) && r.Resource == rest[0] })
	if r == nil || (r.has(clusterScoped) && req.key.Namespace != "") {
		return req, false
	}
	lacksNamespace := !r.has(clusterScoped) && req.key.Name != "" && req.key.Namespace == ""
	req.resource, req.version, req.toStatus = r, version, len(rest) == 3 && rest[2] == "status" && r.has(hasStatus)
	return req, !lacksNamespace && (len(rest) <= 2 || req.toStatus)
}

// discover lists the versions of a group, or the resources at one of them.
func (s *Server) discover(path []string) (any, error) {
	var group metav1.APIGroup
	var list metav1.APIResourceList
	for _, r := range s.resources {
		for _, version := range r.Versions {
			served := metav1.GroupVersionForDiscovery{GroupVersion: r.Group + "/" + version, Version: version}
			if slices.Equal(path, []string{r.Group}) && !slices.Contains(group.Versions, served) {
				group.Versions = append(group.Versions, served)
			}
			if slices.Equal(path, []string{r.Group, version}) {
				entry := metav1.APIResource{Name: r.Resource, Kind: r.Name, Namespaced: !r.has(clusterScoped)}
				list.APIResources = append(list.APIResources, entry)
				if r.has(hasStatus) {
					entry.Name += "/status"
					list.APIResources = append(list.APIResources, entry)
				}
			}
		}
	}
	switch {
	case len(group.Versions) > 0:
		return group, nil
	case len(list.APIResources) > 0:
		return list, nil
	}
	return nil, errNoSuchPath()
}

func (s *Server) serveObject(req request) (any, error) {
	old := req.resource.objects[req.key]
	switch {
	case req.isApply() && (old != nil || !req.toStatus):
		return s.applyPatch(req, old)
	case old == nil:
		return nil, apierrors.NewNotFound(req.resource.groupResource(), req.key.Name)
	case req.Method == http.MethodGet:
		return req.present(old), nil
	case req.Method == http.MethodDelete && !req.toStatus:
		return s.serveDelete(req, old)
	case req.Method == http.MethodPut:
		return s.update(req, old)
	case req.isPatch(types.MergePatchType):
		return s.patch(req, old)
	case req.Method == http.MethodPatch:
		return nil, apierrors.NewBadRequest("konglettest has only merge patch and server-side apply")
	}
	return nil, apierrors.NewMethodNotSupported(req.resource.groupResource(), req.Method)
}

// present returns an object at the version that was asked for, or its metadata alone.
func (req request) present(obj *object) map[string]any {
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
