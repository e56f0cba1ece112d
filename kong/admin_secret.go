package kong

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// This file knows which of an entity's values are secret.

// sensitiveName matches the fields in which people put secrets, even where no Secret is used.
var sensitiveName = regexp.MustCompile(`(?i)pass|secret|token|credential|authorization|private|service_account|^auth$|jwk|(^|[_-])(api)?key$|header_value|param_value|^headers$`)

// A secretVisitor returns what takes a secret's place.
type secretVisitor func(secret any) any

// visitSecrets decodes an entity, and replaces each text or number in it that may be secret.
func visitSecrets(e entity, visit secretVisitor) map[string]any {
	var fields map[string]any
	decoder := json.NewDecoder(bytes.NewReader(e.json))
	decoder.UseNumber()
	_ = decoder.Decode(&fields) // the encoder's own JSON
	for name, value := range fields {
		switch {
		case subset([]string{name}, "id", "tags", "consumer"):
		case e.list == pluginList && name == "config":
			fields[name] = visitConfig(e, value, visit)
		case e.list == upstreamList, e.list == customList && e.custom.Source.Name != "":
			fields[name] = visitValue(value, sensitiveName.MatchString(name), visit)
		case e.list == vaultList:
			fields[name] = visitValue(value, name == "config", visit)
		case e.list == certificateList:
			fields[name] = visitValue(value, name != "cert", visit)
		case e.list >= keyAuthList, e.list == licenseList, e.list == customList:
			fields[name] = visitValue(value, e.list != aclList, visit)
		}
	}
	return fields
}

// visitConfig takes each field of a config for secret, unless it is known not to come from a Secret.
func visitConfig(e entity, config any, visit secretVisitor) any {
	fields, isObject := config.(map[string]any)
	if !isObject || e.plugin == nil {
		return visitValue(config, true, visit)
	}
	for name, value := range fields {
		fields[name] = visitValue(value, !slices.Contains(e.plugin.PlainFields, name) || sensitiveName.MatchString(name), visit)
	}
	return fields
}

// visitValue visits all of a secret value, and in another what has a sensitive name or a URL's password.
func visitValue(node any, secret bool, visit secretVisitor) any {
	switch node := node.(type) {
	case string:
		if secret || (strings.Contains(node, "://") && strings.ContainsAny(node, "@?")) {
			return visit(node)
		}
	case json.Number:
		if secret {
			return visit(node)
		}
	case []any:
		for i, item := range node {
			node[i] = visitValue(item, secret, visit)
		}
	case map[string]any:
		for name, item := range node {
			node[name] = visitValue(item, secret || sensitiveName.MatchString(name), visit)
		}
	}
	return node
}

// secretValues returns the values in an entity that no message may quote.
func secretValues(e entity) (secrets []string) {
	visitSecrets(e, func(secret any) any {
		secrets = appendValues(secrets, secret)
		return secret
	})
	return secrets
}

// redacted returns a config in which every secret is "***".
func (d *document) redacted() *document {
	entities := slices.Clone(d.entities)
	for i, e := range entities {
		hid := false
		fields := visitSecrets(e, func(any) any {
			hid = true
			return redacted
		})
		if hid {
			entities[i].json = toJSON(fields)
		}
	}
	return &document{entities: entities}
}
