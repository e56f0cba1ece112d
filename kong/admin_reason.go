package kong

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	// maxReason is the most characters in a reason. Kong's message can be as long as the config.
	maxReason = 700
	// minFragment is the length from which a part of a secret counts as secret.
	minFragment = 4
	redacted    = "***"
)

// newFault words Kong's violations for a status or an Event. Kong gives them in
// no fixed order, and every replica must arrive at the same text.
func newFault(e entity, violations []violation) fault {
	f := fault{entity: e}
	secrets := secretValues(e)
	var lines []string
	for _, c := range violations {
		f.clash = f.clash || strings.HasPrefix(c.Message, "uniqueness violation")
		line := scrubAround(c.Message, e, secrets)
		if c.Field != "" {
			line = scrubField(c.Field, secrets) + ": " + line
		}
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	slices.Sort(lines)
	f.reason = "Kong refused the " + strings.TrimSuffix(e.listName(), "s") + ": " + strings.Join(slices.Compact(lines), "; ")
	f.reason = fmt.Sprintf("%.*s", maxReason, strings.ToValidUTF8(f.reason, ""))
	return f
}

func appendValues(values []string, node any) []string {
	switch node := node.(type) {
	case string:
		return append(values, node)
	case json.Number:
		if len(node) >= minFragment { // a shorter one would hide the limits in Kong's message
			return append(values, node.String())
		}
	case []any:
		for _, item := range node {
			values = appendValues(values, item)
		}
	case map[string]any:
		for _, item := range node {
			values = appendValues(values, item)
		}
	}
	return values
}

var word = regexp.MustCompile(`[\pL\pN]+`)

// scrubAround leaves a plugin's own name as it is, whatever words it shares with a secret.
func scrubAround(message string, e entity, secrets []string) string {
	name := "'" + e.text("name") + "'"
	if e.list != pluginList || slices.ContainsFunc(secrets, func(s string) bool { return strings.Contains(s, name) }) {
		return scrub(message, secrets)
	}
	parts := strings.Split(message, name)
	for i, part := range parts {
		parts[i] = scrub(part, secrets)
	}
	return strings.Join(parts, name)
}

// scrub hides secrets in a message. Kong quotes whole values, but also parts of
// them and escaped forms, so every word that is taken from one goes too.
func scrub(message string, secrets []string) string {
	hidden := make([]bool, len(message))
	hide := func(from, to int) {
		for i := from; i < to; i++ {
			hidden[i] = true
		}
	}
	secretWords := map[string]bool{}
	for _, secret := range secrets {
		for _, w := range word.FindAllString(secret, -1) {
			secretWords[w] = true
		}
		for from := 0; len(secret) >= minFragment; from++ {
			i := strings.Index(message[from:], secret)
			if i < 0 {
				break
			}
			from += i
			hide(from, from+len(secret))
		}
	}
	for _, span := range word.FindAllStringIndex(message, -1) {
		w := message[span[0]:span[1]]
		isFragment := len(w) >= minFragment && slices.ContainsFunc(secrets, func(s string) bool { return strings.Contains(s, w) })
		if secretWords[w] || isFragment {
			hide(span[0], span[1])
		}
	}

	var out strings.Builder
	for i := range len(message) {
		if !hidden[i] {
			out.WriteByte(message[i])
		} else if i == 0 || !hidden[i-1] {
			out.WriteString(redacted)
		}
	}
	return out.String()
}

// scrubField hides only whole secrets, since the name of a field is seldom one,
// and is what the reader needs most.
func scrubField(field string, secrets []string) string {
	for _, secret := range secrets {
		if len(secret) >= 2*minFragment {
			field = strings.ReplaceAll(field, secret, redacted)
		}
	}
	return field
}
