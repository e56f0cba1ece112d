package konglettest

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"

	"github.com/konglet/konglet"
	goyaml "go.yaml.in/yaml/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// Apply creates or changes the objects in some YAML or JSON documents, with --- between
// them. The default namespace is "default". As with kubectl apply, a field goes if the
// last Apply of the object had it and this one does not, and what others wrote stays.
//
// Unlike kubectl, it writes a status if one is given, looks up the uid of an owner
// reference that has none, and stores objects that a real server would refuse.
func (s *Server) Apply(manifests string) error { return s.withEach(manifests, s.apply) }

// withEach calls write, under the lock, for each object in some documents until it fails.
func (s *Server) withEach(manifests string, write func(*object) error) error {
	objects, err := readObjects(manifests)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.collect()
	for _, obj := range objects {
		if err := write(obj); err != nil {
			return fmt.Errorf("%s %s: %w", obj.GetKind(), obj.GetName(), err)
		}
	}
	return nil
}

// readObjects reads documents, each of which is an object or a list of them.
func readObjects(manifests string) (objects []*object, _ error) {
	if err := checkSyntax(manifests); err != nil {
		return nil, err
	}
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests))
	for {
		var document runtime.RawExtension
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		if len(document.Raw) == 0 {
			continue
		}
		if document.Raw[0] != '[' {
			document.Raw = fmt.Appendf(nil, "[%s]", document.Raw)
		}
		var items []map[string]any
		if err := utiljson.Unmarshal(document.Raw, &items); err != nil {
			return nil, fmt.Errorf("a document is neither an object nor a list of them: %w", err)
		}
		for _, fields := range items {
			objects = append(objects, &object{Object: fields})
		}
	}
}

// checkSyntax refuses what Kubernetes' decoder would pass over in silence: a second
// object in one document, whether it follows the first or repeats its keys.
func checkSyntax(manifests string) error {
	decoder := goyaml.NewDecoder(strings.NewReader(manifests))
	for {
		if err := decoder.Decode(new(uniqueKeys)); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// uniqueKeys decodes a document only to refuse a repeated key. The decoder's strict mode
// would also refuse a key that overrides one merged in with <<.
type uniqueKeys struct{}

func (*uniqueKeys) UnmarshalYAML(decode func(any) error) error {
	// Within a MapSlice, every map keeps its repeats and leaves out what is merged in.
	var list []goyaml.MapSlice
	if decode(&list) != nil {
		list = make([]goyaml.MapSlice, 1)
		if err := decode(&list[0]); err != nil {
			return fmt.Errorf("a document is neither an object nor a list of them: %w", err)
		}
	}
	var errs []error
	for _, item := range list {
		errs = append(errs, repeatedKeys("", item)...)
	}
	return errors.Join(errs...)
}

func repeatedKeys(path string, value any) (errs []error) {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			errs = append(errs, repeatedKeys(fmt.Sprintf("%s[%d]", path, i), item)...)
		}
	case goyaml.MapSlice:
		seen := map[string]bool{}
		for _, item := range value {
			key := fmt.Sprint(item.Key)
			if seen[key] {
				errs = append(errs, fmt.Errorf("key %q already set at %s.%s", key, path, key))
			}
			seen[key] = true
			errs = append(errs, repeatedKeys(path+"."+key, item.Value)...)
		}
	}
	return errs
}

func (s *Server) apply(given *object) error {
	r := s.resourceOf(given.GroupVersionKind().GroupKind())
	switch {
	case given.GetKind() == "" || given.GetAPIVersion() == "":
		return errors.New("apiVersion and kind are required")
	case r == nil || !r.serves(given.GroupVersionKind().GroupVersion()):
		return fmt.Errorf("the kind is not served at %s; apply its CRD first", given.GetAPIVersion())
	case given.GetName() == "":
		return errors.New("metadata.name is required")
	}
	given.SetNamespace(r.namespaceFor(given.GetNamespace()))
	if r.is("", "Secret") {
		encodeStringData(given)
	}
	if err := s.findOwners(given); err != nil {
		return err
	}
	key, obj := keyOf(given), given
	if old := r.objects[key]; old != nil {
		var last map[string]any
		if r.lastApplied[key] != nil {
			last = r.lastApplied[key].Object
		}
		obj = &object{Object: mergePatch(without(old.Object, last), given.Object)}
		copyField(obj.Object, old.Object, "status")
		if given.Object["status"] != nil {
			copyField(obj.Object, given.Object, "status")
		}
	} else if s.isTerminating(r) {
		return errors.New("its CRD is being deleted")
	}
	if err := s.putAsTest(r, obj); err != nil {
		return err
	}
	if r.objects[key] != nil {
		r.lastApplied[key] = given
	}
	return nil
}

// putAsTest stores a copy of an object that the test wrote, even if it does not decode.
func (s *Server) putAsTest(r *resource, obj *object) error {
	obj = obj.DeepCopy()
	_, _ = r.normalize(obj)
	r.trackUpdate(r.objects[keyOf(obj)], obj, manager{name: "konglettest", operation: metav1.ManagedFieldsOperationUpdate})
	return s.put(r, obj)
}

// without returns live less the fields that last has. A map goes only if that empties it.
func without(live, last map[string]any) map[string]any {
	kept := maps.Clone(live)
	for name := range last {
		delete(kept, name)
		inLive, _ := live[name].(map[string]any)
		inLast, isMap := last[name].(map[string]any)
		if inner := without(inLive, inLast); isMap && len(inner) > 0 {
			kept[name] = inner
		}
	}
	return kept
}

// findOwners fills in the uid of each owner reference that lacks one, since a manifest cannot know it.
func (s *Server) findOwners(obj *object) error {
	owners := obj.GetOwnerReferences()
	for i, ref := range owners {
		if ref.UID != "" {
			continue
		}
		var owner *object
		if r := s.resourceOf(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()); r != nil {
			owner = r.objects[konglet.Key{Namespace: r.namespaceFor(obj.GetNamespace()), Name: ref.Name}]
		}
		if owner == nil {
			return fmt.Errorf("there is no %s %s of %q to be its owner", ref.Kind, ref.Name, ref.APIVersion)
		}
		owners[i].UID = owner.GetUID()
		obj.SetOwnerReferences(owners)
	}
	return nil
}
