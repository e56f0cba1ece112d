//go:build conformance

package conformance

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	official "sigs.k8s.io/gateway-api/conformance"
	"sigs.k8s.io/gateway-api/conformance/tests"
	"sigs.k8s.io/gateway-api/conformance/utils/suite"
	"sigs.k8s.io/gateway-api/pkg/features"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/e2e/edge"
	"github.com/konglet/konglet/kong"
)

const className = "konglet"

func TestMain(m *testing.M) {
	edge.Isolate(func(t cluster.T) {
		cluster.FetchControlPlane(t)
		cluster.GatewayCRDs(t, cluster.GatewayRelease, cluster.Standard)
		cluster.GatewayCRDs(t, cluster.GatewayRelease, cluster.Experimental)
	})
	log.SetLogger(logr.Discard())
	m.Run()
	fmt.Print(summary)
}

// summary has the suite's results. It is printed last, where it is seen.
var summary string

func profiles() []suite.ConformanceProfile {
	return []suite.ConformanceProfile{
		suite.GatewayHTTPConformanceProfile, suite.GatewayGRPCConformanceProfile, suite.GatewayTLSConformanceProfile,
		suite.GatewayTCPConformanceProfile, suite.GatewayUDPConformanceProfile,
	}
}

// streamTests dial a Gateway's TLS, TCP or UDP port, which the model does not have.
func streamTests() []string {
	return strings.Fields(`
		TCPRouteMultipleRoutesAttachment TCPRouteParentRefAttachAll TCPRouteParentRefPortAndSectionName
		TCPRouteReferenceGrant TCPRouteWeightedRouting
		TLSRouteHostnameIntersection TLSRouteInvalidBackendRefNonexistent TLSRouteInvalidBackendRefUnknownKind
		TLSRouteMixedTerminationSameNamespace TLSRouteSimpleSameNamespace TLSRouteTerminateSimpleSameNamespace
		UDPRoute UDPRouteMultipleRoutesAttachment UDPRouteParentRefAttachAllListeners
		UDPRouteParentRefPortAndSectionName UDPRouteReferenceGrant UDPRouteWeightedRouting`)
}

// unmodelledTests need timers, HTTP/2 to a backend or from the client, or a phase that the model lacks.
func unmodelledTests() []string {
	return strings.Fields(`
		HTTPRouteRequestMirror HTTPRouteRequestMultipleMirrors HTTPRouteRequestPercentageMirror
		HTTPRouteBackendProtocolH2C HTTPRouteHTTPSListenerDetectMisdirectedRequests HTTPRouteTimeoutRequest`)
}

func TestSuite(t *testing.T) {
	for _, router := range routers() {
		t.Run(router.name(), func(t *testing.T) {
			if (router.flavor != kong.Expressions || router.deploy) && !edge.Isolated() {
				t.Skip("the model has only the expressions router, with default settings")
			}
			r := startRun(t, router)
			claimed, unclaimed := selectedBy(r.suite.SupportedFeatures), unclaimedTests(t, router)
			if len(claimed) != router.claimed || len(unclaimed) != router.unclaimed {
				t.Fatalf("want %d claimed tests and %d others, got %d and %d:\n%v\n%v",
					router.claimed, router.unclaimed, len(claimed), len(unclaimed), namesOf(claimed), namesOf(unclaimed))
			}
			r.suite.Setup(t, claimed)
			passed, skipped := r.mustPass(t, "claimed", tests.ConformanceTests, claimed)
			if !edge.Isolated() {
				summary += fmt.Sprintf("Suite: no real Kong ran. %d tests passed on the model, with the expressions router.\n"+
					"%d more, the other routers and settings, and the report needed a real Kong.\n", passed, skipped+len(unclaimed))
				return
			}
			report := r.writeReport(t) // before the tests that it should not count
			r.suite.SupportedFeatures = servedFeatures(t, router)
			extra, _ := r.mustPass(t, "unclaimed", unclaimed, unclaimed)
			summary += fmt.Sprintf("Suite: Kong %s with %s passed %d of the %d tests that its claims select, and %d of %d more.\n%s\n",
				r.kongVersion, router.name(), passed, len(claimed), extra, len(unclaimed), report)
		})
	}
}

// servedFeatures adds to a router's claims what is served and not claimed:
// BackendTLSPolicy, and HTTPRoute, GRPCRoute and TLSRoute on the traditional router.
func servedFeatures(t *testing.T, on router) suite.FeaturesSet {
	return claimsOf(t, on).Union(claimsOf(t, router{flavor: kong.TraditionalCompatible})).Insert(features.SupportBackendTLSPolicy)
}

// unclaimedTests returns the tests of those features, less the ones that are the
// reason for not claiming them.
func unclaimedTests(t *testing.T, on router) []suite.ConformanceTest {
	// This one needs a server name that differs from Host, which Kong sends only with the settings of deploy/.
	leftOut := append(namesOf(selectedBy(claimsOf(t, on))), tests.BackendTLSPolicyConflictResolution.ShortName)
	if on.flavor == kong.Traditional {
		// These pass or fail by the order of a hash table, which changes with each start.
		leftOut = append(leftOut, tests.HTTPRouteHeaderMatching.ShortName, tests.GRPCRouteHeaderMatching.ShortName)
		// This one needs wildcard server names.
		leftOut = append(leftOut, tests.TLSRouteHostnameIntersection.ShortName)
	}
	return slices.DeleteFunc(selectedBy(servedFeatures(t, on)), func(test suite.ConformanceTest) bool {
		return slices.Contains(leftOut, test.ShortName)
	})
}

// A run is the suite on one router, in a cluster of its own.
type run struct {
	*world
	suite *suite.ConformanceTestSuite

	mu              sync.Mutex // guards what follows
	passed, skipped sets.Set[string]
}

func startRun(t *testing.T, on router) *run {
	api := cluster.Start(t, cluster.Options{})
	api.InstallCRDs(t, cluster.GatewayCRDs(t, cluster.GatewayRelease, on.channel())...)
	clientOptions := client.Options{Scheme: runtime.NewScheme()}
	kinds := runtime.NewSchemeBuilder(scheme.AddToScheme, apiextensionsv1.AddToScheme, gatewayv1.Install)
	must(t, kinds.AddToScheme(clientOptions.Scheme))
	c, err := client.New(api.Config, clientOptions)
	must(t, err)

	r := &run{world: startWorld(t, api, c, on), passed: sets.New[string](), skipped: sets.New[string]()}
	claims := awaitClass(t, api)
	options := suite.ConformanceOptions{
		// With no features given, the suite reads them from the GatewayClass.
		ConfigurableOptions: suite.ConfigurableOptions{
			GatewayClassName: className, CleanupTestResources: true,
			// A real Kong takes seconds of CPU to start, and a test's timeout should not have
			// to cover the Gateways of a dozen others.
			DisableParallelTests: edge.Isolated(),
			Mode:                 fmt.Sprintf("kong-%s-%s", r.kongVersion, on.name()), Implementation: implementation(t),
		},
		Client: c, ClientOptions: clientOptions, RestConfig: rest.CopyConfig(api.Config),
		ManifestFS: []fs.FS{&official.Manifests}, Hook: r.record,
	}
	options.RestConfig.Wrap(func(next http.RoundTripper) http.RoundTripper { return kubelet{r.world, next} })
	for _, profile := range profiles() {
		// The suite would test a profile's core whether or not it is claimed.
		if claims.IsSuperset(profile.CoreFeatures) {
			options.ConformanceProfiles = append(options.ConformanceProfiles, profile.Name)
		}
	}
	if !edge.Isolated() {
		options.RoundTripper, options.GRPCClient, options.WebSocketDialer = inMemory{}, inMemory{}, inMemory{}
		options.SkipTests = append(streamTests(), unmodelledTests()...)
	}
	r.suite, err = suite.NewConformanceTestSuite(options)
	must(t, err)
	return r
}

func (r *run) record(t *testing.T, test suite.ConformanceTest, _ *suite.ConformanceTestSuite) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.suite.SkipTests.Has(test.ShortName) {
		r.skipped.Insert(test.ShortName)
	} else if !t.Skipped() && !t.Failed() {
		r.passed.Insert(test.ShortName)
	}
}

// mustPass offers some tests to the suite, and counts how the wanted ones fared.
func (r *run) mustPass(t *testing.T, name string, offered, wanted []suite.ConformanceTest) (passed, skipped int) {
	t.Run(name, func(t *testing.T) { must(t, r.suite.Run(t, offered)) })
	names := sets.New(namesOf(wanted)...)
	// As a subtest of its own, this check is left out when -run picks single tests.
	t.Run(name+" tests all ran and passed", func(t *testing.T) {
		if missing := names.Difference(r.passed).Difference(r.skipped); len(missing) > 0 {
			t.Errorf("did not pass: %v", sets.List(missing))
		}
	})
	return len(names.Intersection(r.passed)), len(names.Intersection(r.skipped))
}

// awaitClass creates the GatewayClass and returns the features that it gets.
func awaitClass(t *testing.T, api *cluster.Cluster) suite.FeaturesSet {
	api.Apply(t, fmt.Sprintf("{apiVersion: %s, kind: GatewayClass, metadata: {name: %s}, spec: {controllerName: %s}}",
		gatewayv1.GroupVersion, className, konglet.DefaultControllerName))
	claims := suite.FeaturesSet{}
	cluster.Eventually(t, "the class lists its features", func() error {
		class, err := cluster.Get[gatewayv1.GatewayClass](t, api, "GatewayClass", className)
		if err != nil || len(class.Status.SupportedFeatures) == 0 {
			return errors.Join(errors.New("it has none"), err)
		}
		for _, feature := range class.Status.SupportedFeatures {
			claims.Insert(features.FeatureName(feature.Name))
		}
		return nil
	})
	return claims
}

func selectedBy(claims suite.FeaturesSet) []suite.ConformanceTest {
	return slices.DeleteFunc(slices.Clone(tests.ConformanceTests), func(test suite.ConformanceTest) bool {
		return !claims.HasAll(test.Features...)
	})
}

func namesOf(list []suite.ConformanceTest) (names []string) {
	for _, test := range list {
		names = append(names, test.ShortName)
	}
	return names
}

func TestStreamTestsAreAllListed(t *testing.T) {
	for _, name := range append(streamTests(), unmodelledTests()...) {
		if !slices.Contains(namesOf(tests.ConformanceTests), name) {
			t.Errorf("the suite has no test %s", name)
		}
	}
	dir := os.Getenv("SHARED_DIR")
	if dir == "" {
		return
	}
	content, err := os.ReadFile(filepath.Join(dir, "conformance-tests.tsv"))
	must(t, err)
	reader := csv.NewReader(strings.NewReader(string(content)))
	reader.Comma = '\t'
	rows, err := reader.ReadAll()
	must(t, err)
	for _, row := range rows {
		if listed := slices.Contains(streamTests(), row[0]); listed != (row[1] == "socket") {
			t.Errorf("%s needs %s, and listed is %t", row[0], row[1], listed)
		}
	}
}
