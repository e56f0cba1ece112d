package konglet

import (
	"errors"
	"maps"
	"math"
	"net/url"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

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

// readBackend takes a nil facade for none. A KongIngress counts only withOverride.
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

	plugins := a.plugins(v, r.owner(annotationPlugins))
	r.options.Plugins, r.uses = plugins.found, append(r.uses, plugins.uses...)
	for _, err := range plugins.errs {
		r.reject(annotationPlugins, fatal, err)
	}
	return r
}

// owner returns the object whose annotation counts.
func (r *backendReader) owner(key string) Source {
	if r.facade != nil {
		if _, ok := r.facade.Annotations[key]; ok {
			return r.source(kindKongServiceFacade, r.facade)
		}
	}
	return r.source(kindService, r.service)
}

// faultsOf returns what is wrong with the annotations of the Service, or of the facade.
func (r *backendReader) faultsOf(kind string) (faults []string) {
	for _, err := range r.errs {
		if r.owner(err.key).Kind == kind {
			faults = append(faults, err.Error())
		}
	}
	return faults
}

func (r *backendReader) tls() *BackendTLS {
	a, namespace := &r.annotations, r.service.Namespace
	tls := BackendTLS{
		Verify:      parsed(a, "konghq.com/tls-verify", fatal, parseBool),
		VerifyDepth: parsed(a, "konghq.com/tls-verify-depth", fatal, between(0, 64)),
		ClientCertificate: parsed(a, "konghq.com/client-cert", fatal, func(name string) (*Certificate, error) {
			return r.certificate(ObjectRef{kindSecret, namespace, name})
		}),
	}
	trust := func(key, kind string) {
		names := parsed(a, key, fatal, parseNames)
		if len(names) > 0 && !valueOf(tls.Verify) {
			a.reject(key, harmless, errors.New("it has no effect without konghq.com/tls-verify"))
			return
		}
		for _, name := range names {
			cas, _, err := r.authorities(ObjectRef{kind, namespace, name})
			if err != nil {
				a.reject(key, fatal, err)
			}
			tls.CACertificates = append(tls.CACertificates, cas...)
		}
	}
	trust("konghq.com/ca-certificates-secrets", kindSecret)
	trust("konghq.com/ca-certificates-configmaps", kindConfigMap)
	return unlessZero(tls)
}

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
	return time.Duration(valueOf(n)) * time.Millisecond, err
}
