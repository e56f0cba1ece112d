package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/konglet/konglet/kong"
)

// writePlugin replaces the files that are there, since an init container may run twice.
// Kong runs as another user, so all may read them.
func writePlugin(p process) error {
	if len(p.args) != 1 || p.args[0] == "" || strings.HasPrefix(p.args[0], "-") {
		return usageError{errors.New("give one folder, as in: konglet plugin DIR")}
	}
	dir, files := filepath.Join(p.args[0], "kong", "plugins", "konglet"), kong.PluginFiles()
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
	return nil
}
