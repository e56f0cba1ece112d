package traffic

import (
	"fmt"
	"math/rand/v2"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/konglet/konglet/e2e/edge"
)

// randomHeaderValues is a row in which filters set headers to text that would
// mean something to Lua, to a template or to a vault.
func randomHeaderValues() row {
	type object = map[string]any
	pieces := []string{`"`, `'`, `\`, `\n`, `\1`, "0", "]]", "--", "}", "$(", ")", "$(1+1)", "%s", ":", "é", "{vault://env/a}", `"..error().."`}
	random := rand.New(rand.NewPCG(1, 2))
	r := row{
		Name:    "any header value arrives as written",
		Routers: routers(),
	}
	for i := range 120 {
		// No transformer can send a leading colon, so half of the values need a snippet.
		value := ":"[:i%2]
		for range 5 {
			value += pieces[random.IntN(len(pieces))]
		}
		filter := object{"set": []any{object{"name": "X-Text", "value": value}}}
		r.Manifests = append(r.Manifests, object{
			"kind": "HTTPRoute", "metadata": object{"name": fmt.Sprint("route-", i)},
			"spec": object{
				"parentRefs": []any{object{"name": "edge"}},
				"hostnames":  []any{fmt.Sprintf("host-%d.example", i)},
				"rules": []any{object{
					"backendRefs": []any{object{"name": "a", "port": int64(80)}},
					"filters": []any{
						object{"type": "RequestHeaderModifier", "requestHeaderModifier": filter},
						object{"type": "ResponseHeaderModifier", "responseHeaderModifier": filter},
					},
				}},
			},
		})
		headers := map[string]string{"X-Text": value}
		r.Requests = append(r.Requests, exchange{
			Request: edge.Request{URL: fmt.Sprintf("http://host-%d.example/", i)},
			Want:    want{Status: intstr.FromInt32(200), Pod: "a", RequestHeaders: headers, ResponseHeaders: headers},
		})
	}
	return r
}
