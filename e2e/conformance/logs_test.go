//go:build conformance

package conformance

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"time"

	"github.com/konglet/konglet/e2e/edge"
)

var logPath = regexp.MustCompile(`^/api/v1/namespaces/[^/]+/pods/([^/]+)/log$`)

// A kubelet answers the suite's requests for a Pod's log, which is how it finds mirrored requests.
type kubelet struct {
	*world
	next http.RoundTripper
}

func (k kubelet) RoundTrip(r *http.Request) (*http.Response, error) {
	match := logPath.FindStringSubmatch(r.URL.Path)
	if match == nil {
		return k.next.RoundTrip(r)
	}
	since, _ := time.Parse(time.RFC3339, r.URL.Query().Get("sinceTime")) // Without one, the log is whole.
	answer := httptest.NewRecorder()
	if pod, running := k.byName.Load(match[1]); running {
		for _, visit := range pod.(*edge.Pod).Visits(since) {
			fmt.Fprintf(answer, "Echoing back request made to %s to client\n", visit.Seen.Path)
		}
	}
	return answer.Result(), nil
}
