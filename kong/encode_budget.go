package kong

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/konglet/konglet"
	"k8s.io/utils/ptr"
)

// This file has the budgets, and chooses the form of each object by its price.

const (
	// maxObjectBytes is well below the 10 MB of config at which Kong answers 413 by default.
	maxObjectBytes = 4 << 20
	// maxObjectWork is for what is read again for each host and match, even where Kong gets
	// one copy: plugins, policies, paths and the tests that annotations add.
	maxObjectWork = 16 * maxObjectBytes
	// maxObjectRegexCost is for all of an object's regexes, in the points of [profile.regexCost].
	// Kong may compile them again at any push, and serves nobody meanwhile.
	maxObjectRegexCost = 500_000
	// maxSplitTargets is for the rules of one namespace that have several backends. Each set
	// of weights needs an upstream that lists all their pods again.
	maxSplitTargets = 25_000
	// A plugin or a policy is copied for each object that names it, so one large one could fill
	// a config. The objects of a namespace that have such a thing share maxObjectBytes.
	largeConfig = 16 << 10
	// A host's policy or a Gateway's plugin is copied for every route that it reaches, in any
	// namespace. The routes of one that gives more than this share maxObjectBytes.
	largePolicy = 1 << 10
	// maxAuthorityBytes is for the different sets of authorities that one Gateway checks clients against.
	// They are all in one global plugin, which no object's own size counts.
	maxAuthorityBytes = maxObjectBytes / 2
	// worthCompacting is the saving for which an object gives up KIC's routes and names.
	worthCompacting = 128 << 10
	// maxApartBytes is the highest price of a refused object whose matches stay apart.
	maxApartBytes = 256 << 10
	// maxClosedBytes is the most that a refused object's paths may take, apart or in pools.
	maxClosedBytes = 1 << 20

	tooMuchConfig = "it would expand to more than one object may have, which is 4 MiB of config, or 64 MiB before its hosts and matches share what they can; " +
		"split it, or give it fewer hosts, matches, plugins, server names or sets of weights"
	tooManySplits = "with it, the rules of its namespace that have several backends would need more than the 25,000 targets allowed; " +
		"use fewer different sets of backends and weights"
	tooManyCopies = "with it, the objects of its namespace that have a plugin or a policy of over 16 KiB would expand to more than " +
		"the 4 MiB of config allowed; make that smaller, or name it in fewer places"
	tooWidePolicy = "with it, the routes that get the plugins of %s would expand to more than the 4 MiB of config allowed " +
		"where those are over 1 KiB; make them smaller, or apply them to fewer routes"
	tooManyAuthorities = "the CA certificates of tls.frontend would take more than the 2 MiB of config allowed, so no client's certificate is valid; " +
		"use fewer, or give its ports the same ones"
	tooMuchRegex = "its regular expressions would cost Kong more than the 500,000 points that one object may have; " +
		`use fewer, or ASCII classes in place of \w and \p`
)

// A form is the way in which an object's routes are written. The zero value is KIC's.
type form struct {
	// compact merges hosts and matches of equal precedence, and puts a rule's plugins on a service of its own.
	compact bool
	// closed, if set, says why all the object's requests fail.
	closed  string
	closure closure
}

// formOf is for the parts of one object. It is called for each object in turn, from the oldest.
func (e *encoder) formOf(parts []*part) form {
	if e.nameBytes[parts[0].object] >= maxObjectBytes {
		return form{closed: tooMuchConfig}
	}
	first, isRoute := parts[0].item.(*konglet.Route)
	if !isRoute {
		return form{}
	}
	if reason, refused := e.shared.aside[first.Source.ObjectRef]; refused {
		return form{closed: reason}
	}
	f, size := e.formAlone(parts)
	if f.closed != "" {
		return f
	}
	if !slices.ContainsFunc(parts, func(p *part) bool { return p.price.policy != nil || p.price.large || p.price.splits }) {
		return f
	}
	var policy *konglet.ObjectRef
	for _, p := range parts {
		policy = cmp.Or(policy, p.price.policy)
	}
	switch namespace := first.Source.Namespace; {
	case policy != nil && !e.copies.admit(policy.String(), size):
		return form{closed: fmt.Sprintf(tooWidePolicy, policy)}
	case slices.ContainsFunc(parts, func(p *part) bool { return p.price.large }) && !e.copies.admit(namespace, size):
		return form{closed: tooManyCopies}
	case !e.splits.admit(namespace, parts, e.endpoints):
		return form{closed: tooManySplits}
	}
	return f
}

// A copyTally has, for each namespace, the bytes of the objects with a large plugin or upstream
// policy; and for each large policy of a host's, those of the objects that it reaches.
type copyTally map[string]int64

// admit counts an object, unless that takes its namespace past the budget.
func (t copyTally) admit(namespace string, size int64) bool {
	if t[namespace]+size > maxObjectBytes {
		return false
	}
	t[namespace] += size
	return true
}

func isLarge(p *konglet.Plugin) bool {
	return !p.Default && !p.Required && len(p.Config)+len(p.Ordering) > largeConfig
}

// largePolicyIn returns the first of a host's policies, or of a Gateway's plugins, that gives a list more than largePolicy.
func largePolicyIn(plugins []*konglet.Plugin) *konglet.ObjectRef {
	sizes := map[konglet.ObjectRef]int{}
	for _, p := range plugins {
		if !p.Default && !p.Required {
			continue
		}
		sizes[p.Source.ObjectRef] += len(p.Config) + len(p.Ordering)
		if sizes[p.Source.ObjectRef] > largePolicy {
			return &p.Source.ObjectRef
		}
	}
	return nil
}

// setAsideLarge refuses the consumers that are past their budget. That must be known before
// plugins are paired with them, so it goes by their price, which is close: their text is sent as it is.
//
// It also refuses the youngest consumers of a namespace that has too many with a
// large plugin. They have a tally of their own, so that they cost no route its place.
func (e *encoder) setAsideLarge(consumers []*konglet.Consumer) {
	copies := copyTally{}
	for _, c := range consumers {
		plugins := pluginBytes(c.Plugins, everybody)
		size := plugins + entityBytes*int64(1+len(c.Groups))
		for i := range c.Credentials {
			size += entityBytes + tagBytes(&c.Credentials[i].Source) + int64(len(c.Credentials[i].Config))
		}
		if size > maxObjectBytes {
			e.shared.aside[c.Source.ObjectRef] = tooMuchConfig
		} else if slices.ContainsFunc(c.Plugins, isLarge) && !copies.admit(c.Source.Namespace, plugins) {
			e.shared.aside[c.Source.ObjectRef] = tooManyCopies
		}
	}
}

// splitTally counts the targets of the upstreams that have several backends.
type splitTally struct {
	byNamespace map[string]int
	// counted has a namespace and an upstream in each key.
	counted map[[2]string]bool
}

// admit counts an object's upstreams, unless that takes its namespace past the budget.
func (t splitTally) admit(namespace string, parts []*part, endpoints endpointIndex) bool {
	var fresh [][2]string
	var targets int
	for _, p := range parts {
		for _, s := range p.price.services {
			if key := [2]string{namespace, s.upstream}; len(s.backends) > 1 && !t.counted[key] {
				t.counted[key], fresh, targets = true, append(fresh, key), targets+s.targets(endpoints)
			}
		}
	}
	if targets == 0 {
		return true
	}
	if t.byNamespace[namespace]+targets > maxSplitTargets {
		for _, key := range fresh {
			delete(t.counted, key)
		}
		return false
	}
	t.byNamespace[namespace] += targets
	return true
}

func (s *servicePrice) targets(endpoints endpointIndex) (n int) {
	for _, b := range s.backends {
		n += len(ptr.Deref(endpoints.byService()[b.Service], konglet.Endpoints{}).Targets)
	}
	return n
}

// formAlone returns the form that an object's own price calls for, and about its size in that form.
func (e *encoder) formAlone(parts []*part) (form, int64) {
	var total price
	for _, p := range parts {
		if p.price == nil {
			p.price = e.priceOf(p.route())
		}
		total.add(p.price)
		if total.regexes > maxObjectRegexCost {
			return form{closed: tooMuchRegex}, 0
		} else if total.compact > maxObjectBytes || total.work > maxObjectWork {
			return form{closed: tooMuchConfig}, 0
		}
	}
	mustCompact := total.fansOut || total.regexes+total.regexCopies > maxObjectRegexCost
	if total.ceiling <= worthCompacting && total.ceiling+total.shares*targetsBytes(e.endpoints.most, maxTagBytes) <= maxObjectBytes {
		// This is the common case, which needs no closer look, and so no list of services.
		for _, p := range parts {
			if !p.price.splits {
				p.price.services = nil
			}
		}
		return form{compact: mustCompact}, total.ceiling
	}

	shared, rulePlugins := e.sharedBytes(parts)
	f, size := form{}, total.plain
	if compact := total.compact + rulePlugins; mustCompact || size-compact > worthCompacting {
		f.compact, size = true, compact
	}
	if size+shared > maxObjectBytes {
		return form{closed: tooMuchConfig}, 0
	}
	return f, size + shared
}

// sharedBytes returns the cost of an object's services, upstreams and targets, and that of
// putting its rules' plugins on those services.
func (e *encoder) sharedBytes(parts []*part) (shared, rulePlugins int64) {
	services, upstreams := map[string]bool{}, map[string]bool{}
	for _, p := range parts {
		if p.price.services == nil && p.price.shares > 0 {
			p.price = e.priceOf(p.route()) // They were dropped while it was the common case.
		}
		for _, s := range p.price.services {
			if services[s.key] {
				continue
			}
			services[s.key], shared, rulePlugins = true, shared+s.bytes, rulePlugins+s.rulePlugins
			if !upstreams[s.upstream] {
				upstreams[s.upstream], shared = true, shared+targetsBytes(s.targets(e.endpoints), tagBytes(&s.backends[0].Source))
			}
		}
	}
	return shared, rulePlugins
}
