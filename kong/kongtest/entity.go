package kongtest

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/version"
)

// A validator judges configs as a Kong with its Options would.
type validator struct {
	Options
	schemas *schemas
}

// bundled gives the priorities of Kong's own plugins, by the release that brought them.
func bundled() map[string]map[string]int {
	return map[string]map[string]int{
		"0.0": { // those older than any Kong that Konglet supports
			"acl": 950, "acme": 1705, "aws-lambda": 750, "azure-functions": 749, "basic-auth": 1100, "bot-detection": 2500,
			"correlation-id": 100001, "cors": 2000, "datadog": 10, "file-log": 9, "grpc-gateway": 998, "grpc-web": 3,
			"hmac-auth": 1030, "http-log": 12, "ip-restriction": 990, "jwt": 1450, "key-auth": 1250, "ldap-auth": 1200,
			"loggly": 6, "oauth2": 1400, "opentelemetry": 14, "post-function": -1000, "pre-function": 1000000,
			"prometheus": 13, "proxy-cache": 100, "rate-limiting": 910, "request-size-limiting": 951,
			"request-termination": 2, "request-transformer": 801, "response-ratelimiting": 900, "response-transformer": 800,
			"session": 1900, "statsd": 11, "syslog": 4, "tcp-log": 7, "udp-log": 8, "zipkin": 100000,
		},
		"3.6": {
			"ai-prompt-decorator": 772, "ai-prompt-guard": 771, "ai-prompt-template": 773, "ai-proxy": 770,
			"ai-request-transformer": 777, "ai-response-transformer": 768,
		},
		"3.8": {"standard-webhooks": 760},
		"3.9": {"redirect": 779},
	}
}

func (v validator) since(release string) bool {
	running, err := version.ParseGeneric(v.Version)
	return err == nil && running.AtLeast(version.MustParseGeneric(release))
}

// installed returns the priority of each plugin.
func (v validator) installed() map[string]int {
	plugins := map[string]int{}
	for _, name := range v.Plugins {
		plugins[name] = 1000
	}
	if v.Enterprise {
		plugins["mtls-auth"] = 1000
	}
	for release, brought := range bundled() {
		if v.since(release) {
			maps.Copy(plugins, brought)
		}
	}
	return plugins
}

// checkEntity returns the faults of one entity. A reference may be a bare name
// only in a declarative config.
func (v validator) checkEntity(list string, entity Entity, declarative bool) Entity {
	if faults := v.checkKind(list, entity); faults != nil {
		return faults
	}
	faults := v.checkSchema(list, entity)
	t, _ := tableOf(list)
	for name := range t.refs {
		switch ref := entity[name].(type) {
		case string:
			if !declarative {
				put(faults, missingKey, name, "id")
			}
		case Entity:
			if !uuidPattern.MatchString(text(ref["id"])) {
				put(faults, "expected a valid UUID", name, "id")
			}
		}
	}
	v.checkCode(list, entity, faults)
	if len(faults) == 0 && v.Check != nil {
		refuse(faults, v.Check(list, entity))
	}
	return faults
}

// checkKind judges the field that picks an entity's schema. If that is at fault,
// Kong looks no further.
func (v validator) checkKind(list string, entity Entity) Entity {
	switch list {
	case "plugins":
		name := text(entity["name"])
		if name == "" {
			return Entity{"name": required}
		}
		if _, ok := v.installed()[name]; !ok {
			return Entity{"name": "plugin '" + name + "' not enabled; add it to the 'plugins' configuration property"}
		}
	case "routes":
		if protocols := protocolsOf(entity); !slices.ContainsFunc(protocols, protocolPattern.MatchString) {
			return Entity{"protocols": "unknown type: " + protocols[0]}
		}
	}
	return nil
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
	hostnamePattern = regexp.MustCompile(`^[\w-]*\w(\.[\w-]*\w)*\.?$`)
	pathPattern     = regexp.MustCompile(`^/[\w.~/%:@!$&'()*+,;=-]*$`)
	portSuffix      = regexp.MustCompile(`^([^:]*|\[.*\]):(\d+)$`)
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
		check("path", matching(pathPattern, "invalid path: '%s' (characters outside of the reserved list of RFC 3986 found)"))
		check("path", checkPercent)
	case "routes":
		check("name", validName)
		v.checkRoute(entity, faults)
	case "upstreams":
		check("name", checkUpstreamName)
		check("host_header", func(s string) string { return parseHost(s).fault })
	case "targets":
		check("target", checkTarget)
	case "snis":
		check("name", checkWildcardSNI)
	case "plugins":
		check("instance_name", validName)
		if entity["name"] == "request-transformer" || entity["name"] == "response-transformer" {
			checkTransformer(entity, faults)
		}
	case "certificates":
		check("cert", checkPEM("invalid certificate: x509.new: "))
		check("key", checkPEM("invalid key: pkey.new:load_key: "))
		if _, err := tls.X509KeyPair([]byte(text(entity["cert"])), []byte(text(entity["key"]))); err != nil && !anyAt(faults, "cert", "key") {
			refuse(faults, "certificate does not match key")
		}
	case "ca_certificates":
		check("cert", checkPEM("invalid certificate: x509.new: "))
		if !anyAt(faults, "cert") {
			refuse(faults, checkAuthority(text(entity["cert"])))
		}
	}
}

// checkStrings judges the string, or each string of the list, at a dotted path.
func checkStrings(entity, faults Entity, path string, judge func(string) string) {
	at, value := steps(path), lookup(entity, path)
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

// A host is what Kong makes of a name or an address, with or without a port.
type host struct {
	isIP, hasPort bool
	fault         string
}

const badPort = "invalid port number"

func parseHost(address string) host {
	name, port := address, ""
	if parts := portSuffix.FindStringSubmatch(address); parts != nil {
		name, port = parts[1], parts[2]
	}
	_, err := netip.ParseAddr(strings.Trim(name, "[]"))
	h := host{isIP: err == nil, hasPort: port != ""}
	switch number, _ := strconv.Atoi(port); {
	case !h.isIP && strings.Count(address, ":") > 1:
		h.fault = "invalid ipv6 address: " + address
	case !h.isIP && strings.Trim(address, "0123456789.:") == "":
		h.fault = "invalid ipv4 address: " + address
	case number > 65535:
		h.fault = badPort
	case !h.isIP && !hostnamePattern.MatchString(name):
		h.fault = "invalid hostname: " + address
	}
	return h
}

func checkHost(address string) string {
	switch h := parseHost(address); {
	case h.fault != "" && h.fault != badPort:
		return "invalid value: " + address
	case h.hasPort:
		return "must not have a port"
	}
	return ""
}

func checkSNI(name string) string {
	if parseHost(name).isIP {
		return "must not be an IP"
	}
	return checkHost(name)
}

func checkWildcardSNI(name string) string {
	switch star := strings.Index(name, "*"); {
	case star > 0 && star < len(name)-1:
		return "wildcard must be leftmost or rightmost character"
	case strings.Count(name, "*") > 1:
		return "only one wildcard must be specified"
	}
	return checkSNI(strings.Replace(name, "*", "wildcard", 1))
}

func checkUpstreamName(name string) string {
	switch h, invalid := parseHost(name), "Invalid name ('"+name+"'); "; {
	case h.fault != "":
		return invalid + "must be a valid hostname"
	case h.isIP:
		return invalid + "no ip addresses allowed"
	case h.hasPort:
		return invalid + "no port allowed"
	}
	return ""
}

func checkTarget(target string) string {
	if parseHost(target).fault != "" {
		return "Invalid target ('" + target + "'); not a valid hostname or ip address"
	}
	return ""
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

// holdsScalars reports whether a list of entities holds something other than a
// record, which also ends in a 500.
func (v validator) holdsScalars(document Entity) bool {
	for list, value := range document {
		if v.knows(list) && slices.ContainsFunc(items(value), func(item any) bool { return !hasType(item, "record") }) {
			return true
		}
	}
	return false
}

// checkPEM starts its message as Kong does, which goes on in OpenSSL's words.
func checkPEM(prefix string) func(string) string {
	return func(s string) string {
		if block, _ := pem.Decode([]byte(s)); block == nil {
			return prefix + "not PEM"
		}
		return ""
	}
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
