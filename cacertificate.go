package konglet

import (
	"fmt"
	"strings"
)

const labelCACertificate = "konghq.com/ca-cert"

// indexCAHolder files a labelled Secret or ConfigMap under its own name, so that
// resolveCAHolder runs for no other.
func indexCAHolder(kind string) func(Object) []ObjectRef {
	return func(obj Object) []ObjectRef {
		if obj.GetLabels()[labelCACertificate] != "true" {
			return nil
		}
		return []ObjectRef{refOf(kind, obj)}
	}
}

// resolveCAHolder asks for no class, as in KIC: only a plugin that names the ID
// trusts the certificate.
func resolveCAHolder(v *view, ref ObjectRef) *result {
	cas, id, err := v.authorities(ref)
	switch {
	case err != nil:
		return &result{faults: []string{err.Error()}}
	case len(cas) > 1:
		return &result{faults: []string{fmt.Sprintf("It holds %d certificates, and an id stands for exactly one", len(cas))}}
	case id == "":
		return &result{faults: []string{"It lacks the key id, by which plugins name the certificate"}}
	}
	cas[0].ID = id
	return &result{config: Snapshot{CACertificates: cas}}
}

// authorities reads CA certificates under the keys that KIC reads.
func (v *view) authorities(holder ObjectRef) (cas []*CACertificate, id string, err error) {
	data, err := v.contents(holder)
	if err != nil {
		return nil, "", err
	}
	bundle := data["cert"]
	if len(bundle) == 0 {
		bundle = data["ca.crt"]
	}
	if len(bundle) == 0 {
		return nil, "", fmt.Errorf("%s: it lacks the key cert or ca.crt", holder)
	}
	cas, err = parseCAs(v.source(holder.Kind, get[Object](v, holder)), bundle)
	return cas, strings.TrimSpace(string(data["id"])), err
}
