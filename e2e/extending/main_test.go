// Package extending runs hosts that have Extensions on a real API server and a real Kong.
package extending

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/e2e/edge"
)

func TestMain(m *testing.M) {
	edge.Isolate(func(t cluster.T) {
		cluster.FetchControlPlane(t)
		gatewayCRDs(t)
	})
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func gatewayCRDs(t cluster.T) []cluster.CRD {
	return cluster.GatewayCRDs(t, cluster.GatewayRelease, cluster.Standard, "GatewayClass", "Gateway", "HTTPRoute")
}

// hostCRDs are those of Quota and Allowlist, which the table tests use too.
func hostCRDs(t *testing.T) []cluster.CRD {
	text, err := os.ReadFile(filepath.Join(cluster.Root(t), "testdata", "extending", "crds.yaml"))
	must(t, err)
	return cluster.DecodeCRDs(t, string(text))
}

// startCluster returns one with Gateway API's CRDs, and starts a pod at 192.0.2.11.
func startCluster(t *testing.T) *cluster.Cluster {
	if !edge.Isolated() {
		t.Skip("it needs a real Kong")
	}
	pod := &edge.Pod{Name: "cart", Address: netip.MustParseAddr("192.0.2.11")}
	t.Cleanup(pod.Close)
	must(t, pod.EchoHTTP(8080, nil))
	c := cluster.Start(t, cluster.Options{})
	c.InstallCRDs(t, gatewayCRDs(t)...)
	return c
}

// answers checks what comes of a request: its status, and then the header X-From if it has one.
func answers(t *testing.T, to netip.Addr, request edge.Request, want string) func() error {
	return func() error {
		answer, err := edge.Send(t.Context(), to, request)
		if got := strings.TrimSpace(answer.Status + " " + strings.Join(answer.Header.Values("X-From"), ",")); err != nil || got != want {
			return errors.Join(fmt.Errorf("%s got %q, want %q", request.URL, got, want), err)
		}
		return nil
	}
}

// says checks that an object, or its last ancestor, has a current condition that starts as
// in "Programmed=False Invalid: the message".
func says(t *testing.T, c *cluster.Cluster, kind, key, want string) func() error {
	type object struct {
		Metadata struct {
			Generation int64 `json:"generation"`
		} `json:"metadata"`
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
			Ancestors  []struct {
				Conditions []metav1.Condition `json:"conditions"`
			} `json:"ancestors"`
		} `json:"status"`
	}
	return func() error {
		obj, err := cluster.Get[object](t, c, kind, key)
		if err != nil {
			return err
		}
		conditions := obj.Status.Conditions
		for _, ancestor := range obj.Status.Ancestors {
			conditions = ancestor.Conditions
		}
		if !slices.ContainsFunc(conditions, func(c metav1.Condition) bool {
			return c.ObservedGeneration == obj.Metadata.Generation && strings.HasPrefix(fmt.Sprintf("%s=%s %s: %s", c.Type, c.Status, c.Reason, c.Message), want)
		}) {
			return fmt.Errorf("%s %s, of generation %d, has %+v", kind, key, obj.Metadata.Generation, conditions)
		}
		return nil
	}
}
