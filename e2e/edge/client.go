package edge

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	pb "sigs.k8s.io/gateway-api/conformance/echo-basic/grpcechoserver"
	"sigs.k8s.io/gateway-api/conformance/utils/roundtripper"
)

// A Request is what a client asks.
type Request struct {
	// URL's scheme is http, https, grpc, grpcs or udp. Its host is only named, never
	// looked up, and its path and query are sent exactly as written.
	URL     string
	Method  string
	Headers map[string]string
	// Port is the one to dial, if it is not the URL's.
	Port int32
	// BodyBytes is the length of an HTTP request's body.
	BodyBytes int
	// Target is a host to put in an absolute request target, beside the URL's in the Host header.
	Target string
	// ServerName is the one for TLS, if it is not the URL's host.
	ServerName string
	// Certificate is shown if the server asks for one, and Sessions has those to resume.
	Certificate *tls.Certificate       `json:"-"`
	Sessions    tls.ClientSessionCache `json:"-"`
}

// An Answer is what came of a Request.
type Answer struct {
	// Status is that of HTTP, such as "404", or of gRPC, such as "Unimplemented".
	// It is "OK" if a datagram was answered.
	Status string
	Header http.Header
	Body   string
	// Certificate is the first name in the one that an HTTPS server showed.
	Certificate string
	// Asked says that the server asked for the client's.
	Asked bool
	// Seen is what the pod says of the request. It is zero if no pod answered.
	Seen roundtripper.CapturedRequest
}

// ErrClosed marks an HTTP request whose connection was taken and then ended, with
// no answer. That is how Kong turns a stream away.
var ErrClosed = errors.New("the connection was closed")

// A URL parser would mend or refuse what a test may need to send.
var urlParts = regexp.MustCompile(`^(https?|grpcs?|udp)://(([^/:]*)(?::(\d+))?)(/[^?]*)?(\?.*)?$`)

// A target is a Request's URL in pieces, and the address to dial for it.
type target struct {
	scheme, authority, path, query string
	address                        string
	// secure is nil for a scheme without TLS.
	secure *tls.Config
}

// Send sends a request to a proxy's address, on a connection of its own. An error
// means that nothing answered.
func Send(ctx context.Context, to netip.Addr, r Request) (Answer, error) {
	var c Client
	defer c.Close()
	return c.Send(ctx, to, r)
}

// A Client keeps its HTTP connection between requests, which must all be for one server.
type Client struct {
	transport        *http.Transport
	connected, asked atomic.Bool
}

// Close ends the connection.
func (c *Client) Close() {
	if c.transport != nil {
		c.transport.CloseIdleConnections()
	}
}

// Send is as the function [Send], on the connection of the last request if that is still open.
func (c *Client) Send(ctx context.Context, to netip.Addr, r Request) (Answer, error) {
	parts := urlParts.FindStringSubmatch(r.URL)
	if parts == nil {
		return Answer{}, fmt.Errorf("cannot send %q", r.URL)
	}
	t := target{scheme: parts[1], authority: parts[2], path: cmp.Or(parts[5], "/"), query: parts[6]}
	defaultPort := int32(80)
	if t.scheme == "https" || t.scheme == "grpcs" {
		// The Answer says which certificate was shown, for the test to judge.
		defaultPort, t.secure = 443, &tls.Config{ServerName: cmp.Or(r.ServerName, parts[3]), InsecureSkipVerify: true, ClientSessionCache: r.Sessions}
		// Left to itself, Go holds back a certificate whose authority the server does not name.
		t.secure.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			c.asked.Store(true)
			return cmp.Or(r.Certificate, &tls.Certificate{}), nil
		}
	}
	port, _ := strconv.Atoi(parts[4])
	t.address = join(to, cmp.Or(r.Port, int32(port), defaultPort))

	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	switch t.scheme {
	case "udp":
		return sendDatagram(ctx, t)
	case "grpc", "grpcs":
		return call(ctx, t, r)
	}
	return c.sendHTTP(ctx, t, r)
}

func (c *Client) sendHTTP(ctx context.Context, t target, r Request) (Answer, error) {
	request, err := http.NewRequestWithContext(ctx, r.Method, "", strings.NewReader(strings.Repeat("x", r.BodyBytes)))
	if err != nil {
		return Answer{}, err
	}
	request.URL, request.Host = &url.URL{Scheme: t.scheme, Host: t.address, Opaque: t.path + t.query}, t.authority
	if r.Target != "" {
		request.URL.Opaque = "//" + r.Target + request.URL.Opaque
	}
	for name, value := range r.Headers {
		request.Header.Set(name, value)
	}
	if c.transport == nil {
		c.transport = &http.Transport{
			DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
				conn, err := DialTCP(ctx, address)
				c.connected.Store(err == nil)
				return conn, err
			},
			TLSClientConfig: t.secure, DisableCompression: true,
		}
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil && c.connected.Load() && ctx.Err() == nil {
		return Answer{}, fmt.Errorf("%w: %w", ErrClosed, err)
	} else if err != nil {
		return Answer{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	answer := Answer{Status: strconv.Itoa(response.StatusCode), Header: response.Header, Body: string(body), Asked: c.asked.Load()}
	if response.TLS != nil {
		shown := response.TLS.PeerCertificates[0]
		answer.Certificate = append(shown.DNSNames, shown.Subject.CommonName)[0]
	}
	_ = json.Unmarshal(body, &answer.Seen) // Kong's own answers need not be JSON.
	return answer, err
}

func call(ctx context.Context, t target, r Request) (Answer, error) {
	security := insecure.NewCredentials()
	if t.secure != nil {
		t.secure.ServerName = "" // gRPC takes it from the authority.
		security = credentials.NewTLS(t.secure)
	}
	conn, err := grpc.NewClient("passthrough:///"+t.address,
		grpc.WithContextDialer(DialTCP), grpc.WithAuthority(t.authority), grpc.WithTransportCredentials(security))
	if err != nil {
		return Answer{}, err
	}
	defer conn.Close()
	var reply pb.EchoResponse
	outcome := status.Convert(conn.Invoke(metadata.NewOutgoingContext(ctx, metadata.New(r.Headers)), t.path, new(pb.EchoRequest), &reply))
	seen := reply.GetAssertions()
	return Answer{Status: outcome.Code().String(), Body: outcome.Message(), Seen: roundtripper.CapturedRequest{
		Path: seen.GetFullyQualifiedMethod(), Namespace: seen.GetContext().GetNamespace(), Pod: seen.GetContext().GetPod(),
	}}, nil
}

func sendDatagram(ctx context.Context, t target) (Answer, error) {
	conn, err := Dial(ctx, "udp", t.address)
	if err != nil {
		return Answer{}, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	reply, err := exchangeDatagrams(conn, []byte(t.path), patience)
	if err != nil {
		return Answer{}, err
	}
	answer := Answer{Status: "OK", Body: string(reply)}
	return answer, json.Unmarshal(reply, &answer.Seen)
}
