package konglettest_test

import (
	"context"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/konglettest"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type Site struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Text string `json:"text"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions,omitempty"`
	} `json:"status"`
}

// siteLoop is the host's code under test. It keeps each Site's text in a ConfigMap.
func siteLoop() *konglet.Loop {
	siteKind := konglet.Kind{Group: "example.com", Name: "Site", Resource: "sites", Versions: []string{"v1"}}
	sites := konglet.NewCache[*Site](siteKind, nil)
	pages := konglet.NewCache[*corev1.ConfigMap](konglet.Kind{Name: "ConfigMap", Resource: "configmaps", Versions: []string{"v1"}}, nil)
	reconcile := func(ctx context.Context, key konglet.Key) (result konglet.Result, _ error) {
		site, err := sites.Get(key)
		if apierrors.IsNotFound(err) {
			return result, nil
		} else if err != nil {
			return result, err
		}
		report := func(condition metav1.Condition) error {
			return sites.UpdateStatus(ctx, key, func(s *Site) { konglet.SetCondition(&s.Status.Conditions, condition) })
		}
		if site.Spec.Text == "" {
			konglet.Emit(ctx, konglet.Event{Warning: true, Reason: "Empty", Message: "It has no text"})
			return result, report(konglet.FailedCondition(site, "It has no text"))
		}
		page := &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name},
			Data:       map[string]string{"index.html": site.Spec.Text},
		}
		if err := sites.Own(site, page); err != nil {
			return result, err
		}
		if _, err := pages.Apply(ctx, page); err != nil {
			return result, err
		}
		return result, report(konglet.ReadyCondition(site, "Published"))
	}
	return konglet.NewLoop("sites", sites, reconcile, &konglet.LoopOptions{Triggers: []konglet.Trigger{konglet.OnOwned(pages, siteKind)}})
}

var siteTable = konglettest.Table{
	Files: []string{"testdata/site/crd.yaml"},
	Setup: func(_ *testing.T, config *konglet.Config) []*konglet.Loop {
		config.HostLoopsOnly = true
		return []*konglet.Loop{siteLoop()}
	},
}

func TestSites(t *testing.T) {
	siteTable.Run(t, konglettest.ReadRows(t, "testdata/site/rows.yaml")...)
}

func TestEmptySite(t *testing.T) {
	siteTable.Run(t, konglettest.Row{Name: "it gets a warning and no page", Steps: []konglettest.Step{{
		Apply:      `{apiVersion: example.com/v1, kind: Site, metadata: {name: blog}}`,
		WantAbsent: []string{"ConfigMap"},
		WantEvents: []string{"Site default/blog Warning Empty"},
	}}})
}

func TestRoutes(t *testing.T) {
	table := konglettest.Table{Files: []string{"../examples/gateway.yaml"}}
	table.Run(t, konglettest.ReadRows(t, "testdata/routes.yaml")...)
}

func TestPageQuotesTheExamples(t *testing.T) {
	read := func(paths ...string) (all string) {
		for _, path := range paths {
			text, err := os.ReadFile(path)
			must(t, err)
			all += strings.ReplaceAll(string(text), "\r\n", "\n")
		}
		return all
	}
	examples := read("example_test.go", "testdata/site/rows.yaml", "testdata/routes.yaml")
	blocks := regexp.MustCompile("(?s)```(?:go|yaml)\n(.*?)```").FindAllStringSubmatch(read("../docs/konglettest.md"), -1)
	if len(blocks) == 0 {
		t.Fatal("the page has no code")
	}
	for _, block := range blocks {
		if !strings.Contains(examples, block[1]) {
			t.Errorf("no example has:\n%s", block[1])
		}
	}
}
