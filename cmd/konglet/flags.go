package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/kong"
	"github.com/spf13/pflag"
)

// options are the sidecar's flags.
type options struct {
	// controller has the fields that a flag sets directly.
	controller  konglet.Config
	api         apiOptions
	kong        kongOptions
	admission   admissionOptions
	diagnostics diagnosticOptions

	electionID, electionNamespace string
	probeAddress, metricsAddress  string
	logLevel, logFormat           string
	termDelay                     time.Duration

	// ignored names the flags and feature gates that were given and mean nothing here.
	ignored []string
}

type admissionOptions struct {
	listen    string
	cert, key source
}

func (o *options) define(f *pflag.FlagSet) {
	f.StringVar(&o.api.kubeconfig, "kubeconfig", "", "Path of a kubeconfig. Without it: KUBECONFIG, the pod's service account, then ~/.kube/config.")
	f.StringVar(&o.api.host, "apiserver-host", "", "URL of the API server, in place of the configured one.")
	f.Float32Var(&o.api.qps, "apiserver-qps", 0, "Most requests a second to the API server. 0 means no limit.")
	f.IntVar(&o.api.burst, "apiserver-burst", 300, "Most requests in a burst, under --apiserver-qps.")

	c := &o.controller
	f.StringVar(&c.ControllerName, "gateway-api-controller-name", konglet.DefaultControllerName, "The controllerName of the GatewayClasses to serve.")
	f.StringVar(&c.IngressClass, "ingress-class", konglet.DefaultIngressClass, "The class of the Ingresses and Kong objects to serve.")
	f.StringSliceVar(&c.Namespaces, "watch-namespace", nil, "Namespaces to watch, besides that of --publish-service. None means all.")
	f.Var((*keyValue)(&c.Gateway), "gateway-to-reconcile", "Serve only this Gateway.")
	f.Var((*keyValue)(&c.Publish.Service), "publish-service", "The Service in front of Kong, for its ports and addresses.")
	f.StringSliceVar(&c.Publish.Addresses, "publish-status-address", nil, "Addresses to write in status, in place of that Service's.")
	f.Var((*keyValue)(&c.PublishUDP.Service), "publish-service-udp", "As --publish-service, for UDP.")
	f.StringSliceVar(&c.PublishUDP.Addresses, "publish-status-address-udp", nil, "As --publish-status-address, for UDP.")
	f.StringVar(&c.ClusterDomain, "cluster-domain", "", "The cluster's DNS domain, for a Service that is dialled by name.")
	f.DurationVar(&c.CacheSyncTimeout, "cache-sync-timeout", 2*time.Minute, "How long a kind's first list may take before that is logged as an error.")
	f.Bool("update-status", true, "Write the status of objects.")
	f.Bool("emit-kubernetes-events", true, "Write Events.")
	f.StringSlice("feature-gates", nil, "NAME=true or NAME=false, for GatewayAlpha, GatewayPlugins, RewriteURIs and KongServiceFacade. All are off by default.")
	for _, s := range konglet.KindSwitches() {
		f.Bool(switchFlag(s), true, "Watch "+strings.Join(s.Kinds, " and ")+".")
	}
	f.StringVar(&o.electionID, "election-id", "5b374a9e.konghq.com", "Name of the Lease whose holder writes status. Empty means no election.")
	f.StringVar(&o.electionNamespace, "election-namespace", "", "Namespace of the Lease. Without it: POD_NAMESPACE, the service account's, or no election.")
	f.String("force-leader-election", "", `"disabled" means no election.`)

	k := &o.kong
	f.StringSliceVar(&k.urls, "kong-admin-url", []string{"http://localhost:8001"}, `URLs of the Admin APIs to configure, or "none" to write only --kong-config-file.`)
	f.Var((*keyValue)(&k.service), "kong-admin-svc", "Find the Admin APIs behind this Service, in place of --kong-admin-url.")
	f.StringSliceVar(&k.portNames, "kong-admin-svc-port-names", []string{"admin-tls", "kong-admin-tls"}, "Names of that Service's Admin API ports.")
	f.StringVar(&k.configFile, "kong-config-file", "", "File that keeps the last config that Kong accepted, secrets included.")
	f.StringVar(&k.flavor, "kong-router-flavor", string(kong.TraditionalCompatible), "Router to write for when there is no Kong to ask: traditional, traditional_compatible or expressions.")
	f.BoolVar(&k.deploySettings, "kong-deploy-settings", false, `When there is no Kong to ask, take it to have all the settings that "konglet plugin" prints.`)
	f.BoolVar(&k.combinedServices, "combined-services-from-different-httproutes", false, "Let the HTTPRoutes of a namespace share the Kong service of equal backends.")
	f.BoolVar(&k.tags, "kong-tags", true, "Tag Kong's entities with the objects that they come from, and with konghq.com/tags.")
	f.StringSliceVar(&k.headers, "kong-admin-header", nil, "Headers for the Admin API, each as NAME:VALUE.")
	k.token.define(f, "kong-admin-token", "the token for Kong Enterprise's Admin API")
	k.authority.define(f, "kong-admin-ca-cert", "the PEM authorities that verify the Admin API")
	k.cert.define(f, "kong-admin-tls-client-cert", "the PEM client certificate for the Admin API")
	k.key.define(f, "kong-admin-tls-client-key", "that certificate's PEM key")
	f.StringVar(&k.serverName, "kong-admin-tls-server-name", "", "Name to verify in the Admin API's certificate.")
	f.BoolVar(&k.skipVerify, "kong-admin-tls-skip-verify", false, "Do not verify the Admin API's certificate.")
	f.Float64Var(&k.gapSeconds, "proxy-sync-seconds", 0, "Least time between two pushes to one Kong.")
	f.Float64Var(&k.timeoutSeconds, "proxy-timeout-seconds", 30, "Most time for one push.")

	f.StringVar(&o.admission.listen, "admission-webhook-listen", "off", `Address of the admission webhook, or "off".`)
	o.admission.cert.define(f, "admission-webhook-cert", "the webhook's PEM certificate")
	o.admission.key.define(f, "admission-webhook-key", "that certificate's PEM key")

	f.StringVar(&o.probeAddress, "health-probe-bind-address", ":10254", `Address of /healthz and /readyz, or "0" for none.`)
	f.StringVar(&o.metricsAddress, "metrics-bind-address", ":10255", `Address of /metrics, or "0" for none.`)
	o.diagnostics.define(f)
	f.StringVar(&o.logLevel, "log-level", "info", "error, info, debug or trace.")
	f.StringVar(&o.logFormat, "log-format", "text", "text or json.")
	f.DurationVar(&o.termDelay, "term-delay", 0, "How long to keep working after SIGTERM.")
	defineForeignFlags(f)
}

// parseOptions reads the flags and their CONTROLLER_ variables. A command can
// define more flags in extra.
func parseOptions(p process, extra func(*pflag.FlagSet)) (*options, error) {
	return parseArguments(p, 0, extra)
}

// parseArguments is parseOptions for a command that takes up to some arguments besides.
func parseArguments(p process, arguments int, extra func(*pflag.FlagSet)) (*options, error) {
	o, f := new(options), pflag.NewFlagSet("konglet", pflag.ContinueOnError)
	f.SetOutput(io.Discard)
	f.Usage = func() {
		fmt.Fprintf(p.stdout, "%s\nFlags, each also a variable such as CONTROLLER_LOG_LEVEL:\n%s", usage, f.FlagUsages())
	}
	o.define(f)
	if extra != nil {
		extra(f)
	}
	err := f.Parse(p.args)
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		err = fmt.Errorf("--%s: %w", invalid.GetFlag().Name, invalid.Unwrap()) // The value may be a secret.
	}
	switch {
	case errors.Is(err, pflag.ErrHelp):
		return nil, err
	case err == nil && f.NArg() > arguments:
		err = fmt.Errorf("unexpected argument %q; a switch is turned off as --name=false", f.Arg(arguments))
	case err == nil:
		err = errors.Join(readVariables(f, p.getenv), o.derive(f))
	}
	if err != nil {
		return nil, usageError{err}
	}
	return o, nil
}

// readVariables sets each flag that was not given from its variable, unless that is empty.
func readVariables(f *pflag.FlagSet, getenv func(string) string) error {
	var errs []error
	f.VisitAll(func(flag *pflag.Flag) {
		name := "CONTROLLER_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := getenv(name); value != "" && !flag.Changed {
			if err := f.Set(flag.Name, value); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", name, errors.Unwrap(err)))
			}
		}
	})
	return errors.Join(errs...)
}

// derive fills in what does not map to one field.
func (o *options) derive(f *pflag.FlagSet) error {
	text := func(name string) string { return f.Lookup(name).Value.String() }
	c := &o.controller
	c.NoStatus, c.NoEvents = text("update-status") == "false", text("emit-kubernetes-events") == "false"
	// As under KIC: the Gateway is commonly kept beside the proxy.
	if beside := c.Publish.Service.Namespace; len(c.Namespaces) > 0 && beside != "" && !slices.Contains(c.Namespaces, beside) {
		c.Namespaces = append(c.Namespaces, beside)
	}
	for _, s := range konglet.KindSwitches() {
		if text(switchFlag(s)) == "false" {
			c.Disabled = append(c.Disabled, s.Kinds...)
		}
	}

	ignored, err := checkForeignFlags(f)
	errs := []error{err}
	gates, _ := f.GetStringSlice("feature-gates")
	ignoredGates, err := setFeatureGates(c, gates)
	o.ignored, errs = append(ignored, ignoredGates...), append(errs, err)

	switch text("force-leader-election") {
	case "", "enabled":
	case "disabled":
		o.electionID = ""
	default:
		errs = append(errs, errors.New(`--force-leader-election must be "enabled" or "disabled"`))
	}
	if o.kong.discovers() {
		o.kong.urls = nil
		if f.Changed("kong-admin-url") {
			errs = append(errs, errors.New("give --kong-admin-url or --kong-admin-svc, not both"))
		}
	}
	return errors.Join(errs...)
}

// setFeatureGates returns the gates of Kong Ingress Controller's that mean nothing here.
func setFeatureGates(c *konglet.Config, gates []string) (ignored []string, _ error) {
	for _, gate := range gates {
		name, value, _ := strings.Cut(gate, "=")
		on, err := strconv.ParseBool(strings.TrimSpace(value))
		if err != nil {
			return nil, fmt.Errorf("--feature-gates: %q is not NAME=true or NAME=false", gate)
		}
		switch name := strings.TrimSpace(name); name {
		case "GatewayAlpha":
			c.GatewayAlpha = on
		case "GatewayPlugins":
			c.GatewayPlugins = on
		case "RewriteURIs":
			c.RewriteURIs = on
		case "KongServiceFacade":
			c.KongServiceFacade = on
		case "FillIDs", "FallbackConfiguration", "KongCustomEntity", "SanitizeKonnectConfigDumps":
			ignored = append(ignored, "--feature-gates="+name)
		default:
			return nil, fmt.Errorf("--feature-gates: %q is none of GatewayAlpha, GatewayPlugins, RewriteURIs and KongServiceFacade", name)
		}
	}
	return ignored, nil
}

// A keyValue is a flag of the form NAMESPACE/NAME.
type keyValue konglet.Key

func (k *keyValue) Type() string { return "NAMESPACE/NAME" }

func (k *keyValue) String() string {
	return strings.TrimPrefix(konglet.Key(*k).String(), "/")
}

func (k *keyValue) Set(text string) error {
	namespace, name, _ := strings.Cut(text, "/")
	if text != "" && (namespace == "" || name == "" || strings.Contains(name, "/")) {
		return fmt.Errorf("%q is not NAMESPACE/NAME", text)
	}
	*k = keyValue{Namespace: namespace, Name: name}
	return nil
}
