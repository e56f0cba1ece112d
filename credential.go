package konglet

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const labelCredential = "konghq.com/credential"

// A credentialType lists the keys of a Secret that Kong has fields for. Others
// are ignored.
type credentialType struct {
	required, optional []string
	// unique says that no two credentials may agree in the first required field.
	unique bool
}

func credentialTypeOf(name string) (credentialType, bool) {
	switch name {
	case "key-auth":
		return credentialType{[]string{"key"}, []string{"ttl"}, true}, true
	case "basic-auth":
		return credentialType{[]string{"username", "password"}, nil, true}, true
	case "hmac-auth":
		return credentialType{[]string{"username"}, []string{"secret"}, true}, true
	case "jwt":
		return credentialType{[]string{"key"}, []string{"algorithm", "secret", "rsa_public_key"}, true}, true
	case "oauth2":
		return credentialType{[]string{"client_id", "name"}, []string{"client_secret", "client_type", "redirect_uris", "hash_secret"}, true}, true
	case "acl":
		return credentialType{required: []string{"group"}}, true
	case "mtls-auth":
		return credentialType{required: []string{"subject_name"}}, true
	default:
		return credentialType{}, false
	}
}

type claimedCredential struct {
	Credential
	// claim is the group of the consumers that have its unique field, if it has
	// one. The Kind describes the field, and the Name is a digest of its value.
	claim ObjectRef
}

// credential reads a consumer's Secret. Its errors hold nothing from the Secret,
// and come with the Type if that is known.
func (v *view) credential(ref ObjectRef) (c claimedCredential, err error) {
	secret, err := find[Object](v, ref)
	if err != nil {
		return c, err
	}
	c.Source, c.Type = v.source(kindSecret, secret), secret.GetLabels()[labelCredential]
	t, known := credentialTypeOf(c.Type)
	if !known {
		return c, fmt.Errorf("%s: its label %s must be one of key-auth, basic-auth, hmac-auth, jwt, oauth2, acl, mtls-auth", ref, labelCredential)
	}
	data, err := v.contents(ref)
	if err != nil {
		return c, err
	}
	fields := jsonFields{}
	if c.Type == "jwt" {
		fields["algorithm"] = toJSON("HS256")
	}
	for _, name := range slices.Concat(t.required, t.optional) {
		if len(data[name]) > 0 {
			fields[name], err = credentialField(name, string(data[name]))
		} else if slices.Contains(t.required, name) {
			err = errors.New("is missing or empty")
		}
		if err != nil {
			return c, fmt.Errorf("%s: its key %q %w", ref, name, err)
		}
	}
	if c.Config = toJSON(fields); t.unique {
		digest := sha256.Sum256(data[t.required[0]])
		c.claim = ObjectRef{Kind: c.Type + " " + t.required[0], Name: string(digest[:])}
	}
	return c, nil
}

func credentialField(name, text string) ([]byte, error) {
	switch {
	case !utf8.ValidString(text):
		return nil, errors.New("is not UTF-8") // JSON would turn it into another secret.
	case name == "ttl":
		seconds, err := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
		if err != nil {
			return nil, errors.New("is not a number of seconds")
		}
		return toJSON(seconds), nil
	case name == "hash_secret":
		hash, err := parseBool(strings.TrimSpace(text))
		if err != nil {
			return nil, errors.New("is neither true nor false")
		}
		return toJSON(hash), nil
	case name == "redirect_uris":
		return toJSON(splitList(text, ",")), nil
	default:
		return toJSON(text), nil
	}
}

// conflict says why a consumer cannot have the credential. taken has the claims
// of its earlier ones.
func (c claimedCredential) conflict(v *view, consumer ObjectRef, taken map[ObjectRef]bool) error {
	if c.claim == (ObjectRef{}) {
		return nil
	}
	if winner := v.oldestUser(c.claim); winner != consumer {
		return fmt.Errorf("%s is not used, because the older %s has the same %s", c.Source.ObjectRef, winner, c.claim.Kind)
	}
	if taken[c.claim] {
		return fmt.Errorf("%s is not used, because an earlier credential has the same %s", c.Source.ObjectRef, c.claim.Kind)
	}
	taken[c.claim] = true
	return nil
}
