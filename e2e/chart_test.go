package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"

	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/kong/kongtest"
)

func TestHelmChartsDefaultsStartCleanly(t *testing.T) {
	s := newExampleSite(t)
	roles, err := os.ReadFile("testdata/chart-rbac.yaml")
	must(t, err)
	s.ApplyRoles(t, "chart", "kong", string(roles))
	s.apply("chart-objects.yaml")
	s.patch("Service chart/kong-proxy", "status: {loadBalancer: {ingress: [{ip: "+publishAddress+"}]}}", "status")

	k := kongtest.New(t, kongtest.Options{TLS: true, Flavor: "traditional"})
	link, webhook := s.Proxy(t), newKeyPair(t, time.Hour)
	sidecar := cluster.StartSidecarEnv(t, link.Config(s.ServiceAccount(t, "chart", "kong")), []string{
		"POD_NAME=kong-0",
		"POD_NAMESPACE=chart",
		"CONTROLLER_ADMISSION_WEBHOOK_LISTEN=" + cluster.ReserveAddress(t),
		"CONTROLLER_ELECTION_ID=kong-ingress-controller-leader-kong",
		"CONTROLLER_INGRESS_CLASS=kong",
		"CONTROLLER_KONG_ADMIN_TLS_SKIP_VERIFY=true",
		"CONTROLLER_KONG_ADMIN_URL=" + k.URL,
		"CONTROLLER_PUBLISH_SERVICE=chart/kong-proxy",
		// The chart mounts these at the default paths.
		"CONTROLLER_ADMISSION_WEBHOOK_CERT=" + webhook.cert,
		"CONTROLLER_ADMISSION_WEBHOOK_KEY=" + webhook.key,
	})
	sidecar.WaitReady()
	s.await("both APIs are served, under the Lease",
		s.status(edgeGateway, "Programmed=True"),
		s.status(cartRoute, "Accepted=True"),
		s.addressed(edgeGateway, publishAddress),
		s.addressed("Ingress default/legacy", publishAddress),
		func() error {
			return mentions("Kong's config", string(k.Config()), "shop.example.com", "legacy.example.com", `"minute":5`)
		},
		func() error {
			_, err := cluster.Get[coordinationv1.Lease](t, s.Cluster, "Lease", "chart/kong-ingress-controller-leader-kong")
			return err
		})

	s.hold(quietPeriod, "nothing is amiss but the one kind that the chart does not grant", func() error {
		for _, request := range link.Forbidden() {
			if request.Resource != "listenersets" {
				return fmt.Errorf("the chart does not allow %v", request)
			}
		}
		for line := range strings.Lines(sidecar.Log()) {
			if !strings.Contains(line, "level=INFO") && !strings.Contains(line, "listenersets") {
				return fmt.Errorf("the log says: %s", line)
			}
		}
		return nil
	})
	if code := sidecar.Terminate(); code != 0 {
		t.Errorf("exit code %d", code)
	}
}

// No Kong is behind the Service, since the API server allows no loopback endpoint.
func TestAdminServiceIsWatchedUnderLeastPrivilege(t *testing.T) {
	s := newSite(t)
	flags := []string{"--kong-admin-svc=konglet/admin", "--watch-namespace=default"}
	link := s.Proxy(t)
	sidecar := cluster.StartSidecar(t, link.Config(s.LeastPrivilege(t, "konglet-discovery", flags...)), flags...)
	s.await("it watches, and says what it lacks", func() error {
		metrics, _ := sidecar.Metrics()
		return mentions("/metrics", metrics, `konglet_kind_state{kind="KongAdminService",state="running"} 1`)
	}, func() error {
		body, _ := sidecar.Probe("/readyz")
		return mentions("/readyz", body, "no Kong")
	})
	if forbidden := link.Forbidden(); len(forbidden) > 0 {
		t.Errorf("konglet rbac does not allow %v", forbidden)
	}
}
