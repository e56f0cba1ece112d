package main

import (
	"cmp"
	"context"
	"net"
	"slices"
	"strconv"

	"github.com/konglet/konglet"
	discoveryv1 "k8s.io/api/discovery/v1"
)

const (
	endpointSlicesResource = "endpointslices"
	byService              = "service"
)

// discoveryPermission is what discoveryLoop needs.
func discoveryPermission(service konglet.Key) konglet.Permission {
	return konglet.Permission{Namespace: service.Namespace, Group: discoveryv1.GroupName, Resource: endpointSlicesResource, Verbs: []string{"list", "watch"}}
}

// discoveryCache holds the EndpointSlices in a Service's namespace.
func discoveryCache(service konglet.Key) *konglet.Cache[*discoveryv1.EndpointSlice] {
	kind := konglet.Kind{Group: discoveryv1.GroupName, Name: "EndpointSlice", Resource: endpointSlicesResource, Versions: []string{"v1"}}
	return konglet.NewCache(kind, &konglet.CacheOptions[*discoveryv1.EndpointSlice]{
		Namespaces: []string{service.Namespace},
		Indexes: map[string]func(*discoveryv1.EndpointSlice) []string{
			byService: func(s *discoveryv1.EndpointSlice) []string { return []string{s.Labels[discoveryv1.LabelServiceName]} },
		},
	})
}

// discoveryLoop hands setURLs the Admin APIs behind a Service whenever they change.
func discoveryLoop(cache *konglet.Cache[*discoveryv1.EndpointSlice], k *kongOptions, setURLs func(...string) error) *konglet.Loop {
	return konglet.NewLoop("KongAdminService", cache, func(context.Context, konglet.Key) (konglet.Result, error) {
		found, err := cache.ByIndex(byService, k.service.Name)
		if err == nil {
			err = setURLs(adminURLs(found, k.portNames)...)
		}
		return konglet.Result{}, err
	}, &konglet.LoopOptions{EveryReplica: true})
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
