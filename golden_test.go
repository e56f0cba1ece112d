package konglet

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/big"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

var update = flag.Bool("update", false, "rewrite the expected outputs in testdata")

// TestResolve holds each testdata/resolve/NAME.in.yaml to its NAME.out.yaml,
// which shows the config and the statuses side by side.
//
// An input may have a document of kind Settings (see scenarioSettings). Objects
// default to the namespace "default" and generation 1, and are older the earlier
// they stand. Secrets are given by stringData. $CERT_x, $KEY_x and $CA_x stand
// for PEM text, the same for the same x.
func TestResolve(t *testing.T) {
	for _, path := range scenarioFiles(t) {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".in.yaml"), func(t *testing.T) {
			s := loadScenario(t, path)
			got := s.render(t, s.resolve(t, s.objects), s.objects)
			outPath := strings.TrimSuffix(path, ".in.yaml") + ".out.yaml"
			if *update {
				if err := os.WriteFile(outPath, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(outPath)
			if err != nil {
				t.Fatal(err)
			}
			if got != string(want) {
				t.Errorf("%s differs at %s", outPath, firstDifference(got, string(want)))
			}
		})
	}
}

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
	// Refused maps objects, such as "HTTPRoute default/a", to the data plane's reason.
	Refused map[string]string
}

type scenario struct {
	scenarioSettings
	objects []scenarioObject
	// placeholders are pairs of PEM text and what it stands for.
	placeholders []string
}

type scenarioObject struct {
	ref      ObjectRef
	object   Object
	contents *contents
	included bool
}

func loadScenario(t testing.TB, path string) *scenario {
	t.Helper()
	s := &scenario{}
	s.read(t, path, false)
	s.Config = s.Config.withDefaults()
	return s
}

func (s *scenario) read(t testing.TB, path string, included bool) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	text = regexp.MustCompile(`\$(CERT|KEY|CA)_\w+`).ReplaceAllFunc(text, func(name []byte) []byte {
		quoted, _ := json.Marshal(testPEM(t, string(name)))
		s.placeholders = append(s.placeholders, string(quoted[1:len(quoted)-1]), string(name))
		return quoted
	})
	decoder := utilyaml.NewYAMLToJSONDecoder(bytes.NewReader(text))
	for {
		var data json.RawMessage
		if err := decoder.Decode(&data); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		var head struct {
			Kind       string
			StringData map[string]string
		}
		if err := json.Unmarshal(data, &head); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		if head.Kind != "Settings" {
			s.add(t, head.Kind, data, head.StringData, included)
			continue
		}
		if err := json.Unmarshal(data, &s.scenarioSettings); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		for _, name := range s.Include {
			s.read(t, filepath.Join(filepath.Dir(path), name), true)
		}
	}
}

func (s *scenario) add(t testing.TB, kind string, data []byte, stringData map[string]string, included bool) {
	row := rowNamed(t, kind)
	obj := row.newStore(row.Kind, nil).decode(data, row.Versions[0])
	if !row.clusterScoped && obj.GetNamespace() == "" {
		obj.SetNamespace("default")
	}
	if obj.GetGeneration() == 0 {
		obj.SetGeneration(1)
	}
	if created := obj.GetCreationTimestamp(); created.IsZero() {
		obj.SetCreationTimestamp(metav1.Unix(int64(1000+len(s.objects)), 0))
	}
	o := scenarioObject{ref: refOf(kind, obj), object: obj, included: included}
	if kind == kindConfigMap {
		var configMap struct{ Data map[string]string }
		if err := json.Unmarshal(data, &configMap); err != nil {
			t.Fatal(err)
		}
		stringData = configMap.Data
	}
	o.contents = &contents{data: map[string][]byte{}}
	for name, value := range stringData {
		o.contents.data[name] = []byte(value)
	}
	s.objects = append(s.objects, o)
}

func rowNamed(t testing.TB, kind string) kindRow {
	table := kindTable()
	i := slices.IndexFunc(table, func(row kindRow) bool { return row.Name == kind })
	if i < 0 {
		t.Fatalf("unknown kind %q", kind)
	}
	return table[i]
}

func (s *scenario) newResolver() *resolver {
	r := newResolver(&s.Config)
	can := &Capabilities{Ports: s.Ports}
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
	setFact(r, factCapabilities, can)
	return r
}

// resolve starts from scratch.
func (s *scenario) resolve(t testing.TB, objects []scenarioObject) *resolver {
	r := s.newResolver()
	for _, o := range objects {
		if _, enabled := r.kinds[o.ref.Kind]; enabled {
			r.set(o.ref, o.object)
		}
	}
	settleWith(t, r, objects)
	return r
}

func settleWith(t testing.TB, r *resolver, objects []scenarioObject) {
	err := r.fetchContents(t.Context(), func(_ context.Context, ref ObjectRef) (*contents, error) {
		i := slices.IndexFunc(objects, func(o scenarioObject) bool { return o.ref == ref })
		return new(*objects[i].contents), nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

// render shows a resolver's results once the data plane has accepted them.
func (s *scenario) render(t testing.TB, r *resolver, objects []scenarioObject) string {
	type said struct {
		Status jsonFields
		Faults []string
	}
	out := struct {
		Config   *Snapshot
		Holds    []string
		Verdicts map[string]said
	}{Config: r.snapshot(), Verdicts: map[string]said{}}
	for _, hold := range r.holds {
		out.Holds = append(out.Holds, hold)
	}
	slices.Sort(out.Holds)
	for _, o := range objects {
		v := r.verdictOn(o.ref, outcome{accepted: true, refusal: s.Refused[o.ref.String()]})
		if v == nil || o.included && len(v.faults) == 0 {
			continue
		}
		if slices.Contains(v.faults, faultPanic) {
			t.Errorf("a rule panicked on %s", o.ref)
		}
		entry := said{Faults: v.faults}
		if v.status != nil {
			row := rowNamed(t, o.ref.Kind)
			live, err := row.newStore(row.Kind, nil).copyOf(o.object)
			if err != nil {
				t.Fatal(err)
			}
			v.mergeInto(live, &s.Config, metav1.Unix(2000, 0))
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
