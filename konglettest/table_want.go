package konglettest

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/konglet/konglet"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// checkObjects holds the stored objects to a step's Want.
func (s *Server) checkObjects(want string) error {
	if want == "" {
		return nil
	}
	partials, err := readObjects(want)
	if err != nil {
		return fmt.Errorf("want: %w", err)
	}
	if len(partials) == 0 {
		return errors.New("want: it has no objects")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var errs []error
	for _, partial := range partials {
		errs = append(errs, s.checkObject(partial))
	}
	return errors.Join(errs...)
}

func (s *Server) checkObject(partial *object) error {
	ref := refOf(partial)
	found, err := s.locateLike(partial)
	if err != nil {
		return fmt.Errorf("want %s: %w%s", ref, err, s.describeKind(ref.Kind))
	}
	if err := found.resource.checkFields(partial); err != nil {
		return fmt.Errorf("want %s: %w", ref, err)
	}
	if found.resource.is("", "Secret") {
		encodeStringData(partial)
	}
	stored := found.DeepCopy()
	stored.SetAPIVersion(partial.GetAPIVersion())
	stored.SetManagedFields(nil)
	return mismatch(refOf(stored).String(), stored.Object, partial.Object)
}

// describeKind names the objects of a kind that is served, as the end of a sentence.
func (s *Server) describeKind(kind string) string {
	if len(s.named(kind)) == 0 {
		return ""
	}
	return fmt.Sprintf("; of that kind there are %q", s.namesOf(kind))
}

func (s *Server) namesOf(kind string) (refs []string) {
	for _, r := range s.named(kind) {
		for _, obj := range r.sorted() {
			refs = append(refs, refOf(obj).String())
		}
	}
	return refs
}

// checkAbsent holds the stored objects to a step's WantAbsent.
func (s *Server) checkAbsent(names []string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var errs []error
	for _, name := range names {
		if err := s.checkOneAbsent(parseRef(name)); err != nil {
			errs = append(errs, fmt.Errorf("want no %s: %w", name, err))
		}
	}
	return errors.Join(errs...)
}

// checkOneAbsent also refuses a kind or a name that the row has never seen, since a
// misspelt one would always be absent.
func (s *Server) checkOneAbsent(ref konglet.ObjectRef) error {
	resources := s.named(ref.Kind)
	wasServed := false
	for kind := range s.definitions {
		wasServed = wasServed || names(ref.Kind, kind)
	}
	switch {
	case len(resources) == 0 && !wasServed:
		return fmt.Errorf("the kind %s has never been served", ref.Kind)
	case ref.Name == "" && len(s.namesOf(ref.Kind)) > 0:
		return fmt.Errorf("there are %q", s.namesOf(ref.Kind))
	case ref.Name == "":
		return nil
	}
	for _, r := range resources {
		obj := r.objects[konglet.Key{Namespace: r.namespaceFor(ref.Namespace), Name: ref.Name}]
		if obj != nil && obj.GetDeletionTimestamp() != nil {
			return fmt.Errorf("it is being deleted, and waits for the finalizers %q", obj.GetFinalizers())
		} else if obj != nil {
			return errors.New("it exists")
		}
	}
	inDefault := ref.Namespace == "" && s.everStored[konglet.Key{Namespace: "default", Name: ref.Name}]
	if !inDefault && !s.everStored[konglet.Key{Namespace: ref.Namespace, Name: ref.Name}] {
		return errors.New("no object of any kind has had that namespace and name, so it may be misspelt; a kind alone wants none of that kind")
	}
	return nil
}

// checkEvents holds the Events that were written after a resource version to a step's WantEvents.
func (s *Server) checkEvents(want []string, since int) error {
	if want == nil {
		return nil
	}
	var got []string
	for _, obj := range s.List("Event.core") {
		var event corev1.Event
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &event); err != nil {
			return err
		}
		if version, _ := strconv.Atoi(event.ResourceVersion); version > since {
			about := konglet.ObjectRef{Kind: event.InvolvedObject.Kind, Namespace: event.InvolvedObject.Namespace, Name: event.InvolvedObject.Name}
			got = append(got, fmt.Sprintf("%s %s %s: %s", about, event.Type, event.Reason, event.Message))
		}
	}
	slices.Sort(got)
	// The longest go first, so that one with no message does not take another's Event.
	want = slices.SortedStableFunc(slices.Values(want), func(a, b string) int { return len(b) - len(a) })
	var lines []string
	for _, text := range want {
		prefix := text
		if !strings.Contains(text, ": ") {
			prefix += ": "
		}
		if i := slices.IndexFunc(got, func(line string) bool { return strings.HasPrefix(line, prefix) }); i >= 0 {
			got = slices.Delete(got, i, i+1)
		} else {
			lines = append(lines, "missing:    "+text)
		}
	}
	for _, line := range got {
		lines = append(lines, "not wanted: "+line)
	}
	if len(lines) > 0 {
		return errors.New("the Events differ:\n" + indent(strings.Join(lines, "\n")))
	}
	return nil
}

// checkSnapshot holds a Snapshot, which may be nil, to a step's WantSnapshot.
func checkSnapshot(want string, snapshot *konglet.Snapshot) error {
	if want == "" {
		return nil
	}
	partials, err := readObjects(want)
	switch {
	case err != nil:
		return fmt.Errorf("wantSnapshot: %w", err)
	case len(partials) != 1 || len(partials[0].Object) == 0:
		return errors.New("wantSnapshot: it must be one map, with some field of a Snapshot")
	case snapshot == nil:
		return errors.New("wantSnapshot: no Snapshot has been accepted; the first config is held back, or there is none with HostLoopsOnly")
	}
	got, err := plain(snapshot)
	if err != nil {
		return err
	}
	return mismatch("the Snapshot", got, partials[0].Object)
}
