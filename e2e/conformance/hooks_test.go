//go:build conformance

package conformance

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"testing"
	"time"

	"golang.org/x/net/websocket"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	suiteconfig "sigs.k8s.io/gateway-api/conformance/utils/config"
	suitegrpc "sigs.k8s.io/gateway-api/conformance/utils/grpc"
	"sigs.k8s.io/gateway-api/conformance/utils/roundtripper"
)

// hooks are the suite's own clients, given connections in memory.
type hooks struct{ *world }

func (h hooks) CaptureRoundTrip(request roundtripper.Request) (*roundtripper.CapturedRequest, *roundtripper.CapturedResponse, error) {
	if request.Protocol == roundtripper.H2Protocol || request.Protocol == roundtripper.H2CPriorKnowledgeProtocol {
		return nil, nil, fmt.Errorf("refusing %s, for which the suite's client would open a real socket", request.Protocol)
	}
	client := roundtripper.DefaultRoundTripper{
		TimeoutConfig:     suiteconfig.DefaultTimeoutConfig(),
		CustomDialContext: func(ctx context.Context, _, address string) (net.Conn, error) { return h.connect(ctx, address) },
	}
	return client.CaptureRoundTrip(request)
}

func (h hooks) SendRPC(t *testing.T, address string, expected suitegrpc.ExpectedResponse, timeout time.Duration) (*suitegrpc.Response, error) {
	authority := address
	if expected.RequestMetadata != nil {
		authority = cmp.Or(expected.RequestMetadata.Authority, address)
	}
	conn, err := grpc.NewClient("passthrough:///"+address, grpc.WithContextDialer(h.connect),
		grpc.WithAuthority(authority), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return nil, err
	}
	client := suitegrpc.DefaultClient{Conn: conn}
	defer client.Close()
	return client.SendRPC(t, address, expected, timeout)
}

// Close has nothing to do: no connection outlives its call.
func (hooks) Close() {}

func (h hooks) Dial(url, _, origin string) (*websocket.Conn, error) {
	config, err := websocket.NewConfig(url, origin)
	if err != nil {
		return nil, err
	}
	conn, err := h.connect(h.t.Context(), config.Location.Host)
	if err != nil {
		return nil, err
	}
	return websocket.NewClient(config, conn)
}
