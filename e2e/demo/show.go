package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/konglet/konglet/e2e/cluster"
)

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

// showConfig prints one line for each route, service and upstream.
func (d *demo) showConfig() {
	var config struct {
		Routes    []struct{ Name, Service string }
		Services  []struct{ Name, Host string }
		Upstreams []struct{ Name string }
		Targets   []struct{ Upstream, Target string }
	}
	text, err := os.ReadFile(d.configFile)
	d.must(err)
	d.must(json.Unmarshal(text, &config))
	line := func(kind, name, next string) { fmt.Printf("%-9s%-46s-> %s\n", kind, name, next) }
	for _, route := range config.Routes {
		line("route", route.Name, "service "+route.Service)
	}
	for _, service := range config.Services {
		line("service", service.Name, "upstream "+service.Host)
	}
	for _, upstream := range config.Upstreams {
		var targets []string
		for _, target := range config.Targets {
			if target.Upstream == upstream.Name {
				targets = append(targets, target.Target)
			}
		}
		line("upstream", upstream.Name, strings.Join(targets, ", "))
	}
}
