package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"

	"github.com/go-logr/logr"
	"github.com/konglet/konglet"
)

// webhookDir is where Kong's Helm chart mounts the webhook's certificate.
const webhookDir = "/admission-webhook/"

func (a admissionOptions) on() bool { return a.listen != "off" && a.listen != "" }

// certificate reads the files anew, so a renewal needs no restart.
func (a admissionOptions) certificate() (tls.Certificate, error) {
	if !a.cert.given() && !a.key.given() {
		a.cert.file, a.key.file = webhookDir+"tls.crt", webhookDir+"tls.key"
	}
	return readKeyPair(a.cert, a.key)
}

func (a admissionOptions) check() (err error) {
	if a.on() {
		_, err = a.certificate()
	}
	return err
}

// serveAdmission answers the API server's reviews until ctx ends.
func (s *sidecar) serveAdmission(ctx context.Context) error {
	a := s.options.admission
	if !a.on() {
		return nil
	}
	logger := logr.FromSlogHandler(s.log.Handler())
	handler, err := konglet.NewWebhookHandler(logger, s.controller.AdmissionWebhooks(s.kong.CheckPlugin)...)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", a.listen)
	if err != nil {
		return fmt.Errorf("--admission-webhook-listen: %w", err)
	}
	return konglet.ServeTLS(ctx, logger, listener, handler, a.certificate)
}
