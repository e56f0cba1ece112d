package main

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
)

// An edit is one call to the API server, and the sign of it in traffic.
type edit struct {
	send func(context.Context) error
	sign sign
}

// An editKind makes edits that keep the load's size, and that use nothing twice.
type editKind struct {
	name string
	nth  func(s *site, n int) edit
}

var editKinds = []editKind{
	{"endpoint", (*site).editEndpoints},
	{"route", (*site).editRoute},
	{"plugin", (*site).editPlugin},
	{"key", (*site).editKey},
}

// nextEdit returns one that must be sent, since the next may build on it.
func (s *site) nextEdit(kind editKind) edit {
	s.edits[kind.name]++
	return kind.nth(s, s.edits[kind.name]-1)
}

// editEndpoints moves all of a Service's pods, so that any one answer tells of it.
func (s *site) editEndpoints(n int) edit {
	service := spread(n, s.services())
	var fields []field
	for pod := range podsPerService {
		fields = append(fields, podAddress(pod, s.newAddress()))
	}
	return edit{
		func(ctx context.Context) error { return s.patch(ctx, endpointSlices, serviceName(service), fields...) },
		sign{s.shape.request(plainRoute(service)), func(a answer) bool {
			return slices.ContainsFunc(fields, func(f field) bool { return f.value == a.header.Get(podHeader) })
		}},
	}
}

// editRoute creates a route, changes its path and deletes it, by turns.
func (s *site) editRoute(n int) edit {
	name := fmt.Sprint("extra-", n/3)
	first, second := request{host: name + ".example.com", path: "/first"}, request{host: name + ".example.com", path: "/second"}
	switch n % 3 {
	case 0:
		r := route{name: name, gateway: "edge", request: first, service: spread(n, s.services())}
		return edit{func(ctx context.Context) error { return s.create(ctx, r.json()) }, answers(first, http.StatusOK)}
	case 1:
		path := field{"/spec/rules/0/matches/0/path/value", second.path}
		return edit{func(ctx context.Context) error { return s.patch(ctx, httpRoutes, name, path) }, answers(second, http.StatusOK)}
	}
	return edit{func(ctx context.Context) error { return s.deleteRoute(ctx, name) }, answers(second, http.StatusNotFound)}
}

// editPlugin changes the header that a route's plugin adds.
func (s *site) editPlugin(n int) edit {
	plugin, mark := spread(n, s.size/routesPerPlugin), fmt.Sprint("edit-", n)
	header := field{"/config/add/headers/0", markHeader + ":" + mark}
	return edit{
		func(ctx context.Context) error { return s.patch(ctx, kongPlugins, pluginName(plugin), header) },
		sign{s.shape.request(plugin * routesPerPlugin), func(a answer) bool { return a.header.Get(markHeader) == mark }},
	}
}

// editKey replaces a consumer's key in its Secret.
func (s *site) editKey(n int) edit {
	name, r := consumerName(spread(n, s.size/routesPerConsumer)), s.shape.request(guardedRoute)
	r.key = fmt.Sprint("edit-", n)
	key := field{"/data/key", base64.StdEncoding.EncodeToString([]byte(r.key))}
	return edit{func(ctx context.Context) error { return s.patch(ctx, secrets, name, key) }, answers(r, http.StatusOK)}
}
