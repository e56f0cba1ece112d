package main

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxInput bounds all the files of one run together.
const maxInput = 128 << 20

type file struct {
	name string
	data []byte
}

// readFiles reads everything before anything is parsed, so that too much is
// refused at once.
func readFiles(paths []string, stdin io.Reader) (files []file, _ error) {
	room := int64(maxInput)
	for _, path := range paths {
		names, err := filesAt(path)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			f, err := readFile(name, stdin, room)
			if err != nil {
				return nil, err
			}
			files, room = append(files, f), room-int64(len(f.data))
		}
	}
	return files, nil
}

func readFile(name string, r io.Reader, room int64) (file, error) {
	var size int64
	if name == "-" {
		name = "<stdin>"
	} else {
		f, err := os.Open(name)
		if err != nil {
			return file{}, err
		}
		defer f.Close()
		if info, err := f.Stat(); err == nil {
			size = info.Size()
		}
		r = f
	}
	if size <= room {
		data, err := io.ReadAll(io.LimitReader(r, room+1))
		if int64(len(data)) <= room {
			return file{name, data}, err
		}
	}
	return file{}, fmt.Errorf("%s: the input is over the limit of %d MiB", name, maxInput>>20)
}

// filesAt returns a path, or the manifests under it if it is a directory. Hidden
// files and directories are left out.
func filesAt(path string) (names []string, _ error) {
	if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
		return []string{path}, nil // Opening it gives the error.
	}
	err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", path, err)
		case name != "." && strings.HasPrefix(entry.Name(), "."):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
			names = append(names, filepath.Join(path, name))
		}
		return nil
	})
	if err == nil && len(names) == 0 {
		err = fmt.Errorf("%s: it holds no .yaml, .yml or .json file", path)
	}
	return names, err
}
