package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
)

// A CRD is a CustomResourceDefinition.
type CRD = apiextensionsv1.CustomResourceDefinition

const crdKind = "CustomResourceDefinition"

// The release of Gateway API that Konglet is built with, and its two channels.
const (
	GatewayRelease = "v1.6.3"
	Standard       = "standard"
	Experimental   = "experimental"
)

// GatewayCRDs returns the CRDs in a release of Gateway API's Go module: all of
// the channel's, or only those of the given kinds.
func GatewayCRDs(t T, release, channel string, kinds ...string) []CRD {
	t.Helper()
	// Outside any module, so that no go.sum gains a line.
	out, err := output(os.TempDir(), "go", "mod", "download", "-json", "sigs.k8s.io/gateway-api@"+release)
	must(t, err)
	var module struct{ Dir string }
	must(t, json.Unmarshal([]byte(out), &module))
	return ReadCRDs(t, filepath.Join(module.Dir, "config", "crd", channel), kinds...)
}

// ReadCRDs returns the CRDs in a folder's YAML files: all of them, or only those
// of the given kinds.
func ReadCRDs(t T, dir string, kinds ...string) []CRD {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "*.yaml"))
	must(t, err)
	var crds []CRD
	for _, path := range paths {
		if filepath.Base(path) == "kustomization.yaml" {
			continue
		}
		manifests, err := os.ReadFile(path)
		must(t, err)
		crds = append(crds, DecodeCRDs(t, string(manifests))...)
	}
	if len(kinds) > 0 {
		crds = slices.DeleteFunc(crds, func(crd CRD) bool { return !slices.Contains(kinds, crd.Spec.Names.Kind) })
	}
	if len(crds) < max(1, len(kinds)) {
		t.Fatalf("%s lacks CRDs: found %d, wanted kinds %v", dir, len(crds), kinds)
	}
	return crds
}

// DecodeCRDs returns the CRDs among some manifests.
func DecodeCRDs(t T, manifests string) []CRD {
	t.Helper()
	objects, err := Decode(manifests)
	must(t, err)
	var crds []CRD
	for _, object := range objects {
		if object.GetKind() == crdKind {
			crd, err := convert[CRD](object)
			must(t, err)
			crds = append(crds, *crd)
		}
	}
	return crds
}

// InstallCRDs creates or replaces CRDs, and waits until discovery shows exactly
// the versions that they serve.
func (c *Cluster) InstallCRDs(t T, crds ...CRD) {
	t.Helper()
	client := c.Dynamic.Resource(apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions"))
	for _, crd := range crds {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&crd)
		must(t, err)
		// The server's own controllers write to a CRD for a while after each change.
		Eventually(t, "the CRD is stored", func() error {
			err := put(t, client, &unstructured.Unstructured{Object: content})
			if !apierrors.IsConflict(err) {
				must(t, err)
			}
			return err
		})
	}
	Eventually(t, "the CRDs are served", func() error {
		c.forgetDiscovery()
		for _, crd := range crds {
			for _, version := range crd.Spec.Versions {
				_, err := c.find(t.Context(), crd.Spec.Group+"/"+version.Name, crd.Spec.Names.Kind)
				if served := err == nil; served != version.Served {
					return errors.Join(fmt.Errorf("%s %s: served is %t", crd.Name, version.Name, served), err)
				}
			}
		}
		return nil
	})
}

// put creates or replaces an object. For a large CRD that is far quicker than
// applying it.
func put(t T, client dynamic.ResourceInterface, object *unstructured.Unstructured) error {
	old, err := client.Get(t.Context(), object.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		_, err = client.Create(t.Context(), object, metav1.CreateOptions{})
	} else if err == nil {
		object.SetResourceVersion(old.GetResourceVersion())
		_, err = client.Update(t.Context(), object, metav1.UpdateOptions{})
	}
	return err
}

// RemoveCRDs deletes the CRDs of the given kinds, or all if none is given, with
// their objects, and waits until discovery no longer shows them.
func (c *Cluster) RemoveCRDs(t T, kinds ...string) {
	t.Helper()
	removed := map[string]bool{}
	Eventually(t, "the CRDs are gone", func() error {
		var left error
		for _, crd := range c.installedCRDs(t) {
			if len(kinds) > 0 && !slices.Contains(kinds, crd.Spec.Names.Kind) {
				continue
			}
			removed[crd.Name] = true
			left = fmt.Errorf("%s is still there", crd.Name)
			if crd.DeletionTimestamp == nil {
				c.Delete(t, crdKind, crd.Name)
			}
		}
		return left
	})
	Eventually(t, "discovery has dropped the CRDs", func() error {
		resources, err := c.discover(t.Context())
		for _, r := range resources {
			if removed[r.GroupResource().String()] {
				return fmt.Errorf("it still shows %s", r.GroupResource())
			}
		}
		return err
	})
	c.forgetDiscovery()
}

// A crdSummary leaves out the schemas, which are slow to decode.
type crdSummary struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Names apiextensionsv1.CustomResourceDefinitionNames
	}
}

func (c *Cluster) installedCRDs(t T) []crdSummary {
	t.Helper()
	body, err := fetch(t.Context(), c.http, c.Config.Host+"/apis/apiextensions.k8s.io/v1/customresourcedefinitions", "")
	must(t, err)
	var list struct{ Items []crdSummary }
	must(t, json.Unmarshal([]byte(body), &list))
	return list.Items
}
