package traffic

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/e2e/edge"
	"github.com/konglet/konglet/kong"
)

// A row is one traffic test: manifests, and then requests with their answers.
type row struct {
	Name    string
	Routers []kong.RouterFlavor
	// NeedsKong says why the model cannot speak for Kong here. A row need not say so
	// of its routers or its settings.
	NeedsKong string
	// Settings are those of kong.conf. Deploy adds those that "konglet plugin" prints.
	Settings map[string]string
	Deploy   bool
	// Lean has the row run with CombinedServices and NoTags.
	Lean bool
	// Ballast is a number of other routes, which make Kong's reloads long enough to meet.
	Ballast int
	step
	// Then goes on with the same Kong and the same pods.
	Then []step
}

type step struct {
	// Manifests are added to those before them, and replace any of the same kind and
	// name. The default apiVersion is Gateway API's.
	Manifests []map[string]any
	// Delete names objects to take away, such as "HTTPRoute shop".
	Delete []string
	// Restart has the step's push come from a Konglet that has just started.
	Restart bool
	// Meanwhile are sent over and over while the step's config is pushed and loaded.
	Meanwhile []flood
	// Refused lists the objects that Konglet must say are not served as written, such
	// as "HTTPRoute default/shop". It may say so of no other.
	Refused []string
	// Told has, for some objects, text that must be in what is said of each.
	Told     map[string]string
	Requests []exchange
	// Copies has, for some pods, all that the requests must send there besides, in the order of their URIs.
	Copies map[string][]copied
	// NotLogged is text that the requests must not put in Kong's log.
	NotLogged string
}

type flood struct {
	edge.Request
	// Only lists the outcomes that are allowed, such as "401" or "200 a".
	Only []intstr.IntOrString
}

type exchange struct {
	edge.Request
	// Shows names the client's certificate: "friend" or "stranger". Resumes has it offer the
	// TLS session of the step's last such request, whatever that was for.
	Shows   string
	Resumes bool
	// Keeps sends it on the connection of the row's last such request, while that is open.
	Keeps bool
	// Times is how often the request is sent, if more than once.
	Times int
	Want  want
	// Mix takes the place of Want. Each answer must be one of these, and each of these must come.
	Mix []want
}

// A want is an expected answer. Status and Pod always count, and the other fields
// only where they are given.
type want struct {
	// Status is an [edge.Answer]'s, "closed" if the connection ends without one, or "cut" if it ends within the body.
	Status intstr.IntOrString
	// Pod is the one that answered. Empty means that none did.
	Pod string
	// URI, Host, ServerName and RequestHeaders are as the pod saw them.
	URI, Host, ServerName string
	// Protocol is the pod's too, and Shown the name in the certificate that it was shown, or "none".
	Protocol, Shown string
	// Headers are by name. A repeated one has "|" between its values, and an empty
	// value means that the header is absent.
	RequestHeaders, ResponseHeaders map[string]string
	// Cookie is the name of one that the response sets.
	Cookie string
	// Body is some text in the body, or in a gRPC status's message.
	Body string
	// Certificate is the first name in the one that the client was shown.
	Certificate string
	// Asked is whether the client was asked for its own.
	Asked *bool
}

// validate catches the slips that would make a row test nothing.
func (r row) validate() error {
	if len(r.Routers) == 0 {
		return errors.New("it names no router")
	}
	for _, flavor := range r.Routers {
		if _, err := kong.Capabilities(flavor); err != nil || flavor == "" {
			return fmt.Errorf("there is no router %q", flavor)
		}
	}
	for _, s := range r.steps() {
		if len(s.Requests) == 0 {
			return errors.New("a step has no requests")
		}
	}
	return nil
}

func (r row) steps() []step { return append([]step{r.step}, r.Then...) }

// cannotRun says why the row must be skipped, if it must.
func (r row) cannotRun(flavor kong.RouterFlavor) string {
	switch {
	case edge.Isolated():
		return ""
	case flavor != kong.Expressions, len(r.Settings) > 0, r.Deploy:
		return "the model has only the expressions router, with default settings"
	case r.NeedsKong != "":
		return r.NeedsKong
	case r.Ballast > 0:
		return "the model has no reloads"
	}
	// Whoever asks for the model by name should hear if it is missing.
	if _, err := edge.Engine(); err != nil && os.Getenv("NO_KONG") == "" {
		return err.Error()
	}
	return ""
}

func (r row) run(t *testing.T, proxy *edge.Proxy) {
	objects, pods := append(baseObjects(t), ballast(t, r.Ballast)...), pods{}
	kept := &edge.Client{}
	defer kept.Close()
	for i, s := range r.steps() {
		objects = slices.DeleteFunc(objects, func(o *unstructured.Unstructured) bool { return slices.Contains(s.Delete, o.GetKind()+" "+o.GetName()) })
		for _, manifest := range s.Manifests {
			object := (&unstructured.Unstructured{Object: manifest}).DeepCopy()
			object.SetAPIVersion(cmp.Or(object.GetAPIVersion(), gatewayv1.GroupVersion.String()))
			objects = append(objects, object)
		}
		pods.start(t, objects)
		translation := s.apply(t, proxy, objects, r.Lean)
		if refused := refusedIn(translation); !slices.Equal(refused, slices.Sorted(slices.Values(s.Refused))) {
			t.Errorf("step %d: refused %q, want %q: %+v", i+1, refused, s.Refused, translation.Findings)
		}
		for object, text := range s.Told {
			if !slices.ContainsFunc(translation.Findings, func(f konglet.Finding) bool { return f.Object.String() == object && strings.Contains(f.Message, text) }) {
				t.Errorf("step %d: %s is not told %q: %+v", i+1, object, text, translation.Findings)
			}
		}
		start := time.Now()
		s.send(t, proxy, kept, i+1)
		s.awaitCopies(t, pods, start)
	}
}

func (s step) send(t *testing.T, proxy *edge.Proxy, kept *edge.Client, number int) {
	logged := func() int {
		if s.NotLogged == "" || proxy.Kong == nil {
			return 0
		}
		return strings.Count(proxy.Kong.Log(), s.NotLogged)
	}
	before := logged()
	sessions := &lastSession{}
	for _, x := range s.Requests {
		x.Certificate = clientKeys()[x.Shows].certificate
		if x.Resumes {
			x.Sessions = sessions
		}
		if err := x.send(t, proxy, kept); err != nil {
			t.Errorf("step %d: %s %s (%+v):\n%v", number, x.Method, x.URL, x.Request, err)
		}
	}
	if logged() > before {
		t.Errorf("step %d: Kong logged %q", number, s.NotLogged)
	}
}

func (x exchange) send(t *testing.T, proxy *edge.Proxy, kept *edge.Client) error {
	wants, send := x.Mix, edge.Send
	if x.Keeps {
		send = kept.Send
	}
	if wants == nil {
		wants = []want{x.Want}
	}
	came := make([]bool, len(wants))
	for range max(x.Times, 1) {
		answer, err := send(t.Context(), proxy.Address, x.Request)
		i := slices.IndexFunc(wants, func(w want) bool { return len(w.differences(answer, err)) == 0 })
		if i < 0 {
			return fmt.Errorf("%s\nThe body starts: %.200s", strings.Join(wants[0].differences(answer, err), "\n"), strings.TrimSpace(answer.Body))
		}
		came[i] = true
	}
	if i := slices.Index(came, false); i >= 0 {
		return fmt.Errorf("no answer was %+v", wants[i])
	}
	return nil
}

func (s step) apply(t *testing.T, proxy *edge.Proxy, objects []*unstructured.Unstructured, lean bool) (translation konglet.Translation) {
	if s.Restart || proxy.Lean != lean {
		proxy.Lean = lean
		proxy.Forget()
	}
	var requests []edge.Request
	for _, f := range s.Meanwhile {
		requests = append(requests, f.Request)
	}
	var err error
	outcomes := edge.Flood(t.Context(), proxy.Address, requests, time.Millisecond, func() {
		translation, err = proxy.Apply(t.Context(), objects)
	})
	must(t, err)
	for i, f := range s.Meanwhile {
		for outcome := range outcomes[i] {
			if !slices.Contains(f.Only, intstr.Parse(outcome.String())) {
				t.Errorf("during the push, %+v got %q among %v", f.Request, outcome, outcomes[i])
			}
		}
	}
	return translation
}

func refusedIn(translation konglet.Translation) (refused []string) {
	for _, finding := range translation.Findings {
		if finding.Refused {
			refused = append(refused, finding.Object.String())
		}
	}
	slices.Sort(refused)
	return refused
}

// differences lists the ways in which the outcome of a request is not the one wanted.
func (w want) differences(answer edge.Answer, err error) (wrong []string) {
	if errors.Is(err, edge.ErrClosed) {
		answer.Status = "closed"
	} else if errors.Is(err, io.ErrUnexpectedEOF) {
		answer.Status = "cut"
	} else if err != nil {
		return []string{err.Error()}
	}
	always := func(what, got, want string) {
		if got != want {
			wrong = append(wrong, fmt.Sprintf("%s is %q, want %q", what, got, want))
		}
	}
	ifGiven := func(what, got, want string) { always(what, got, cmp.Or(want, got)) }
	headers := func(what string, got http.Header, want map[string]string) {
		for name, value := range want {
			always(what+" "+name, strings.Join(got.Values(name), "|"), value)
		}
	}
	always("the status", answer.Status, w.Status.String())
	always("the pod", answer.Seen.Pod, w.Pod)
	ifGiven("the URI", answer.Seen.Path, w.URI)
	ifGiven("the host", answer.Seen.Host, w.Host)
	ifGiven("the server name", answer.Seen.TLS.ServerName, w.ServerName)
	ifGiven("the protocol", answer.Seen.Protocol, w.Protocol)
	ifGiven("the certificate shown to the pod", nameIn(answer.Seen.TLS.PeerCertificates), w.Shown)
	ifGiven("the certificate", answer.Certificate, w.Certificate)
	always("being asked for a certificate", fmt.Sprint(answer.Asked), fmt.Sprint(*cmp.Or(w.Asked, &answer.Asked)))
	cookie, _, _ := strings.Cut(answer.Header.Get("Set-Cookie"), "=")
	ifGiven("the cookie", cookie, w.Cookie)
	headers("the request's", answer.Seen.Headers, w.RequestHeaders)
	headers("the response's", answer.Header, w.ResponseHeaders)
	if !strings.Contains(answer.Body, w.Body) {
		wrong = append(wrong, fmt.Sprintf("the body lacks %q", w.Body))
	}
	return wrong
}
