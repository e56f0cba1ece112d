package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/konglet/konglet"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// This file reads a cluster's objects once, as if they were manifests.

// A kindReading says how the list of one resource went.
type kindReading struct {
	Resource string `json:"resource"`
	// Namespace is empty for all.
	Namespace string        `json:"namespace,omitempty"`
	State     konglet.Phase `json:"state"`
	Version   string        `json:"version,omitempty"`
	Objects   int           `json:"objects"`
}

func (m *manifests) forbids(resource string) bool {
	return slices.ContainsFunc(m.kinds, func(k kindReading) bool { return k.Resource == resource && k.State == konglet.PhaseForbidden })
}

// readCluster lists what a controller with this Config would watch.
func readCluster(ctx context.Context, restConfig *rest.Config, config konglet.Config) (*manifests, error) {
	permissions, err := config.Permissions()
	if err != nil {
		return nil, err
	}
	restConfig = dynamic.ConfigFor(restConfig)
	restConfig.Timeout, restConfig.QPS, restConfig.WarningHandler = time.Minute, cmp.Or(restConfig.QPS, -1), rest.NoWarnings{}
	client, err := rest.UnversionedRESTClientFor(restConfig)
	if err != nil {
		return nil, err
	}
	versions, err := servedVersions(ctx, client)
	if err != nil {
		return nil, fmt.Errorf("cannot read the cluster: %w", err)
	}
	m := new(manifests)
	for _, p := range permissions {
		// CRDs are large, and bear only on a GatewayClass's SupportedVersion.
		if !slices.Contains(p.Verbs, "list") || p.Resource == "customresourcedefinitions" {
			continue
		}
		resource := schema.GroupResource{Group: p.Group, Resource: p.Resource}
		if err := m.addResource(ctx, dynamic.New(client), resource, p.Namespace, versions[p.Group]); err != nil {
			return nil, fmt.Errorf("cannot list %s: %w", resource, err)
		}
	}
	return m, nil
}

// servedVersions returns those of each group, the preferred one first.
func servedVersions(ctx context.Context, client rest.Interface) (map[string][]string, error) {
	var groups metav1.APIGroupList
	text, err := client.Get().AbsPath("/apis").SetHeader("Accept", "application/json").DoRaw(ctx)
	if err == nil {
		err = json.Unmarshal(text, &groups)
	}
	versions := map[string][]string{"": {"v1"}}
	for _, group := range groups.Groups {
		for _, served := range group.Versions {
			versions[group.Name] = append(versions[group.Name], served.Version)
		}
	}
	return versions, err
}

// addResource lists a resource at the first version that has it.
func (m *manifests) addResource(ctx context.Context, client dynamic.Interface, resource schema.GroupResource, namespace string, versions []string) error {
	reading := kindReading{Resource: resource.String(), Namespace: namespace, State: konglet.PhaseAbsent}
	defer func() { m.kinds = append(m.kinds, reading) }()
	for _, version := range versions {
		before := len(m.objects)
		switch err := m.addPages(ctx, client.Resource(resource.WithVersion(version)).Namespace(namespace)); {
		case apierrors.IsNotFound(err):
		case apierrors.IsForbidden(err):
			reading.State = konglet.PhaseForbidden
			return nil
		default:
			reading.State, reading.Version, reading.Objects = konglet.PhaseRunning, version, len(m.objects)-before
			return err
		}
	}
	return nil
}

func (m *manifests) addPages(ctx context.Context, client dynamic.ResourceInterface) error {
	options := metav1.ListOptions{Limit: 500}
	for {
		page, err := client.List(ctx, options)
		if err != nil {
			return err
		}
		for i := range page.Items {
			page.Items[i].SetManagedFields(nil)
			m.objects, m.places = append(m.objects, &page.Items[i]), append(m.places, place{})
		}
		options.Continue = page.GetContinue()
		if options.Continue == "" {
			return nil
		}
	}
}

// doubts says what could not be read, and so may make an answer wrong.
func (m *manifests) doubts() (doubts []string) {
	for _, k := range m.kinds {
		if k.State == konglet.PhaseForbidden && k.Resource == "secrets" {
			doubts = append(doubts, "you may not list secrets, so those that are named are taken to exist")
		} else if k.State == konglet.PhaseForbidden {
			doubts = append(doubts, "you may not list "+k.Resource+", so none are counted")
		}
	}
	return slices.Compact(doubts)
}
