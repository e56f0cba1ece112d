package main

import (
	"os"
	"os/exec"
	"path/filepath"

	"github.com/konglet/konglet/e2e/cluster"
)

// A binary is a program that the bench builds, stripped as a release is.
type binary struct {
	name, module, pkg string
	// commit is empty for the checkout as it is.
	commit string
}

var (
	sidecar      = binary{name: "konglet", module: ".", pkg: "./cmd/konglet"}
	baseline     = binary{name: "baseline", module: "e2e", pkg: "./bench/baseline"}
	firstRelease = binary{name: "konglet-v0.1.0", module: ".", pkg: "./cmd/konglet", commit: "557ab2d71f967c7a97c3bcd4b343182f0923f244"}
)

// binariesVariable hands the folder to the copy of the bench in the network namespace.
const binariesVariable = "KONGLET_BENCH_BINARIES"

// prepare does all that may need a download, unless that has been done. It returns the
// folder with the programs that the parts need.
func prepare(t cluster.T, groups []group) string {
	if dir := os.Getenv(binariesVariable); dir != "" {
		return dir
	}
	b := &bench{t: t, binaries: t.TempDir()}
	needed := map[binary]bool{sidecar: true}
	for _, g := range groups {
		if g.cluster != nil {
			cluster.FetchControlPlane(t)
			cluster.GatewayCRDs(t, cluster.GatewayRelease, cluster.Standard)
			b.command(filepath.Join(cluster.Root(t), "e2e", "etcd35"), "go", "list", "-deps", ".")
		}
		for _, p := range g.parts {
			for _, program := range p.needs {
				needed[program] = true
			}
		}
	}
	for program := range needed {
		b.build(program)
	}
	b.must(os.Setenv(binariesVariable, b.binaries))
	return b.binaries
}

func (b *bench) path(program binary) string { return filepath.Join(b.binaries, program.name) }

func (b *bench) build(program binary) {
	source := cluster.Root(b.t)
	if program.commit != "" {
		archive := b.path(program) + ".tar"
		b.command(source, "git", "archive", "--output="+archive, program.commit)
		source = b.t.TempDir()
		b.command(source, "tar", "-xf", archive)
	}
	command := []string{"go", "build", "-trimpath", "-ldflags=-s -w", "-o", b.path(program), program.pkg}
	if program == sidecar { // It is built as a release is.
		command = append([]string{"scripts/with-modules.sh", "patched"}, command...)
	}
	b.command(filepath.Join(source, program.module), command[0], command[1:]...)
}

func (b *bench) command(dir, name string, args ...string) {
	cmd := exec.CommandContext(b.t.Context(), name, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err := cmd.Run(); err != nil {
		b.t.Fatalf("%s: %v", cmd, err)
	}
}

func (b *bench) binarySize() {
	size := func(program binary) float64 {
		info, err := os.Stat(b.path(program))
		b.must(err)
		return float64(info.Size()) / 1e6
	}
	b.heading("Stripped binary")
	b.figure("baseline", size(baseline), "MB")
	b.target("Konglet", size(sidecar), "MB", 22)
}
