package konglet

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// This file reads the konghq.com annotations of Services and KongServiceFacades.

// backendSettings are what those annotations come to. All routes to a Service share them.
type backendSettings struct {
	// source is the facade, or else the Service. faults and warnings are about that.
	source           Source
	faults, warnings []string

	options    BackendOptions
	viaService bool
	uses       []ObjectRef
	fatal      []backendFault
}

// A backendFault is an annotation without which a backend must not get requests.
type backendFault struct {
	owner   ObjectRef
	reason  gatewayv1.RouteConditionReason
	message string
}

// backendSettings is readBackend, done once. facade is a name, or empty for none.
func (v *view) backendSettings(service *corev1.Service, facade string, withOverride bool) *backendSettings {
	ref := refOf(kindService, service)
	if facade == "" && len(service.Annotations) == 0 {
		return &backendSettings{source: v.source(kindService, service)}
	}
	return derive(v, derivedName(fmt.Sprintf("the settings (facade %q, override %t)", facade, withOverride), ref), func(v *view) *backendSettings {
		var front *kongServiceFacade
		if facade != "" {
			front = get[*kongServiceFacade](v, ObjectRef{kindKongServiceFacade, ref.Namespace, facade})
		}
		return v.readBackend(get[*corev1.Service](v, ref), front, withOverride).sumUp()
	})
}

func (r *backendReader) sumUp() *backendSettings {
	s := &backendSettings{options: r.options, uses: r.uses}
	var told result
	if r.facade == nil {
		s.source = r.source(kindService, r.service)
		s.viaService = ptr.Deref(parsed(&r.annotations, annotationServiceUpstream, harmless, parseBool), false)
		told.checkTags(r.service)
	} else {
		s.source = r.source(kindKongServiceFacade, r.facade)
		if r.values[annotationServiceUpstream] != r.service.Annotations[annotationServiceUpstream] {
			r.reject(annotationServiceUpstream, harmless, errors.New("it has effect only on the Service"))
		}
		told.checkTags(r.facade)
	}
	for _, err := range r.errs {
		fault := backendFault{r.owner(err.key), reasonInvalidBackend, cutText(err.Error(), maxFaultBytes)}
		if fault.owner == s.source.ObjectRef {
			told.report(fault.message)
		}
		if err.key == annotationPlugins {
			fault.reason = pluginReason(err.err)
		}
		if err.severity == fatal && len(s.fatal) < maxFaults {
			s.fatal = append(s.fatal, fault)
		}
	}
	s.faults, s.warnings = told.faults, told.warnings
	return s
}

// A backendReader turns the annotations of a Service, and of any
// KongServiceFacade in front of it, into BackendOptions.
type backendReader struct {
	*view
	annotations
	service *corev1.Service
	facade  *kongServiceFacade
	options BackendOptions
	// uses are the plugins and policies that it came across.
	uses []ObjectRef
}

// readBackend reads a Service's annotations, under those of a facade unless that
// is nil. withOverride says whether konghq.com/override, which names a
// KongIngress, counts: it does for an Ingress, and not for a route of Gateway API.
func (v *view) readBackend(service *corev1.Service, facade *kongServiceFacade, withOverride bool) *backendReader {
	r := &backendReader{view: v, annotations: annotations{values: service.Annotations}, service: service, facade: facade}
	if facade != nil {
		r.values = map[string]string{}
		maps.Copy(r.values, service.Annotations)
		maps.Copy(r.values, facade.Annotations)
	}
	if len(r.values) == 0 {
		return r
	}
	a := &r.annotations
	r.options = BackendOptions{
		Protocol:       parsed(a, "konghq.com/protocol", fatal, parseProtocol),
		Path:           parsed(a, "konghq.com/path", fatal, parsePath),
		HostHeader:     parsed(a, "konghq.com/host-header", fatal, parseHostHeader),
		ConnectTimeout: parsed(a, "konghq.com/connect-timeout", harmless, parseMilliseconds),
		ReadTimeout:    parsed(a, "konghq.com/read-timeout", harmless, parseMilliseconds),
		WriteTimeout:   parsed(a, "konghq.com/write-timeout", harmless, parseMilliseconds),
		Retries:        parsed(a, "konghq.com/retries", harmless, between(0, math.MaxInt16)),
		TLS:            r.tls(),
	}
	r.readUpstream(withOverride)

	owner := r.owner(annotationPlugins)
	plugins := a.plugins(v, Source{ObjectRef: owner, Group: v.row(owner.Kind).Group})
	r.options.Plugins, r.uses = plugins.found, append(r.uses, plugins.uses...)
	for _, err := range plugins.errs {
		r.reject(annotationPlugins, fatal, err)
	}
	return r
}

// owner returns the object that an annotation comes from: the facade if it has
// that key, or else the Service.
func (r *backendReader) owner(key string) ObjectRef {
	if r.facade != nil {
		if _, ok := r.facade.Annotations[key]; ok {
			return refOf(kindKongServiceFacade, r.facade)
		}
	}
	return refOf(kindService, r.service)
}

func (r *backendReader) tls() *BackendTLS {
	a, namespace := &r.annotations, r.service.Namespace
	tls := BackendTLS{
		Verify:      parsed(a, "konghq.com/tls-verify", fatal, parseBool),
		VerifyDepth: parsed(a, "konghq.com/tls-verify-depth", fatal, parseVerifyDepth),
		ClientCertificate: parsed(a, "konghq.com/client-cert", fatal, func(name string) (*Certificate, error) {
			return r.certificate(ObjectRef{kindSecret, namespace, name})
		}),
	}
	trust := func(key, kind string) {
		names := parsed(a, key, fatal, parseNames)
		if len(names) > 0 && !ptr.Deref(tls.Verify, false) {
			a.reject(key, harmless, errors.New("it has no effect without konghq.com/tls-verify"))
			return
		}
		for _, name := range names {
			found, err := r.authorities(ObjectRef{kind, namespace, name})
			if err != nil {
				a.reject(key, fatal, err)
			}
			tls.CACertificates = append(tls.CACertificates, found.cas...)
			if err := within(len(tls.CACertificates), maxCAs, "CA certificates"); err != nil {
				a.reject(key, fatal, err)
				tls.CACertificates = nil
				return
			}
		}
	}
	trust("konghq.com/ca-certificates-secrets", kindSecret)
	trust("konghq.com/ca-certificates-configmaps", kindConfigMap)
	return unlessZero(tls)
}

func parseVerifyDepth(text string) (*int32, error) { return between(0, 64)(text) }

func parsePath(text string) (string, error) {
	if !strings.HasPrefix(text, "/") {
		return "", malformed(text, "a path that starts with a slash")
	}
	return text, nil
}

func parseHostHeader(text string) (string, error) {
	parts, err := url.Parse("//" + text)
	if err == nil && !isIP(parts.Hostname()) {
		_, err = parseHost(parts.Hostname())
	}
	if err != nil || !madeOf(text, alphanumerics+"-_.:[]") {
		return "", malformed(text, "a host, with or without a port")
	}
	return text, nil
}

func parseMilliseconds(text string) (time.Duration, error) {
	n, err := between(1, math.MaxInt32-1)(text) // Kong's range.
	return time.Duration(ptr.Deref(n, 0)) * time.Millisecond, err
}
