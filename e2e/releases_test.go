package e2e

import (
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/kong/kongtest"
)

// everyRelease is what both channels of every supported release serve by default.
const everyRelease = "gatewayclasses gateways httproutes grpcroutes referencegrants"

func TestEveryGatewayAPIRelease(t *testing.T) {
	t.Parallel()
	const allAlpha = "backendtlspolicies tcproutes tlsroutes udproutes"
	tests := []struct {
		release, channel string
		// stable kinds are used by default, and alpha ones behind the gate.
		stable, alpha string
		// features is the JSON type of an item of supportedFeatures, if it exists.
		features string
	}{
		{"v1.1.0", cluster.Standard, "", "", ""},
		{"v1.1.0", cluster.Experimental, "", allAlpha, "string"},
		{"v1.2.1", cluster.Standard, "", "", ""},
		{"v1.2.1", cluster.Experimental, "", allAlpha, "object"},
		{"v1.3.0", cluster.Standard, "", "", ""},
		{"v1.3.0", cluster.Experimental, "", allAlpha, "object"},
		{"v1.4.1", cluster.Standard, "backendtlspolicies", "", "object"},
		{"v1.4.1", cluster.Experimental, "backendtlspolicies", "tcproutes tlsroutes udproutes", "object"},
		{"v1.5.1", cluster.Standard, "backendtlspolicies listenersets tlsroutes", "", "object"},
		{"v1.5.1", cluster.Experimental, "backendtlspolicies listenersets tlsroutes", "tcproutes udproutes", "object"},
		{"v1.6.3", cluster.Standard, "listenersets " + allAlpha, "", "object"},
		{"v1.6.3", cluster.Experimental, "listenersets " + allAlpha, "", "object"},
	}
	for _, test := range tests {
		t.Run(test.release+"-"+test.channel, func(t *testing.T) {
			crds := cluster.GatewayCRDs(t, test.release, test.channel)
			s := newBareSite(t, crds...)
			objects := s.applyEveryKind(crds)

			inUse := strings.Fields(everyRelease + " " + test.stable)
			p := s.streamPod()
			if test.alpha != "" {
				s.await("only stable kinds are used by default", p.watchesOnly(inUse))
				p.terminate()
				inUse = append(inUse, strings.Fields(test.alpha)...)
				p = s.streamPod("--feature-gates=GatewayAlpha=true")
			}
			s.await("every kind is served", p.watchesOnly(inUse), p.servesAll(objects),
				s.status(kongClass, "Accepted=True", "SupportedVersion=True"), s.featuresAre(test.features))
			s.atRest(p)
		})
	}
}

func TestCRDsAreUpgradedUnderARunningSidecar(t *testing.T) {
	crds := cluster.GatewayCRDs(t, "v1.1.0", cluster.Experimental)
	s := newBareSite(t, crds...)
	objects := s.applyEveryKind(crds)
	p := s.streamPod("--feature-gates=GatewayAlpha=true")
	s.await("every kind is served", p.servesAll(objects), s.featuresAre("string"))
	s.atRest(p)

	unpushed := p.kong.noMorePushes()
	for _, release := range []string{"v1.2.1", "v1.4.1", "v1.6.3"} {
		s.InstallCRDs(t, cluster.GatewayCRDs(t, release, cluster.Experimental)...)
		s.await("the features take the shape of "+release, s.featuresAre("object"))
		s.hold(quietPeriod, "the config does not change", unpushed, p.Ready)
	}
	for _, crd := range cluster.GatewayCRDs(t, "v1.6.3", cluster.Experimental, "TLSRoute", "TCPRoute", "UDPRoute", "BackendTLSPolicy") {
		s.InstallCRDs(t, serving(crd, "v1"))
	}
	s.hold(quietPeriod, "retiring the alpha versions changes nothing", unpushed, p.Ready)

	for _, ref := range objects {
		if strings.Contains(ref, "Route ") {
			s.patch(ref, "spec: {parentRefs: [{name: edge, namespace: default}]}")
		}
	}
	s.await("edits still get their status", p.servesAll(objects))
	s.atRest(p)
}

// applyEveryKind applies the objects of every-kind.yaml whose kinds are among
// the CRDs, each at its stored version, and returns their references.
func (s *site) applyEveryKind(crds []cluster.CRD) (refs []string) {
	s.t.Helper()
	s.applyExample()
	manifests, err := os.ReadFile("testdata/every-kind.yaml")
	must(s.t, err)
	objects, err := cluster.Decode(string(manifests))
	must(s.t, err)
	stored := map[string]string{"Service": "v1"}
	for _, crd := range crds {
		for _, version := range crd.Spec.Versions {
			if version.Storage {
				stored[crd.Spec.Names.Kind] = crd.Spec.Group + "/" + version.Name
			}
		}
	}
	for _, object := range objects {
		if apiVersion, ok := stored[object.GetKind()]; ok {
			object.SetAPIVersion(apiVersion)
			must(s.t, s.ApplyObject(s.t.Context(), object))
			refs = append(refs, object.GetKind()+" default/"+object.GetName())
		}
	}
	return refs
}

// streamPod is a ready pod whose Kong has the ports of every-kind.yaml.
func (s *site) streamPod(flags ...string) *pod {
	p := s.newPod(append(flags, "--publish-status-address-udp="+publishAddress, "--publish-status-address="+publishAddress)...)
	p.kong = newStandIn(s.t, kongtest.Options{StreamListen: []string{"0.0.0.0:9000", "0.0.0.0:9001 udp", "0.0.0.0:9443 ssl"}})
	p.start().WaitReady()
	return p
}

func (p *pod) servesAll(refs []string) check {
	checks := []check{p.servesExample()}
	for _, ref := range refs {
		if strings.Contains(ref, "Route ") {
			checks = append(checks, p.kong.has("routes", ref))
		}
		if !strings.HasPrefix(ref, "Service ") {
			checks = append(checks, p.site.status(ref, "Accepted=True"))
		}
	}
	return all(checks...)
}

// watchesOnly wants the resources of Gateway API that the sidecar has watched.
func (p *pod) watchesOnly(resources []string) check {
	return func() error {
		watched := map[string]bool{}
		for _, r := range p.link.Requests(func(r cluster.Request) bool { return r.Verb == "watch" }) {
			if strings.HasPrefix(r.URL.Path, "/apis/gateway.networking.") {
				watched[path.Base(r.URL.Path)] = true
			}
		}
		return equal("the watches", slices.Sorted(maps.Keys(watched)), slices.Sorted(slices.Values(resources)))
	}
}

// featuresAre wants supportedFeatures in order, with items of that JSON type.
func (s *site) featuresAre(jsonType string) check {
	return func() error {
		class, err := cluster.Get[struct {
			Status struct{ SupportedFeatures []any }
		}](s.t, s.Cluster, "GatewayClass", "kong")
		if err != nil {
			return err
		}
		var names []string
		for _, feature := range class.Status.SupportedFeatures {
			if named, ok := feature.(map[string]any); ok != (jsonType == "object") {
				return fmt.Errorf("the feature %v is no %s", feature, jsonType)
			} else if ok {
				feature = named["name"]
			}
			names = append(names, fmt.Sprint(feature))
		}
		if !slices.IsSorted(names) || slices.Contains(names, "HTTPRoute") != (jsonType != "") {
			return fmt.Errorf("supportedFeatures are %v", names)
		}
		return nil
	}
}
