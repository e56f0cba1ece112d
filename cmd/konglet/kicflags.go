package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"
)

// A kindSwitch is a flag that switches kinds off.
type kindSwitch struct {
	flag  string
	kinds []string
}

func kindSwitches() []kindSwitch {
	of := func(suffix string, kinds ...string) kindSwitch {
		return kindSwitch{"enable-controller-" + suffix, kinds}
	}
	return []kindSwitch{
		of("gwapi-gateway", "GatewayClass", "Gateway"),
		of("gwapi-listenerset", "ListenerSet"),
		of("gwapi-httproute", "HTTPRoute"),
		of("gwapi-grpcroute", "GRPCRoute"),
		of("gwapi-tlsroute", "TLSRoute"),
		of("gwapi-tcproute", "TCPRoute"),
		of("gwapi-udproute", "UDPRoute"),
		of("gwapi-reference-grant", "ReferenceGrant"),
		of("gwapi-backendtlspolicy", "BackendTLSPolicy"),
		of("service", "Service", "EndpointSlice"),
		of("ingress-networkingv1", "Ingress"),
		of("ingress-class-networkingv1", "IngressClass"),
		of("ingress-class-parameters", "IngressClassParameters"),
		of("tcpingress", "TCPIngress"),
		of("udpingress", "UDPIngress"),
		of("kongingress", "KongIngress"),
		of("kongplugin", "KongPlugin"),
		of("kongclusterplugin", "KongClusterPlugin"),
		of("kongconsumer", "KongConsumer", "KongConsumerGroup"),
		of("kongconsumergroup", "KongConsumerGroup"),
		of("kong-upstream-policy", "KongUpstreamPolicy"),
		of("kong-service-facade", "KongServiceFacade"),
		of("kong-vault", "KongVault"),
		of("kong-license", "KongLicense"),
		of("kong-custom-entity", "KongCustomEntity"),
	}
}

// These flags of Kong Ingress Controller's mean nothing here, and losing them
// changes nothing that is served.
const (
	ignoredSwitches = `anonymous-reports combined-services-from-different-httproutes dump-config
		dump-sensitive-config enable-drain-support enable-reverse-sync konnect-disable-consumers-sync
		konnect-license-storage-enabled profiling use-last-valid-config-for-fallback`
	ignoredValues = `cluster-domain configmap-label-selector diagnostic-server-port
		gateway-discovery-dns-strategy gateway-discovery-readiness-check-interval
		gateway-discovery-readiness-check-timeout init-cache-sync-duration kong-admin-concurrency
		kong-admin-filter-tag kong-admin-init-retries kong-admin-init-retry-delay konnect-address
		konnect-config-sync-concurrency konnect-control-plane-id konnect-initial-license-polling-period
		konnect-license-polling-period konnect-refresh-node-period konnect-runtime-group-id
		konnect-tls-client-cert konnect-tls-client-cert-file konnect-tls-client-key
		konnect-tls-client-key-file konnect-upload-config-period secret-label-selector sync-period
		update-status-queue-buffer-size`
)

// A refusedFlag asks for something that Konglet does not do, and that it would
// be harmful to drop in silence.
type refusedFlag struct {
	name string
	// harmless is the one value that asks for nothing.
	harmless string
	why      string
}

func refusedFlags() []refusedFlag {
	return []refusedFlag{
		{"konnect-sync-enabled", "false", "Konglet does not talk to Konnect"},
		{"konnect-licensing-enabled", "false", "Konglet does not talk to Konnect; give Kong its licence in KONG_LICENSE_DATA"},
		{"kong-workspace", "", "workspaces need a database, and Konglet configures only DB-less Kong"},
		{"skip-ca-certificates", "false", "it is for workspaces, and Konglet configures only DB-less Kong"},
		{"metrics-access-filter", "off", "Konglet does not authenticate readers of its metrics; bind --metrics-bind-address to loopback or use a NetworkPolicy"},
	}
}

func defineForeignFlags(f *pflag.FlagSet) {
	hidden := func(name, value string) {
		if value == "false" {
			f.Bool(name, false, "")
		} else {
			f.String(name, value, "")
		}
		f.Lookup(name).Hidden = true
	}
	for name := range strings.FieldsSeq(ignoredSwitches) {
		hidden(name, "false")
	}
	for name := range strings.FieldsSeq(ignoredValues) {
		hidden(name, "")
	}
	for _, r := range refusedFlags() {
		hidden(r.name, r.harmless)
	}
}

// checkForeignFlags returns those that were given and are ignored.
func checkForeignFlags(f *pflag.FlagSet) (ignored []string, _ error) {
	for name := range strings.FieldsSeq(ignoredSwitches + " " + ignoredValues) {
		if f.Changed(name) {
			ignored = append(ignored, "--"+name)
		}
	}
	var errs []error
	for _, r := range refusedFlags() {
		if f.Lookup(r.name).Value.String() != r.harmless {
			errs = append(errs, fmt.Errorf("--%s is not supported: %s", r.name, r.why))
		}
	}
	return ignored, errors.Join(errs...)
}
