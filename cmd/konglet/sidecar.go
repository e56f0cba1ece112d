package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/konglet/konglet"
	"github.com/konglet/konglet/kong"
	"golang.org/x/sync/errgroup"
	"k8s.io/klog/v2"
)

const (
	// stopLimit is how long a shutdown may take before the process exits anyway.
	stopLimit = 1800 * time.Millisecond
	// gracePeriod is the part of that in which writes of status and Events may finish. The
	// rest is for freeing the Lease.
	gracePeriod = 500 * time.Millisecond

	namespaceFile = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"
)

// A sidecar is the controller and Kong's data plane, joined as the flags say.
type sidecar struct {
	options    *options
	log        *slog.Logger
	kong       *kong.DataPlane
	controller *konglet.Controller
}

func runSidecar(ctx context.Context, p process) error {
	o, err := parseOptions(p, nil)
	if err != nil {
		return err
	}
	s, err := newSidecar(o, p)
	if err != nil {
		return usageError{err}
	}
	if ctx.Err() != nil {
		return nil // Told to stop before anything has started.
	}
	tuneGC(p.getenv)
	klog.SetSlogLogger(s.log) // for the parts of client-go that take no logger
	return s.run(ctx)
}

func newSidecar(o *options, p process) (*sidecar, error) {
	log, logErr := newLogger(p.stderr, o.logLevel, o.logFormat)
	restConfig, restErr := o.api.config(p.getenv)
	kongConfig, kongErr := o.kong.config()
	if err := errors.Join(logErr, restErr, kongErr, o.admission.check()); err != nil {
		return nil, err
	}
	s := &sidecar{options: o, log: log}
	logger := logr.FromSlogHandler(log.Handler())

	var err error
	kongConfig.Logger = logger
	s.kong, err = kong.New(kongConfig)
	if err != nil {
		return nil, err
	}
	config := o.controllerIn(konglet.Key{Namespace: podNamespace(p.getenv), Name: p.getenv("POD_NAME")})
	config.REST, config.Logger, config.DataPlane = restConfig, logger, s.kong
	config.GracePeriod = gracePeriod
	s.controller, err = konglet.New(config)
	if err != nil || !o.kong.discovers() {
		return s, err
	}
	discovery, err := s.kong.DiscoveryLoop(o.kong.service, o.kong.portNames...)
	if err != nil {
		return nil, err
	}
	return s, s.controller.Register(discovery)
}

func podNamespace(getenv func(string) string) string {
	namespace := getenv("POD_NAMESPACE")
	if namespace == "" && getenv("KUBERNETES_SERVICE_HOST") != "" {
		text, _ := os.ReadFile(namespaceFile) // Without it, none is known.
		namespace = strings.TrimSpace(string(text))
	}
	return namespace
}

// controllerIn returns the Config for a pod, whose name or namespace may be unknown.
func (o *options) controllerIn(pod konglet.Key) konglet.Config {
	config := o.controller
	if pod.Namespace != "" && pod.Name != "" {
		config.Pod = pod
	}
	if namespace := cmp.Or(o.electionNamespace, pod.Namespace); namespace != "" && o.electionID != "" {
		config.Lease = konglet.Key{Namespace: namespace, Name: o.electionID}
	}
	return config
}

// run works until a signal ends signalled, and then for --term-delay.
func (s *sidecar) run(signalled context.Context) error {
	handler := s.controller.Handler()
	stopProbes, err := serve("health-probe-bind-address", s.options.probeAddress, handler, "/healthz", "/readyz")
	if err != nil {
		return err
	}
	defer stopProbes()
	stopMetrics, err := serve("metrics-bind-address", s.options.metricsAddress, handler, "/metrics")
	if err != nil {
		return err
	}
	defer stopMetrics()
	stopDiagnostics, err := s.options.diagnostics.serve(s.kong)
	if err != nil {
		return err
	}
	defer stopDiagnostics()

	s.log.Info("Konglet " + describeBuild())
	for _, flag := range s.options.ignored {
		s.log.Warn("Ignoring a flag that means nothing to Konglet", "flag", flag)
	}

	ctx, stop := context.WithCancel(context.WithoutCancel(signalled))
	defer stop()
	parts, ctx := errgroup.WithContext(ctx)
	parts.Go(func() error { return s.controller.Run(ctx) })
	parts.Go(func() error { return s.serveAdmission(ctx) })
	done := make(chan error, 1)
	go func() { done <- parts.Wait() }()

	select {
	case err := <-done:
		return err
	case <-signalled.Done():
	}
	s.log.Info("Stopping")
	time.AfterFunc(s.options.termDelay, stop)
	select {
	case err := <-done:
		return err
	case <-time.After(s.options.termDelay + stopLimit):
		s.log.Warn("Exiting before everything has stopped")
		return nil
	}
}
