package konglet

import gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

// This file has the features that decide whether a field reaches the data plane, and words
// the refusal of one that is not claimed. Advice that is about one proxy comes from its
// Capabilities.

// These are Gateway API's names. Its package of them is not linked, since it builds
// its sets when a program starts.
const (
	featureMirror            = "HTTPRouteRequestMirror"
	featureManyMirrors       = "HTTPRouteRequestMultipleMirrors"
	featurePartialMirror     = "HTTPRouteRequestPercentageMirror"
	featureBackendHeaders    = "HTTPRouteBackendRequestHeaderModification"
	featureRetry             = "HTTPRouteRetry"
	featurePortMatching      = "HTTPRouteDestinationPortMatching"
	featureListenerIsolation = "GatewayHTTPListenerIsolation"
	featureInfrastructure    = "GatewayInfrastructure"
	featureClientCertificate = "GatewayBackendClientCertificate"
	featureClientValidation  = "GatewayFrontendClientCertificateValidation"
	featureInsecureFallback  = "GatewayFrontendClientCertificateValidationInsecureFallback"
	featureMixedTLS          = "TLSRouteModeMixed"
	featureSANs              = "BackendTLSPolicySANValidation"
)

func (v *view) notSupported(what string, feature gatewayv1.FeatureName) string {
	return v.withRemedy(what+" is not supported", feature)
}

// withRemedy adds the data plane's advice about a feature, if it has any.
func (v *view) withRemedy(message string, feature gatewayv1.FeatureName) string {
	if remedy := v.capabilities().Remedies[feature]; remedy != "" {
		return message + "; " + remedy
	}
	return message
}
