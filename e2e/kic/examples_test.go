package kic

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/kong/kongtest"
)

// An outcome is what an example must come to, in lines of text.
type outcome struct {
	Config, Statuses []string
	// Enterprise is the edition of Kong that the example is written for. Unchecked
	// marks one that needs fields which the stand-in's schemas lack, and Refused one
	// that Kong refuses a part of.
	Enterprise, Unchecked, Refused bool
}

// TestKICsExamples runs Kong with the router that its Helm chart sets.
func TestKICsExamples(t *testing.T) {
	dir := os.Getenv("SHARED_DIR")
	if dir == "" {
		t.Skip("KIC's examples are in SHARED_DIR, which is not set")
	}
	paths, _ := filepath.Glob(filepath.Join(dir, "kic", "examples", "*.yaml"))
	outcomes := readYAML[map[string]outcome](t, "testdata/examples.yaml")
	if len(paths) == 0 || len(paths) != len(outcomes) {
		t.Errorf("there are %d examples and %d outcomes", len(paths), len(outcomes))
	}
	flags := []string{"--feature-gates=GatewayAlpha=true,KongServiceFacade=true", "--publish-status-address=192.0.2.1", "--kong-router-flavor=traditional"}
	for _, file := range paths {
		name := strings.TrimSuffix(filepath.Base(file), ".yaml")
		t.Run(name, func(t *testing.T) {
			c, want := shared.Get(t), outcomes[name]
			kong := kongtest.New(t, kongtest.Options{
				Flavor: "traditional", Enterprise: want.Enterprise, NoValidation: want.Unchecked,
				StreamListen: []string{"0.0.0.0:8888", "0.0.0.0:9000", "0.0.0.0:9999 udp"},
			})
			if want.Refused {
				kong.ExpectRefusals()
			}
			text, err := os.ReadFile(file)
			must(t, err)
			// One example's ReferenceGrant lacks its apiVersion, and kubectl would refuse it.
			c.Apply(t, strings.Replace(string(text), "---\nkind: ReferenceGrant\n", "---\napiVersion: gateway.networking.k8s.io/v1beta1\nkind: ReferenceGrant\n", 1))
			// It starts afterwards, since an Ingress keeps the address of a half-applied example.
			cluster.StartSidecar(t, c.Config, append(flags, "--kong-admin-url="+kong.URL)...)
			var objects []unstructured.Unstructured
			cluster.Eventually(t, "the example is served", func() error {
				objects = listAll(t, c)
				return errors.Join(sameLines("config", describeConfig(kong), want.Config), sameLines("statuses", describeStatuses(t, objects), want.Statuses))
			})
			// Offline, Kong is the open-source one, and refuses nothing.
			if !want.Enterprise && !want.Refused {
				waitForTranslation(t, kong, objects, flags)
			}
		})
	}
}

func sameLines(what string, got, want []string) error {
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		return fmt.Errorf("\n  %s:\n  - %s\nwant:\n  - %s", what, strings.Join(got, "\n  - "), strings.Join(want, "\n  - "))
	}
	return nil
}

// describeConfig gives a line for each entity, with the fields that tell what it does.
func describeConfig(kong *kongtest.Server) (lines []string) {
	var lists map[string]json.RawMessage
	_ = json.Unmarshal(kong.Config(), &lists) // The stand-in has read it.
	delete(lists, "_format_version")
	names := map[any]any{}
	for _, consumer := range kong.Entities("consumers") {
		names[consumer["id"]] = consumer["username"]
	}
	for _, group := range kong.Entities("consumer_groups") {
		names[group["id"]] = group["name"]
	}
	for list := range lists {
		for _, entity := range kong.Entities(list) {
			line := list
			for _, field := range slices.Sorted(maps.Keys(entity)) {
				switch value := entity[field]; field {
				case "id", "tags", "preserve_host", "healthchecks", "created_at":
				case "consumer", "consumer_group":
					line += fmt.Sprintf(" %s=%v", field, names[value])
				default:
					firstLine, _, _ := strings.Cut(fmt.Sprint(value), "\n") // A snippet has its settings there.
					line += fmt.Sprintf(" %s=%s", field, firstLine)
				}
			}
			lines = append(lines, line)
		}
	}
	return lines
}

// describeStatuses gives a line for each object that has a status: its addresses,
// and its conditions, with the reasons of those that are not true.
func describeStatuses(t *testing.T, objects []unstructured.Unstructured) (lines []string) {
	type part struct{ Conditions []metav1.Condition }
	for _, object := range objects {
		var holder struct {
			Status struct {
				part
				Parents, Ancestors []part
				Addresses          []struct{ Value string }
				networkingv1.IngressStatus
			}
		}
		text, err := object.MarshalJSON()
		must(t, errors.Join(err, json.Unmarshal(text, &holder)))
		status, said := holder.Status, ""
		for _, p := range slices.Concat([]part{status.part}, status.Parents, status.Ancestors) {
			for _, c := range p.Conditions {
				if said += " " + c.Type; c.Status != metav1.ConditionTrue {
					said += fmt.Sprintf("=%s(%s)", c.Status, c.Reason)
				}
			}
		}
		for _, address := range status.Addresses {
			said += " " + address.Value
		}
		for _, address := range status.LoadBalancer.Ingress {
			said += " " + address.IP
		}
		if said != "" {
			lines = append(lines, object.GetKind()+" "+strings.TrimPrefix(path.Join(object.GetNamespace(), object.GetName()), "default/")+said)
		}
	}
	return lines
}
