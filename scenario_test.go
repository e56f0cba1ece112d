package konglet

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	"sigs.k8s.io/yaml"
)

func scenarioFiles(t testing.TB) []string {
	paths, err := filepath.Glob("testdata/resolve/*.in.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scenarios: %v", err)
	}
	return paths
}

type scenarioSettings struct {
	// Include names files of objects beside the scenarios. Their statuses are not shown.
	Include []string
	Config  Config
	// Ports are the proxy's. With Limited it cannot match queries or rewrite URLs.
	Ports   []ProxyPort
	Limited bool
	// Features are those that it claims. With any, the output shows the Snapshot's Gateways.
	Features []gatewayv1.FeatureName
	Entities bool
	// Extended gives it the extensions of testExtensions.
	Extended bool
	// Refused maps objects, such as "HTTPRoute default/a", to the data plane's reason.
	Refused map[string]string
}

// A scenario is some objects, read as [Translate] reads them, and what to resolve them with.
type scenario struct {
	scenarioSettings
	table   []kindRow
	objects []*manifest
	// included has the objects that came from the files in Include.
	included map[ObjectRef]bool
	// placeholders are pairs of PEM text and what it stands for.
	placeholders []string
}

func newScenario() *scenario {
	s := &scenario{table: kindTable(), included: map[ObjectRef]bool{}}
	s.Config.Logger = silentLogger()
	s.Config = s.Config.withDefaults()
	return s
}

func loadScenario(t testing.TB, path string) *scenario {
	t.Helper()
	s := newScenario()
	s.read(t, path)
	return s
}

func (s *scenario) read(t testing.TB, path string) {
	for _, document := range readDocuments(t, path, func(text, name string) { s.placeholders = append(s.placeholders, text, name) }) {
		if kind := document.GetKind(); kind != "Settings" {
			s.add(t, kind, toJSON(document.Object))
			continue
		}
		if err := json.Unmarshal(toJSON(document.Object), &s.scenarioSettings); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		if s.Extended {
			s.Config.Extensions = testExtensions()
		}
		for _, name := range s.Include {
			s.read(t, filepath.Join(filepath.Dir(path), name))
		}
		for _, m := range s.objects {
			s.included[m.ref] = true
		}
	}
}

// add takes the JSON of an object, which needs no apiVersion, and is younger than
// those before it. Unlike a manifest, it keeps its status, as one in a cluster would.
func (s *scenario) add(t testing.TB, kind string, data []byte) {
	rows := selectKinds(s.table, &s.Config)
	table := slices.Concat(rows.enabled, rows.disabled)
	i := slices.IndexFunc(table, func(row *kindRow) bool { return row.Name == kind })
	u := &unstructured.Unstructured{}
	if err := utiljson.Unmarshal(data, &u.Object); err != nil || i < 0 {
		t.Fatalf("cannot read a %s: %v", kind, err)
	}
	row := *table[i]
	row.writesStatus = false
	u.SetGroupVersionKind(schema.GroupVersionKind{Group: row.Group, Version: row.Versions[0], Kind: kind})
	if u.GetCreationTimestamp().Time.IsZero() {
		u.SetCreationTimestamp(metav1.Unix(int64(1000+len(s.objects)), 0))
	}
	m := readManifests(&Config{}, &kindSet{enabled: []*kindRow{&row}}, []*unstructured.Unstructured{u})[0]
	if m.object == nil {
		t.Fatalf("%s: %v", m.ref, m.faults)
	}
	s.objects = append(s.objects, m)
}

// readDocuments reads a file in which $CERT_x, $KEY_x and $CA_x stand for PEM text, or
// with the suffix _base64 for that encoded. onPEM is told of each, as JSON spells it.
func readDocuments(t testing.TB, path string, onPEM func(text, placeholder string)) []*unstructured.Unstructured {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return decodeDocuments(t, regexp.MustCompile(`\$(CERT|KEY|CA)_\w+`).ReplaceAllStringFunc(string(data), func(name string) string {
		if name, encode := strings.CutSuffix(name, "_base64"); encode {
			return base64.StdEncoding.EncodeToString([]byte(testPEM(t, name)))
		}
		quoted := string(toJSON(testPEM(t, name)))
		onPEM(quoted[1:len(quoted)-1], name)
		return quoted
	}))
}

func decodeDocuments(t testing.TB, text string) (documents []*unstructured.Unstructured) {
	t.Helper()
	for document := range strings.SplitSeq(text, "\n---\n") {
		u := &unstructured.Unstructured{}
		if err := utilyaml.Unmarshal([]byte(document), &u.Object); err != nil {
			t.Fatal(err)
		}
		documents = append(documents, u)
	}
	return documents
}

func (s *scenario) newResolver() *resolver {
	r := newResolver(s.Config.settings(), selectKinds(s.table, &s.Config), s.Config.Logger)
	can := &Capabilities{Ports: s.Ports, Features: s.Features, Entities: s.Entities}
	if s.Limited {
		can.CheckMatch = func(_ *Route, m *Match) error {
			if len(m.Query) > 0 {
				return errors.New("this proxy cannot match queries")
			}
			return nil
		}
		can.CheckRule = func(_ *Route, rule *Rule) error {
			if rule.Rewrite != nil {
				return errors.New("this proxy cannot rewrite")
			}
			return nil
		}
	}
	r.setCapabilities(can)
	return r
}

// resolve starts from scratch.
func (s *scenario) resolve(t testing.TB, objects []*manifest) *resolver {
	r := s.newResolver()
	for _, o := range objects {
		setObject(r, o.ref, o.object)
	}
	fetchFromScenario(t, r, objects)
	return r
}

// setObject does what the informers and the pipeline would. A nil object is one that is gone.
func setObject(r *resolver, ref ObjectRef, obj Object) {
	if r.rows[ref.Kind] != nil {
		r.set(ref, obj)
	}
	if row := r.rows[ref.Kind+" (input)"]; row != nil {
		if obj == nil {
			row.input.store.remove(ref.key())
		} else {
			row.input.store.put(obj)
		}
		row.input.stale.Store(true)
		row.input.refresh(r)
	}
}

// A recipe is an object of a host's kind that says what its function should do.
type recipe struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Plugins []Plugin `json:"plugins"`
		Fail    string   `json:"fail"`
		// NameFrom is a Service whose label "plugin" names one more plugin.
		NameFrom string `json:"nameFrom"`
	} `json:"spec"`
}

// testExtensions has the filter Recipe and the policies Rule and Decree. It takes a
// Service that has ports for a class's parameters.
func testExtensions() []Extension {
	services := NewCache[*corev1.Service](Kind{"", kindService, "services", []string{"v1"}}, nil)
	services.Seed()
	cacheOf := func(name string) *Cache[*recipe] {
		return NewCache[*recipe](Kind{"example.com", name, strings.ToLower(name) + "s", []string{"v1"}}, nil)
	}
	cook := func(r *recipe) ([]Plugin, error) {
		switch {
		case r.Spec.Fail == "panic":
			panic("a bug")
		case r.Spec.Fail != "":
			return nil, errors.New(r.Spec.Fail)
		case r.Spec.NameFrom == "":
			return r.Spec.Plugins, nil
		}
		service, err := services.Get(Key{Namespace: r.Namespace, Name: r.Spec.NameFrom})
		if err != nil {
			return nil, err
		}
		return append(r.Spec.Plugins, Plugin{Name: service.Labels["plugin"]}), nil
	}
	hasPorts := func(service *corev1.Service) error {
		if len(service.Spec.Ports) == 0 {
			return errors.New("it has no ports")
		}
		return nil
	}
	return []Extension{
		Filter(cacheOf("Recipe"), cook, services), Policy(cacheOf("Rule"), cook, services), Policy(cacheOf("Decree"), cook, services),
		ClassParameters(services, hasPorts),
	}
}

// fetchFromScenario recomputes, and gives the resolver the contents that it asks for.
func fetchFromScenario(t testing.TB, r *resolver, objects []*manifest) {
	data := map[ObjectRef]*contents{}
	for _, m := range objects {
		if m.contents != nil {
			data[m.ref] = m.contents
		}
	}
	err := r.fetchContents(t.Context(), func(_ context.Context, ref ObjectRef) (*contents, error) {
		return new(*data[ref]), nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

// render shows a resolver's results once the data plane has accepted them.
func (s *scenario) render(t testing.TB, r *resolver, objects []*manifest) string {
	type said struct {
		Status           jsonFields
		Faults, Warnings []string
	}
	out := struct {
		Config   *Snapshot
		Holds    []string
		Verdicts map[string]said
	}{Config: r.snapshot(), Verdicts: map[string]said{}}
	if len(s.Features) == 0 {
		out.Config.Gateways = nil
	}
	for _, hold := range r.holds {
		out.Holds = append(out.Holds, hold)
	}
	slices.Sort(out.Holds)
	for _, o := range objects {
		v := r.verdictOn(o.ref, outcome{accepted: true, refusal: s.Refused[o.ref.String()]})
		if v == nil || (s.included[o.ref] && len(v.faults)+len(v.warnings) == 0) {
			continue
		}
		if slices.Contains(v.faults, faultPanic) {
			t.Errorf("a rule panicked on %s", o.ref)
		}
		entry := said{Faults: v.faults, Warnings: v.warnings}
		if v.status != nil {
			live, err := o.store.copyOf(o.object)
			if err != nil {
				t.Fatal(err)
			}
			v.mergeInto(live, o.row, r.settings, metav1.Unix(2000, 0))
			if entry.Status, err = statusFields(live); err != nil {
				t.Fatal(err)
			}
		}
		out.Verdicts[o.ref.String()] = entry
	}
	data, err := json.Marshal(out)
	if err != nil {
		t.Fatal(err)
	}
	var tree any
	if err := json.Unmarshal([]byte(strings.NewReplacer(s.placeholders...).Replace(string(data))), &tree); err != nil {
		t.Fatal(err)
	}
	text, err := yaml.Marshal(abridge(tree))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// abridge makes JSON short enough to review: empty values go, and sources,
// ports, kinds and conditions become one line each.
func abridge(tree any) any {
	switch node := tree.(type) {
	case []any:
		for i := range node {
			node[i] = abridge(node[i])
		}
	case map[string]any:
		if line, ok := oneLine(node); ok {
			return line
		}
		if _, isListener := node["TargetPort"]; isListener {
			delete(node, "Gateway") // It would double the lines of each. The traffic tests go by it.
			if _, ofGateway := node["Source"]; !ofGateway {
				delete(node, "Name")
			}
		}
		for name, value := range node {
			node[name] = abridge(value)
			// These are pointers, for which false and zero say something.
			optional := slices.Contains([]string{
				"StripPath", "PreserveHost", "RequestBuffering", "ResponseBuffering", "Retries", "Verify", "VerifyDepth", "RequestTimeout", "BackendTimeout",
			}, name)
			if text := fmt.Sprint(node[name]); node[name] == nil || !optional && slices.Contains([]string{"", "0", "false", "[]", "map[]"}, text) {
				delete(node, name)
			}
		}
	}
	return tree
}

func oneLine(node map[string]any) (string, bool) {
	has := func(name string) bool { _, ok := node[name]; return ok }
	switch {
	case has("lastTransitionTime"):
		line := fmt.Sprintf("%s=%s %s", node["type"], node["status"], node["reason"])
		if node["observedGeneration"] != 1.0 {
			line += fmt.Sprintf(" (generation %v)", node["observedGeneration"])
		}
		return strings.TrimSuffix(fmt.Sprintf("%s, %s", line, node["message"]), ", "), true
	case has("UID") && has("Kind"):
		line := ObjectRef{fmt.Sprint(node["Kind"]), fmt.Sprint(node["Namespace"]), fmt.Sprint(node["Name"])}.String()
		if node["Tags"] != nil {
			line += fmt.Sprint(" ", node["Tags"])
		}
		return line, true
	case has("UDP") && node["Name"] != "":
		return fmt.Sprintf("%s/%s:%v/%s", node["Namespace"], node["Name"], node["Port"], portProtocol(node["UDP"] == true)), true
	case has("group") && has("kind") && len(node) == 2:
		return fmt.Sprint(node["kind"]), true
	}
	return "", false
}

func firstDifference(got, want string) string {
	g, w := strings.Split(got, "\n"), strings.Split(want, "\n")
	line := 0
	for line < min(len(g), len(w)) && g[line] == w[line] {
		line++
	}
	around := func(lines []string) string { return strings.Join(lines[max(0, line-5):min(len(lines), line+8)], "\n") }
	return fmt.Sprintf("line %d\n--- got\n%s\n--- want\n%s", line+1, around(g), around(w))
}

// testPEM makes what a placeholder such as $CERT_a stands for.
func testPEM(t testing.TB, placeholder string) string {
	what, name, _ := strings.Cut(placeholder, "_")
	seed := sha256.Sum256([]byte(name))
	key := ed25519.NewKeyFromSeed(seed[:])
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: name}, BasicConstraintsValid: true, IsCA: what == "$CA",
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC),
	}
	block := &pem.Block{Type: "CERTIFICATE"}
	var err error
	if what == "$KEY" {
		block.Type = "PRIVATE KEY"
		block.Bytes, err = x509.MarshalPKCS8PrivateKey(key)
	} else {
		block.Bytes, err = x509.CreateCertificate(nil, template, template, key.Public(), key)
	}
	if err != nil {
		t.Fatal(err)
	}
	return string(pem.EncodeToMemory(block))
}
