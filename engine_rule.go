package konglet

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// This file has the contract between the engine and the kinds: what a row of the
// table in kinds.go says, what a rule is given, and what it returns.

// A kindRow is all there is to say about one of Konglet's kinds. The gate, the
// loop, RBAC, the binary's flags and the resolver all go by it, and none of them
// names a kind.
type kindRow struct {
	Kind
	// alpha versions are acceptable only with Config.GatewayAlpha. ignored ones
	// never are, and a CRD that serves no other counts as absent.
	alpha, ignored []string
	clusterScoped  bool
	newStore       func(kind Kind, namespaces []string) *store

	// switches are the names of the [KindSwitch]es that turn the kind off.
	switches []string
	// featureGate, if set, reports whether the kind's feature gate is on.
	featureGate func(*settings) bool
	// needs are earlier rows without which the kind means nothing.
	needs []string
	// essential kinds hold back the first config while they are forbidden:
	// without them it would have no backends, or less protection than was asked for.
	essential bool
	// guards says whether new routes wait for the kind while it is behind. By default they do.
	guards guardScope
	// inPublishNamespaces says that the kind is also watched in the namespaces of the publish Services.
	inPublishNamespaces bool
	// listsCRDs marks the kind whose objects are CRDs. The gate follows it.
	listsCRDs bool
	// decodeContents is set for a kind that is watched by metadata alone, and whose
	// data is fetched while a rule reads it. It takes the JSON of a whole object.
	decodeContents func(object []byte) (map[string][]byte, error)

	// index files an object under groups, for rules to find it by.
	index func(Object) []ObjectRef
	rules rules
	// mayBeGlobal says that an object may guard every route. So if a rule panics on
	// one, new routes wait.
	mayBeGlobal bool
	// usesIngressClass says that an object is ours only if it has our ingress class.
	usesIngressClass bool
	// hasFeatures says that Gateway API has features named after the kind. They are left
	// out of a GatewayClass's status while the kind is off or absent.
	hasFeatures bool
	// protocols are those of the listeners that serve a route or an Ingress of the kind.
	protocols []gatewayv1.ProtocolType

	// writesStatus says that some rule sets a status, and paced that two writes to
	// one object are kept statusPace apart.
	writesStatus, paced bool
	// routeStatus is set for the routes of Gateway API, and returns an object's status.
	routeStatus func(Object) *gatewayv1.RouteStatus
	// downgradeStatus, if set, rewrites a status that the API server has found
	// invalid into the form that an older CRD takes.
	downgradeStatus func(jsonFields)

	// role and hostStore are set for a row that comes from an [Extension], and input too if
	// the row only fills a Cache that the host's functions read.
	role      extensionRole
	hostStore *store
	input     *hostInput
}

// An extensionRole says what a kind or a function of the host's is for.
type extensionRole int

const (
	notExtension extensionRole = iota
	hostFilter
	hostPolicy
	hostParameters
	hostAmendment
	hostInputOnly
)

// A parametersCheck is the host's check of the objects that GatewayClasses name.
type parametersCheck struct {
	store *store
	check func(Object) error
	// inputs has the store's own among them.
	inputs []*hostInput
}

// A kindSet is the table as one Config leaves it.
type kindSet struct {
	// enabled and disabled are in the order of the table.
	enabled, disabled []*kindRow
	// claimRules are about things that objects compete for, such as a TLS server
	// name. Their keys take the place of a kind in an ObjectRef.
	claimRules map[string]rules

	// The rest comes from the host's Extensions.
	hasPolicies  bool
	parameters   []parametersCheck
	amendments   []amendment
	checkAmended func(s *Snapshot, isNew func(item any) bool) error
}

// A stage says when a rule runs. A rule may read the results of earlier stages
// only, so results cannot depend on each other in a circle.
type stage uint8

const (
	stageGateways stage = iota // A Gateway and its own listeners.
	stageBids                  // The ports and hostnames that a ListenerSet asks for.
	stageParents               // The rest of what routes attach to.
	stageDrafts                // What each object asks for, taken alone.
	stageWinners               // Who gets a name that several drafts claim.
	stageFinals                // What depends on the drafts of others.
	stageCount
)

// rules are those of one kind, by stage. There is room for one result for each
// object and stage, so a literal with two rules at one stage does not compile.
type rules [stageCount]rule

// A rule derives one result for each object of a kind, which is its subject.
type rule struct {
	// resolve is a plain function of what it reads from the view. It returns nil for
	// an object that is not ours.
	resolve func(*view, ObjectRef) *result
	// whenUsed runs the rule only for an object that some result uses, or that its row's
	// index has filed under its own name. The object may then be missing.
	whenUsed bool
	// takesUndecodable runs the rule even for a subject that does not decode. For
	// other rules, the decoder's error becomes the result.
	takesUndecodable bool
	// settlesDraft is for a rule that takes all of its subject's spec from an earlier result, and
	// settles what that competes for. It runs even while that result waits for a fetch, or else it
	// would keep a name that another object has won since.
	settlesDraft bool
}

// A result is what one rule makes of one subject. Config and status come from
// the same call, so they cannot disagree. Results are compared deeply, and must
// not be changed once returned.
type result struct {
	// config is the subject's part of the Snapshot.
	config Snapshot
	// status may be set by only one of the rules about a subject.
	status wantedStatus
	// faults are mistakes in the subject, to report in an Event.
	faults []string
	// warnings are about a subject that is served all the same. They go in an Event of
	// their own, and change no status.
	warnings []string
	// hold, if set, says which guard of every route is broken. New routes then wait.
	hold string
	// uses are the groups that the result joins, so that later stages can find it. A
	// route that uses a Service joins the group that has the Service's name.
	uses []ObjectRef
	// notes are for later rules that need only the distinct things which many results say.
	notes []note
	// partOf is set if the subject counts as a part of another object, as a ListenerSet does
	// of its Gateway. The result then ranks right after that object's, whatever its own age.
	partOf *seniority
	// claims are the TLS server names that the subject asks for.
	claims []*ServerName
	// details are for later rules, which read them with detailsOf. Each kind has a
	// type of its own for them.
	details any
	// servedByOthers says that the subject reaches the proxy only in the config of others, and
	// that any change to this result may alter how. Its status then waits for the data plane.
	servedByOthers bool

	// The resolver fills in the rest.
	seniority
	stage      stage
	uid        types.UID
	generation int64
	// unread are the objects whose contents the rule has had to do without.
	unread []ObjectRef
}

// A seniority settles conflicts between objects of any kinds, as compareAge does within one.
type seniority struct {
	ref     ObjectRef
	created int64
}

func seniorityOf(kind string, obj Object) seniority {
	return seniority{refOf(kind, obj), obj.GetCreationTimestamp().Unix()}
}

func (s seniority) compare(other seniority) int {
	if s.created != other.created {
		return cmp.Compare(s.created, other.created)
	}
	return compareRefs(s.ref, other.ref)
}

// whole returns the object that the subject is a part of, or else the subject.
func (res *result) whole() seniority { return *cmp.Or(res.partOf, &res.seniority) }

// compareResults is the order of groups and of the Snapshot.
func compareResults(a, b *result) int {
	if byWhole := a.whole().compare(b.whole()); byWhole != 0 {
		return byWhole
	}
	return cmp.Or(compareBools(a.partOf != nil, b.partOf != nil), a.compare(b.seniority), cmp.Compare(a.stage, b.stage))
}

// detailsOf returns the zero value if there is no result, or it has no such details.
func detailsOf[T any](res *result) (details T) {
	if res != nil {
		details, _ = res.details.(T)
	}
	return details
}

// settings are the part of a [Config] that rules and status merges may read. The
// fields are documented there. LeaseName is that of its Lease.
type settings struct {
	ControllerName, IngressClass   string
	ClusterDomain, LeaseName       string
	Namespaces                     []string
	Gateway                        Key
	Publish, PublishUDP            Publish
	RewriteURIs, KongServiceFacade bool
	GatewayPlugins                 bool
}

func (s *settings) watches(namespace string) bool {
	return len(s.Namespaces) == 0 || slices.Contains(s.Namespaces, namespace)
}

// bound reports whether this instance serves a single Gateway.
func (s *settings) bound() bool { return s.Gateway != Key{} }

// mayServe reports whether a Gateway would be this instance's, given our class.
func (s *settings) mayServe(gateway Key) bool {
	return s.watches(gateway.Namespace) && (!s.bound() || s.Gateway == gateway)
}

// Publish says where clients reach the proxy.
type Publish struct {
	// Service is the one in front of the proxy. Its ports map listeners to the
	// proxy's ports, and its addresses go into status.
	Service Key
	// Addresses are IP addresses or host names to publish in place of the Service's.
	Addresses []string
}

func (p Publish) isZero() bool { return p.Service == Key{} && len(p.Addresses) == 0 }
