package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/konglet/konglet/e2e/cluster"
	"github.com/konglet/konglet/e2e/edge"
)

// patience is long enough for a whole push on a machine that is busy with other work.
const patience = 5 * time.Minute

// A request is a GET. Its host and key may be empty.
type request struct{ host, path, key string }

type answer struct {
	status int
	header http.Header
}

// A probe is one connection to Kong, and so to one worker.
type probe struct {
	conn   net.Conn
	reader *bufio.Reader
	worker string
}

// connect returns a probe for each worker.
func (b *bench) connect(k *proxy) (probes []*probe) {
	cluster.Eventually(b.t, "each worker has answered", func() error {
		conn, err := edge.DialTCP(b.t.Context(), k.address())
		if err != nil {
			return err
		}
		p := &probe{conn: conn, reader: bufio.NewReader(conn)}
		p.worker = b.send(p, request{path: "/"}).header.Get(workerHeader)
		if slices.ContainsFunc(probes, func(other *probe) bool { return other.worker == p.worker }) {
			conn.Close()
		} else {
			probes = append(probes, p)
			b.t.Cleanup(func() { conn.Close() })
		}
		if len(probes) < workerCount {
			return fmt.Errorf("%d have", len(probes))
		}
		return nil
	})
	return probes
}

func (b *bench) send(p *probe, r request) answer {
	text := fmt.Sprintf("GET %s HTTP/1.1\r\nHost: %s\r\n", r.path, cmp.Or(r.host, "any.example.com"))
	if r.key != "" {
		text += "Apikey: " + r.key + "\r\n"
	}
	b.must(p.conn.SetDeadline(time.Now().Add(patience)))
	_, err := io.WriteString(p.conn, text+"\r\n")
	b.must(err)
	response, err := http.ReadResponse(p.reader, nil)
	b.must(err)
	defer response.Body.Close() // This reads the rest of the body.
	return answer{response.StatusCode, response.Header}
}

// A sign is how traffic tells that a config or a change is served.
type sign struct {
	request request
	shows   func(answer) bool
}

func answers(r request, status int) sign {
	return sign{r, func(a answer) bool { return a.status == status }}
}

// awaitSign returns once every worker has shown it. The workers are asked one after the
// other, and less often as time passes, so that the asking takes little from them.
func (b *bench) awaitSign(k *proxy, s sign) {
	began := time.Now()
	for _, p := range k.probes {
		for a := b.send(p, s.request); !s.shows(a); a = b.send(p, s.request) {
			if time.Since(began) > patience {
				b.t.Fatalf("worker %s still answers %v with %v", p.worker, s.request, a)
			}
			b.sleep(max(time.Millisecond, time.Since(began)/50))
		}
	}
}

// refuteSign fails if a worker shows it already. It also has the workers cache the old
// answer, as live traffic would.
func (b *bench) refuteSign(k *proxy, s sign) {
	for _, p := range k.probes {
		if s.shows(b.send(p, s.request)) {
			b.t.Fatalf("worker %s answers %v as if a change had been made", p.worker, s.request)
		}
	}
}
