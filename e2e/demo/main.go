// Demo takes Konglet from a cluster with no CRDs to a configured Kong, on a real
// API server on loopback.
//
// If there is a kong on PATH, the demo starts it and ends with traffic. With
// KONG_ADMIN_URL set, it replaces the config of the Kong there instead, and sends
// no traffic. With neither, the config only goes to a file.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/client-go/rest"

	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/e2e/edge"
	"github.com/konglet/konglet/kong"
)

// proxyPort is Kong's default. The example's one listener is served there.
const proxyPort = 8000

func main() {
	keep := flag.Bool("keep", false, "stay up until interrupted")
	flag.Parse()
	adminURL := os.Getenv("KONG_ADMIN_URL")
	if adminURL == "" {
		edge.Isolate(func(t cluster.T) {
			fmt.Println("==> Building Konglet, and entering a network namespace where pods can have addresses")
			cluster.FetchControlPlane(t)
			cluster.GatewayCRDs(t, cluster.GatewayRelease, cluster.Standard)
			cluster.Binary(t)
		})
	}
	cluster.Main(func(t cluster.T) {
		d := &demo{t: t, adminURL: adminURL, configFile: filepath.Join(t.TempDir(), "kong.json"), shown: map[string]string{}}
		d.configureKong()
		if d.kong != nil {
			d.sendTraffic()
		} else {
			d.sayWhatIsLeftOut()
		}
		if *keep {
			d.stayUp()
		}
	})
}

type demo struct {
	t       cluster.T
	cluster *cluster.Cluster
	sidecar *cluster.Sidecar
	// kong is nil unless the demo started one. adminURL is empty if there is none at all.
	kong       *edge.Kong
	adminURL   string
	configFile string
	// logShown counts bytes of the sidecar's log; shown is each object's last line.
	logShown int
	shown    map[string]string
}

func (d *demo) configureKong() {
	d.step("Starting kube-apiserver and etcd on loopback")
	d.cluster = cluster.Start(d.t, cluster.Options{})

	if edge.Isolated() {
		d.step("Starting Kong, DB-less, with the expressions router")
		var err error
		d.kong, err = edge.StartKong(d.t.Context(), edge.KongOptions{Flavor: kong.Expressions})
		d.must(err)
		d.t.Cleanup(d.kong.Close)
		d.adminURL = d.kong.AdminURL
	}

	d.step("Starting Konglet, with no CRDs in the cluster")
	target := "--kong-admin-url=" + d.adminURL
	if d.adminURL == "" {
		target += "none"
	}
	d.sidecar = cluster.StartSidecar(d.t, d.cluster.Config,
		target, "--kong-config-file="+d.configFile, "--publish-status-address=192.0.2.1", "--log-format=json")
	d.await("Konglet is ready", d.sidecar.Ready)

	d.step("Installing Gateway API " + cluster.GatewayRelease + " under the running Konglet")
	d.cluster.InstallCRDs(d.t, cluster.GatewayCRDs(d.t, cluster.GatewayRelease, cluster.Standard)...)

	d.step("Applying examples/gateway.yaml")
	d.apply("gateway.yaml")
	d.await("everything is accepted", d.showStatuses)
	d.await("the route is in the config", d.configHas("shop.example.com"))

	d.step("Applying examples/endpoints.yaml, as if two pods had become ready")
	d.apply("endpoints.yaml")
	d.await("the pods are in the config", d.configHas("192.0.2.12:8080"))

	if d.adminURL == "" {
		d.step("Kong's config, in short")
	} else {
		d.step("The config that Kong accepted, in short")
	}
	d.showConfig()
}

func (d *demo) sendTraffic() {
	for i, address := range []string{"192.0.2.11", "192.0.2.12"} {
		pod := &edge.Pod{Namespace: "default", Name: fmt.Sprint("cart-", i+1), Address: netip.MustParseAddr(address)}
		d.must(pod.EchoHTTP(8080, nil))
		d.t.Cleanup(pod.Close)
	}
	d.step("Sending a request through Kong")
	served := d.requestUntil("200")
	fmt.Printf("Via: %s\nAnswered by pod %s\n", served.Header.Get("Via"), served.Seen.Pod)

	d.step("Installing Kong's CRDs, applying examples/key-auth.yaml and naming it on the route")
	d.cluster.InstallCRDs(d.t, cluster.ReadCRDs(d.t, filepath.Join(cluster.Root(d.t), "e2e", "testdata", "crds"))...)
	d.apply("key-auth.yaml")
	d.cluster.Patch(d.t, "HTTPRoute", "default/cart", "metadata: {annotations: {konghq.com/plugins: key-auth}}")
	d.await("the plugin is in the config", d.configHas(`"name":"key-auth"`))

	d.step("Sending it again, with no key")
	refused := d.requestUntil("401")
	fmt.Printf("WWW-Authenticate: %s\n", refused.Header.Get("WWW-Authenticate"))
}

// requestUntil repeats the demo's request until it gets a status, since Kong takes
// a moment to serve a config that it has accepted.
func (d *demo) requestUntil(status string) (answer edge.Answer) {
	request := edge.Request{URL: "http://shop.example.com/cart", Port: proxyPort}
	cluster.Eventually(d.t, "Kong answers "+status, func() (err error) {
		answer, err = edge.Send(d.t.Context(), d.kong.Address, request)
		if err == nil && answer.Status != status {
			err = fmt.Errorf("it answers %s: %s", answer.Status, answer.Body)
		}
		return err
	})
	fmt.Printf("GET %s\nHTTP %s\n", request.URL, answer.Status)
	return answer
}

func (d *demo) sayWhatIsLeftOut() {
	d.step("Left out: a request through Kong to a pod, and a 401 once key-auth is applied")
	if d.adminURL != "" {
		fmt.Println("The Kong at KONG_ADMIN_URL cannot reach the demo's pods. Unset it, and put a kong on PATH.")
	} else {
		fmt.Println("No Kong has seen this config. Put a kong on PATH: docs/testing.md says how.")
	}
}

func (d *demo) stayUp() {
	d.step("Staying up until Ctrl-C")
	addresses := []string{strings.TrimPrefix(d.cluster.Config.Host, "https://")}
	if d.kong != nil {
		addresses = append(addresses, netip.AddrPortFrom(d.kong.Address, proxyPort).String())
	}
	addresses, err := edge.Expose(addresses...)
	d.must(err)
	config := rest.CopyConfig(d.cluster.Config)
	config.Host = "https://" + addresses[0]
	fmt.Printf("export KUBECONFIG=%s\n", cluster.Kubeconfig(d.t, config))
	if d.kong != nil {
		fmt.Printf("curl -i -H 'Host: shop.example.com' http://%s/cart\n", addresses[1])
	}
	fmt.Printf("Kong's config is kept current in %s\n", d.configFile)
	for {
		select {
		case <-d.t.Context().Done():
			return
		case <-time.After(200 * time.Millisecond):
			d.showLog()
		}
	}
}

func (d *demo) step(title string) {
	if d.t.Context().Err() != nil {
		d.t.Fatalf("Interrupted.")
	}
	fmt.Printf("\n==> %s\n", title)
}

func (d *demo) must(err error) {
	if err != nil {
		d.t.Fatalf("%v", err)
	}
}

func (d *demo) apply(example string) {
	d.cluster.ApplyFile(d.t, filepath.Join(cluster.Root(d.t), "examples", example))
}

func (d *demo) await(what string, check func() error) {
	cluster.Eventually(d.t, what, func() error {
		defer d.showLog()
		return check()
	})
}

func (d *demo) configHas(text string) func() error {
	return func() error {
		config, err := os.ReadFile(d.configFile)
		if err == nil && !bytes.Contains(config, []byte(text)) {
			err = fmt.Errorf("%s is not in %s", text, config)
		}
		return err
	}
}
