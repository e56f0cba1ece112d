package kong

import (
	"embed"
	"io/fs"
)

// deltaPlugin is the plugin's name, and deltaPluginVersion that of the files here. On a Kong
// whose internals it does not know, it gives another. The version changes with plugin/api.lua's request.
const deltaPlugin, deltaPluginVersion = "konglet", "1.0.0"

//go:embed plugin/*.lua plugin/*.conf
var pluginFiles embed.FS

// PluginFiles returns the konglet plugin, with which Kong takes only what has changed
// instead of whole configs. A DataPlane uses it wherever Kong has it.
//
// The files belong in DIR/kong/plugins/konglet/. Kong loads them with the settings
// plugins=bundled,konglet and lua_package_path=DIR/?.lua;;
//
// Two more settings let Kong serve more of Gateway API:
// nginx_proxy_include=DIR/kong/plugins/konglet/locations.conf and untrusted_lua_sandbox_requires=ngx.ssl.
func PluginFiles() fs.FS {
	files, _ := fs.Sub(pluginFiles, "plugin") // It fails only for a bad name.
	return files
}

func (id identity) takesDeltas() bool { return id.pluginVersions[deltaPlugin] == deltaPluginVersion }
