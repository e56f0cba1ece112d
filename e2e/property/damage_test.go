package property

import (
	"encoding/base64"
	"fmt"
	"strings"
)

// A damage is something that happens to one object. None of them takes a guard away on
// purpose, as deleting a route, its Gateway, a BackendTLSPolicy or a global plugin would.
type damage struct {
	what string
	// before is the object, and after what takes its place, if anything does.
	before object
	after  *object
	// forbids says that the object stays, and its kind may no longer be read.
	forbids bool
}

func (d damage) String() string { return fmt.Sprintf("%s %.200s", d.before.ObjectRef, d.what) }

// may notes what can happen. It passes over an edit to text that the object does not have.
func (b *bank) may(damages ...damage) {
	for _, d := range damages {
		if d.after == nil || *d.after != d.before {
			b.damages = append(b.damages, d)
		}
	}
}

func deleted(o object) damage { return damage{what: "is deleted", before: o} }

func forbidden(o object) damage {
	return damage{what: "is of a kind that is forbidden", before: o, forbids: true}
}

func renamed(o object) damage {
	after := o
	after.Name += "x"
	return damage{what: "has its name misspelt", before: o, after: &after}
}

func edited(o object, old, replacement string) damage {
	after := o
	after.metadata, after.body = strings.Replace(o.metadata, old, replacement, 1), strings.Replace(o.body, old, replacement, 1)
	return damage{what: fmt.Sprintf("has %q for %.40q", replacement, old), before: o, after: &after}
}

func misspelt(o object, word string) damage { return edited(o, word, word+"x") }

func (b *bank) mayBreakSecret(secret object, key string) {
	b.may(deleted(secret), renamed(secret), misspelt(secret, key), forbidden(secret), edited(secret, secret.body, secretData(key, "\xff\x00{")))
}

// mayBreakGateway has one damage that makes it invalid, and one that keeps it from decoding.
func (b *bank) mayBreakGateway(gateway object) {
	b.may(edited(gateway, "spec: {", "spec: {infrastructure: {parametersRef: {group: x, kind: Other, name: z}}, "), edited(gateway, "spec: {", "spec: {addresses: 7, "))
}

// secretData takes keys and values in turn.
func secretData(pairs ...string) string {
	var fields []string
	for i := 0; i < len(pairs); i += 2 {
		fields = append(fields, fmt.Sprintf("%s: %q", pairs[i], base64.StdEncoding.EncodeToString([]byte(pairs[i+1]))))
	}
	return "data: {" + strings.Join(fields, ", ") + "}"
}
