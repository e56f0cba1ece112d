//go:build conformance

package conformance

import (
	"cmp"
	"context"
	"fmt"
	"testing"
	"time"

	"golang.org/x/net/websocket"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	suiteconfig "sigs.k8s.io/gateway-api/conformance/utils/config"
	suitegrpc "sigs.k8s.io/gateway-api/conformance/utils/grpc"
	"sigs.k8s.io/gateway-api/conformance/utils/roundtripper"

	"github.com/konglet/konglet/e2e/edge"
)

// inMemory is the suite's own clients, with connections in memory. Only the model
// needs them: real Kong is dialled as any implementation would be.
type inMemory struct{}

func (inMemory) CaptureRoundTrip(request roundtripper.Request) (*roundtripper.CapturedRequest, *roundtripper.CapturedResponse, error) {
	if request.Protocol == roundtripper.H2Protocol || request.Protocol == roundtripper.H2CPriorKnowledgeProtocol {
		return nil, nil, fmt.Errorf("refusing %s, for which the suite's client would open a real socket", request.Protocol)
	}
	client := roundtripper.DefaultRoundTripper{TimeoutConfig: suiteconfig.DefaultTimeoutConfig(), CustomDialContext: edge.Dial}
	return client.CaptureRoundTrip(request)
}

func (inMemory) SendRPC(t *testing.T, address string, expected suitegrpc.ExpectedResponse, timeout time.Duration) (*suitegrpc.Response, error) {
	authority := address
	if expected.RequestMetadata != nil {
		authority = cmp.Or(expected.RequestMetadata.Authority, address)
	}
	conn, err := grpc.NewClient("passthrough:///"+address, grpc.WithContextDialer(edge.DialTCP),
		grpc.WithAuthority(authority), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return nil, err
	}
	client := suitegrpc.DefaultClient{Conn: conn}
	defer client.Close()
	return client.SendRPC(t, address, expected, timeout)
}

// Close has nothing to do: no connection outlives its call.
func (inMemory) Close() {}

func (inMemory) Dial(url, _, origin string) (*websocket.Conn, error) {
	config, err := websocket.NewConfig(url, origin)
	if err != nil {
		return nil, err
	}
	conn, err := edge.DialTCP(context.Background(), config.Location.Host)
	if err != nil {
		return nil, err
	}
	return websocket.NewClient(config, conn)
}
