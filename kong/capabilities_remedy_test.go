package kong

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/konglet/konglet"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestOnlyKongsUsersAreToldKongsRemedies(t *testing.T) {
	var objects []*unstructured.Unstructured
	text, readErr := os.ReadFile("testdata/remedies.yaml")
	plane, err := New(Config{ConfigFile: filepath.Join(t.TempDir(), "kong.json")})
	if err := cmp.Or(readErr, err, yaml.Unmarshal(text, &objects)); err != nil {
		t.Fatal(err)
	}
	said := func(plane konglet.DataPlane) (messages string) {
		translation, err := konglet.Translate(t.Context(), konglet.Config{DataPlane: plane}, objects)
		if err != nil {
			t.Fatal(err)
		}
		for _, finding := range translation.Findings {
			messages += finding.Message + "\n"
		}
		return messages
	}
	kongs, others := said(plane), said(nil)
	remedies := []string{
		`the filter "ExternalAuth" is not supported; remove it, or use a KongPlugin`,
		"an ExtensionRef filter must name a KongPlugin in the group configuration.konghq.com",
		"retry is not supported; give Kong the konglet plugin, and set nginx_proxy_include",
		"is not served without it; set untrusted_lua_sandbox_requires to ngx.ssl",
	}
	if slices.ContainsFunc(remedies, func(remedy string) bool { return !strings.Contains(kongs, remedy) }) {
		t.Errorf("Kong's users are told:\n%s", kongs)
	}
	if strings.Count(others, "not supported") < len(remedies) || strings.Contains(strings.ToLower(others), "kong") {
		t.Errorf("other users are told:\n%s", others)
	}
}
