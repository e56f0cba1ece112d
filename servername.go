package konglet

import "fmt"

// subjectServerName is the subject of the rule that awards each TLS server name.
const subjectServerName = "server name"

// claim asks for a certificate to be presented for a name. Empty means any.
func (res *result) claim(source Source, name string, certificate *Certificate) *ServerName {
	if name == "" {
		name = "*"
	}
	claim := &ServerName{Source: source, Name: name, Certificate: certificate}
	res.claims = append(res.claims, claim)
	res.uses = append(res.uses, ObjectRef{Kind: subjectServerName, Name: name})
	return claim
}

// awardServerName gives a name to the oldest object that claims it.
func awardServerName(v *view, ref ObjectRef) *result {
	for _, claim := range v.users(ref)[0].claims {
		if claim.Name == ref.Name {
			return &result{config: Snapshot{ServerNames: []*ServerName{claim}}}
		}
	}
	return nil
}

// lostClaim explains why clients get another certificate than the one claimed,
// or returns "" if they do not.
func (v *view) lostClaim(claim *ServerName) string {
	winner := v.result(winners, ObjectRef{Kind: subjectServerName, Name: claim.Name}).config.ServerNames[0]
	if winner.Certificate.Chain == claim.Certificate.Chain {
		return ""
	}
	return fmt.Sprintf("the server name %q is served with the certificate of %s, which claimed it first", claim.Name, winner.Source.ObjectRef)
}
