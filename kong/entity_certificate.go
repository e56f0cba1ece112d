package kong

import (
	"cmp"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/konglet/konglet"
)

type certificateEntity struct {
	ID   string   `json:"id"`
	Cert string   `json:"cert"`
	Key  string   `json:"key,omitempty"`
	Tags []string `json:"tags,omitempty"`
}

type sniEntity struct {
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	Certificate string   `json:"certificate"`
	Tags        []string `json:"tags,omitempty"`
}

// vaultPrefix starts a value that Kong would look up, in its own environment
// for one. An author of a Secret must not get to read that.
const vaultPrefix = "{vault://"

var errVault = errors.New("a {vault://} reference is not resolved for a Secret; put the value itself there")

func (b partBuilder) serverName(name *konglet.ServerName) {
	c := name.Certificate
	if err := b.checkCertificate(c); err != nil {
		b.refuse(c.Source.ObjectRef, err)
		return
	}
	piece := digest("server name", name.Name)
	err := b.refusedPiece(piece)
	if name.Name != "*" && !isDNSName(strings.TrimPrefix(name.Name, "*.")) {
		err = errors.New("a TLS server name must be a DNS name")
	}
	if err != nil {
		b.refuse(name.Source.ObjectRef, fmt.Errorf("%q gets no certificate: %w", name.Name, err))
		return
	}
	b.addPiece(sniList, &name.Source, piece, sniEntity{entityID(sniList.String(), name.Name), name.Name, b.certificate(c), b.tags(&c.Source)})
}

func (b partBuilder) checkCertificate(c *konglet.Certificate) error {
	if strings.HasPrefix(c.Chain, vaultPrefix) || strings.HasPrefix(c.Key, vaultPrefix) {
		return errVault
	}
	return b.setAside(c.Source.ObjectRef)
}

// certificate adds a certificate unless it is there, and returns its ID. As in
// KIC that is the Secret's UID, where manifests do not lack or repeat it.
func (b partBuilder) certificate(c *konglet.Certificate) string {
	id, content, answer := strings.ToLower(string(c.Source.UID)), digest(c.Source.String()), claimLost
	if isUUID(id) {
		answer = b.claim(content, certificateList.String(), id)
	}
	for key := c.Source.String(); answer == claimLost; key = id {
		id = entityID(certificateList.String(), key)
		answer = b.claim(content, certificateList.String(), id)
	}
	if answer == claimWon {
		b.add(certificateList, &c.Source, certificateEntity{id, c.Chain, c.Key, b.tags(&c.Source)})
	}
	return id
}

// caDigest is equal for equal certificates, which Kong takes only once.
func caDigest(ca *konglet.CACertificate) uint64 {
	if block, _ := pem.Decode([]byte(ca.PEM)); block != nil {
		return digest(string(block.Bytes))
	}
	return digest(ca.PEM)
}

func (b partBuilder) checkExpiry(ca *konglet.CACertificate) error {
	if !ca.NotAfter.IsZero() && b.started.After(ca.NotAfter) {
		return fmt.Errorf("a CA certificate expired at %s; replace it", ca.NotAfter.UTC().Format(time.RFC3339))
	}
	return nil
}

// authorities adds the labelled CA certificates and returns their IDs by digest.
func (b partBuilder) authorities(cas []*konglet.CACertificate) map[uint64]string {
	ids := map[uint64]string{}
	for _, ca := range cas {
		if err := cmp.Or(b.setAside(ca.Source.ObjectRef), b.checkExpiry(ca)); err != nil {
			b.refuse(ca.Source.ObjectRef, err)
			continue
		}
		content := caDigest(ca)
		id := cmp.Or(strings.ToLower(ca.ID), ids[content], entityID(caList.String(), fmt.Sprint(content)))
		switch known := ids[content]; {
		case known == id:
		case known != "":
			b.refuse(ca.Source.ObjectRef, fmt.Errorf("the same CA certificate already has the ID %s; use that one", known))
		case !isUUID(id):
			b.refuse(ca.Source.ObjectRef, errors.New("the CA certificate's id is not a UUID"))
		case b.claim(content, caList.String(), id) == claimLost:
			b.refuse(ca.Source.ObjectRef, fmt.Errorf("another CA certificate has the ID %s; choose a new one", id))
		default:
			ids[content] = id
			b.add(caList, &ca.Source, certificateEntity{ID: id, Cert: ca.PEM, Tags: b.tags(&ca.Source)})
		}
	}
	return ids
}

// trusted returns the authorities that can still vouch for a backend. An expired
// one costs nothing while another is left; with none, Kong would trust its own.
func (b partBuilder) trusted(cas []*konglet.CACertificate) (valid []*konglet.CACertificate, err error) {
	for _, ca := range cas {
		if err := b.setAside(ca.Source.ObjectRef); err != nil {
			return nil, b.blame(ca.Source.ObjectRef, err)
		}
		if expired := b.checkExpiry(ca); expired != nil {
			err = b.blame(ca.Source.ObjectRef, expired)
			continue
		}
		valid = append(valid, ca)
		if notes := b.part.note(); !ca.NotAfter.IsZero() && (notes.notAfter.IsZero() || ca.NotAfter.Before(notes.notAfter)) {
			notes.notAfter = ca.NotAfter
		}
	}
	if len(valid) > 0 {
		return valid, nil
	}
	return nil, err
}

// authority adds a backend's CA certificate unless it is there, and returns its ID.
func (b partBuilder) authority(ca *konglet.CACertificate) string {
	content := caDigest(ca)
	b.part.note().hasAuthorities = true
	if id, ok := b.shared.authorities[content]; ok {
		return id
	}
	for id := fmt.Sprint(content); ; {
		id = entityID(caList.String(), id)
		switch b.claim(content, caList.String(), id) {
		case claimWon:
			b.add(caList, &ca.Source, certificateEntity{ID: id, Cert: ca.PEM, Tags: b.tags(&ca.Source)})
			return id
		case claimShared:
			return id
		}
	}
}

// showGatewayCertificate gives a service the certificate of the route's Gateway, unless it has its own.
func (b partBuilder) showGatewayCertificate(r *konglet.Route, s *servicePlan) {
	if len(b.shared.tls.shown) == 0 || s.tls.ClientCertificate != nil || !subset([]string{s.Protocol}, "https", "grpcs", "wss", "tls") {
		return
	}
	var shown *konglet.Certificate
	var differ bool
	for i := range r.Bindings {
		own := b.shared.tls.shown[r.Bindings[i].Gateway]
		differ = differ || (i > 0 && chainOf(own) != chainOf(shown))
		shown = cmp.Or(shown, own)
	}
	if shown != nil && s.Protocol == "grpcs" {
		s.warn("its Gateway's client certificate is not shown, since Kong cannot do that over grpcs")
		return
	}
	if differ {
		s.warn(fmt.Sprintf("its backends are shown %s whichever Gateway a request comes by, since Kong has one certificate for a rule", shown.Source.ObjectRef))
	}
	s.tls.ClientCertificate = shown
}

func chainOf(c *konglet.Certificate) string { return cmp.Or(c, &konglet.Certificate{}).Chain }
