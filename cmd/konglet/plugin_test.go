package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/konglet/konglet/kong"
)

func TestPluginIsWrittenOverWhatIsThere(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "not there yet")
	folder := filepath.Join(dir, "kong", "plugins", "konglet")
	for range 2 {
		code, stdout, stderr := runCommand(t, nil, "plugin", dir)
		settings := "plugins = bundled,konglet\nlua_package_path = " + dir + "/?.lua;;\n" +
			"nginx_proxy_include = " + dir + "/kong/plugins/konglet/locations.conf\nuntrusted_lua_sandbox_requires = ngx.ssl\n"
		if code != 0 || stderr != "" || stdout != settings {
			t.Fatalf("exit code %d, with %q and %q", code, stdout, stderr)
		}
		for _, name := range []string{"handler.lua", "schema.lua", "api.lua"} {
			want, err := fs.ReadFile(kong.PluginFiles(), name)
			must(t, err)
			got, err := os.ReadFile(filepath.Join(folder, name))
			if err != nil || string(got) != string(want) {
				t.Errorf("%s: error %v, and it holds %q", name, err, got)
			}
		}
		must(t, os.WriteFile(filepath.Join(folder, "api.lua"), []byte(strings.Repeat("old", 1e4)), 0o600))
	}
}

func TestPluginNeedsOneFolder(t *testing.T) {
	file := tempFile(t, "")
	for _, c := range []struct {
		args []string
		code int
		want string
	}{
		{nil, 2, "konglet plugin DIR"},
		{[]string{"a", "b"}, 2, "konglet plugin DIR"},
		{[]string{"--force"}, 2, "--force"},
		{[]string{"--help"}, 0, "lua_package_path"},
		{[]string{file}, 1, file},
		{[]string{file + "?"}, 2, "lua_package_path cannot name"},
		{[]string{file + ";"}, 2, "lua_package_path cannot name"},
	} {
		code, stdout, stderr := runCommand(t, nil, append([]string{"plugin"}, c.args...)...)
		if code != c.code || !strings.Contains(stdout+stderr, c.want) {
			t.Errorf("%q: exit code %d, with %q and %q", c.args, code, stdout, stderr)
		}
	}
}
