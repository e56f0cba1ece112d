package konglet

func reportVault(v *view, ref ObjectRef) *result {
	vault := get[*kongVault](v, ref)
	return unsupportedKind(ref, !vault.Spec.forKonnect() && v.inClass(vault), "configure the vault in Kong's environment")
}

// reportLicense takes every licence as ours, since the kind has no class.
func reportLicense(v *view, ref ObjectRef) *result {
	enabled := get[*kongLicense](v, ref).Enabled
	return unsupportedKind(ref, enabled == nil || *enabled, "give Kong the licence in KONG_LICENSE_DATA")
}

func reportCustomEntity(v *view, ref ObjectRef) *result {
	return unsupportedKind(ref, get[*kongCustomEntity](v, ref).Spec.ControllerName == v.IngressClass, "the entity does not reach Kong")
}

func unsupportedKind(ref ObjectRef, ours bool, advice string) *result {
	if !ours {
		return nil
	}
	return &result{faults: []string{ref.Kind + " is not supported; " + advice}}
}
