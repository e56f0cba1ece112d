package konglet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/stdr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
)

// A Controller watches a cluster, hands what it finds to a [DataPlane], writes
// status, and runs the host's own loops. It shares nothing with other Controllers.
type Controller struct {
	config Config
	api    *api

	// These are the parts that Run starts. None of them knows the Controller.
	gate     *crdGate
	loops    *loopSet
	pipeline *pipeline
	campaign campaign
	events   *recorder
	// podEvent has the newest Event about this process that has yet to be recorded.
	podEvent chan Event

	// own are the loops of Konglet's kinds, in the order of the table.
	own []*runner
	// admission has no checkPlugin. AdmissionWebhooks sets that in a copy.
	admission kongAdmission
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
	return connect(config.withDefaults(), client), nil
}

// connect makes the parts of a Controller and joins them, in the order in which data
// flows through them:
//
//	discovery -> gate -> informers -> stores -> pipeline -> Snapshot -> DataPlane.Apply
//	                                               |                          |
//	    API server <- status loops <- board <- verdicts <----------------- Report
func connect(config Config, client *api) *Controller {
	c := &Controller{config: config, api: client, podEvent: make(chan Event, 1)}
	log, settings, kinds := config.Logger, config.settings(), selectKinds(kindTable(), &config)
	// changed is raised whenever a kind, an informer or the proxy changes state.
	changed := new(signal)

	// The gate runs each loop, with its informers, while the loop's CRDs are installed.
	c.gate = newCRDGate(client, changed, log)
	c.events = newRecorder(client, "konglet", log)
	c.loops = &loopSet{
		gate: c.gate, leadership: new(leadership), events: c.events, log: log,
		namespaces: config.Namespaces, syncTimeout: config.CacheSyncTimeout,
	}

	// Each of our kinds gets a store, which an informer fills, and a loop, which writes
	// the verdicts on the board into its objects' status.
	board := newStatusBoard(settings, config.NoStatus, config.NoEvents)
	stores, loops := map[string]*store{}, map[string]*runner{}
	for _, row := range kinds.enabled {
		stores[row.Name] = row.newStore(row.Kind, row.namespaces(&config))
		loops[row.Name] = c.addOwnLoop(row, board, stores)
	}

	// The pipeline resolves what changes in the stores. Config goes to the data plane,
	// and verdicts, once the data plane has answered, go to the board.
	resolver := newResolver(settings, kinds, log)
	fetch := fetchFrom(client, resolver.rows)
	c.pipeline = newPipeline(pipelineParts{
		kindsKnown:   func() bool { return c.loops.allKnown(c.awaited()) },
		kindsBehind:  func() []string { return c.loops.behind(c.awaited()) },
		availability: func(kind string) availability { return loops[kind].availability() },
		changed:      changed,
		resolver:     resolver,
		guards:       guardsOn,
		fetch:        fetch,
		dataPlane:    config.DataPlane,
		onApply:      config.OnApply,
		post:         board.post,
		announce:     c.tellPod,
		log:          log,
	})
	for _, s := range stores {
		c.pipeline.follow(s)
	}

	// Every replica configures its own proxy, but only the leader writes. What it writes
	// is a claim about its proxy, so it makes way while that is unwell.
	c.campaign = campaign{
		leadership: c.loops.leadership,
		election:   config.Election,
		fitness:    c.fitness,
		changed:    changed,
	}
	if config.Lease != (Key{}) {
		c.campaign.election = leaseElection(client, config.leaseKey(), log)
	}

	c.admission = kongAdmission{settings: settings, kinds: kinds, log: log, stores: stores, fetch: fetch, usersOf: c.pipeline.usersOf}
	return c
}

// addOwnLoop adds the status loop of one of our kinds, and tells the gate what its row says.
func (c *Controller) addOwnLoop(row *kindRow, board *statusBoard, stores map[string]*store) *runner {
	var needs []*store
	for _, name := range row.needs {
		needs = append(needs, stores[name])
	}
	l := c.loops.add(board.loopFor(row, stores[row.Name], needs))
	l.kind.ignored, l.kind.optional = row.ignored, !row.essential
	l.guards = row.guards
	if row.clusterScoped {
		l.kind.namespace = metav1.NamespaceAll
	}
	if row.listsCRDs {
		c.gate.followCRDs(stores[row.Name])
	}
	c.own = append(c.own, l)
	return l
}

// awaited returns the loops whose kinds must be known before anything is ready.
func (c *Controller) awaited() []*runner {
	if c.config.HostLoopsOnly {
		return c.loops.all()
	}
	return c.own
}

func (c *Controller) fitness() fitness {
	if c.config.DataPlane == nil {
		return fit
	}
	return c.pipeline.progress().fitness()
}

// tellPod leaves an Event for the Pod that this process runs in. Only the pipeline calls it.
func (c *Controller) tellPod(event Event) {
	select {
	case <-c.podEvent:
	default:
	}
	c.podEvent <- event
}

// recordPodEvents records those Events while this replica leads. The first is always made
// before that, since a replica is not fit to lead until its proxy has a config.
func (c *Controller) recordPodEvents(ctx context.Context) {
	pod := c.config.Pod
	if pod == (Key{}) || c.config.NoEvents {
		return
	}
	c.loops.leadership.during(ctx, func(term context.Context) {
		for {
			select {
			case <-term.Done():
				return
			case event := <-c.podEvent:
				c.events.record(corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name}, event)
			}
		}
	})
}

// Register adds the host's loops, before [Controller.Run]. It reports every
// mistake in one error, and then registers none of them.
func (c *Controller) Register(loops ...*Loop) error { return c.loops.register(loops) }

// Run blocks until ctx ends and all that it started has stopped, and then
// returns nil. It outlasts any outage of the API server or the proxy. A
// Controller runs once.
func (c *Controller) Run(ctx context.Context) error {
	if first := c.loops.close(); !first {
		return errors.New("the Controller has already run")
	}
	c.config.Logger.Info("Starting", "controllerName", c.config.ControllerName, "ingressClass", c.config.IngressClass)
	ctx = logr.NewContext(ctx, c.config.Logger)
	var running sync.WaitGroup
	for _, part := range []func(context.Context){c.gate.run, c.loops.logStates, c.pipeline.run, c.campaign.run, c.events.run, c.recordPodEvents} {
		running.Go(func() { part(ctx) })
	}
	running.Wait()
	c.api.link.closeAll()
	return nil
}

// Ready reports whether the proxy has a config to serve or, without a
// DataPlane, whether every kind is synced or absent. Once true it stays true.
// detail says what is being waited for, or what is amiss all the same.
func (c *Controller) Ready() (ready bool, detail string) {
	return c.pipeline.progress().describe(waitingFor(c.awaited()))
}

// Kinds returns the state of every loop that is switched on.
func (c *Controller) Kinds() []KindState {
	loops := c.loops.all()
	states := make([]KindState, len(loops))
	for i, l := range loops {
		states[i] = l.state()
	}
	return states
}

// AdmissionWebhooks returns validating webhooks for Kong's plugins and consumers,
// and for their Secrets. They deny a change that makes a plugin which checkPlugin
// has a refusal for, or that makes a username, custom ID or credential a duplicate.
// A refusal is shown to the user, so it must hold no secret.
//
// They need the Controller to be running. Whatever cannot be decided is allowed,
// with a warning: a plugin whose Secret is yet to come, or an error from checkPlugin.
func (c *Controller) AdmissionWebhooks(checkPlugin func(context.Context, *Plugin) (refusal string, err error)) (webhooks []Webhook) {
	admission := c.admission
	admission.checkPlugin = checkPlugin
	return admission.webhooks()
}

// Config configures a [Controller]. Only REST is required.
type Config struct {
	// REST says how to reach the API server. Unless it sets QPS, requests are not
	// rate-limited. Its Timeout is ignored, since time limits follow the link's latency.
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
	// starts to fail or to succeed, and when a hold begins.
	Pod Key

	// CacheSyncTimeout is how long a first list may take before that is reported
	// as an error. It is tried for ever. The default is two minutes.
	CacheSyncTimeout time.Duration
	// OnApply is told how each Snapshot fared, for metrics. It must not block.
	OnApply func(ApplyStats)
}

// The names that a zero [Config] answers to, which are those of Kong Ingress
// Controller.
const (
	DefaultControllerName = "konghq.com/kic-gateway-controller"
	DefaultIngressClass   = "kong"
)

const defaultCacheSyncTimeout = 2 * time.Minute

func (c Config) withDefaults() Config {
	c.ControllerName = cmp.Or(c.ControllerName, DefaultControllerName)
	c.IngressClass = cmp.Or(c.IngressClass, DefaultIngressClass)
	c.CacheSyncTimeout = cmp.Or(c.CacheSyncTimeout, defaultCacheSyncTimeout)
	if c.Logger == (logr.Logger{}) {
		c.Logger = stdr.New(log.New(os.Stderr, "", log.LstdFlags))
	}
	if c.PublishUDP.isZero() {
		c.PublishUDP = c.Publish
	}
	return c
}

func (c *Config) settings() *settings {
	return &settings{
		ControllerName: c.ControllerName, IngressClass: c.IngressClass, Namespaces: c.Namespaces, Gateway: c.Gateway,
		Publish: c.Publish, PublishUDP: c.PublishUDP, RewriteURIs: c.RewriteURIs, KongServiceFacade: c.KongServiceFacade,
	}
}

// validate checks all but REST, which only a running controller needs.
func (c Config) validate() error {
	var errs []error
	check := func(field string, err error) {
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", field, err))
		}
	}
	// The pattern is that of a GatewayClass's controllerName.
	pattern := regexp.MustCompile(`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?/[A-Za-z0-9/\-._~%!$&'()*+,;=:]+$`)
	if c.ControllerName != "" && !pattern.MatchString(c.ControllerName) {
		check("ControllerName", fmt.Errorf("%q is not of the form example.com/name", c.ControllerName))
	}
	check("Namespaces", validateNamespaces(c.Namespaces))
	check("Gateway", validateKey(c.Gateway))
	if c.Gateway.Namespace != "" && !c.settings().watches(c.Gateway.Namespace) {
		check("Gateway", fmt.Errorf("its namespace %q is not among those watched", c.Gateway.Namespace))
	}
	check("Publish", c.Publish.validate())
	check("PublishUDP", c.PublishUDP.validate())
	check("Lease", validateKey(c.Lease))
	check("Pod", validateKey(c.Pod))
	if c.Lease != (Key{}) && c.Election != nil {
		check("Lease", errors.New("it cannot be set together with Election"))
	}
	if c.HostLoopsOnly && c.DataPlane != nil {
		check("HostLoopsOnly", errors.New("it would leave the DataPlane nothing to serve"))
	}
	if c.CacheSyncTimeout < 0 {
		check("CacheSyncTimeout", errors.New("it is negative"))
	}
	var names []string
	for _, row := range kindTable() {
		names = append(names, row.Name)
	}
	for _, name := range c.Disabled {
		if !slices.Contains(names, name) {
			check("Disabled", fmt.Errorf("%q is none of %s", name, strings.Join(names, ", ")))
		}
	}
	return errors.Join(errs...)
}

func (p Publish) validate() error {
	errs := []error{validateKey(p.Service)}
	for _, address := range p.Addresses {
		if !isIP(address) && len(validation.IsDNS1123Subdomain(address)) > 0 {
			errs = append(errs, fmt.Errorf("%q is neither an IP address nor a host name", address))
		}
	}
	return errors.Join(errs...)
}

// leaseKey gives instances that are bound to different Gateways a Lease each.
func (c *Config) leaseKey() Key {
	key := c.Lease
	if c.settings().bound() {
		key.Name += "." + c.Gateway.Namespace + "." + c.Gateway.Name
	}
	return key
}
