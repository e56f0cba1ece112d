package property

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/konglet/konglet/e2e/edge"
	"github.com/konglet/konglet/kong"
)

// This file asks a Kong the requests of a town, in such a way that two Kongs with one config
// give equal answers, though each balances in an order of its own.

const (
	// workerHeader names the worker that answered. The Kongs of a town are set up to add it.
	workerHeader = "X-Worker"
	// turn is how many requests in a row take a balancer to each of its targets. No rule of a
	// town has more than two backends of equal weight, or a backend more than two pods.
	turn = 4
	// silence is how long a datagram that no route should take is given to be answered.
	silence = 30 * time.Millisecond
)

// townRequests returns every credential on its route, and some random requests for the other routes.
func townRequests(random *rand.Rand) (requests []edge.Request) {
	add := func(method, url string, headers map[string]string) {
		all := map[string]string{"Kong-Debug": "1", "X-User": fmt.Sprint("user-", random.IntN(100))}
		maps.Copy(all, headers)
		requests = append(requests, edge.Request{Method: method, URL: url, Headers: all})
	}
	for _, auth := range authTypes {
		// Without a database Kong cannot issue a token, but it first tells a known client from others.
		method, url := "GET", "http://auth.example/"+auth
		if auth == "oauth2" {
			method, url = "POST", "https://auth.example/oauth2/oauth2/token?grant_type=client_credentials"
		}
		add(method, url, nil)
		for _, identity := range identities {
			for _, password := range passwords {
				add(method, url, proof(auth, identity, password))
				if auth == "key-auth" {
					add(method, "http://auth.example/acl", apiKey(identity))
					break
				}
			}
		}
	}
	for _, path := range []string{"/a", "/a", "/b", "/b", "/secure"} {
		add("GET", "http://backends.example"+path, nil)
	}
	for _, path := range []string{"/mirror", "/filter", "/timeout"} {
		add("GET", "http://snippets.example"+path, nil)
	}
	add("GET", "https://e.example/", nil)
	for range 45 {
		origin := fmt.Sprintf(pick(random, "http://%s", "http://%s", "http://%s", "https://%s", "https://%s", "http://%s:8080"), pick(random, append(townHosts, "d.example")...))
		path := pick(random, "/", "/x", "/x/y", "/x/y/z/1", "/x/7", "/x/{n}", "/xylophone", "/w", "/w/7", "/w/y/longer", "/w/y/{n}") + pick(random, "", "", "?q=one")
		headers := pick(random, map[string]string{}, apiKey(pick(random, identities...)))
		if extra := pick(random, "", "", "", "", "X-Mode", "X-Mode", "X-Robot"); extra != "" {
			headers[extra] = "dark"
		}
		add(pick(random, "GET", "GET", "POST"), origin+path, headers)
	}
	for _, url := range []string{
		"http://tcp.example:9000/", "udp://udp.example:9053/ping",
		"https://m.example:9443/", "https://n.example:9443/", "https://p.example:9444/", "https://q.example:9444/",
	} {
		add("GET", url, nil)
	}
	return requests
}

// proof returns the headers by which a request shows a credential.
func proof(auth, identity, password string) map[string]string {
	sign := func(text string) []byte {
		mac := hmac.New(sha256.New, []byte(password))
		mac.Write([]byte(text))
		return mac.Sum(nil)
	}
	switch auth {
	case "key-auth":
		return apiKey(identity)
	case "hmac-auth":
		// The plugin wants a date that is near the present. It need not be signed.
		return map[string]string{"X-Signed": "yes", "Authorization": fmt.Sprintf(`hmac username=%q, algorithm="hmac-sha256", headers="x-signed", signature=%q`,
			identity, base64.StdEncoding.EncodeToString(sign("x-signed: yes")))}
	case "jwt":
		encode := base64.RawURLEncoding.EncodeToString
		claims := encode([]byte(`{"alg":"HS256","typ":"JWT"}`)) + "." + encode(fmt.Appendf(nil, `{"iss":%q}`, identity))
		return map[string]string{"Authorization": "Bearer " + claims + "." + encode(sign(claims))}
	}
	return map[string]string{"Authorization": "Basic " + base64.StdEncoding.EncodeToString([]byte(identity+":"+password))}
}

// A survey puts requests to each worker of one Kong. It keeps its connections, so a new
// one is needed to see a new certificate.
type survey struct {
	proxy *edge.Proxy
	// answersDatagrams says whether to expect an answer to a datagram.
	answersDatagrams bool
	// clients has one for each worker, by origin.
	clients map[string][]*edge.Client
}

func (s *survey) close() {
	for _, clients := range s.clients {
		for _, c := range clients {
			c.Close()
		}
	}
}

// ask returns the answers that a request can get, as one text, for each worker that can be told apart.
func (s *survey) ask(ctx context.Context, r edge.Request) ([]string, error) {
	origin := strings.Join(strings.SplitN(r.URL, "/", 4)[:3], "/")
	r.Port = s.kongsPort(origin)
	if strings.Contains(origin, ":9") {
		return []string{s.askStream(ctx, r)}, nil
	}
	r.Headers = maps.Clone(r.Headers)
	r.Headers["Date"] = time.Now().UTC().Format(http.TimeFormat)
	if s.clients[origin] == nil {
		return s.connect(ctx, origin, r)
	}
	var answers []string
	for _, c := range s.clients[origin] {
		first, err := c.Send(ctx, s.proxy.Kong.Address, r)
		answers = append(answers, s.goRound(ctx, c, r, first, err))
	}
	return answers, nil
}

// kongsPort lets a request go round the load balancer, which would double its cost.
func (s *survey) kongsPort(origin string) int32 {
	if strings.Count(origin, ":") == 1 {
		origin += map[bool]string{true: ":443", false: ":80"}[strings.HasPrefix(origin, "https:")]
	}
	ports := s.proxy.ServicePorts()
	i := slices.IndexFunc(ports, func(p corev1.ServicePort) bool { return strings.HasSuffix(origin, fmt.Sprint(":", p.Port)) })
	return ports[i].TargetPort.IntVal
}

// connect asks on new connections until each worker has answered, and keeps one to each.
func (s *survey) connect(ctx context.Context, origin string, r edge.Request) (answers []string, _ error) {
	var workers []string
	for dials := 0; len(workers) < max(s.proxy.Workers, 1); dials++ {
		c := new(edge.Client)
		first, err := c.Send(ctx, s.proxy.Kong.Address, r)
		if err != nil || dials == 200 {
			c.Close()
			return nil, errors.Join(fmt.Errorf("only the workers %q answer %s", workers, r.URL), err)
		}
		if worker := first.Header.Get(workerHeader); slices.Contains(workers, worker) {
			c.Close()
		} else {
			workers, s.clients[origin] = append(workers, worker), append(s.clients[origin], c)
			answers = append(answers, s.goRound(ctx, c, r, first, nil))
		}
	}
	return answers, nil
}

// goRound repeats a request that has reached a pod, until it has reached all that it can.
func (s *survey) goRound(ctx context.Context, c *edge.Client, r edge.Request, first edge.Answer, err error) string {
	answers := []string{s.describe(first, err)}
	for first.Seen.Pod != "" && len(answers) < turn {
		answers = append(answers, s.describe(c.Send(ctx, s.proxy.Kong.Address, r)))
	}
	return asSet(answers)
}

// askStream cannot choose a worker, or tell which one answered. It sends so many copies that
// some worker goes round its balancer. With two workers, one is missed once in 256 times.
func (s *survey) askStream(ctx context.Context, r edge.Request) string {
	if strings.HasPrefix(r.URL, "udp:") && !s.answersDatagrams {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, silence)
		defer cancel()
	}
	answers := make([]string, turn*max(s.proxy.Workers, 1))
	var copies sync.WaitGroup
	for i := range answers {
		copies.Go(func() { answers[i] = s.describe(edge.Send(ctx, s.proxy.Kong.Address, r)) })
	}
	copies.Wait()
	return asSet(answers)
}

func asSet(answers []string) string {
	slices.Sort(answers)
	return strings.Join(slices.Compact(answers), "\n    or ")
}

// describe gives all of an answer that does not depend on the time, or on which Kong gave it.
func (s *survey) describe(a edge.Answer, err error) string {
	if err != nil {
		return "no answer"
	}
	if s.proxy.Flavor == kong.Traditional && a.Seen.Pod == "" {
		// Two closed routes may have one match, and this router takes either.
		a.Header.Del("Kong-Route-Id")
		a.Header.Del("Kong-Route-Name")
	}
	var own struct{ Message, Error string }
	_ = json.Unmarshal([]byte(a.Body), &own) // Only Kong's own answers have these.
	clientCertificate := slices.IndexFunc(townKeys().pairs, func(p keyPair) bool { return slices.Contains(a.Seen.TLS.PeerCertificates, p.cert) })
	return fmt.Sprintf("%s %s%s, certificate %q, %v; pod %q saw %s%s, server name %q, client certificate %d, %v",
		a.Status, own.Message, own.Error, a.Certificate, lasting(a.Header),
		a.Seen.Pod, a.Seen.Host, a.Seen.Path, a.Seen.TLS.ServerName, clientCertificate, lasting(a.Seen.Headers))
}

func lasting(headers map[string][]string) map[string][]string {
	headers = maps.Clone(headers)
	maps.DeleteFunc(headers, func(name string, _ []string) bool {
		passing := []string{workerHeader, "Date", "Content-Length", "X-Kong-Request-Id", "X-Forwarded-For", "X-Real-Ip"}
		return slices.Contains(passing, name) || strings.HasSuffix(name, "-Latency")
	})
	return headers
}
