package kong

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"

	"github.com/konglet/konglet"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// A discovery finds the Admin APIs behind a Service.
type discovery struct {
	service   konglet.Key
	portNames []string
}

const byService = "service"

func (d discovery) validate() error {
	var errs []error
	if len(validation.IsDNS1123Label(d.service.Namespace)) > 0 || len(validation.IsDNS1123Label(d.service.Name)) > 0 {
		errs = append(errs, fmt.Errorf("the Admin API's Service %q is not a valid namespace/name", d.service))
	}
	if len(d.portNames) == 0 {
		errs = append(errs, fmt.Errorf("the Admin API's Service %q needs the name of a port", d.service))
	}
	return errors.Join(errs...)
}

// newCache holds the EndpointSlices in the Service's namespace.
func (d discovery) newCache() *konglet.Cache[*discoveryv1.EndpointSlice] {
	kind := konglet.Kind{Group: discoveryv1.GroupName, Name: "EndpointSlice", Resource: "endpointslices", Versions: []string{"v1"}}
	return konglet.NewCache(kind, &konglet.CacheOptions[*discoveryv1.EndpointSlice]{
		Namespaces: []string{d.service.Namespace},
		Indexes: map[string]func(*discoveryv1.EndpointSlice) []string{
			byService: func(s *discoveryv1.EndpointSlice) []string { return []string{s.Labels[discoveryv1.LabelServiceName]} },
		},
	})
}

// loop hands setURLs the Admin APIs whenever they may have changed.
func (d discovery) loop(cache *konglet.Cache[*discoveryv1.EndpointSlice], setURLs func([]string) error) *konglet.Loop {
	reconcile := func(context.Context, konglet.Key) (konglet.Result, error) {
		found, err := cache.ByIndex(byService, d.service.Name)
		if err != nil {
			return konglet.Result{}, err
		}
		return konglet.Result{}, setURLs(adminURLs(found, d.portNames))
	}
	return konglet.NewLoop("KongAdminService", cache, reconcile, &konglet.LoopOptions{EveryReplica: true})
}

// tlsConfig returns a copy of config that has a name to verify. Pods are dialled by
// address, and the default name fits a certificate for *.SERVICE.NAMESPACE.svc.
func (d discovery) tlsConfig(config *tls.Config) *tls.Config {
	config = cmp.Or(config.Clone(), new(tls.Config))
	config.ServerName = cmp.Or(config.ServerName, "pod."+d.service.Name+"."+d.service.Namespace+".svc")
	return config
}

// adminURLs returns one URL for each pod that is not terminating. A pod that is
// not ready counts, because Kong turns ready only once it has a config.
func adminURLs(endpointSlices []*discoveryv1.EndpointSlice, portNames []string) []string {
	var urls []string
	seen := map[string]bool{}
	// A dual-stack pod is in two slices, and its IPv4 address is taken.
	byFamily := func(a, b *discoveryv1.EndpointSlice) int { return cmp.Compare(a.AddressType, b.AddressType) }
	for _, s := range slices.SortedStableFunc(slices.Values(endpointSlices), byFamily) {
		i := slices.IndexFunc(s.Ports, func(p discoveryv1.EndpointPort) bool {
			return p.Name != nil && p.Port != nil && slices.Contains(portNames, *p.Name)
		})
		if i < 0 {
			continue
		}
		for _, e := range s.Endpoints {
			terminating := e.Conditions.Terminating != nil && *e.Conditions.Terminating
			if terminating || len(e.Addresses) == 0 || e.TargetRef == nil || e.TargetRef.Kind != "Pod" || seen[e.TargetRef.Name] {
				continue
			}
			seen[e.TargetRef.Name] = true
			urls = append(urls, "https://"+net.JoinHostPort(e.Addresses[0], strconv.Itoa(int(*s.Ports[i].Port))))
		}
	}
	return urls
}
