package kong

import (
	"fmt"
	"slices"

	"github.com/konglet/konglet"
	"k8s.io/utils/ptr"
)

// traits are what is known of one of Kong's bundled plugins. Any other plugin has
// none, so it counts as a guard.
type traits uint8

const (
	// guardsNothing is for a plugin that never turns a request away or secures it.
	guardsNothing traits = 1 << iota
	// takesNoConsumer is for one that Kong's schema does not let hang on a consumer.
	takesNoConsumer
	// httpOnly is for one that does nothing to a stream, whatever its protocols.
	httpOnly
	// streamsByDefault is for one whose default protocols have those of streams.
	streamsByDefault
	// personal is for one that could lock out or empower everybody, if it were meant for
	// one consumer and applied to all.
	personal
)

func traitsOf(name string) traits {
	switch name {
	case "datadog", "file-log", "http-log", "loggly", "prometheus", "statsd", "syslog", "tcp-log", "udp-log", "zipkin":
		return guardsNothing
	case "correlation-id", "grpc-gateway", "grpc-web", "opentelemetry", "proxy-cache":
		return guardsNothing | httpOnly
	case "acl", "acme", "basic-auth", "bot-detection", "cors", "hmac-auth", "jwt", "key-auth", "ldap-auth", "oauth2",
		"session", "standard-webhooks", "ai-request-transformer":
		return takesNoConsumer | httpOnly
	case preFunction, postFunction:
		return takesNoConsumer
	case "ai-prompt-guard", "rate-limiting", "request-size-limiting", "response-ratelimiting":
		return httpOnly
	case "ai-prompt-decorator", "ai-prompt-template", "ai-proxy", "ai-response-transformer", "aws-lambda", "azure-functions",
		"redirect", "request-termination", "request-transformer", "response-transformer":
		return httpOnly | personal
	case "ip-restriction":
		return streamsByDefault
	}
	return 0
}

func isGuard(p *konglet.Plugin) bool { return !p.Disabled && traitsOf(p.Name)&guardsNothing == 0 }

// guardsOf returns the plugins of a rule and of its backends that are guards.
func guardsOf(rule *konglet.Rule) []*konglet.Plugin {
	plugins := slices.Clone(rule.Plugins)
	for _, b := range rule.Backends {
		if b.Weight > 0 {
			plugins = append(plugins, ptr.Deref(b.Options, konglet.BackendOptions{}).Plugins...)
		}
	}
	return slices.DeleteFunc(plugins, func(p *konglet.Plugin) bool { return !isGuard(p) })
}

// Kong reads a plugin's protocols only to tell whether it runs on HTTP, on streams or on
// both. So one for https alone runs on http and grpc too, and one for tcp on udp.

func isStreamProtocol(protocol string) bool {
	return subset([]string{protocol}, "tcp", "tls", "udp", passthrough)
}

func runsOnHTTP(p *konglet.Plugin) bool {
	return len(p.Protocols) == 0 || slices.ContainsFunc(p.Protocols, func(protocol string) bool { return !isStreamProtocol(protocol) })
}

func runsOnStreams(p *konglet.Plugin) bool {
	t := traitsOf(p.Name)
	if len(p.Protocols) == 0 {
		return t&streamsByDefault != 0
	}
	return t&httpOnly == 0 && slices.ContainsFunc(p.Protocols, isStreamProtocol)
}

// checkSubsystem fails a rule that has a guard which Kong would take and never run.
func (b partBuilder) checkSubsystem(r *konglet.Route, plugins []attachment) error {
	for _, a := range plugins {
		var problem string
		switch p := a.plugin; {
		case p.Disabled:
		case !isStream(r) && !runsOnHTTP(p):
			problem = "does not run on HTTP; add http to its protocols, or take it off"
		case !isStream(r), runsOnStreams(p):
		case traitsOf(p.Name)&httpOnly != 0:
			problem = "cannot run on a stream, since " + p.Name + " is only for HTTP; take it off"
		default:
			problem = "is not known to run on a stream; add tcp to its protocols, or take it off"
		}
		if problem == "" {
			continue
		}
		if isGuard(a.plugin) {
			return fmt.Errorf("%s %s", a.plugin.Source.ObjectRef, problem)
		}
		b.warn(r.Source.ObjectRef, a.plugin.Source.String()+" "+problem)
	}
	return nil
}
