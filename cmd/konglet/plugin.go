package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/konglet/konglet/kong"
	"github.com/spf13/pflag"
)

const pluginSettings = `plugins = bundled,konglet
lua_package_path = %[1]s/?.lua;;
nginx_proxy_include = %[1]s/kong/plugins/konglet/locations.conf
untrusted_lua_sandbox_requires = ngx.ssl
`

const pluginUsage = `Usage: konglet plugin DIR

Writes the konglet plugin to DIR/kong/plugins/konglet/. With it, Kong takes only
what has changed instead of whole configs. It prints the settings that load it:

  plugins = bundled,konglet
  lua_package_path = DIR/?.lua;;

and two optional ones, which let Kong serve more of Gateway API:

  nginx_proxy_include = DIR/kong/plugins/konglet/locations.conf
  untrusted_lua_sandbox_requires = ngx.ssl
`

// writePlugin replaces the files that are there, since an init container may run twice.
// Kong may run as another user, so all may read them unless the umask says otherwise.
func writePlugin(p process) error {
	flags := pflag.NewFlagSet("plugin", pflag.ContinueOnError)
	flags.Usage = func() { fmt.Fprint(p.stdout, pluginUsage) }
	if err := flags.Parse(p.args); errors.Is(err, pflag.ErrHelp) {
		return err
	} else if err != nil {
		return usageError{err}
	}
	if flags.NArg() != 1 || flags.Arg(0) == "" {
		return usageError{errors.New("give one folder, as in: konglet plugin DIR")}
	}
	root, err := filepath.Abs(flags.Arg(0))
	if err != nil {
		return err
	}
	if strings.ContainsAny(root, "?;") {
		return usageError{fmt.Errorf("the folder %q has a ? or a ; in its path, which lua_package_path cannot name", root)}
	}
	dir, files := filepath.Join(root, "kong", "plugins", "konglet"), kong.PluginFiles()
	names, err := fs.Glob(files, "*")
	if err := errors.Join(err, os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	for _, name := range names {
		text, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o644); err != nil {
			return err
		}
	}
	_, err = fmt.Fprintf(p.stdout, pluginSettings, root)
	return err
}
