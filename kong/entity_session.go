package kong

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// Open-source Kong keeps no sessions. It can hash a cookie, which it sets if a client has none,
// or a header. A session then keeps its pod, but for the few that move when a pod comes or goes.

// A session says what an upstream hashes. The zero value leaves it as its policy has it.
type session struct{ cookie, header string }

// defaultSessionName can serve every rule, since its value is only hashed.
const defaultSessionName = "konglet_session"

// sessionNameOf goes by JSON, since Gateway API v1.7 has the name in other fields than v1.6.
func sessionNameOf(asked *gatewayv1.SessionPersistence) string {
	var names struct {
		SessionName    string
		Cookie, Header struct{ Name string }
	}
	text, _ := json.Marshal(asked) // It has only strings.
	_ = json.Unmarshal(text, &names)
	return cmp.Or(names.SessionName, names.Cookie.Name, names.Header.Name, defaultSessionName)
}

func (s *servicePlan) setSession(asked *gatewayv1.SessionPersistence) {
	if asked == nil {
		return
	}
	name := sessionNameOf(asked)
	if !onlyWordChars(name, "-") {
		s.warn(fmt.Sprintf("the sessionName %q is replaced by %s, since Kong takes only letters, digits, - and _", name, defaultSessionName))
		name = defaultSessionName
	}
	if ptr.Deref(asked.Type, gatewayv1.CookieBasedSessionPersistence) == gatewayv1.CookieBasedSessionPersistence {
		s.session.cookie = name
	} else {
		s.session.header = name
		s.warn("Kong hands out no header for a session, so only the clients that send " + name + " themselves keep their pod")
	}
	if asked.AbsoluteTimeout != nil {
		s.warn("a session's absoluteTimeout and lifetimeType have no effect, since Kong's cookie lasts until the browser closes")
	}
}

// hashSession takes the place of a policy's way of balancing, and leaves its health checks.
func (b partBuilder) hashSession(fields map[string]json.RawMessage, s session) {
	if s == (session{}) {
		return
	}
	maps.DeleteFunc(fields, func(name string, _ json.RawMessage) bool {
		return strings.HasPrefix(name, "hash_") || strings.HasPrefix(name, "sticky_")
	})
	fields["algorithm"] = b.marshal("consistent-hashing")
	if s.cookie != "" {
		fields["hash_on"], fields["hash_on_cookie"] = b.marshal("cookie"), b.marshal(s.cookie)
	} else {
		fields["hash_on"], fields["hash_on_header"] = b.marshal("header"), b.marshal(b.profile.hashedHeader(s.header))
	}
}
