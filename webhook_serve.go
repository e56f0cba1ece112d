package konglet

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/go-logr/logr"
)

const (
	// certificateCheck is the least time between two loads of a certificate.
	certificateCheck = time.Second
	// serveGrace is how long requests in flight may delay a shutdown.
	serveGrace = time.Second
	// serveTimeout is above the 30 s that the API server gives a webhook at most.
	serveTimeout = 35 * time.Second
)

// ServeTLS serves handler until ctx ends, closes listener and returns nil.
//
// It calls load at the start, where an error is returned, and again for a new
// connection, at most once a second, so a renewed certificate needs no restart.
// A later error is logged, and the last good certificate stays in use. For
// files, load is a call of [tls.LoadX509KeyPair].
func ServeTLS(ctx context.Context, logger logr.Logger, listener net.Listener, handler http.Handler, load func() (tls.Certificate, error)) error {
	defer func() { _ = listener.Close() }() // The server does too, if it gets that far.
	first, err := load()
	if err != nil {
		return fmt.Errorf("loading the serving certificate: %w", err)
	}
	certificate := &renewingCertificate{load: load, log: logger, current: &first, checked: time.Now()}
	server := &http.Server{
		Handler:           handler,
		TLSConfig:         &tls.Config{GetCertificate: certificate.get, MinVersion: tls.VersionTLS12},
		ErrorLog:          slog.NewLogLogger(logr.ToSlogHandler(logger), slog.LevelInfo),
		ReadHeaderTimeout: requestTimeout,
		ReadTimeout:       serveTimeout,
		WriteTimeout:      serveTimeout,
		IdleTimeout:       2 * time.Minute, // Go's clients hang up first, at 90 s.
	}
	defer func() { _ = server.Close() }()

	served := make(chan error, 1)
	go func() { served <- server.ServeTLS(listener, "", "") }()
	select {
	case err := <-served:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), serveGrace)
	defer cancel()
	_ = server.Shutdown(grace) // Close cuts off what is left.
	<-served
	return nil
}

type renewingCertificate struct {
	load func() (tls.Certificate, error)
	log  logr.Logger

	mu      sync.Mutex
	current *tls.Certificate
	checked time.Time
	failing bool
}

func (c *renewingCertificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.checked) >= certificateCheck {
		next, err := c.load()
		if err == nil {
			c.current = &next
		} else if !c.failing {
			c.log.Error(err, "Cannot load the serving certificate; keeping the last good one")
		}
		c.checked, c.failing = time.Now(), err != nil
	}
	return c.current, nil
}
