package edge

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"net/http"
	"sync"
	"testing"

	"k8s.io/client-go/util/cert"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/konglet/konglet/e2e/proxymodel"
	"github.com/konglet/konglet/kong"
	"github.com/konglet/konglet/kong/kongtest"
)

// Engine returns the one that all modelled proxies share, or says what it lacks.
// Its two processes end with this program, when their input closes.
var Engine = sync.OnceValues(proxymodel.Start)

// A model serves whatever config its stand-in holds.
type model struct {
	t       testing.TB
	engine  *proxymodel.Engine
	standIn *kongtest.Server

	mu     sync.Mutex // guards the last config that was loaded
	pushed []byte
	loaded *proxymodel.Config
}

func (p *Proxy) startModel(t testing.TB) error {
	if p.Flavor != kong.Expressions || len(p.Settings) > 0 || p.Deploy {
		return fmt.Errorf("the %s router with settings %v: %w", p.Flavor, p.Settings, proxymodel.ErrNotModelled)
	}
	engine, err := Engine()
	if err != nil {
		return err
	}
	settings, options := p.kongOptions(), kongtest.Options{Flavor: string(p.Flavor)}
	for _, port := range settings.ProxyListen {
		options.ProxyListen = append(options.ProxyListen, "0.0.0.0:"+port)
	}
	for _, port := range settings.StreamListen {
		options.StreamListen = append(options.StreamListen, "0.0.0.0:"+port)
	}
	m := &model{t: t, engine: engine, standIn: kongtest.New(t, options)}
	p.AdminURL, p.stop = m.standIn.URL, m.standIn.Stop

	for _, port := range p.Ports {
		var secure *tls.Config
		switch port.Protocol {
		case gatewayv1.HTTPProtocolType:
		case gatewayv1.HTTPSProtocolType:
			secure = &tls.Config{GetCertificate: m.certificate}
		default:
			continue // The model has no streams.
		}
		server, err := serveHTTP(join(p.Address, port.Number), secure, m.handler(int(port.Number+portOffset)))
		if err != nil {
			return err
		}
		p.sockets = append(p.sockets, server)
	}
	return nil
}

func (m *model) handler(port int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		config, err := m.config()
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		proxy := proxymodel.Proxy{Config: config, Port: port, Connect: DialTCP, Fault: func(err error) { m.t.Error(err) }}
		proxy.ServeHTTP(w, r)
	}
}

func (m *model) certificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	config, err := m.config()
	if err != nil {
		return nil, err
	}
	if found, err := config.GetCertificate(hello); err == nil {
		return found, nil
	}
	return defaultCertificate()
}

// defaultCertificate stands for the self-signed one that Kong shows for a name that it
// has no other for. A client that does not verify it goes on to send its request.
var defaultCertificate = sync.OnceValues(func() (*tls.Certificate, error) {
	chain, key, err := cert.GenerateSelfSignedCertKey("localhost", nil, nil)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(chain, key)
	return &pair, err
})

// config fails the test if the model cannot load what was pushed.
func (m *model) config() (*proxymodel.Config, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	pushed := m.standIn.Config()
	if pushed == nil {
		pushed = []byte(`{"_format_version": "3.0"}`)
	}
	if !bytes.Equal(pushed, m.pushed) {
		loaded, err := m.engine.Load(pushed)
		if err != nil {
			m.t.Error(err)
			return nil, err
		}
		m.pushed, m.loaded = pushed, loaded
	}
	return m.loaded, nil
}
