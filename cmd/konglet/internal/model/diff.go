package model

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/konglet/konglet"
)

// maxProbes bounds the requests that one comparison tries.
const maxProbes = 500_000

// A Difference is one way in which an object is served otherwise than before.
type Difference struct {
	Object konglet.ObjectRef
	Change string
	// LosesGuard is set if a request that could be turned away, or was secured, no longer is.
	LosesGuard, ChangesBackend bool
	// OfSecret marks a change to a credential or a certificate.
	OfSecret bool
	// Example is nil if the change is not to requests of one sort.
	Example *Request
}

// A Comparison is all the differences between two configs, sorted by object.
type Comparison struct {
	Differences []Difference
	// Probes counts the requests that were tried.
	Probes int
	// Unknown has what could not be compared, and so may differ too.
	Unknown []string
}

// Compare says how Kong's answers would change from one config to another.
func Compare(before, after *Router) Comparison {
	c := comparer{seen: map[Difference]bool{}, compared: map[pair]bool{}}
	for request := range probes(before, after) {
		if c.Probes == maxProbes {
			c.Unknown = append(c.Unknown, fmt.Sprintf("only the first %d requests were tried", maxProbes))
			break
		}
		c.Probes++
		c.request(request, before.Route(request), after.Route(request))
	}
	c.example = nil
	c.opaqueRoutes(before, after)
	c.consumers(before.config.consumers, after.config.consumers)
	others := len(c.Differences)
	compareOwned(&c, "the certificate for", before.config.certificates, after.config.certificates, func(a, b string) bool { return a == b })
	for i := others; i < len(c.Differences); i++ {
		c.Differences[i].OfSecret = true
	}
	compareOwned(&c, "the vault", before.config.vaults, after.config.vaults, func(a, b fields) bool {
		return sameJSON(withoutDefaults(a, nil), withoutDefaults(b, nil))
	})
	slices.SortStableFunc(c.Differences, func(a, b Difference) int { return cmp.Compare(a.Object.String(), b.Object.String()) })
	return c.Comparison
}

type comparer struct {
	Comparison
	// seen has the differences without their examples.
	seen     map[Difference]bool
	compared map[pair]bool
	example  *Request
}

// A pair is what two outcomes' differences depend on, but for the path.
type pair struct {
	before, after             *Route
	statusBefore, statusAfter int
	pathDiffers               bool
}

func (c *comparer) add(d Difference, format string, args ...any) {
	d.Change = fmt.Sprintf(format, args...)
	if !c.seen[d] {
		c.seen[d], d.Example = true, c.example
		c.Differences = append(c.Differences, d)
	}
}

// opaqueRoutes compares by their text the routes that the model cannot follow.
func (c *comparer) opaqueRoutes(before, after *Router) {
	had, has := before.describeOpaque(), after.describeOpaque()
	for _, owners := range []map[konglet.ObjectRef][]string{had, has} {
		for owner := range owners {
			if !slices.Equal(sorted(had[owner]), sorted(has[owner])) {
				c.add(Difference{Object: owner}, "a route whose match cannot be followed changes, or its plugins or its backend do")
			}
		}
	}
}

func (r *Router) describeOpaque() map[konglet.ObjectRef][]string {
	described := map[konglet.ObjectRef][]string{}
	for _, route := range r.opaque {
		text := fmt.Sprint(route.Expression, route.Hosts, route.Paths, route.Methods, route.Headers, route.Protocols)
		if route.service != nil {
			text += route.service.Owner().String()
		}
		for _, p := range r.config.pluginsOf(route) {
			text += fmt.Sprint(p.Name, p.holder, p.settings())
		}
		described[route.Owner()] = append(described[route.Owner()], text)
	}
	return described
}

func (o Outcome) answer(isStream bool) string {
	switch {
	case o.Status == 0:
		return "reaches " + o.Route.service.describe()
	case isStream:
		return "gets closed"
	}
	return fmt.Sprintf("gets %d", o.Status)
}

func (c *comparer) request(request Request, before, after Outcome) {
	key := pair{before.Route, after.Route, before.Status, after.Status, before.Path != after.Path}
	if c.compared[key] || (before.Route == nil && after.Route == nil) {
		return
	}
	c.compared[key], c.example = true, &request
	// The object that has lost the request is the one whose author will miss it.
	d := Difference{Object: cmp.Or(before.Route, after.Route).Owner()}
	taken := ""
	if before.Route != nil && after.Route != nil && after.Route.Owner() != d.Object {
		taken = fmt.Sprintf(", since %s takes it", after.Route.Owner())
	}
	switch {
	case before.Status != after.Status:
		turnedAway := before.Route != nil && before.Status != 0 && before.Status < http.StatusInternalServerError
		if before.Route != nil && after.Route != nil && after.Status == 0 {
			c.plugins(d, before, after, taken, true)
		}
		d.LosesGuard, d.ChangesBackend = turnedAway && after.Status == 0, before.Status == 0 || after.Status == 0
		c.add(d, "a request that %s now %s%s", strings.NewReplacer("reaches", "reached", "gets", "got").Replace(before.answer(request.IsStream())), after.answer(request.IsStream()), taken)
	case before.Status == 0:
		c.plugins(d, before, after, taken, false)
		c.backends(d, before, after, taken)
	case before.Route != nil && after.Route != nil && before.Status < http.StatusInternalServerError:
		c.plugins(d, before, after, taken, false)
	}
}

func (a Attachment) label() string {
	label := "the plugin " + a.Name
	if !a.IsOwn() {
		label = "a filter (" + a.Name + ")"
	}
	if a.holder != "" {
		label += " for " + a.holder
	}
	return label
}

// meaningful returns the plugins that do something which other facts do not cover, by name and consumer.
func meaningful(o Outcome) map[string]Attachment {
	found := map[string]Attachment{}
	for _, a := range o.Plugins {
		answers := o.Status != 0 && a.Name == "request-termination"
		if a.IsOwn() || (!answers && len(a.settings()) > 0) {
			found[a.Name+" "+a.holder] = a
		}
	}
	return found
}

// plugins reports a change to a global plugin once, as that plugin's.
func (c *comparer) plugins(d Difference, before, after Outcome, taken string, onlyLost bool) {
	if before.ChecksClient() && !after.ChecksClient() {
		unchecked := d
		unchecked.LosesGuard = after.Status == 0
		c.add(unchecked, "a client no longer needs a valid certificate%s", taken)
	}
	had, has := meaningful(before), meaningful(after)
	for _, key := range sorted(slices.Concat(slices.Collect(maps.Keys(had)), slices.Collect(maps.Keys(has)))) {
		was, existed := had[key]
		is, exists := has[key]
		d, why := d, taken
		if (!existed || was.Scope == "global") && (!exists || is.Scope == "global") {
			d.Object, why = cmp.Or(was.Plugin, is.Plugin).Owner(), ""
		}
		switch {
		case !exists:
			d.LosesGuard = was.guards() && after.Status == 0
			c.add(d, "%s no longer runs%s", was.label(), why)
		case onlyLost:
		case !existed:
			c.add(d, "%s now runs%s", is.label(), why)
		default:
			if names := differingSettings(was.Plugin, is.Plugin); len(names) > 0 {
				d.LosesGuard = was.guards() && !is.guards() && after.Status == 0
				c.add(d, "%s changes in %s%s", is.label(), strings.Join(names, ", "), why)
			}
		}
	}
}

func (c *comparer) backends(d Difference, before, after Outcome, taken string) {
	was, is := before.Route.service, after.Route.service
	same, sure := sameBackend(was, is)
	if !sure {
		c.Unknown = append(c.Unknown, fmt.Sprintf("the backends of %s cannot be compared, since one side has no EndpointSlices", d.Object))
	}
	if !same {
		moved := d
		moved.ChangesBackend = true
		c.add(moved, "a request that reached %s now reaches %s%s", was.describe(), is.describe(), taken)
	}
	if before.Path != after.Path {
		c.add(d, "the path for the backend goes from %s to %s%s", before.ShownPath(), after.ShownPath(), taken)
	}
	old := before.facts()
	for i, now := range after.facts() {
		if now != old[i] {
			changed := d
			changed.LosesGuard = (i == 0 && was.isSecure() && !is.isSecure()) || (i == 1 && was.TLSVerify)
			c.add(changed, "%s goes from %s to %s%s", now.name, old[i].value, now.value, taken)
		}
	}
	if names := differingFields(was.balancing(), is.balancing(), ""); len(names) > 0 {
		c.add(d, "the balancing changes in %s%s", strings.Join(names, ", "), taken)
	}
}

func (c *comparer) consumers(before, after []*consumer) {
	byName := func(all []*consumer) map[string]owned[*consumer] {
		named := map[string]owned[*consumer]{}
		for _, one := range all {
			named[one.name()] = owned[*consumer]{one.Owner(), one}
		}
		return named
	}
	had, has := byName(before), byName(after)
	compareOwned(c, "the consumer", had, has, func(a, b *consumer) bool { return a.CustomID == b.CustomID })
	for _, name := range slices.Sorted(maps.Keys(has)) {
		if was, is := had[name].value, has[name].value; was != nil {
			d := Difference{Object: is.Owner()}
			c.credentials(d, was, is)
			c.plugins(d, was.outcome(), is.outcome(), "", false)
		}
	}
}

func (c *consumer) outcome() (o Outcome) {
	for _, p := range c.Plugins {
		if p.Enabled == nil || *p.Enabled {
			o.Plugins = append(o.Plugins, Attachment{p, "consumer"})
		}
	}
	return o
}

func (c *comparer) credentials(d Difference, before, after *consumer) {
	inOrder := func(list *[]credential) []credential {
		return slices.SortedFunc(slices.Values(*list), func(a, b credential) int { return cmp.Compare(a.identity(), b.identity()) })
	}
	for _, kind := range slices.Sorted(maps.Keys(before.byType())) {
		was, is := inOrder(before.byType()[kind]), inOrder(after.byType()[kind])
		if !slices.EqualFunc(was, is, sameCredential) {
			d.OfSecret = true
			c.add(d, "its %s credentials change", kind)
		}
	}
}

func (c credential) identity() string { return c.Key + c.Username + c.Group + c.ClientID }

// passwordHash is what a running Kong has in a password's place.
var passwordHash = regexp.MustCompile(`^[0-9a-f]{40}$`)

// sameCredential passes over a secret that one side lacks, since Kong makes one up.
func sameCredential(a, b credential) bool {
	same := func(x, y string) bool { return x == y || x == "" || y == "" }
	samePassword := a.Password == b.Password || passwordHash.MatchString(a.Password) != passwordHash.MatchString(b.Password)
	return a.identity() == b.identity() && samePassword && same(a.Secret, b.Secret) && (a.HashSecret || same(a.ClientSecret, b.ClientSecret)) &&
		a.PublicKey == b.PublicKey && cmp.Or(a.Algorithm, "HS256") == cmp.Or(b.Algorithm, "HS256")
}

func compareOwned[T any](c *comparer, what string, before, after map[string]owned[T], same func(a, b T) bool) {
	for _, name := range sorted(slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))) {
		was, existed := before[name]
		is, exists := after[name]
		switch {
		case !exists:
			c.add(Difference{Object: was.owner}, "%s %s is gone", what, name)
		case !existed:
			c.add(Difference{Object: is.owner}, "%s %s is new", what, name)
		case !same(was.value, is.value):
			c.add(Difference{Object: is.owner}, "%s %s changes", what, name)
		}
	}
}
