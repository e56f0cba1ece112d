//go:build conformance

package conformance

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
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
	"github.com/konglet/konglet/e2e/proxymodel"
)

const (
	className = "konglet"

	// wantTests is how many tests are selected. Before changing
	// it, see whether a new test belongs in socketTests.
	wantTests = 94
	// Of GATEWAY-HTTP's extended features, at least wantExtended are claimed.
	wantExtended, allExtended = 20, 38
)

// socketTests dial a Gateway's address with no hook to answer them, so they never run.
func socketTests() []string {
	return strings.Fields(`
		TCPRouteMultipleRoutesAttachment TCPRouteParentRefAttachAll TCPRouteParentRefPortAndSectionName
		TCPRouteReferenceGrant TCPRouteWeightedRouting
		TLSRouteHostnameIntersection TLSRouteInvalidBackendRefNonexistent TLSRouteInvalidBackendRefUnknownKind
		TLSRouteMixedTerminationSameNamespace TLSRouteSimpleSameNamespace TLSRouteTerminateSimpleSameNamespace
		UDPRoute UDPRouteMultipleRoutesAttachment UDPRouteParentRefAttachAllListeners
		UDPRouteParentRefPortAndSectionName UDPRouteReferenceGrant UDPRouteWeightedRouting`)
}

func TestSuite(t *testing.T) {
	log.SetLogger(logr.Discard())
	api := cluster.Start(t, cluster.Options{})
	api.InstallCRDs(t, cluster.GatewayCRDs(t, cluster.GatewayRelease, cluster.Standard)...)
	options := client.Options{Scheme: runtime.NewScheme()}
	kinds := runtime.NewSchemeBuilder(scheme.AddToScheme, apiextensionsv1.AddToScheme, gatewayv1.Install)
	must(t, kinds.AddToScheme(options.Scheme))
	c, err := client.New(api.Config, options)
	must(t, err)

	w := startWorld(t, api, c)
	awaitClass(t, api)

	var mu sync.Mutex
	passed := sets.New[string]()
	s, err := suite.NewConformanceTestSuite(suite.ConformanceOptions{
		// With no features given, the suite reads them from the GatewayClass.
		ConfigurableOptions: suite.ConfigurableOptions{
			GatewayClassName: className, CleanupTestResources: true, SkipTests: socketTests(),
		},
		Client: c, ClientOptions: options, RestConfig: rest.CopyConfig(api.Config),
		ManifestFS:   []fs.FS{&official.Manifests},
		RoundTripper: hooks{w}, GRPCClient: hooks{w}, WebSocketDialer: hooks{w},
		Hook: func(t *testing.T, test suite.ConformanceTest, _ *suite.ConformanceTestSuite) {
			mu.Lock()
			defer mu.Unlock()
			if !t.Skipped() && !t.Failed() {
				passed.Insert(test.ShortName)
			}
		},
	})
	must(t, err)
	checkClaims(t, s.SupportedFeatures)
	// This kind is served and not claimed. One of its tests needs a server name
	// that differs from Host, which Kong cannot send; the others must pass.
	s.SupportedFeatures.Insert(features.SupportBackendTLSPolicy)
	s.SkipTests.Insert(tests.BackendTLSPolicyConflictResolution.ShortName)

	selected := sets.New[string]()
	for _, test := range tests.ConformanceTests {
		if s.SupportedFeatures.HasAll(test.Features...) && !s.SkipTests.Has(test.ShortName) {
			selected.Insert(test.ShortName)
		}
	}
	if len(selected) != wantTests {
		t.Fatalf("%d tests are selected, want %d: %v", len(selected), wantTests, sets.List(selected))
	}

	s.Setup(t, tests.ConformanceTests)
	t.Run("official", func(t *testing.T) { must(t, s.Run(t, tests.ConformanceTests)) })
	t.Run("every selected test passed", func(t *testing.T) {
		if !passed.Equal(selected) {
			t.Errorf("did not pass: %v", sets.List(selected.SymmetricDifference(passed)))
		}
	})
}

// awaitClass creates the GatewayClass and waits for its features.
func awaitClass(t *testing.T, api *cluster.Cluster) {
	api.Apply(t, fmt.Sprintf("{apiVersion: %s, kind: GatewayClass, metadata: {name: %s}, spec: {controllerName: %s}}",
		gatewayv1.GroupVersion, className, konglet.DefaultControllerName))
	cluster.Eventually(t, "the class lists its features", func() error {
		class, err := cluster.Get[gatewayv1.GatewayClass](t, api, "GatewayClass", className)
		if err == nil && len(class.Status.SupportedFeatures) == 0 {
			return errors.New("it has none")
		}
		return err
	})
}

// checkClaims makes sure that the claims select every core test of the five profiles.
func checkClaims(t *testing.T, claimed suite.FeaturesSet) {
	for _, profile := range []suite.ConformanceProfile{
		suite.GatewayHTTPConformanceProfile, suite.GatewayGRPCConformanceProfile, suite.GatewayTLSConformanceProfile,
		suite.GatewayTCPConformanceProfile, suite.GatewayUDPConformanceProfile,
	} {
		if missing := profile.CoreFeatures.Difference(claimed); len(missing) > 0 {
			t.Errorf("%s: core features are not claimed: %v", profile.Name, sets.List(missing))
		}
	}
	extended := suite.GatewayHTTPConformanceProfile.ExtendedFeatures
	got := len(extended.Intersection(claimed))
	t.Logf("%d of %d extended HTTP features are claimed", got, len(extended))
	if got < wantExtended || len(extended) != allExtended {
		t.Errorf("want at least %d of %d", wantExtended, allExtended)
	}
}

func TestSocketTestsAreAllListed(t *testing.T) {
	for _, name := range socketTests() {
		if !slices.ContainsFunc(tests.ConformanceTests, func(test suite.ConformanceTest) bool { return test.ShortName == name }) {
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
		if listed := slices.Contains(socketTests(), row[0]); listed != (row[1] == "socket") {
			t.Errorf("%s needs %s, and listed is %t", row[0], row[1], listed)
		}
	}
}

func startEngine(t *testing.T) *proxymodel.Engine {
	engine, err := proxymodel.Start()
	must(t, err)
	t.Cleanup(func() { must(t, engine.Close()) })
	return engine
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
