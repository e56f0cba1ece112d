// Demo takes Konglet from a cluster with no CRDs to a configured Kong, on a real
// API server on loopback.
//
// It pushes to the Kong at KONG_ADMIN_URL, replacing its config, if that is set.
// Otherwise the config only goes to a file.
package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/konglet/konglet/e2e/cluster"
)

func main() {
	keep := flag.Bool("keep", false, "stay up until interrupted")
	flag.Parse()
	cluster.Main(func(t cluster.T) {
		d := &demo{t: t, configFile: filepath.Join(t.TempDir(), "kong.json"), shown: map[string]string{}}
		d.run(cmp.Or(os.Getenv("KONG_ADMIN_URL"), "none"))
		if *keep {
			d.stayUp()
		}
	})
}

type demo struct {
	t          cluster.T
	cluster    *cluster.Cluster
	sidecar    *cluster.Sidecar
	configFile string
	// logShown counts bytes of the sidecar's log; shown is each object's last line.
	logShown int
	shown    map[string]string
}

func (d *demo) run(adminURL string) {
	examples := filepath.Join(cluster.Root(d.t), "examples")

	d.step("Starting kube-apiserver and etcd on loopback")
	d.cluster = cluster.Start(d.t, cluster.Options{})

	d.step("Building Konglet and starting it, with no CRDs in the cluster")
	d.sidecar = cluster.StartSidecar(d.t, d.cluster.Config,
		"--kong-admin-url="+adminURL, "--kong-config-file="+d.configFile, "--publish-status-address=192.0.2.1", "--log-format=json")
	d.await("Konglet is ready", d.sidecar.Ready)

	d.step("Installing Gateway API " + cluster.GatewayRelease + " under the running Konglet")
	d.cluster.InstallCRDs(d.t, cluster.GatewayCRDs(d.t, cluster.GatewayRelease, cluster.Standard)...)

	d.step("Applying examples/gateway.yaml")
	d.cluster.ApplyFile(d.t, filepath.Join(examples, "gateway.yaml"))
	d.await("everything is accepted", d.showStatuses)
	d.await("the route is in the config", d.configHas("shop.example.com"))

	d.step("Applying examples/endpoints.yaml, as if two pods had become ready")
	d.cluster.ApplyFile(d.t, filepath.Join(examples, "endpoints.yaml"))
	d.await("the pods are in the config", d.configHas("192.0.2.12:8080"))

	if adminURL == "none" {
		d.step("Kong's config (set KONG_ADMIN_URL to push it to a DB-less Kong)")
	} else {
		d.step("The config that Kong accepted")
	}
	d.showConfig()
}

func (d *demo) stayUp() {
	d.step("Staying up until Ctrl-C")
	fmt.Printf("export KUBECONFIG=%s\nKong's config is kept current in %s\n", cluster.Kubeconfig(d.t, d.cluster.Config), d.configFile)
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

func (d *demo) await(what string, check func() error) {
	cluster.Eventually(d.t, what, func() error {
		defer d.showLog()
		return check()
	})
}

// showLog prints what is new in the sidecar's log. Kinds that are in the same
// state share a line.
func (d *demo) showLog() {
	log := d.sidecar.Log()
	var messages []string
	details := map[string][]string{}
	for line := range strings.Lines(log[d.logShown:]) {
		var entry struct{ Msg, Loop, Err string }
		if json.Unmarshal([]byte(line), &entry) != nil {
			entry.Msg = strings.TrimSpace(line)
		}
		if details[entry.Msg] == nil {
			messages = append(messages, entry.Msg)
		}
		details[entry.Msg] = append(details[entry.Msg], strings.TrimSpace(entry.Loop+" "+entry.Err))
	}
	for _, message := range messages {
		fmt.Println("konglet |", strings.TrimSuffix(message+": "+strings.Join(details[message], ", "), ": "))
	}
	d.logShown = len(log)
}

// showStatuses prints those that changed, and fails until all are good.
func (d *demo) showStatuses() error {
	class, classErr := cluster.Get[gatewayv1.GatewayClass](d.t, d.cluster, "GatewayClass", "kong")
	gateway, gatewayErr := cluster.Get[gatewayv1.Gateway](d.t, d.cluster, "Gateway", "default/edge")
	route, routeErr := cluster.Get[gatewayv1.HTTPRoute](d.t, d.cluster, "HTTPRoute", "default/cart")
	if err := errors.Join(classErr, gatewayErr, routeErr); err != nil {
		return err
	}
	var details string
	for _, address := range gateway.Status.Addresses {
		details += " address=" + address.Value
	}
	var uncounted error
	for _, listener := range gateway.Status.Listeners {
		if listener.AttachedRoutes == 0 {
			uncounted = errors.New("the Gateway has not counted the route")
		}
		details += fmt.Sprintf(" attachedRoutes=%d", listener.AttachedRoutes)
	}
	var routeConditions []metav1.Condition
	for _, parent := range route.Status.Parents {
		routeConditions = append(routeConditions, parent.Conditions...)
	}
	return errors.Join(uncounted,
		d.showStatus("GatewayClass kong", class.Status.Conditions, "", "Accepted"),
		d.showStatus("Gateway default/edge", gateway.Status.Conditions, details, "Programmed"),
		d.showStatus("HTTPRoute default/cart", routeConditions, "", "Programmed"))
}

func (d *demo) showStatus(object string, conditions []metav1.Condition, details, wanted string) error {
	var line string
	for _, condition := range conditions {
		line += fmt.Sprintf(" %s=%s", condition.Type, condition.Status)
	}
	if line += details; line != d.shown[object] {
		d.shown[object] = line
		fmt.Printf("%-23s%s\n", object, line)
	}
	if !meta.IsStatusConditionTrue(conditions, wanted) {
		return fmt.Errorf("%s is not %s: %v", object, wanted, conditions)
	}
	return nil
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

func (d *demo) showConfig() {
	var indented bytes.Buffer
	config, err := os.ReadFile(d.configFile)
	if err == nil {
		err = json.Indent(&indented, config, "", "  ")
	}
	if err != nil {
		d.t.Fatalf("reading the config: %v", err)
	}
	fmt.Println(indented.String())
}
