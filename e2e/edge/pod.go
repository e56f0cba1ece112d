package edge

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"golang.org/x/net/websocket"
	"google.golang.org/grpc"
	pb "sigs.k8s.io/gateway-api/conformance/echo-basic/grpcechoserver"
	"sigs.k8s.io/gateway-api/conformance/echo-basic/tcpserver"
	"sigs.k8s.io/gateway-api/conformance/echo-basic/udpechoserver"
	"sigs.k8s.io/gateway-api/conformance/utils/roundtripper"
)

// A Pod is some echo servers at one address. They speak the protocols of the
// official suite's echo program, which cannot be told an address to listen on.
type Pod struct {
	Namespace, Name string
	// Service is a name for the stream servers to report, beside the Pod's own.
	Service string
	// Address is in 192.0.2.0/24, 198.51.100.0/24 or 203.0.113.0/24.
	Address netip.Addr
	// KeepsVisits is for [Pod.Visits].
	KeepsVisits bool

	sockets []io.Closer
	log     podLog
}

// Close closes the Pod's ports and its HTTP connections.
func (p *Pod) Close() {
	for _, socket := range p.sockets {
		socket.Close()
	}
}

// EchoHTTP answers HTTP/1.1, HTTP/2, WebSocket and gRPC on a port, over TLS unless
// secure is nil. An answer describes its request, as a CapturedRequest in JSON.
//
// The parameter "delay" holds the answer back, at the Pod that "slowPod" names or else at any.
// "trickle" spreads its body over some time, and [Pod.failureFor] has more. The header
// X-Echo-Set-Header lists headers for it, as "name:value, name:value". Port 3001 takes only HTTP/2.
func (p *Pod) EchoHTTP(port int32, secure *tls.Config) error {
	e := echo{pod: p, port: port, calls: grpc.NewServer()}
	pb.RegisterGrpcEchoServer(e.calls, e)
	server, err := serveHTTP(join(p.Address, port), secure, e)
	if err == nil {
		p.sockets = append(p.sockets, server)
	}
	return err
}

func serveHTTP(address string, secure *tls.Config, handler http.Handler) (*http.Server, error) {
	listener, err := listen(address)
	if err != nil {
		return nil, err
	}
	protocols := new(http.Protocols)
	protocols.SetHTTP1(true)
	protocols.SetHTTP2(true)
	protocols.SetUnencryptedHTTP2(true)
	// The client is told of a failed handshake, so the server need not log it.
	server := &http.Server{Handler: handler, Protocols: protocols, TLSConfig: secure.Clone(), ErrorLog: log.New(io.Discard, "", 0)}
	started := make(chan struct{})
	server.BaseContext = func(net.Listener) context.Context {
		close(started) // Only from here on does closing the server free the port.
		return context.Background()
	}
	failed := make(chan error, 1)
	go func() {
		if secure != nil {
			failed <- server.ServeTLS(listener, "", "")
		} else {
			failed <- server.Serve(listener)
		}
	}()
	select {
	case <-started:
		return server, nil
	case err := <-failed:
		return nil, err
	}
}

const h2cPort = 3001

type echo struct {
	pb.UnimplementedGrpcEchoServer
	pod   *Pod
	port  int32
	calls *grpc.Server
}

func (e echo) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.ProtoMajor == 2 && strings.HasPrefix(r.Header.Get("Content-Type"), "application/grpc"):
		e.calls.ServeHTTP(w, r)
	case e.port == h2cPort && r.ProtoMajor != 2:
		http.Error(w, "this port takes only HTTP/2", http.StatusBadRequest)
	case r.URL.Path == "/ws":
		websocket.Handler(func(conn *websocket.Conn) { _, _ = io.Copy(conn, conn) }).ServeHTTP(w, r)
	default:
		e.describe(w, r)
	}
}

func (e echo) describe(w http.ResponseWriter, r *http.Request) {
	if _, err := io.Copy(io.Discard, r.Body); err != nil {
		return
	}
	for pair := range strings.SplitSeq(r.Header.Get("X-Echo-Set-Header"), ",") {
		if name, value, ok := strings.Cut(strings.TrimSpace(pair), ":"); ok {
			w.Header().Add(name, value)
		}
	}
	seen := roundtripper.CapturedRequest{
		Path: r.RequestURI, Host: r.Host, Method: r.Method, Protocol: r.Proto, Headers: r.Header,
		HTTPPort: fmt.Sprint(e.port), Namespace: e.pod.Namespace, Pod: e.pod.Name,
	}
	if r.TLS != nil {
		seen.TLS.Version, seen.TLS.ServerName = tls.VersionName(r.TLS.Version), r.TLS.ServerName
		for _, shown := range r.TLS.PeerCertificates {
			seen.TLS.PeerCertificates = append(seen.TLS.PeerCertificates, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: shown.Raw})))
		}
	}
	e.pod.noteVisit(seen)
	query := r.URL.Query()
	if delay, err := time.ParseDuration(query.Get("delay")); err == nil && cmp.Or(query.Get("slowPod"), e.pod.Name) == e.pod.Name {
		select {
		case <-time.After(delay):
		case <-r.Context().Done():
		}
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(cmp.Or(e.pod.failureFor(r), http.StatusOK))
	trickle, _ := time.ParseDuration(query.Get("trickle"))
	for end := time.Now().Add(trickle); time.Now().Before(end) && r.Context().Err() == nil; time.Sleep(20 * time.Millisecond) {
		// More than nginx's buffer holds, so that it is passed on.
		_, _ = io.WriteString(w, strings.Repeat(" ", 16<<10))
		_ = http.NewResponseController(w).Flush()
	}
	_ = json.NewEncoder(w).Encode(seen) // The proxy may have stopped waiting.
}

func (e echo) Echo(ctx context.Context, _ *pb.EchoRequest) (*pb.EchoResponse, error) {
	method, _ := grpc.Method(ctx)
	return &pb.EchoResponse{Assertions: &pb.Assertions{
		FullyQualifiedMethod: method, Context: &pb.Context{Namespace: e.pod.Namespace, Pod: e.pod.Name},
	}}, nil
}

func (e echo) EchoTwo(ctx context.Context, request *pb.EchoRequest) (*pb.EchoResponse, error) {
	return e.Echo(ctx, request)
}

// EchoTCP answers the line protocol of the suite's TCP and TLS tests on a port,
// over TLS unless secure is nil.
func (p *Pod) EchoTCP(port int32, secure *tls.Config) error {
	listener, err := listen(join(p.Address, port))
	if err != nil {
		return err
	}
	p.sockets = append(p.sockets, listener)
	go serve(listener, func(conn net.Conn) {
		seen := tcpserver.TCPAssertions{Context: tcpserver.Context{Namespace: p.Namespace, Service: p.Service, Pod: p.Name}, IsTLS: secure != nil}
		if secure != nil {
			session := tls.Server(conn, secure)
			if session.Handshake() != nil {
				return
			}
			state := session.ConnectionState()
			conn, seen.TLSAssertion = session, &tcpserver.TLSAssertions{Version: tls.VersionName(state.Version), ServerName: state.ServerName}
		}
		answers := map[string]any{"TEST": seen, "IS_TLS": seen.IsTLS}
		fmt.Fprint(conn, tcpserver.WelcomeMessage)
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			if answer, known := answers[lines.Text()]; known {
				_ = json.NewEncoder(conn).Encode(answer) // If the client has left, so does the loop.
			} else if lines.Text() == "PING" {
				fmt.Fprintln(conn, "PONG")
			}
		}
	})
	return nil
}

// EchoUDP answers each datagram on a port with a udpechoserver.EchoResponse in JSON.
func (p *Pod) EchoUDP(port int32) error {
	return p.ServeUDP(port, func(datagram []byte) ([]byte, error) {
		return json.Marshal(udpechoserver.EchoResponse{
			Request: string(datagram), Context: udpechoserver.Context{Namespace: p.Namespace, Service: p.Service, Pod: p.Name},
		})
	})
}

// ServeUDP answers each datagram on a port, unless answer fails. In memory, where
// no datagram can arrive, it does nothing.
func (p *Pod) ServeUDP(port int32, answer func(datagram []byte) ([]byte, error)) error {
	if !Isolated() {
		return nil
	}
	socket, err := net.ListenPacket("udp", join(p.Address, port))
	if err != nil {
		return err
	}
	p.sockets = append(p.sockets, socket)
	go func() {
		datagram := make([]byte, maxDatagram)
		for {
			n, client, err := socket.ReadFrom(datagram)
			if err != nil {
				return
			}
			if reply, err := answer(datagram[:n]); err == nil {
				_, _ = socket.WriteTo(reply, client) // UDP promises no delivery.
			}
		}
	}()
	return nil
}
