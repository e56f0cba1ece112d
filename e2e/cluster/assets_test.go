package cluster

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"testing/fstest"
)

func TestFolderWithoutAControlPlaneIsAnError(t *testing.T) {
	t.Setenv("KUBEBUILDER_ASSETS", t.TempDir())
	if found, err := findControlPlane(); err == nil {
		t.Errorf("found %v", found)
	}
}

// The real setup-envtest runs, against a mirror whose programs are placeholders.
func TestControlPlaneIsDownloadedOnce(t *testing.T) {
	mirror := envtestMirror(t)
	t.Setenv("ENVTEST_INDEX", mirror.URL+"/index")
	store := t.TempDir()
	t.Cleanup(func() { // setup-envtest leaves its folders read-only.
		folders, _ := filepath.Glob(filepath.Join(store, "k8s", "*"))
		for _, folder := range folders {
			must(t, os.Chmod(folder, 0o700))
		}
	})

	downloaded, err := controlPlaneFromEnvtest(store)
	must(t, err)
	if said, err := output("", downloaded.etcd); said != "placeholder" {
		t.Errorf("%s printed %q (%v)", downloaded.etcd, said, err)
	}

	mirror.Close()
	t.Setenv("PATH", "")
	if again, err := controlPlaneFromEnvtest(store); again != downloaded {
		t.Errorf("with no mirror and no go command, found %v (%v), want %v", again, err, downloaded)
	}
}

func envtestMirror(t *testing.T) *httptest.Server {
	program := &fstest.MapFile{Data: []byte("#!/bin/sh\necho placeholder\n"), Mode: 0o755}
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	must(t, files.AddFS(fstest.MapFS{"kube-apiserver": program, "etcd": program}))
	must(t, files.Close())
	must(t, zipped.Close())

	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/index" {
			_, _ = w.Write(archive.Bytes())
			return
		}
		fmt.Fprintf(w, `releases: {v1.34.1: {envtest-v1.34.1-%s-%s.tar.gz: {hash: "%x", selfLink: "http://%s/archive"}}}`,
			runtime.GOOS, runtime.GOARCH, sha512.Sum512(archive.Bytes()), r.Host)
	}))
	t.Cleanup(mirror.Close)
	return mirror
}
