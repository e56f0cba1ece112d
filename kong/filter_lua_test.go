package kong

import (
	"encoding/json"
	"fmt"
	"testing"
)

func TestPoolsAreSeparatedOnlyWhereThatIsKnownToBeSafe(t *testing.T) {
	const bundled = `"post-function": {"priority": -1000}, "acl": {"priority": 950}`
	for _, c := range []struct {
		name, version, plugins, lua string
		want                        bool
	}{
		{"the oldest Kong", "3.4.2", bundled, "sandbox", true},
		{"the newest with the fault", "3.9.3", bundled, "sandbox", true},
		{"a later one", "3.10.0", bundled, "sandbox", false},
		{"Enterprise", "3.9.1.0", bundled, "sandbox", false},
		{"no Lua", "3.9.3", bundled, "off", false},
		{"no post-function", "3.9.3", `"acl": {"priority": 950}`, "sandbox", false},
		{"a plugin that runs later", "3.9.3", bundled + `, "own": {"priority": -1000.5}`, "sandbox", false},
	} {
		var d description
		root := fmt.Sprintf(`{"version": %q, "plugins": {"available_on_server": {%s}},
			"configuration": {"database": "off", "router_flavor": "expressions", "untrusted_lua": %q}}`, c.version, c.plugins, c.lua)
		if err := json.Unmarshal([]byte(root), &d); err != nil {
			t.Fatal(err)
		}
		if id, err := d.identity(); err != nil || id.profile.canSeparatePools() != c.want {
			t.Errorf("%s: want %t, got the opposite or an error: %v", c.name, c.want, err)
		}
	}
	if p, err := (Config{RouterFlavor: Expressions}).offlineProfile(); err != nil || p.canSeparatePools() {
		t.Errorf("a file for a Kong that nobody has asked gets the snippet, or an error: %v", err)
	}
}
