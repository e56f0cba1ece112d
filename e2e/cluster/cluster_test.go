package cluster

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
)

// The other tests trust the harness to count writes and to cause faults.
func TestHarnessDoesWhatTestsRelyOn(t *testing.T) {
	c := Start(t, Options{})
	proxy := c.Proxy(t)
	call := func(config *rest.Config, timeout time.Duration) error {
		client, err := rest.HTTPClientFor(proxy.Config(config))
		must(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), timeout)
		defer cancel()
		_, err = fetch(ctx, client, proxy.url+"/api/v1/namespaces/shop/configmaps", "")
		return err
	}
	wantError := func(err error, text string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got error %v, want %q", err, text)
		}
	}

	c.Apply(t, "# A comment.\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {namespace: shop, name: a}\n---\n")
	c.InstallCRDs(t, GatewayCRDs(t, GatewayRelease, Standard, "GatewayClass")...)
	must(t, call(c.Config, patience))
	wantError(call(c.ServiceAccount(t, "shop", "nobody"), patience), "403")

	client, err := rest.HTTPClientFor(proxy.Config(c.Config))
	must(t, err)
	response, err := client.Post(proxy.url+"/api/v1/namespaces/shop/configmaps", "application/json", strings.NewReader("{}"))
	must(t, err)
	must(t, response.Body.Close())
	if writes := proxy.Writes(); len(writes) != 1 || writes[0].Resource != "configmaps" || response.ProtoMajor != 2 {
		t.Errorf("writes are %v over %s, want one to configmaps over HTTP/2", writes, response.Proto)
	}

	proxy.SetFault(func(context.Context, Request) *apierrors.StatusError { return apierrors.NewTooManyRequests("busy", 1) })
	wantError(call(c.Config, patience), http.StatusText(http.StatusTooManyRequests))
	proxy.SetFault(nil)

	proxy.DropPackets()()
	wantError(call(c.Config, time.Second), "deadline exceeded")

	c.StopAPIServer()
	c.StartAPIServer(t)
	_, err = Get[corev1.ConfigMap](t, c, "ConfigMap", "shop/a")
	must(t, err)
	c.Reset(t)
	_, err = Get[corev1.ConfigMap](t, c, "ConfigMap", "shop/a")
	wantError(err, "not found")
	c.RemoveCRDs(t)
	if left := c.installedCRDs(t); len(left) > 0 {
		t.Errorf("CRDs are left: %v", left)
	}
}

func TestEndedWatchesCarryNoLaterChange(t *testing.T) {
	const rounds, watches = 50, 25
	c := Start(t, Options{})
	c.Apply(t, "apiVersion: v1\nkind: ConfigMap\nmetadata: {namespace: shop, name: a}")
	proxy := c.Proxy(t)
	client, err := rest.HTTPClientFor(proxy.Config(c.Config))
	must(t, err)
	for round := range rounds {
		var streams []io.ReadCloser
		for range watches {
			response, err := client.Get(proxy.url + "/api/v1/namespaces/shop/configmaps?watch=true&resourceVersion=0") //nolint:bodyclose // It is closed below.
			must(t, err)
			streams = append(streams, response.Body)
		}
		proxy.EndWatches()
		if open := proxy.Requests(func(r Request) bool { return !r.Done }); len(open) > 0 {
			t.Fatalf("in round %d, %d watches are still open", round, len(open))
		}
		mark := fmt.Sprintf("round-%d.", round)
		c.Patch(t, "ConfigMap", "shop/a", "data: {mark: "+mark+"}")
		for i, stream := range streams {
			// A watch that is broken off ends with an error.
			if events, _ := io.ReadAll(stream); strings.Contains(string(events), mark) {
				t.Errorf("in round %d, watch %d carried a change made after it was ended", round, i)
			}
			must(t, stream.Close())
		}
	}
}
