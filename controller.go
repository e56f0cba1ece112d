package konglet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
)

// Config configures a [Controller]. Only REST is required.
type Config struct {
	// REST says how to reach the API server. Unless it sets QPS, requests are not
	// rate-limited.
	REST *rest.Config
	// DataPlane receives what should be served. Without one, statuses are still
	// written, and nothing is ever called Programmed.
	DataPlane DataPlane
	// Logger also gets client-go's output. The zero Logger, which logr.Discard
	// returns too, writes to standard error.
	Logger logr.Logger

	// ControllerName picks our GatewayClasses, and IngressClass our Ingresses and
	// Kong objects. See [DefaultControllerName].
	ControllerName, IngressClass string
	// Namespaces are those to watch. None means all.
	Namespaces []string
	// Gateway binds the instance to one Gateway. Without it, all Gateways of our
	// classes are merged into one Snapshot.
	Gateway Key
	// PublishUDP is for UDP listeners, and defaults to Publish.
	Publish, PublishUDP Publish

	// Disabled names the kinds to switch off, such as "KongClusterPlugin". Kinds
	// that need one of them go with it.
	Disabled []string
	// HostLoopsOnly switches off all of Konglet's kinds, for a host that wants
	// only the loops that it registers. [Controller.Ready] then waits for those.
	HostLoopsOnly bool
	// GatewayAlpha allows kinds that the cluster serves only at an alpha version.
	// RewriteURIs allows the konghq.com/rewrite annotation, and KongServiceFacade
	// the kind of that name. An Ingress that needs a gate that is off answers 500.
	GatewayAlpha, RewriteURIs, KongServiceFacade bool

	// Lease names the Lease through which replicas elect the one that writes
	// status and Events. An instance that is bound to a Gateway appends that
	// Gateway's namespace and name. Election is the host's own way to do the same.
	// With neither, this instance always writes.
	Lease    Key
	Election Election
	// NoStatus and NoEvents stop those writes for Konglet's own kinds.
	NoStatus, NoEvents bool
	// Pod is the one that this process runs in. It gets an Event when applying
	// starts to fail or to succeed.
	Pod Key

	// CacheSyncTimeout is how long a first list may take before that is reported
	// as an error. It is tried for ever. The default is two minutes.
	CacheSyncTimeout time.Duration
	// OnApply is told how each Snapshot fared, for metrics. It must not block.
	OnApply func(ApplyStats)
}

// A Controller watches a cluster, hands what it finds to a [DataPlane], writes
// status, and runs the host's own loops. It shares nothing with other Controllers.
type Controller struct {
	config   Config
	log      logr.Logger
	api      *api
	events   *recorder
	election Election
	pipeline *pipeline
	// crds holds the metadata of CRDs. It is nil if that kind is switched off.
	crds *store

	// changed is raised whenever a gate, an informer or the pipeline moves.
	changed    signal
	poll       bell
	leadership leadership
	running    sync.WaitGroup

	mu        sync.Mutex // Guards what follows, which is fixed once started is set.
	started   bool
	loopNames []string
	loops     []*loop
	gates     []*crdGate
	informers []*informer
}

// New checks the Config, reporting all that is wrong with it in one error. It
// does not contact the API server.
func New(config Config) (*Controller, error) {
	var client *api
	err := errors.New("it is required")
	if config.REST != nil {
		client, err = newAPI(config.REST)
	}
	if err != nil {
		err = fmt.Errorf("REST: %w", err)
	}
	if err := errors.Join(err, config.validate()); err != nil {
		return nil, err
	}
	config = config.withDefaults()
	c := &Controller{config: config, log: config.Logger, api: client, election: config.Election, poll: newBell()}
	c.events = newRecorder(client, "konglet", c.log)
	if config.Lease != (Key{}) {
		c.election = leaseElection(client, config.leaseKey(), c.log)
	}
	c.pipeline = newPipeline(c)
	for _, row := range enabledKinds(&c.config) {
		c.addKind(row)
	}
	return c, nil
}

// addKind runs one of Konglet's own kinds as a loop, whose job is status, and
// feeds its objects to the pipeline.
func (c *Controller) addKind(row kindRow) {
	s := row.newStore(row.Kind, row.namespaces(&c.config))
	declared := c.pipeline.statuses.loopFor(row, s)
	for _, needed := range c.pipeline.kinds {
		if slices.Contains(row.needs, needed.name) {
			declared.options.Triggers = append(declared.options.Triggers, Trigger{store: needed.store})
		}
	}
	l := c.add(declared)
	l.gates[0].ignored, l.gates[0].optional = row.ignored, !row.essential
	if row.clusterScoped {
		l.gates[0].namespace = ""
	}
	c.loopNames = append(c.loopNames, l.name)
	c.pipeline.feedFrom(l)
	if row.Name == kindCRD {
		c.crds = s
		s.subscribe(func(Change) { c.poll.ring() })
	}
}

func (c *Controller) crdExists(kind Kind) bool {
	return c.crds != nil && c.crds.get(Key{Name: kind.groupResource().String()}) != nil
}

// Run blocks until ctx ends and all that it started has stopped, and then
// returns nil. It outlasts any outage of the API server or the proxy. A
// Controller runs once.
func (c *Controller) Run(ctx context.Context) error {
	c.mu.Lock()
	again := c.started
	c.started = true
	c.mu.Unlock()
	if again {
		return errors.New("the Controller has already run")
	}
	c.log.Info("Starting", "controllerName", c.config.ControllerName, "ingressClass", c.config.IngressClass)
	ctx = logr.NewContext(ctx, c.log)
	for _, part := range []func(context.Context){c.runGates, c.logKinds, c.pipeline.run, c.campaign, c.events.run} {
		c.running.Go(func() { part(ctx) })
	}
	c.running.Wait()
	c.api.link.hangUp()
	return nil
}

// Ready reports whether the proxy has a config to serve or, without a
// DataPlane, whether every kind is synced or absent. Once true it stays true.
// detail says what is being waited for, or what is amiss all the same.
func (c *Controller) Ready() (ready bool, detail string) {
	return c.pipeline.progress().describe(c.pipeline.waitingFor())
}
