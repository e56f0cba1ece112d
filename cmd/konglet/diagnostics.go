package main

import (
	"cmp"
	"net"
	"net/http"
	"runtime/pprof"
	"strconv"
	"time"

	"github.com/konglet/konglet/kong"
	"github.com/spf13/pflag"
)

// diagnosticOptions say which of KIC's debug pages to serve.
type diagnosticOptions struct {
	dump, sensitive, profiling bool
	port                       uint16
}

func (d *diagnosticOptions) define(f *pflag.FlagSet) {
	f.BoolVar(&d.dump, "dump-config", false, "Serve Kong's config under /debug/config/, without its secrets.")
	f.BoolVar(&d.sensitive, "dump-sensitive-config", false, "Leave the secrets in that config.")
	f.BoolVar(&d.profiling, "profiling", false, "Serve Go's profiles under /debug/pprof/.")
	f.Uint16Var(&d.port, "diagnostic-server-port", 10256, "Port of those pages, on 127.0.0.1.")
}

// serve listens on loopback alone, which kubectl port-forward reaches, since the pages ask for no credentials.
func (d *diagnosticOptions) serve(plane *kong.DataPlane) (stop func(), _ error) {
	if !d.dump && !d.profiling {
		return func() {}, nil
	}
	mux := http.NewServeMux()
	if d.dump {
		mux.Handle("/debug/config/", plane.DebugHandler(d.sensitive))
	}
	if d.profiling {
		mux.HandleFunc("GET /debug/pprof/{name...}", serveProfile)
	}
	return serve("diagnostic-server-port", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(d.port))), mux, "/debug/")
}

// serveProfile has the pages that go tool pprof reads. Package net/http/pprof would take the
// binary past its limit, and shows the command line, which may have the Admin API's token.
func serveProfile(w http.ResponseWriter, r *http.Request) {
	number := func(name string) int {
		n, _ := strconv.Atoi(r.FormValue(name)) // What is no number asks for the default.
		return n
	}
	name := r.PathValue("name")
	if profile := pprof.Lookup(name); profile != nil {
		_ = profile.WriteTo(w, number("debug")) // Fails only if the reader has hung up.
		return
	}
	if name != "profile" {
		http.Error(w, "The profiles are allocs, goroutine, heap, threadcreate, and profile for the CPU.", http.StatusNotFound)
		return
	}
	if err := pprof.StartCPUProfile(w); err != nil {
		http.Error(w, err.Error(), http.StatusConflict)
		return
	}
	defer pprof.StopCPUProfile()
	_ = http.NewResponseController(w).SetWriteDeadline(time.Time{}) // A profile outlasts the server's limit.
	select {
	case <-time.After(time.Duration(cmp.Or(number("seconds"), 30)) * time.Second):
	case <-r.Context().Done():
	}
}
