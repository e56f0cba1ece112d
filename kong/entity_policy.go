package kong

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/konglet/konglet"
)

// policyFields returns the fields of an upstream that a policy sets, in the form in which this
// Kong does what they ask. The policy has been checked with the backends.
func (b partBuilder) policyFields(policy *konglet.UpstreamPolicy) map[string]json.RawMessage {
	fields, _ := fieldsOf(policy.Config)
	delete(fields, "targets")
	delete(fields, "client_certificate")
	text := func(name string) (value string) {
		_ = json.Unmarshal(fields[name], &value) // Kong will refuse one of another type.
		return value
	}
	for _, name := range []string{"hash_on_header", "hash_fallback_header"} {
		if header := text(name); header != "" {
			fields[name] = b.marshal(b.profile.hashedHeader(header))
		}
	}
	if b.profile.hasStickySessions() {
		return fields
	}
	if text("algorithm") == "sticky-sessions" {
		fields["algorithm"], fields["hash_on"] = b.marshal("consistent-hashing"), b.marshal("cookie")
		fields["hash_on_cookie"] = b.marshal(text("sticky_sessions_cookie"))
		fields["hash_on_cookie_path"] = b.marshal(cmp.Or(text("sticky_sessions_cookie_path"), "/"))
		delete(fields, "hash_fallback") // Kong sets a missing cookie, and so takes no fallback.
		b.warn(policy.Source.ObjectRef, "sticky-sessions needs Kong Enterprise 3.11, so its cookie is hashed instead, "+
			"and some sessions move when a pod comes or goes")
	}
	delete(fields, "sticky_sessions_cookie")
	delete(fields, "sticky_sessions_cookie_path")
	return fields
}

// hashedHeader returns the name by which an upstream hashes a header. From 3.8 on, Kong reads
// it from nginx's variable, in whose name a hyphen is an underscore.
func (p profile) hashedHeader(name string) string {
	if p.since(8) {
		return strings.ReplaceAll(name, "-", "_")
	}
	return name
}
