package kong

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// checkFilePath refuses a path that renaming a file onto would harm, or fail.
func checkFilePath(path string) error {
	if path == "" {
		return nil
	}
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("the config file %s must be a regular file, since it is replaced at each change", path)
	}
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fmt.Errorf("the config file %s needs its directory to exist", path)
	}
	return nil
}

// readFile returns the stored config, or nil if there is none.
func readFile(path string) (*payload, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var head struct {
		Format string `json:"_format_version"`
	}
	// The decoder's own error is left out: it can quote the file.
	if json.Unmarshal(text, &head) != nil || head.Format == "" {
		return nil, fmt.Errorf("%s is damaged: it is not a whole Kong config in JSON", path)
	}
	return &payload{text: text}, nil
}

// writeFile replaces the file with mode 0600. Whatever happens meanwhile, the
// path leads to a whole config: the old one or the new.
func writeFile(path string, p *payload) (size int64, err error) {
	dir, prefix := filepath.Dir(path), "."+filepath.Base(path)+".tmp"
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) { // left by a process that was killed
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}

	temp, err := os.CreateTemp(dir, prefix)
	if err != nil {
		return 0, writeError(path, err)
	}
	w := bufio.NewWriterSize(temp, 64<<10)
	r, size := p.reader()
	_, _ = r.WriteTo(w) // Flush repeats any error
	err = errors.Join(w.Flush(), temp.Sync(), temp.Close())
	if err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
		return 0, writeError(path, err)
	}
	if d, err := os.Open(dir); err == nil {
		_ = d.Sync() // makes the rename last, where the file system can
		_ = d.Close()
	}
	return size, nil
}

// writeError leaves out the temporary name, so that a failure which repeats has the same text.
func writeError(path string, err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	} else if e, ok := errors.AsType[*os.LinkError](err); ok {
		err = e.Err
	}
	return fmt.Errorf("writing %s: %w", path, err)
}
