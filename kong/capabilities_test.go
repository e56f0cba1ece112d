package kong

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/konglet/konglet"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/gateway-api/pkg/features"
	"sigs.k8s.io/yaml"
)

func TestWhatKongCannotDoIsRefusedByName(t *testing.T) {
	var cases []struct {
		Kong, Want string
		konglet.Route
	}
	text, err := os.ReadFile("testdata/checks.yaml")
	if err = cmp.Or(err, yaml.UnmarshalStrict(text, &cases)); err != nil {
		t.Fatal(err)
	}
	for i, c := range cases {
		s := &konglet.Snapshot{Routes: []*konglet.Route{&c.Route}}
		fillIn(s)
		p, bare := profileOf(cmp.Or(c.Kong, "expressions")), c.Route
		bare.Rules = nil
		err := capabilities(p).CheckRule(&bare, &c.Rules[0])
		for _, m := range c.Rules[0].Matches {
			err = cmp.Or(err, capabilities(p).CheckMatch(&bare, &m))
		}
		if (err == nil) != (c.Want == "") || err != nil && !strings.Contains(err.Error(), c.Want) {
			t.Errorf("case %d: got error %v, want %q", i, err, c.Want)
		}
		// A Snapshot made for another Kong gets the same verdict.
		d, _ := newEncoder(p).encode(s, nil)
		if reason := d.refused[c.Source.ObjectRef]; (reason == "") != (c.Want == "") || !strings.Contains(reason, c.Want) {
			t.Errorf("case %d: the encoder refuses for %q, want %q", i, reason, c.Want)
		}
	}
}

func TestFeaturesFollowTheKong(t *testing.T) {
	known := features.SetsToNamesSet(features.AllFeatures)
	extended := features.SetsToNamesSet(features.GatewayExtendedFeatures, features.HTTPRouteExtendedFeatures,
		features.BackendTLSPolicyCoreFeatures, features.BackendTLSPolicyExtendedFeatures)
	// Gateway API v1.7 no longer has this name.
	known.Insert("HTTPRouteRetry")
	extended.Insert("HTTPRouteRetry")
	for _, c := range []struct {
		kong     string
		extended int
		lacks    []gatewayv1.FeatureName
	}{
		{"expressions", 29, []gatewayv1.FeatureName{"HTTPRouteRetry", "BackendTLSPolicy", "GatewayFrontendClientCertificateValidation"}},
		{"expressions deploy", 33, []gatewayv1.FeatureName{"BackendTLSPolicySANValidation"}},
		{"expressions deploy nolua", 15, []gatewayv1.FeatureName{"HTTPRouteRetry", "BackendTLSPolicy", "GatewayFrontendClientCertificateValidation"}},
		{"expressions 3.10", 26, []gatewayv1.FeatureName{"HTTPRouteRequestMirror"}},
		{"expressions 3.5", 26, []gatewayv1.FeatureName{"HTTPRouteParentRefPort", "GatewayHTTPSListenerDetectMisdirectedRequests"}},
		{"expressions 3.4", 25, []gatewayv1.FeatureName{"HTTPRouteQueryParamMatching", "TLSRoute"}},
		{"expressions nolua", 15, []gatewayv1.FeatureName{"HTTPRouteCORS", "HTTPRoutePathRedirect", "HTTPRouteRequestTimeout"}},
		{"expressions -request-termination", 29, []gatewayv1.FeatureName{"GRPCRoute"}},
		{"expressions nohttp2", 29, []gatewayv1.FeatureName{"GRPCRoute"}},
		{"traditional_compatible", 22, []gatewayv1.FeatureName{"GatewayHTTPListenerIsolation", "HTTPRouteMethodMatching"}},
		{"traditional_compatible deploy", 24, []gatewayv1.FeatureName{"GatewayFrontendClientCertificateValidation"}},
		{"traditional deploy", 2, []gatewayv1.FeatureName{"HTTPRoute", "GRPCRoute", "TLSRoute", "HTTPRouteRetry"}},
		{"traditional_compatible 3.6", 22, []gatewayv1.FeatureName{"TLSRoute"}},
	} {
		names := slices.DeleteFunc(capabilities(profileOf(c.kong)).Features, func(n gatewayv1.FeatureName) bool { return strings.HasPrefix(string(n), "konglet/") })
		if !slices.IsSorted(names) || slices.ContainsFunc(names, func(n gatewayv1.FeatureName) bool { return !known.Has(features.FeatureName(n)) }) {
			t.Errorf("%s: %v are not Gateway API's features in order", c.kong, names)
		}
		if slices.ContainsFunc(names, func(n gatewayv1.FeatureName) bool { return slices.Contains(c.lacks, n) }) {
			t.Errorf("%s: %v has some of %v", c.kong, names, c.lacks)
		}
		if got := slices.DeleteFunc(names, func(n gatewayv1.FeatureName) bool { return !extended.Has(features.FeatureName(n)) }); len(got) != c.extended {
			t.Errorf("%s: %d extended features, want %d: %v", c.kong, len(got), c.extended, got)
		}
	}
}

func TestPortsIncludeTheirAliases(t *testing.T) {
	p := profileOf("traditional 80:8000")
	if ports := capabilities(p).Ports; ports != nil {
		t.Errorf("unknown ports became %v", ports)
	}
	p.ports = []konglet.ProxyPort{{Protocol: "HTTP", Port: 8000}, {Protocol: "TCP", Port: 9000}}
	c := capabilities(p)
	if want := append(slices.Clone(p.ports), konglet.ProxyPort{Protocol: "HTTP", Port: 80}); !slices.Equal(c.Ports, want) {
		t.Errorf("got %v, want %v", c.Ports, want)
	}
	if !slices.Contains(c.Features, "TCPRoute") || slices.Contains(c.Features, "UDPRoute") {
		t.Errorf("a Kong with a TCP port and no UDP port claims %v", c.Features)
	}
}
