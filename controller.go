package konglet

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

	metrics  metrics
	troubles troubleLog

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
	if err := errors.Join(err, config.validate(), config.checkCachesUnused()); err != nil {
		return nil, err
	}
	return connect(config.withOwnClass().withDefaults(), client), nil
}

// connect makes the parts of a Controller and joins them, in the order in which data
// flows through them:
//
//	discovery -> gate -> informers -> stores -> pipeline -> Snapshot -> DataPlane.Apply
//	                                               |                          |
//	    API server <- status loops <- board <- verdicts <----------------- Report
func connect(config Config, client *api) *Controller {
	c := &Controller{config: config, api: client, podEvent: make(chan Event, 1), troubles: troubleLog{log: config.Logger}}
	log, settings, kinds := config.Logger, config.settings(), config.kinds()
	// changed is raised whenever a kind, an informer or the proxy changes state.
	changed := new(signal)

	c.connectLoops(changed)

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
		kindsBehind:  func() []string { return c.loops.behind(c.guarding()) },
		availability: func(kind string) availability { return loops[kind].availability() },
		changed:      changed,
		resolver:     resolver,
		guards:       guardsOn,
		fetch:        fetch,
		dataPlane:    config.DataPlane,
		onApply:      c.observeApply,
		post: func(ref ObjectRef, v *verdict) {
			c.troubles.note(ref, v)
			board.post(ref, v)
		},
		announce: c.tellPod,
		log:      log,
	})
	for _, row := range kinds.enabled {
		if row.input != nil {
			c.pipeline.followInput(row.input)
		} else {
			c.pipeline.follow(stores[row.Name])
		}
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
	l.guards = row.guards
	// The gate has one entry for a kind, even if the host reads it too.
	l.kind.ignored, l.kind.optional = append(l.kind.ignored, row.ignored...), l.kind.optional && !row.essential
	if host := row.hostStore; host != nil && !host.metadataOnly() {
		c.gate.addStore(host, c.loops.namespacesOf(host)) // It shares the informer of the row's store.
	}
	if row.clusterScoped {
		l.kind.namespace = metav1.NamespaceAll
	}
	if row.listsCRDs {
		c.gate.followCRDs(stores[row.Name])
	}
	c.own = append(c.own, l)
	return l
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
