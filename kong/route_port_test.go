package kong

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
)

// Kong's cache of matches leaves out the protocol, and has the real port where its router
// sees the one in the Host header. What settles each must be mentioned beside it.
func TestNoExpressionDependsOnWhatTheCacheLeavesOut(t *testing.T) {
	literals, checked := regexp.MustCompile(`"(?:[^"\\]|\\.)*"`), 0
	for _, cases := range readEncodeCases(t) {
		for _, c := range cases {
			for _, description := range append(c.Kongs, "expressions", "expressions nolua") {
				p := profileOf(description)
				if !p.matchesHTTPPorts() { // Older versions have no field that would do.
					continue
				}
				d, _ := newEncoder(p).encode(&c.Snapshot, nil)
				var config struct{ Routes []routeEntity }
				if err := json.Unmarshal(d.text(), &config); err != nil {
					t.Fatal(err)
				}
				marked, protocolsOn := strings.Contains(string(d.text()), `"rewrite":[`), map[string]map[bool]bool{}
				ports := regexp.MustCompile(`net\.dst\.port == \d+`)
				for _, r := range config.Routes {
					for _, port := range ports.FindAllString(r.Expression, -1) {
						if len(r.Protocols) > 0 && isStreamProtocol(r.Protocols[0]) {
							if protocolsOn[port] == nil {
								protocolsOn[port] = map[bool]bool{}
							}
							protocolsOn[port][r.Protocols[0] == "udp"] = true
						}
					}
				}
				for _, r := range config.Routes {
					checked++
					fields := literals.ReplaceAllString(r.Expression, "")
					has := func(text string) bool { return strings.Contains(fields, text) }
					need := func(dependsOn bool, settled bool, what string) {
						if dependsOn && !settled {
							t.Errorf("%s (%s): route %s depends on %s: %s", c.Name, description, r.Name, what, r.Expression)
						}
					}
					if len(r.Protocols) > 0 && isStreamProtocol(r.Protocols[0]) {
						need(len(protocolsOn[ports.FindString(fields)]) > 1, has("net.src.port"), "telling TCP from UDP")
						continue
					}
					kongTestsScheme := len(r.Protocols) == 1 && r.Protocols[0] != "https"
					need(has("net.protocol") || kongTestsScheme, has("net.dst.port"), "the scheme")
					need(strings.Contains(strings.ReplaceAll(fields, mentionPort, ""), "net.dst.port"), has("http.host"), "the port in Host")
					need(has(markField), marked, "a mark that nothing sets")
				}
			}
		}
	}
	if checked < 100 {
		t.Errorf("only %d routes were checked", checked)
	}
}
