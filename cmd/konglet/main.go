// Konglet is a Kubernetes controller that runs beside DB-less Kong and keeps it
// configured. It takes the flags of Kong Ingress Controller; see docs/sidecar.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/pflag"
)

const usage = `Usage:
  konglet [flags]               run beside Kong
  konglet translate -f FILE     print Kong's config for manifests, with no cluster
  konglet explain URL           say what Kong does with a request, and why
  konglet diff --against OTHER  say which requests a change, or leaving KIC, would affect
  konglet status                list what is not served as written, and shadowed routes
  konglet plugin DIR            write the plugin with which Kong takes only what changed
  konglet rbac [flags]          print the least permissions that those flags need
  konglet version               print the version and commit
`

// A process is what a command gets from the system.
type process struct {
	args           []string
	getenv         func(string) string
	stdin          io.Reader
	stdout, stderr io.Writer
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	os.Exit(run(ctx, process{os.Args[1:], os.Getenv, os.Stdin, os.Stdout, os.Stderr}))
}

// A usageError is the caller's mistake. It gives exit code 2, and any other error 1.
type usageError struct{ error }

// run returns the exit code.
func run(ctx context.Context, p process) int {
	name := ""
	if len(p.args) > 0 && !strings.HasPrefix(p.args[0], "-") {
		name, p.args = p.args[0], p.args[1:]
	}
	var err error
	switch name {
	case "":
		err = runSidecar(ctx, p)
	case "translate", "explain", "diff", "status":
		signal.Reset(syscall.SIGTERM, os.Interrupt) // It may be waiting for input, and has nothing to clean up.
		err = map[string]func(context.Context, process) error{"translate": translate, "explain": explain, "diff": diff, "status": status}[name](ctx, p)
	case "plugin":
		err = writePlugin(p)
	case "rbac":
		err = printRBAC(p)
	case "version":
		_, err = fmt.Fprintln(p.stdout, "konglet", describeBuild())
	case "help":
		_, err = parseOptions(process{args: []string{"--help"}, stdout: p.stdout}, nil)
	default:
		err = usageError{fmt.Errorf("unknown command %q; see konglet --help", name)}
	}
	if err == nil || errors.Is(err, pflag.ErrHelp) {
		return 0
	}
	if !errors.Is(err, errReported) {
		fmt.Fprintln(p.stderr, "konglet:", strings.ReplaceAll(err.Error(), "\n", "; "))
	}
	if errors.As(err, new(usageError)) {
		return 2
	}
	return 1
}
