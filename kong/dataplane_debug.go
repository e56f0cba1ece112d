package kong

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"

	"github.com/konglet/konglet"
)

// A history is what the debug pages show.
type history struct {
	accepted, refused *payload
	// reason is why Kong refused that config, and broken has the objects that the accepted one lacks.
	reason string
	broken map[konglet.ObjectRef]string
}

func (d *DataPlane) history() history {
	if d.fleet == nil {
		d.file.mu.Lock()
		defer d.file.mu.Unlock()
		return history{accepted: d.file.written}
	}
	f := d.fleet
	f.mu.Lock()
	defer f.mu.Unlock()
	return history{cmp.Or(f.accepted.payload, f.stored), f.refused, f.refusal, f.accepted.report.Refused}
}

// DebugHandler serves KIC's pages about the config:
//
//	/debug/config/successful  the last one that a Kong took, and its hash
//	/debug/config/failed      the last one that a Kong refused
//	/debug/config/raw-error   why it did, never with a secret
//	/debug/config/fallback    the objects that are not served as written, and why
//
// Secrets are "***" in the configs, unless withSecrets is set. It asks for no credentials.
func (d *DataPlane) DebugHandler(withSecrets bool) http.Handler {
	mux := http.NewServeMux()
	page := func(name string, body func(history) []byte) {
		mux.HandleFunc("GET /debug/config/"+name, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write(append(body(d.history()), '\n')) // Fails only if the reader has hung up.
		})
	}
	page("successful", func(h history) []byte { return dump(h.accepted, withSecrets) })
	page("failed", func(h history) []byte { return dump(h.refused, withSecrets) })
	page("raw-error", func(h history) []byte { return toJSON(map[string]string{"message": h.reason}) })
	page("fallback", func(h history) []byte { return fallbackPage(h.broken) })
	return mux
}

func dump(p *payload, withSecrets bool) []byte {
	page := struct {
		Hash   string          `json:"hash"`
		Config json.RawMessage `json:"config"`
	}{Config: json.RawMessage("{}")}
	switch {
	case p == nil:
	case withSecrets:
		page.Hash, page.Config = p.hash(), p.document.text()
	default:
		page.Hash, page.Config = p.hash(), p.document.redacted().text()
	}
	return toJSON(page)
}

func fallbackPage(broken map[konglet.ObjectRef]string) []byte {
	type object struct {
		Kind      string `json:"kind"`
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
		Reason    string `json:"reason"`
	}
	page := struct {
		Status string   `json:"status"`
		Broken []object `json:"brokenObjects,omitempty"`
	}{Status: "not-triggered"}
	for _, ref := range slices.SortedFunc(maps.Keys(broken), compareRefs) {
		page.Status, page.Broken = "triggered", append(page.Broken, object{ref.Kind, ref.Namespace, ref.Name, broken[ref]})
	}
	return toJSON(page)
}

func compareRefs(a, b konglet.ObjectRef) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
}
