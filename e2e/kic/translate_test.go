package kic

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/kong/kongtest"
)

func TestTranslatePrintsWhatTheSidecarPushes(t *testing.T) {
	c := shared.Get(t)
	for _, name := range []string{"gateway", "ingress"} {
		c.ApplyFile(t, filepath.Join(cluster.Root(t), "cmd/konglet/testdata/translate", name+".in.yaml"))
	}
	for _, flavor := range []string{"traditional", "traditional_compatible", "expressions"} {
		t.Run(flavor, func(t *testing.T) {
			kong := kongtest.New(t, kongtest.Options{Flavor: flavor})
			flags := []string{"--kong-admin-url=" + kong.URL, "--kong-router-flavor=" + flavor, "--ingress-class=edge", "--feature-gates=RewriteURIs=true"}
			cluster.StartSidecar(t, c.Config, flags...).WaitReady()
			waitForTranslation(t, kong, listAll(t, c), flags)
			if routes, keys := kong.Entities("routes"), kong.Entities("keyauth_credentials"); len(routes) != 3 || len(keys) != 1 {
				t.Errorf("Kong has %d routes and %d keys", len(routes), len(keys))
			}
		})
	}
}

func listAll(t *testing.T, c *cluster.Cluster) (all []unstructured.Unstructured) {
	for kind := range strings.FieldsSeq(`Service EndpointSlice Secret GatewayClass Gateway ReferenceGrant HTTPRoute GRPCRoute TCPRoute UDPRoute
		Ingress TCPIngress UDPIngress KongPlugin KongConsumer KongConsumerGroup KongUpstreamPolicy KongServiceFacade`) {
		objects, err := cluster.List[unstructured.Unstructured](t, c, kind)
		must(t, err)
		all = append(all, objects...)
	}
	return all
}

// waitForTranslation waits until Kong has the very bytes that konglet translate prints.
func waitForTranslation(t *testing.T, kong *kongtest.Server, objects []unstructured.Unstructured, flags []string) {
	t.Helper()
	list := unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "v1", "kind": "List"}, Items: objects}
	text, err := list.MarshalJSON()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), cluster.Binary(t), append([]string{"translate", "-f", "-"}, flags...)...)
	cmd.Stdin = bytes.NewReader(text)
	printed, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != 1 { // Something may be refused.
		must(t, err)
	}
	cluster.Eventually(t, "Kong has what translate prints", func() error {
		if live := kong.Config(); !bytes.Equal(live, printed) {
			return fmt.Errorf("it has\n%s\nand not\n%s", live, printed)
		}
		return nil
	})
}
