package konglet

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// This file reads certificates from Secrets and ConfigMaps, and decides which one is
// presented for each TLS server name.

const (
	kindSecret    = "Secret"
	kindConfigMap = "ConfigMap"
)

// secretData returns the data in a Secret's JSON. Only a manifest has stringData,
// which the API server would have laid over data.
func secretData(object []byte) (map[string][]byte, error) {
	var secret corev1.Secret
	err := utiljson.Unmarshal(object, &secret)
	return joinData(secret.Data, secret.StringData), err
}

func configMapData(object []byte) (map[string][]byte, error) {
	var configMap corev1.ConfigMap
	err := utiljson.Unmarshal(object, &configMap)
	return joinData(configMap.BinaryData, configMap.Data), err
}

func joinData(binary map[string][]byte, text map[string]string) map[string][]byte {
	data := map[string][]byte{}
	maps.Copy(data, binary)
	for key, value := range text {
		data[key] = []byte(value)
	}
	return data
}

// certificate reads a TLS Secret. Its errors hold nothing from the Secret.
func (v *view) certificate(ref ObjectRef) (*Certificate, error) {
	return tryDerive(v, derivedName("the key pair", ref), func(v *view) (*Certificate, error) { return readCertificate(v, ref) })
}

func readCertificate(v *view, ref ObjectRef) (*Certificate, error) {
	data, err := v.contents(ref)
	if err != nil {
		return nil, err
	}
	chain, key := data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey]
	if len(chain) == 0 || len(key) == 0 {
		return nil, fmt.Errorf("%s: it lacks tls.crt or tls.key", ref)
	}
	if err := cmp.Or(within(len(chain), maxChainBytes, "bytes in tls.crt"), within(len(key), maxKeyBytes, "bytes in tls.key")); err != nil {
		return nil, fmt.Errorf("%s: %w", ref, err)
	}
	if _, err := tls.X509KeyPair(chain, key); err != nil {
		return nil, fmt.Errorf("%s: tls.crt and tls.key are not a PEM certificate and its matching key", ref)
	}
	return &Certificate{Source: v.source(kindSecret, get[Object](v, ref)), Chain: pemBlocks(chain), Key: pemBlocks(key)}, nil
}

// pemBlocks drops the text around the blocks, which a proxy might read as
// something else, such as a reference to a vault.
func pemBlocks(text []byte) string {
	var blocks []byte
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		blocks = append(blocks, pem.EncodeToMemory(block)...)
	}
	return string(blocks)
}

// parseCAs splits a PEM bundle into its authorities.
func parseCAs(source Source, bundle []byte) (cas []*CACertificate, err error) {
	if err := within(bytes.Count(bundle, []byte("-----BEGIN")), maxCAs, "CA certificates"); err != nil {
		return nil, fmt.Errorf("%s: %w", source.ObjectRef, err)
	}
	for block, rest := pem.Decode(bundle); block != nil; block, rest = pem.Decode(rest) {
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil || !certificate.IsCA {
			return nil, fmt.Errorf("%s: PEM block %d is not a CA's certificate", source.ObjectRef, len(cas)+1)
		}
		cas = append(cas, &CACertificate{Source: source, PEM: string(pem.EncodeToMemory(block)), NotAfter: certificate.NotAfter})
	}
	if len(cas) == 0 {
		return nil, fmt.Errorf("%s: it holds no PEM certificate", source.ObjectRef)
	}
	return cas, nil
}

// claimServerName takes the place of a kind in the name of a group, which has the
// objects that claim one TLS server name.
const claimServerName = "server name"

// claim asks for a certificate to be presented for a name. Empty means any. The rule
// must end with sortClaims.
func (res *result) claim(source Source, name string, certificate *Certificate) (*ServerName, error) {
	name = cmp.Or(name, "*")
	if name != "*" && !isDNSName(strings.TrimPrefix(name, "*.")) {
		return nil, fmt.Errorf("%.260q gets no certificate: a TLS server name must be a DNS name", name)
	}
	claim := &ServerName{Source: source, Name: name, Certificate: certificate}
	res.claims = append(res.claims, claim)
	res.uses = append(res.uses, ObjectRef{Kind: claimServerName, Name: name})
	return claim, nil
}

// isDNSName is false of an IP address, and of whatever a proxy would take for a malformed one.
func isDNSName(name string) bool {
	labels := strings.Split(name, ".")
	malformed := func(label string) bool {
		return label == "" || len(label) > 63 || !madeOf(label, alphanumerics+"-_") || strings.Trim(label, "-") != label
	}
	return len(name) <= 253 && !slices.ContainsFunc(labels, malformed) && !madeOf(labels[len(labels)-1], digits)
}

// sortClaims lets awardServerName search them. Of two for one name, the first stays first.
func (res *result) sortClaims() {
	slices.SortStableFunc(res.claims, func(a, b *ServerName) int { return cmp.Compare(a.Name, b.Name) })
}

// awardServerName gives a name to the oldest object that claims it.
func awardServerName(v *view, ref ObjectRef) *result {
	claims := v.firstUser(ref).claims
	i, _ := slices.BinarySearchFunc(claims, ref.Name, func(claim *ServerName, name string) int { return cmp.Compare(claim.Name, name) })
	return &result{config: Snapshot{ServerNames: []*ServerName{claims[i]}}}
}

// lostClaim explains why clients get another certificate than the one claimed,
// or returns "" if they do not.
func (v *view) lostClaim(claim *ServerName) string {
	name := ObjectRef{Kind: claimServerName, Name: claim.Name}
	winner := func(v *view) *ServerName {
		if names := orEmpty(v.result(stageWinners, name)).config.ServerNames; len(names) > 0 {
			return names[0]
		}
		return &ServerName{Certificate: &Certificate{}}
	}
	// Most who share a name share a certificate too, and need not hear who has won.
	if projectIfShared(v, "the chain", name, func(v *view) string { return winner(v).Certificate.Chain }) == claim.Certificate.Chain {
		return ""
	}
	return fmt.Sprintf("the server name %q is served with the certificate of %s, which claimed it first", claim.Name, winner(v).Source.ObjectRef)
}

const labelCACertificate = "konghq.com/ca-cert"

// indexLabelledCA files a Secret or ConfigMap that has the CA label under its own
// name. resolveLabelledCA is a whenUsed rule, so it runs for those, and not for the
// thousands of others in a cluster.
func indexLabelledCA(kind string) func(Object) []ObjectRef {
	return func(obj Object) []ObjectRef {
		if obj.GetLabels()[labelCACertificate] != "true" {
			return nil
		}
		return []ObjectRef{refOf(kind, obj)}
	}
}

// resolveLabelledCA serves a labelled CA certificate. As in KIC it asks for no
// ingress class, which is safe because only a plugin that names the certificate's
// ID trusts it.
func resolveLabelledCA(v *view, ref ObjectRef) *result {
	found, err := v.authorities(ref)
	switch cas, id := found.cas, found.id; {
	case err != nil:
		return &result{faults: []string{err.Error()}}
	case len(cas) > 1:
		return &result{faults: []string{fmt.Sprintf("It holds %d certificates, and an id stands for exactly one", len(cas))}}
	case id == "":
		return &result{faults: []string{"It lacks the key id, by which plugins name the certificate"}}
	}
	labelled := *found.cas[0]
	labelled.ID = found.id
	return &result{config: Snapshot{CACertificates: []*CACertificate{&labelled}}}
}

// An authorityBundle is what a Secret or ConfigMap has under the keys that KIC reads.
type authorityBundle struct {
	cas []*CACertificate
	id  string
}

func (v *view) authorities(from ObjectRef) (authorityBundle, error) {
	return tryDerive(v, derivedName("the authorities", from), func(v *view) (found authorityBundle, _ error) {
		data, err := v.contents(from)
		if err != nil {
			return found, err
		}
		bundle := data["cert"]
		if len(bundle) == 0 {
			bundle = data["ca.crt"]
		}
		if len(bundle) == 0 {
			return found, fmt.Errorf("%s: it lacks the key cert or ca.crt", from)
		}
		found.id = strings.TrimSpace(string(data["id"]))
		found.cas, err = parseCAs(v.source(from.Kind, get[Object](v, from)), bundle)
		return found, err
	})
}
