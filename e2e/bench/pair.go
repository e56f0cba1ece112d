package main

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/konglet/konglet/e2e/cluster"
)

// A pair is a real Kong and the sidecar that configures it from the bench's cluster.
type pair struct {
	kong            *proxy
	sidecar         child
	health, metrics string
}

// startPair returns once Kong serves the load, and neither has anything left to do.
func (b *bench) startPair(plugin bool) *pair {
	p := &pair{kong: b.startKong(plugin), health: cluster.ReserveAddress(b.t), metrics: cluster.ReserveAddress(b.t)}
	b.restartSidecar(p)
	b.awaitSign(p.kong, answers(b.site.shape.request(b.site.size-1), http.StatusOK))
	b.awaitStatuses()
	b.awaitRest(p.kong)
	return p
}

// restartSidecar makes it forget its earlier pushes, for which it would hold the next one back.
// It sends nothing to a Kong that is current.
func (b *bench) restartSidecar(p *pair) {
	p.sidecar.Kill()
	// It stores its config, as in deploy/. The file is new, or it would be ready before it had read the cluster.
	flags := append(sidecarFlags(p.kong.AdminURL, p.health, p.metrics),
		fmt.Sprint("--proxy-timeout-seconds=", patience.Seconds()), "--kong-config-file="+filepath.Join(b.t.TempDir(), "kong.json"))
	p.sidecar = b.spawn(sidecar, flags, b.site.Config, true)
	b.await("the sidecar is ready", 50*time.Millisecond, func() bool {
		b.must(p.sidecar.Alive())
		_, err := get("http://" + p.health + "/readyz")
		return err == nil
	})
}

func (b *bench) awaitStatuses() {
	b.await("every route is Programmed", 3*time.Second, func() bool {
		routes, err := cluster.List[gatewayv1.HTTPRoute](b.t, b.site.Cluster, "HTTPRoute")
		b.must(err)
		for _, r := range routes {
			if len(r.Status.Parents) == 0 || !meta.IsStatusConditionTrue(r.Status.Parents[0].Conditions, "Programmed") {
				return false
			}
		}
		return true
	})
}

func (b *bench) await(what string, pause time.Duration, done func() bool) {
	for began := time.Now(); !done(); b.sleep(pause) {
		if time.Since(began) > patience {
			b.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func get(url string) (string, error) {
	response, err := http.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("GET %s: %s", url, response.Status)
	}
	return string(body), err
}

// A tally is what the sidecar says that it has sent.
type tally struct {
	// pushes counts deltas too, and failures. replaced counts the deltas that gave way to a whole push.
	pushes, deltas, replaced float64
	// milliseconds is how long Kong took to answer the pushes.
	milliseconds float64
}

func (b *bench) tally(p *pair) tally {
	page, err := get("http://" + p.metrics + "/metrics")
	b.must(err)
	total := func(name, label string) (total float64) {
		for line := range strings.Lines(page) {
			if strings.HasPrefix(line, name+"{") && strings.Contains(line, label) {
				value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
				b.must(err)
				total += value
			}
		}
		return total
	}
	const push, deltas = "ingress_controller_configuration_push_", "konglet_kong_deltas_total"
	return tally{
		pushes: total(push+"count", ""), milliseconds: total(push+"duration_milliseconds_sum", ""),
		deltas: total(deltas, `result="applied"`), replaced: total(deltas, `result="pushed_whole"`),
	}
}

func (t tally) since(earlier tally) tally {
	return tally{t.pushes - earlier.pushes, t.deltas - earlier.deltas, t.replaced - earlier.replaced, t.milliseconds - earlier.milliseconds}
}

// deltasSince returns what has been sent, and fails unless that is deltas alone, and at
// least so many. Konglet pushes the whole config on any doubt, which would void a figure.
func (b *bench) deltasSince(p *pair, earlier tally, least int) (sent tally) {
	// Traffic sees a delta a moment before the sidecar hears that it is served.
	cluster.Eventually(b.t, fmt.Sprint("Kong has applied ", least, " deltas"), func() error {
		sent = b.tally(p).since(earlier)
		// The sidecar counts a delta first as a push, and a page can fall between the two.
		if sent.deltas < float64(least) || sent.pushes != sent.deltas || sent.replaced > 0 {
			return fmt.Errorf("of %g pushes %g were deltas, and %g more deltas gave way to a whole push", sent.pushes, sent.deltas, sent.replaced)
		}
		return nil
	})
	return sent
}

// awaitPush returns once Kong has answered a push that the tally lacks. It costs Kong nothing.
func (b *bench) awaitPush(p *pair, earlier tally) {
	b.await("Kong has taken a push", 5*time.Millisecond, func() bool { return b.tally(p).pushes > earlier.pushes })
}
