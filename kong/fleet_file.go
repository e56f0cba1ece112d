package kong

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/konglet/konglet"
	"k8s.io/client-go/util/cert"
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
	// The decoder's own error is left out: it can quote the file.
	damaged := fmt.Errorf("%s is damaged: it is not a whole Kong config in JSON", path)
	var lists map[string]json.RawMessage
	var compact bytes.Buffer
	if json.Compact(&compact, text) != nil || json.Unmarshal(compact.Bytes(), &lists) != nil || lists["_format_version"] == nil {
		return nil, damaged
	}
	d, sound := documentFrom(lists)
	if !sound {
		return nil, damaged
	}
	return &payload{document: d, text: text}, nil
}

// documentFrom takes the top-level fields of a config, and reports whether the known lists are lists.
func documentFrom(lists map[string]json.RawMessage) (_ *document, sound bool) {
	d := &document{}
	for _, name := range slices.Sorted(maps.Keys(lists)) {
		e := entity{list: customList, owner: &konglet.ObjectRef{}, custom: &konglet.Entity{Type: name}}
		if i := slices.IndexFunc(listInfos[:], func(l listInfo) bool { return l.name == name }); i >= 0 && list(i) != customList {
			e.list, e.custom = list(i), nil
		}
		var items []json.RawMessage
		if json.Unmarshal(lists[name], &items) != nil && e.list != customList {
			return nil, false
		}
		for _, e.json = range items {
			d.entities = append(d.entities, e)
		}
	}
	slices.SortStableFunc(d.entities, func(a, b entity) int { return cmp.Compare(a.list, b.list) })
	return d, true
}

// withoutExpired returns a config that was accepted once, less the CA certificates that
// have expired since, for which Kong would refuse all of it. The routes of a service that
// is left with no CA are closed, since Kong would trust the system's instead.
func withoutExpired(p *payload, now time.Time) *payload {
	b, expired := newBridgeBuilder(), names{}
	for _, e := range p.document.of(caList) {
		ca := decoded[certificateEntity](e)
		if certificates, err := cert.ParseCertsPEM([]byte(ca.Cert)); err == nil && now.After(certificates[0].NotAfter) {
			expired[ca.ID], b.omitted[string(e.json)] = true, true
		}
	}
	if len(expired) == 0 {
		return p
	}
	untrusted := names{}
	for _, e := range p.document.of(serviceList) {
		service := decoded[serviceEntity](e)
		had := len(service.CACertificates)
		service.CACertificates = slices.DeleteFunc(service.CACertificates, func(id string) bool { return expired[id] })
		if len(service.CACertificates) < had {
			service.ID, untrusted[service.Name], b.omitted[string(e.json)] = e.id(), len(service.CACertificates) == 0, true
			b.add(serviceList, service.ID, service, nil)
		}
	}
	for _, e := range untrusted.of("service", p.document.of(routeList)) {
		route := decoded[routeEntity](e)
		route.ID = e.id()
		b.close(&outlineRoute{routeEntity: route, entity: e})
	}
	return &payload{document: b.onto(p.document).document}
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
