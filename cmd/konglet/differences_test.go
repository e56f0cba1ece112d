package main

import (
	"maps"
	"regexp"
	"strings"
)

// A difference is one way in which Konglet's config departs from a golden of
// KIC's on purpose. It says exactly what stands in place of KIC's value.
type difference struct {
	// goldens is a pattern for CASE/GOLDEN/FLAVOR, and facts one for keys of a meaning.
	goldens, facts string
	// from is a pattern for a part of the value, and to its replacement. A fact
	// that is left empty is gone.
	from, to string
	// inKey has the replacement made in the key, not the value.
	inKey bool
}

// rewrite reports whether it changed anything.
func (d difference) rewrite(m meaning) bool {
	before, from := maps.Clone(m), regexp.MustCompile(d.from)
	for key, value := range before {
		if !regexp.MustCompile(d.facts).MatchString(key) {
			continue
		}
		if delete(m, key); d.inKey {
			key = from.ReplaceAllString(key, d.to)
		} else {
			value = from.ReplaceAllString(value, d.to)
		}
		if value != "" {
			m[key] = value
		}
	}
	return !maps.Equal(before, m)
}

// differences are all in docs/migrating.md, but for those that come of how the
// goldens were made.
func differences() []difference {
	const (
		grpc     = "^grpcroute-example/"
		exact    = "^(ingress-v1-with-default-backend/default|kong-service-facade/feature-flag-on)/"
		streams  = "^(tcp|tls|udp)route-example/"
		portless = "^ingress-v1-regex-prefixed-path/"
		rewrite  = "^httproute-url-rewrite-path-prefix/"
	)
	// The upstream of a lone backend is named after it, as KIC does for an Ingress,
	// so that routes share its targets and health checks.
	shared := func(goldens, kic, backend string) difference {
		return difference{goldens: goldens, facts: `upstream\.name$`, from: "^" + kic + "$", to: backend + ".svc"}
	}
	// KIC's goldens skip the API server, which defaults a backendRef's kind. KIC
	// then drops the backend, as it would not in a cluster.
	defaulted := func(goldens, service string) difference {
		namespace, name, _ := strings.Cut(service, "/")
		return difference{
			goldens: goldens, facts: `(service|upstream)\.tags$`,
			from: `^\[k8s-name:UNKNOWN,.*`, to: "[k8s-name:" + name + ",k8s-namespace:" + namespace + ",k8s-kind:Service,k8s-version:v1]",
		}
	}
	return []difference{
		shared("^host-header-annotation-httproute/", `httproute.default.httpbin.0`, "httpbin.default.80"),
		shared("^httproute-example/", `httproute.default.httproute-testing.1`, "httpbin.default.80"),
		shared("^httproute-example/", `httproute.default.httproute-testing.3`, "nginx.default.8080"),
		shared("^kongupstreampolicy-httproute/", `httproute.default.httpbin.1`, "httpbin-prod.default.80"),
		shared(grpc, `grpcroute.default.grpcbin.(example.com.)?\d`, "grpcbin.default.443"),
		shared("^tcproute-example/", `tcproute.tcp-namespace.echo-plaintext.0`, "echo.tcp-namespace.1025"),
		shared("^tlsroute-example/", `tlsroute.tls-namespace.echo-tls.0`, "echo.tls-namespace.1025"),
		shared("^udproute-example/", `udproute.udp-example.tftp.0`, "tftp.udp-example.9999"),

		// That of several backends is named after them too, and not after a rule's place.
		{
			goldens: "^(httproute-example|httproute-url-rewrite-path-prefix|kongupstreampolicy-httproute|same-name-services-single-backend)/",
			facts:   `upstream\.name$`, from: `^httproute\..*`, to: "backends-HASH.svc",
		},

		defaulted(grpc, "default/grpcbin"),
		defaulted("^tcproute-example/", "tcp-namespace/echo"),
		defaulted("^tlsroute-example/", "tls-namespace/echo"),
		defaulted("^udproute-example/", "udp-example/tftp"),
		{goldens: grpc, facts: `service\.plugin\.request-termination\.`, from: ".*"},
		// With an HTTP listener, which the golden lacks, KIC too speaks plain gRPC to the backend.
		{goldens: grpc, facts: `service\.protocol$`, from: "^grpcs$", to: "grpc"},

		// The tag has the version that Konglet prefers, so that a CRD's upgrade changes no config.
		{goldens: streams, facts: `route\.tags$`, from: "k8s-version:v1alpha2", to: "k8s-version:v1"},

		// An exact gRPC method is matched whole. KIC's traditional route for Get also takes GetAll.
		{goldens: grpc + "default", facts: "path~", from: "path~", to: "path=", inKey: true},
		// It outranks a match of the service alone.
		{goldens: grpc + "default", facts: `route\.regex_priority$`, from: "^0$", to: "961"},
		// The backend sees the client's authority with every router. KIC does so only with expressions.
		{goldens: grpc + "default", facts: `route\.preserve_host$`, from: "^false$", to: "true"},
		// A route is tagged with the name of its own rule. KIC tags it with those of all the rules.
		{goldens: grpc, facts: `/(Get|Default) \| route\.tags$`, from: ",k8s-named-route-rule:grpcbin-dummy-unary"},
		{goldens: grpc, facts: `/(Get|DummyUnary) \| route\.tags$`, from: ",k8s-named-route-rule:grpcbin-default"},
		// It is a gRPC route with every router, and so its path is never stripped.
		{goldens: grpc + "expression", facts: `route\.protocols$`, from: `^\[http,https\]$`, to: "[grpc,grpcs]"},
		{goldens: grpc + "expression", facts: `route\.strip_path$`, from: "^true$", to: "false"},

		// An exact path wins the ties with regexes that KIC leaves to chance.
		{goldens: exact + "traditional_compatible$", facts: `path=/(alpha|beta)? \| route\.regex_priority$`, from: "^0$", to: "1"},
		{goldens: exact + "traditional$", facts: `path=/(alpha|beta)? \| route\.created_at$`, from: "^3$", to: "2"},

		// Kong 3.8 and 3.9 find no header whose name has a hyphen.
		{goldens: "^kongupstreampolicy-", facts: `upstream\.hash_on_header$`, from: "-", to: "_"},

		// This Service lacks the port. That answers 500, where KIC's empty upstream answers 503.
		{goldens: portless, facts: `upstream\.name$`, from: "^foo-svc.*", to: "kong"},
		{goldens: portless, facts: `upstream\.tags$`, from: ".*"},

		// A prefix is replaced by stripping it and giving the service a path. That
		// needs no regex, and leaves request-transformer free for the user.
		{goldens: rewrite, facts: "path~", from: `path~/prefix\(/\.\*\)`, to: "path^=/prefix/", inKey: true},
		{goldens: rewrite, facts: `route\.plugin\.request-transformer\.`, from: ".*"},
		{goldens: rewrite, facts: `route\.strip_path$`, from: "^false$", to: "true"},
		{goldens: rewrite, facts: `service\.path$`, from: "^/$", to: "/new-prefix"},
	}
}

// A termination is a match that Konglet answers by itself, and KIC does not.
type termination struct {
	goldens, match, status string
	// added means that KIC has no route for the match.
	added bool
}

func terminations() []termination {
	return []termination{
		{"^ingress-v1-regex-prefixed-path/", `host=example.com path~/foo/\d{3}`, "500", false},
		// With its gate off a KongServiceFacade is not served. KIC drops the route,
		// which hands its requests to any broader one.
		{"^kong-service-facade/default/", "path=/alpha", "500", true},
		{"^kong-service-facade/default/", "path=/beta", "500", true},
		{"^kong-service-facade/default/", "path^=/", "500", true},
		// Gateway API asks for UNIMPLEMENTED, which is this status, where no GRPCRoute matches.
		{"^grpcroute-example/expression", "content-type^=application/grpc", "404", true},
		// On the traditional routers that route tests only the method, which is no part of a match here.
		{"^grpcroute-example/default", "", "404", true},
	}
}

// remove takes the termination out of Konglet's config, and reports whether it was there.
func (e termination) remove(m meaning) bool {
	plugin := e.match + " | route.plugin.request-termination."
	found := strings.HasSuffix(m[plugin+"config"], "status_code:"+e.status+"}")
	maps.DeleteFunc(m, func(fact, _ string) bool {
		return strings.HasPrefix(fact, plugin) || e.added && strings.HasPrefix(fact, e.match+" | ")
	})
	return found
}
