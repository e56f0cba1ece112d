package kong

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/konglet/konglet"
)

// vaultsAndLicenses adds those, and returns the prefixes of the vaults.
func (b partBuilder) vaultsAndLicenses(entities []*konglet.Entity) (prefixes []string) {
	for _, e := range entities {
		if isCustom(e) {
			continue
		}
		fields, err := fieldsOf(e.Fields)
		vault := decoded[struct{ Name, Prefix string }](entity{json: e.Fields})
		l, key, tags := vaultList, vault.Prefix, b.tags(&e.Source)
		if e.Type == licenseList.String() {
			l, key, tags = licenseList, e.Source.Name, nil
			err = cmp.Or(err, b.profile.checkLicense())
		} else {
			err = cmp.Or(err, b.profile.checkVault(vault.Name, vault.Prefix))
		}
		if err := cmp.Or(b.setAside(e.Source.ObjectRef), err); err != nil {
			b.refuse(e.Source.ObjectRef, err)
			continue
		}
		b.add(l, &e.Source, b.openEntity(entityID(l.String(), key), fields, tags))
		if l == vaultList {
			prefixes = append(prefixes, vault.Prefix)
		}
	}
	return prefixes
}

func (p profile) checkLicense() error {
	if !p.enterprise {
		return errors.New("a licence needs Kong Enterprise")
	}
	return nil
}

// vaultBackends returns the kinds of vault that Kong has.
func (p profile) vaultBackends() []string {
	switch {
	case p.vaults != nil:
		return p.vaults
	case p.enterprise:
		return []string{"aws", "azure", "conjur", "env", "gcp", "hcv"}
	}
	return []string{"env"}
}

var vaultPrefixPattern = regexp.MustCompile(`^[a-z][a-z0-9-]*[a-z0-9]$`)

func (p profile) checkVault(backend, prefix string) error {
	switch backends := p.vaultBackends(); {
	case !slices.Contains(backends, backend):
		return fmt.Errorf("this Kong has no vault backend %q, only %q", backend, backends)
	case slices.Contains(backends, prefix):
		return fmt.Errorf("the prefix %q is the name of a backend; choose another", prefix)
	case !vaultPrefixPattern.MatchString(prefix):
		return fmt.Errorf("the prefix %q must be lower-case letters, digits and hyphens, from a letter to a letter or a digit", prefix)
	}
	return nil
}

// checkVaultReferences fails for a config that names a vault which Kong lacks. Kong would take
// it, and run the plugin with an empty text in the secret's place.
func (e *encoder) checkVaultReferences(config json.RawMessage) error {
	if !bytes.Contains(config, []byte("{vault:")) {
		return nil
	}
	tokens := json.NewDecoder(bytes.NewReader(config))
	for {
		token, err := tokens.Token()
		if err != nil {
			return nil // It is the end, since the caller has checked the JSON.
		}
		value, _ := token.(string)
		rest, isReference := strings.CutPrefix(value, vaultPrefix)
		name, _, _ := strings.Cut(rest, "/")
		if isReference && strings.HasSuffix(value, "}") && !slices.Contains(e.shared.vaults, name) && !slices.Contains(e.profile.vaultBackends(), name) {
			return fmt.Errorf("its config names the vault %.64q, and no KongVault with that prefix is served", name)
		}
	}
}
