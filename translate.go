package konglet

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// A Translation is what a controller would make of some manifests.
type Translation struct {
	// Statuses has the apiVersion, kind, name, namespace and status of each object
	// that would get a status. Conditions have no transition time.
	Statuses []*unstructured.Unstructured
	// Findings has at most one item for each object.
	Findings []Finding
	// Err says why the data plane took no Snapshot.
	Err error
}

// A Finding is something that the author of an object should know.
type Finding struct {
	Object ObjectRef
	// Index is the object's place among those given.
	Index   int
	Message string
	// Refused means that the object is not served as written.
	Refused bool
}

// Translate does once, with no cluster, what a [Controller] would do in a cluster
// that held just these objects. It applies one Snapshot to the Config's DataPlane,
// if there is one, and does not use REST. It fails if the Config is invalid, or if
// ctx ends before the DataPlane has said what it can do.
//
// Objects may be as people write them: with defaults left out, at older API
// versions, and of unrelated kinds. Of two with one name, the later counts. They
// are not changed, and not checked against their CRDs' schemas. The results are
// in the order of the objects, and the Snapshot does not depend on that order.
func Translate(ctx context.Context, config Config, objects []*unstructured.Unstructured) (Translation, error) {
	if err := config.validate(); err != nil {
		return Translation{}, err
	}
	config = config.withDefaults()
	r := newResolver(&config)
	if config.DataPlane != nil {
		var watching sync.WaitGroup
		defer watching.Wait()
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		known := make(chan *Capabilities, 1)
		var once sync.Once
		watching.Go(func() {
			config.DataPlane.Watch(ctx, func(state ProxyState) {
				if state.Capabilities != nil {
					once.Do(func() { known <- state.Capabilities })
				}
			})
		})
		select {
		case capabilities := <-known:
			setFact(r, factCapabilities, capabilities)
		case <-ctx.Done():
			return Translation{}, ctx.Err()
		}
	}
	return translate(ctx, r, readManifests(&config, objects))
}

func translate(ctx context.Context, r *resolver, manifests []*manifest) (t Translation, _ error) {
	data := map[ObjectRef]*contents{}
	for _, m := range manifests {
		if m.object != nil {
			r.set(m.ref, m.object)
			data[m.ref] = m.contents
		}
	}
	err := r.fetchContents(ctx, func(_ context.Context, ref ObjectRef) (*contents, error) { return data[ref], nil })
	if err != nil {
		return t, err
	}
	var report Report
	plane := r.config.DataPlane
	if t.Err = r.held(); t.Err == nil && plane != nil {
		report, t.Err = plane.Apply(ctx, r.snapshot())
	}
	for _, m := range manifests {
		status, err := m.judge(r, outcome{accepted: plane != nil && t.Err == nil, refusal: report.Refused[m.ref]})
		if err != nil {
			return t, fmt.Errorf("the status of %s: %w", m.ref, err)
		}
		if status != nil {
			t.Statuses = append(t.Statuses, status)
		}
		if said := slices.Concat(m.faults, m.notes); len(said) > 0 {
			t.Findings = append(t.Findings, Finding{m.ref, m.index, strings.Join(said, "; "), len(m.faults) > 0})
		}
	}
	return t, nil
}

// judge adds the verdict on an object to its faults, and returns the status that
// it would get, if any.
func (m *manifest) judge(r *resolver, outcome outcome) (*unstructured.Unstructured, error) {
	if _, broken := m.object.(*undecodable); broken || m.object == nil {
		return nil, nil
	}
	seen := &view{Config: r.config, resolver: r}
	m.missParents(seen)
	m.missClass(seen)
	v := r.verdictOn(m.ref, outcome)
	if v == nil {
		return nil, nil
	}
	m.fault(v.faults...)
	m.fault(v.refusal)
	if v.status == nil {
		return nil, nil
	}
	merged, err := m.store.copyOf(m.object)
	if err != nil {
		return nil, err
	}
	before, _ := statusFields(merged) // It has been JSON, and so has what is merged in.
	v.mergeInto(merged, r.config, metav1.NewTime(time.Unix(0, 0)))
	after, _ := statusFields(merged)
	if reflect.DeepEqual(before, after) {
		return nil, nil
	}
	text, _ := json.Marshal(after)
	var status map[string]any
	if err := utiljson.Unmarshal(text, &status); err != nil {
		return nil, err
	}
	eachCondition(status, func(c map[string]any) {
		delete(c, "lastTransitionTime")
		// Some refusals, such as a listener's of a route, are told in status alone.
		// Programmed mostly repeats the others, so it is the last resort.
		if c["status"] == string(metav1.ConditionFalse) &&
			(c["type"] == conditionAccepted || c["type"] == conditionProgrammed && c["reason"] != reasonPending && len(m.faults) == 0) {
			m.fault(c["message"].(string))
		}
	})
	shown := &unstructured.Unstructured{Object: map[string]any{"apiVersion": m.apiVersion, "kind": m.ref.Kind, "status": status}}
	shown.SetNamespace(m.ref.Namespace)
	shown.SetName(m.ref.Name)
	return shown, nil
}

// eachCondition visits the conditions of a status, and those of its parts.
func eachCondition(status map[string]any, visit func(map[string]any)) {
	for _, list := range []string{"conditions", "listeners", "parents", "ancestors"} {
		for _, item := range objectsIn(status[list]) {
			if list == "conditions" {
				visit(item)
			} else {
				eachCondition(item, visit)
			}
		}
	}
}

// missParents speaks of the parents that are not among the manifests. A
// controller is silent about them, since they may turn out to be another's.
func (m *manifest) missParents(v *view) {
	var parents []ObjectRef
	switch obj := m.object.(type) {
	case *gatewayv1.Gateway:
		if v.mayServe(m.ref.key()) {
			parents = append(parents, ObjectRef{Kind: kindGatewayClass, Name: string(obj.Spec.GatewayClassName)})
		}
	case *gatewayv1.ListenerSet:
		if parent, ok := gatewayOfSet(obj); ok && v.mayServe(parent.key()) {
			parents = append(parents, parent)
		}
	default:
		for _, ref := range m.parentRefs {
			parent, _, _ := findParent(v, m.ref.Namespace, ref)
			if orElse(ref.Group, gatewayv1.GroupName) == gatewayv1.GroupName && (parent.Kind != kindGateway || v.mayServe(parent.key())) {
				parents = append(parents, parent)
			}
		}
	}
	served := slices.ContainsFunc(v.resolver.resultsOf(m.ref), func(res *result) bool { return !res.config.isEmpty() })
	for _, parent := range parents {
		if get[Object](v, parent) != nil {
			continue
		}
		if message := parent.String() + " is not among the manifests"; served {
			m.notes = append(m.notes, message)
		} else {
			m.fault(message)
		}
	}
}

// missClass speaks of an object that is passed over only because it names no class.
func (m *manifest) missClass(v *view) {
	classed := []string{kindIngress, kindTCPIngress, kindUDPIngress, kindKongConsumer, kindKongConsumerGroup, kindKongClusterPlugin}
	if slices.Contains(classed, m.ref.Kind) && classOf(m.object) == "" && !v.inClass(m.object) {
		m.fault(fmt.Sprintf("it names no class, and no IngressClass %s among the manifests is the default; annotate it with %s: %[1]s",
			v.IngressClass, annotationClass))
	}
}
