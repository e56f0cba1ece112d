package konglet

import (
	"cmp"
	"fmt"
	"net/http"
)

// Handler serves the Controller's probes and metrics, from before [Controller.Run] on:
//
//	/healthz  200, always: a restart mends no outage of the API server or the proxy
//	/readyz   200 or 503, and the detail, as [Controller.Ready] says
//	/metrics  what [Controller.WriteMetrics] writes, and three gauges of the Go runtime
//
// It asks for no credentials. To serve only some of the paths on a port, register it
// for just those on an [http.ServeMux].
func (c *Controller) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", c.serveReadiness)
	mux.HandleFunc("GET /metrics", c.serveMetrics)
	return mux
}

func (c *Controller) serveReadiness(w http.ResponseWriter, _ *http.Request) {
	// The detail quotes the names of objects, which a browser must not take for HTML.
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	ready, detail := c.Ready()
	if !ready {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	fmt.Fprintln(w, cmp.Or(detail, "ok"))
}

func (c *Controller) serveMetrics(w http.ResponseWriter, _ *http.Request) {
	page := c.metricsPage()
	page.writeRuntime()
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = page.WriteTo(w) // Fails only if the scraper has hung up.
}
