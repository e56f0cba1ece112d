package konglet

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// This file resolves KongVault, KongLicense and KongCustomEntity, each of which is one of
// Kong's entities in its own words.

const (
	groupVaultPrefixes = "the vaults with one prefix"
	groupLicenses      = "the licences that are enabled"

	// licenseController is what KIC calls itself in a licence's status, before its Lease's name.
	licenseController = "konghq.com/kong-ingress-controller"

	reasonPickedAsLatest  = "PickedAsLatest"
	reasonReplacedByNewer = "ReplacedByNewer"
)

// withEntity returns the result about a T that is served as an Entity, unless there is an error.
func withEntity[T programmable](v *view, entity *Entity, err error) *result {
	res := &result{}
	err = cmp.Or(v.checkTakesEntities(entity.Source.Kind), err)
	if err == nil {
		res.config.Entities = []*Entity{entity}
	} else {
		res.report(err.Error())
	}
	return withProgrammed[T](res, res.faults)
}

func (v *view) checkTakesEntities(kind string) error {
	if !v.capabilities().Entities && v.knowsCapabilities() {
		return fmt.Errorf("this proxy does not support %s", kind)
	}
	return nil
}

// claimVaultPrefix enters a vault in the contest for its prefix, which the oldest wins.
func claimVaultPrefix(v *view, ref ObjectRef) *result {
	vault := get[*kongVault](v, ref)
	if vault.Spec.forKonnect() || !v.inClass(vault) {
		return nil
	}
	return &result{uses: []ObjectRef{{Kind: groupVaultPrefixes, Name: vault.Spec.Prefix}, ref}}
}

func resolveVault(v *view, ref ObjectRef) *result {
	vault := get[*kongVault](v, ref)
	spec := vault.Spec
	config, err := new(jsonMeter).object("spec.config", spec.Config)
	switch winner := v.oldestUser(ObjectRef{Kind: groupVaultPrefixes, Name: spec.Prefix}); {
	case spec.Backend == "" || spec.Prefix == "":
		err = errors.New("it needs spec.backend and spec.prefix")
	case winner != ref:
		err = fmt.Errorf("the older %s has the same prefix", winner)
	}
	fields := toJSON(struct {
		Name        string          `json:"name"`
		Prefix      string          `json:"prefix"`
		Description string          `json:"description,omitempty"`
		Config      json.RawMessage `json:"config,omitempty"`
	}{spec.Backend, spec.Prefix, spec.Description, config})
	return withEntity[*kongVault](v, &Entity{Source: v.source(ref.Kind, vault), Type: "vaults", Fields: fields}, err)
}

// indexLicense takes every licence as ours, since the kind has no class.
func indexLicense(obj Object) []ObjectRef {
	if !obj.(*kongLicense).isEnabled() {
		return nil
	}
	return []ObjectRef{{Kind: groupLicenses}}
}

func (l *kongLicense) isEnabled() bool { return l.Enabled == nil || *l.Enabled }

// newestLicense is for when one is enabled. Of those of one age, it returns the first by name.
func newestLicense(v *view) ObjectRef {
	return project(v, ObjectRef{Kind: "the newest licence"}, func(v *view) (newest ObjectRef) {
		var created metav1.Time
		for license := range eachIndexed[*kongLicense](v, ObjectRef{Kind: groupLicenses}) {
			if newest.Name == "" || license.CreationTimestamp.After(created.Time) {
				newest, created = refOf(kindKongLicense, license), license.CreationTimestamp
			}
		}
		return newest
	})
}

func resolveLicense(v *view, ref ObjectRef) *result {
	license := get[*kongLicense](v, ref)
	if !license.isEnabled() {
		return &result{status: licenseStatus{}}
	}
	if newest := newestLicense(v); newest != ref {
		return &result{status: licenseStatus{conditionFalse(conditionProgrammed, reasonReplacedByNewer, newest.String()+" is used in its place")}}
	}
	err := cmp.Or(v.checkTakesEntities(ref.Kind), within(len(license.Raw), maxCredentialBytes, "bytes"))
	if err != nil {
		return &result{faults: []string{err.Error()}, status: licenseStatus{conditionFalse(conditionProgrammed, reasonInvalid, err.Error())}}
	}
	fields := toJSON(struct {
		Payload string `json:"payload"`
	}{license.Raw})
	return &result{
		config: Snapshot{Entities: []*Entity{{Source: v.source(ref.Kind, license), Type: "licenses", Fields: fields}}},
		status: licenseStatus{programmedPending()},
	}
}

// licenseStatus is our entry in a licence's status. There is none in one that is disabled.
type licenseStatus []metav1.Condition

func (s licenseStatus) mergeInto(obj Object, m merge) {
	live, name := &obj.(*kongLicense).Status.Controllers, licenseController
	if m.LeaseName != "" {
		name += "/" + m.LeaseName
	}
	isOurs := func(entry licenseControllerStatus) bool { return entry.ControllerName == name }
	if len(s) == 0 {
		*live = slices.DeleteFunc(*live, isOurs)
		return
	}
	wanted, entry := s[0], licenseControllerStatus{ControllerName: name}
	i := slices.IndexFunc(*live, isOurs)
	if i >= 0 {
		entry = (*live)[i]
	}
	if m.leavesWhileStarting(entry.Conditions, s) {
		return
	}
	if wanted == programmedPending() && isTrue(m.programmed()) {
		wanted = withReason(conditionTrue(conditionProgrammed), reasonPickedAsLatest, "")
	}
	m.set(&entry.Conditions, []metav1.Condition{wanted})
	if i < 0 {
		*live = append(*live, entry)
	} else {
		(*live)[i] = entry
	}
}

func resolveCustomEntity(v *view, ref ObjectRef) *result {
	custom := get[*kongCustomEntity](v, ref)
	if custom.Spec.ControllerName != v.IngressClass {
		return nil
	}
	entity := &Entity{Source: v.source(ref.Kind, custom), Type: custom.Spec.Type}
	var fieldsErr, parentErr error
	entity.Fields, fieldsErr = new(jsonMeter).object("spec.fields", custom.Spec.Fields)
	entity.Plugin, parentErr = v.parentPlugin(entity.Source, custom.Spec.ParentRef)
	return withEntity[*kongCustomEntity](v, entity, cmp.Or(checkCustomType(entity.Type), fieldsErr, parentErr))
}

// checkCustomType keeps a namespace's object from standing in for one of the cluster's.
func checkCustomType(entityType string) error {
	switch {
	case entityType == "vaults", entityType == "licenses":
		return fmt.Errorf("spec.type cannot be %s; use a %s or a %s", entityType, kindKongVault, kindKongLicense)
	case entityType == "" || entityType[0] == '_' || len(entityType) > 100 || !madeOf(entityType, alphanumerics+"_-"):
		return fmt.Errorf("spec.type: %w", malformed(entityType, "the name of one of Kong's types of entity"))
	}
	return nil
}

// parentPlugin returns the zero value for a custom entity that has no parent.
func (v *view) parentPlugin(from Source, parent *customEntityParent) (ObjectRef, error) {
	if parent == nil {
		return ObjectRef{}, nil
	}
	to := defaultsTo(kongGroup, kindKongPlugin, from.Namespace).read(parent.Group, parent.Kind, parent.Namespace, gatewayv1.ObjectName(parent.Name))
	switch {
	case to.is(kongGroup, kindKongClusterPlugin):
		to.Namespace = ""
	case !to.is(kongGroup, kindKongPlugin):
		return ObjectRef{}, fmt.Errorf("spec.parentRef must name a %s or a %s in the group %s", kindKongPlugin, kindKongClusterPlugin, kongGroup)
	case !v.mayRefer(from, to):
		return ObjectRef{}, fmt.Errorf("%w %s", errNotGranted, to.ObjectRef)
	}
	if get[Object](v, to.ObjectRef) == nil {
		return ObjectRef{}, fmt.Errorf("spec.parentRef: %s was not found", to.ObjectRef)
	}
	return to.ObjectRef, nil
}
