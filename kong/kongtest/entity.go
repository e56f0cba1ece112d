package kongtest

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"maps"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/version"
)

// A validator judges configs as a Kong with its Options would.
type validator struct {
	Options
	schemas *schemas
}

const bundled = `acl acme aws-lambda azure-functions basic-auth bot-detection correlation-id cors datadog
	file-log grpc-gateway grpc-web hmac-auth http-log ip-restriction jwt key-auth ldap-auth loggly oauth2
	opentelemetry post-function pre-function prometheus proxy-cache rate-limiting request-size-limiting
	request-termination request-transformer response-ratelimiting response-transformer session statsd
	syslog tcp-log udp-log zipkin`

func (v validator) since(release string) bool {
	running, err := version.ParseGeneric(v.Version)
	return err == nil && running.AtLeast(version.MustParseGeneric(release))
}

func (v validator) installed() []string {
	names := append(strings.Fields(bundled), v.Plugins...)
	if v.since("3.9") {
		names = append(names, "redirect")
	}
	if v.Enterprise {
		names = append(names, "mtls-auth")
	}
	return names
}

// checkEntity returns the faults of one entity. A reference may be a bare name
// only in a declarative config.
func (v validator) checkEntity(list string, entity Entity, declarative bool) Entity {
	if name := text(entity["name"]); list == "plugins" && name != "" && !slices.Contains(v.installed(), name) {
		return Entity{"name": "plugin '" + name + "' not enabled; add it to the 'plugins' configuration property"}
	}
	faults := v.checkSchema(list, entity)
	t, _ := tableOf(list)
	for name := range t.refs {
		switch ref := entity[name].(type) {
		case string:
			if !declarative {
				faults[name] = "expected a record"
			}
		case Entity:
			if !uuidPattern.MatchString(text(ref["id"])) {
				faults[name] = Entity{"id": "expected a valid UUID"}
			}
		}
	}
	if len(faults) == 0 {
		v.checkCode(list, entity, faults)
	}
	if len(faults) == 0 && v.Check != nil {
		if reason := v.Check(list, entity); reason != "" {
			faults[entityKey] = []any{reason}
		}
	}
	return faults
}

func (v validator) checkSchema(list string, entity Entity) Entity {
	schema := v.schemas.Entities[list]
	if other := v.schemas.Expressions[list]; other != nil && v.Flavor == "expressions" {
		schema = other
	}
	plugin := v.schemas.Plugins[text(entity["name"])]
	switch {
	case list == "plugins" && plugin != nil && schema == nil:
		schema, entity = plugin, Entity{"config": entity["config"]}
	case list == "plugins" && plugin != nil:
		schema = &field{Fields: slices.Concat(schema.Fields, plugin.Fields), Checks: plugin.Checks}
	case schema == nil:
		return Entity{}
	}

	// The schemas are those of open-source Kong, and know references as records only.
	entity = maps.Clone(entity)
	t, _ := tableOf(list)
	for name := range t.refs {
		if id, ok := entity[name].(string); ok {
			entity[name] = Entity{"id": id}
		}
	}
	if list == "plugins" && entity["config"] == nil {
		delete(entity, "config")
	}
	if list == "keyauth_credentials" {
		delete(entity, "ttl")
	}
	if v.Enterprise {
		for _, name := range []string{"ordering", "consumer_group", "groups"} {
			delete(entity, name)
		}
	}
	_, faults := schema.checkRecord(entity)
	return faults
}

var (
	namePattern     = regexp.MustCompile(`^[\w.~\x{80}-\x{10FFFF}-]+$`)
	tagPattern      = regexp.MustCompile(`^[^\x00-\x1f\x7f,/]+$`)
	headerPattern   = regexp.MustCompile(`^[\w-]+$`)
	hostnamePattern = regexp.MustCompile(`^\w([\w-]*\w)?(\.\w([\w-]*\w)?)*\.?$`)
)

// checkCode adds the faults that Kong finds with code instead of with a schema.
func (v validator) checkCode(list string, entity, faults Entity) {
	check := func(name string, judge func(string) string) { checkStrings(entity, faults, name, judge) }
	check("tags", matching(tagPattern, "invalid tag '%s': expected printable ascii (except `,` and `/`) or valid utf-8 sequences"))
	validName := matching(namePattern, "invalid value '%s': the only accepted ascii characters are alphanumerics or ., -, _, and ~")
	switch list {
	case "services":
		check("name", validName)
		check("host", checkHost)
		check("path", checkPercent)
	case "routes":
		check("name", validName)
		v.checkRoute(entity, faults)
	case "upstreams":
		check("name", checkHostname)
		check("host_header", checkHostPort)
	case "targets":
		check("target", checkHostPort)
	case "snis":
		if entity["name"] != "*" {
			check("name", wildcard(checkHostname))
		}
	case "plugins":
		check("instance_name", validName)
		if entity["name"] == "request-transformer" || entity["name"] == "response-transformer" {
			checkTransformer(entity, faults)
		}
	case "certificates":
		if _, err := tls.X509KeyPair([]byte(text(entity["cert"])), []byte(text(entity["key"]))); err != nil {
			faults[entityKey] = []any{"certificate does not match key"}
		}
	case "ca_certificates":
		if fault := checkAuthority(text(entity["cert"])); fault != "" {
			faults[entityKey] = []any{fault}
		}
	}
}

// checkStrings judges the string, or each string of the list, at a dotted path.
func checkStrings(entity, faults Entity, path string, judge func(string) string) {
	var at []any
	for name := range strings.SplitSeq(path, ".") {
		at = append(at, name)
	}
	value := lookup(entity, path)
	if s, ok := value.(string); ok && judge(s) != "" {
		put(faults, judge(s), at...)
	}
	for i, item := range items(value) {
		if fault := judge(text(item)); fault != "" {
			put(faults, fault, append(at, i)...)
		}
	}
}

func matching(re *regexp.Regexp, fault string) func(string) string {
	return func(s string) string {
		if re.MatchString(s) {
			return ""
		}
		return strings.Replace(fault, "%s", s, 1)
	}
}

func checkHost(host string) string {
	if _, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return ""
	}
	return matching(hostnamePattern, "invalid value: %s")(host)
}

func checkHostname(host string) string {
	if _, err := netip.ParseAddr(host); err == nil {
		return "must not be an IP"
	}
	return matching(hostnamePattern, "invalid value: %s")(host)
}

func checkHostPort(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		address = host
	}
	return checkHost(address)
}

// wildcard lets the first or the last label of a host be "*".
func wildcard(judge func(string) string) func(string) string {
	return func(host string) string {
		if rest, ok := strings.CutPrefix(host, "*."); ok {
			return judge("wildcard." + rest)
		}
		if rest, ok := strings.CutSuffix(host, ".*"); ok {
			return judge(rest + ".wildcard")
		}
		return judge(host)
	}
}

func checkTransformer(plugin, faults Entity) {
	for _, action := range []string{"remove", "rename", "replace", "add", "append"} {
		checkStrings(plugin, faults, "config."+action+".headers", func(pair string) string {
			name, _, _ := strings.Cut(pair, ":")
			return matching(headerPattern, "'%s' is not a valid header")(name)
		})
	}
}

// crashes reports whether the entity makes Kong's own validation fail with a 500.
func crashes(list string, entity Entity) bool {
	if list != "plugins" || entity["name"] != "request-transformer" {
		return false
	}
	for _, action := range []string{"replace", "add", "append"} {
		for _, pair := range items(lookup(entity, "config."+action+".querystring")) {
			if strings.HasPrefix(text(pair), ":") {
				return true
			}
		}
	}
	return false
}

func checkAuthority(text string) string {
	block, rest := pem.Decode([]byte(text))
	if block == nil {
		return "invalid certificate"
	}
	cert, err := x509.ParseCertificate(block.Bytes)
	switch {
	case err != nil:
		return "invalid certificate"
	case strings.Contains(string(rest), "-----BEGIN CERTIFICATE-----"):
		return "please submit only one certificate at a time"
	case time.Now().After(cert.NotAfter):
		return `certificate expired, "Not After" time is in the past`
	case !cert.IsCA:
		return `certificate does not appear to be a CA because it is missing the "CA" basic constraint`
	}
	return ""
}
