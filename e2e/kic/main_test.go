// Package kic tests what a user of Kong Ingress Controller relies on, with the
// built sidecar, a real API server and the stand-in for Kong.
package kic

import (
	"os"
	"path/filepath"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/konglet/konglet/e2e/cluster"
)

// shared has Kong's real CRDs if SHARED_DIR is set, and else the minimal ones.
var shared = cluster.Shared{Setup: func(t cluster.T, c *cluster.Cluster) {
	dir := "../testdata/crds"
	if path := os.Getenv("SHARED_DIR"); path != "" {
		dir = filepath.Join(path, "kong", "crds")
	}
	gateway := cluster.GatewayCRDs(t, cluster.GatewayRelease, cluster.Experimental,
		"GatewayClass", "Gateway", "ReferenceGrant", "HTTPRoute", "GRPCRoute", "TCPRoute", "UDPRoute")
	c.InstallCRDs(t, append(cluster.ReadCRDs(t, dir), gateway...)...)
}}

func TestMain(m *testing.M) {
	code := m.Run()
	shared.Stop()
	os.Exit(code)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readYAML[T any](t *testing.T, path string) (value T) {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	must(t, yaml.UnmarshalStrict(text, &value))
	return value
}
