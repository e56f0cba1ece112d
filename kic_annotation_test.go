package konglet

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

func (a *annotations) rejected(s severity) (keys []string) {
	for _, err := range a.errs {
		if err.severity == s {
			keys = append(keys, err.key)
		}
	}
	return keys
}

type annotationCase struct {
	Name, Kind      string
	Annotations     map[string]string
	Options         *RouteOptions
	Fatal, Harmless []string
}

func TestRouteAnnotationsAreParsedOrReported(t *testing.T) {
	for _, test := range readCases[annotationCase](t, "testdata/annotations.yaml") {
		t.Run(test.Name, func(t *testing.T) {
			a := &annotations{values: test.Annotations}
			if got := a.routeOptions(rowNamed(t, cmp.Or(test.Kind, kindIngress)), true); !reflect.DeepEqual(got, test.Options) {
				t.Errorf("got %s, want %s", toJSON(got), toJSON(test.Options))
			}
			if !slices.Equal(a.rejected(fatal), test.Fatal) || !slices.Equal(a.rejected(harmless), test.Harmless) {
				t.Errorf("got the errors %v, want %v as fatal and %v as harmless", a.errs, test.Fatal, test.Harmless)
			}
		})
	}
}

func TestListPastTheLimitIsRefusedWhole(t *testing.T) {
	var names []string
	for i := range maxListItems + 1 {
		names = append(names, "n"+strconv.Itoa(i))
	}
	for count, refused := range map[int]bool{maxListItems: false, maxListItems + 1: true} {
		items, err := parseNames(strings.Join(names[:count], ","))
		if refused != (err != nil) || refused != (items == nil) {
			t.Errorf("%d names give %d items and the error %v", count, len(items), err)
		}
	}
}

// FuzzRouteAnnotations holds that an annotation which narrows a route either
// does so or fails it, and that what comes out is well formed.
func FuzzRouteAnnotations(f *testing.F) {
	for _, test := range readCases[annotationCase](f, "testdata/annotations.yaml") {
		for key, value := range test.Annotations {
			f.Add(key, value, ",")
		}
	}
	word := regexp.MustCompile(`^(\*\.)?[\w.-]+(\.\*)?$`)
	rewrite := regexp.MustCompile(`^([^$\\]|\\\$|\$\d)*$`)
	f.Fuzz(func(t *testing.T, key, value, separator string) {
		a := &annotations{values: map[string]string{"konghq.com/headers-separator": separator, key: value}}
		o := ptr.Deref(a.routeOptions(rowNamed(t, kindIngress), true), RouteOptions{})
		items := slices.Concat(o.Protocols, o.Methods, o.HostAliases, o.SNIs)
		narrows := slices.Contains([]string{"konghq.com/protocols", "konghq.com/methods", "konghq.com/host-aliases", "konghq.com/snis"}, key) &&
			strings.TrimSpace(value) != "" || strings.HasPrefix(key, annotationHeaderPrefix) && key != annotationHeaderPrefix && value != ""
		if narrowed, failed := len(items)+len(o.Headers) > 0, len(a.rejected(fatal)) > 0; narrows && narrowed == failed {
			t.Errorf("got %s and the errors %v", toJSON(o), a.errs)
		}
		for name, values := range o.Headers {
			if items = append(items, name); len(values) == 0 || slices.Contains(values, "") {
				t.Errorf("header %s has the values %q", name, values)
			}
		}
		if slices.ContainsFunc(items, func(item string) bool { return !word.MatchString(item) }) || !rewrite.MatchString(o.Rewrite) {
			t.Errorf("got the malformed %s", toJSON(o))
		}
	})
}

// FuzzServiceAnnotations holds that, with no other object about, whatever asks
// for protection fails, and that what comes out is well formed.
func FuzzServiceAnnotations(f *testing.F) {
	for name, value := range map[string]string{
		"protocol": "HTTPS", "path": "/v1", "host-header": "[::1]:80", "read-timeout": "0", "retries": "3", "tls-verify-depth": "65",
		"client-cert": "a", "ca-certificates-secrets": "a,b", "plugins": "ops:log,:,a", "upstream-policy": "a", "override": "a",
	} {
		f.Add(name, value)
	}
	f.Add("host-header", "[::1%zone]")
	host := regexp.MustCompile(`^[\w.:\[\]-]*$`)
	r := newScenario().newResolver()
	f.Fuzz(func(t *testing.T, name, value string) {
		clear(r.cells)
		service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{"konghq.com/tls-verify": "true", "konghq.com/" + name: value}}}
		read := r.newView().readBackend(service, nil, true)
		protects := slices.Contains([]string{"plugins", "client-cert", "ca-certificates-secrets", "ca-certificates-configmaps"}, name)
		if protects && strings.TrimSpace(value) != "" && len(read.rejected(fatal)) == 0 {
			t.Errorf("nothing is fatal among %v", read.errs)
		}
		o := read.options
		if !host.MatchString(o.HostHeader) || o.Path != "" && o.Path[0] != '/' || min(o.ConnectTimeout, o.ReadTimeout, o.WriteTimeout) < 0 || ptr.Deref(o.Retries, 0) < 0 {
			t.Errorf("got the malformed %s", toJSON(o))
		}
	})
}
