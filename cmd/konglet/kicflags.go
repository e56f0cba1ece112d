package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/konglet/konglet"
	"github.com/spf13/pflag"
)

// switchFlag is the flag that turns some kinds off.
func switchFlag(s konglet.KindSwitch) string { return "enable-controller-" + s.Name }

// These flags of Kong Ingress Controller's mean nothing here, and losing them
// changes nothing that is served.
const (
	ignoredSwitches = `anonymous-reports enable-drain-support enable-reverse-sync konnect-disable-consumers-sync
		konnect-license-storage-enabled use-last-valid-config-for-fallback`
	ignoredValues = `configmap-label-selector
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
