package main

import (
	"net"
	"net/http"
	"net/http/pprof"
	"strconv"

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
	if d.profiling { // The command line is left out, since it may have the Admin API's token.
		mux.HandleFunc("/debug/pprof/", pprof.Index)
		mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
		mux.HandleFunc("/debug/pprof/symbol", pprof.Symbol)
		mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	}
	return serve("diagnostic-server-port", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(d.port))), mux, "/debug/")
}
