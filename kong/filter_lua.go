package kong

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/konglet/konglet"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// The snippets are fixed, and run in Kong's default sandbox. Users' text reaches
// them only as string literals in a table named conf.
var (
	//go:embed lua/request.lua
	requestLua string
	//go:embed lua/query.lua
	queryLua string
	//go:embed lua/response.lua
	responseLua string
	//go:embed lua/redirect.lua
	redirectLua string
	//go:embed lua/preflight.lua
	preflightLua string
	//go:embed lua/cors.lua
	corsLua string
	//go:embed lua/trust.lua
	trustLua string
	//go:embed lua/hold.lua
	holdLua string
	//go:embed lua/listener.lua
	listenerLua string
	//go:embed lua/share.lua
	shareLua string
	//go:embed lua/mirror.lua
	mirrorLua string
	//go:embed lua/deadline.lua
	deadlineLua string
	//go:embed lua/h2c.lua
	h2cLua string
	//go:embed lua/location.lua
	locationLua string
	//go:embed lua/servername.lua
	servernameLua string
	//go:embed lua/lookup.lua
	lookupLua string
	//go:embed lua/misdirected.lua
	misdirectedLua string
	//go:embed lua/follow.lua
	followLua string
	//go:embed lua/handshake.lua
	handshakeLua string
	//go:embed lua/verdict.lua
	verdictLua string
	//go:embed lua/client.lua
	clientLua string
)

// The plugins that run snippets, before and after all others.
const (
	preFunction  = "pre-function"
	postFunction = "post-function"
)

// scriptPhases are those of Kong's phases that have snippets, in the order in which they run.
var scriptPhases = []string{"certificate", "rewrite", "access", "header_filter", "body_filter"}

// A script is the snippets that one of those plugins must run, by phase.
type script struct {
	plugin string
	phases map[string][]string
	// first run in the access phase, ahead of the user's own functions.
	first []string
}

// snippet has a plugin run a snippet. The fields are those of its conf, in Lua.
func (f *filterPlan) snippet(feature, plugin, phase, source string, fields ...string) error {
	if !f.profile.runsLua(plugin) {
		return fmt.Errorf("%s needs Lua; enable Kong's %s plugin and set untrusted_lua to sandbox", feature, plugin)
	}
	f.add(plugin, phase, luaCode(source, fields...))
	return nil
}

// add is snippet for code that the plugin is known to run.
func (f *filterPlan) add(plugin, phase, code string) {
	s := f.scriptOf(plugin)
	s.phases[phase] = append(s.phases[phase], code)
}

// addFirst has code run before all that the plugin has so far in the access phase.
func (f *filterPlan) addFirst(plugin, code string) {
	s := f.scriptOf(plugin)
	s.first = slices.Insert(s.first, 0, code)
}

func (f *filterPlan) scriptOf(plugin string) *script {
	return findOrAppend(&f.scripts, script{plugin: plugin, phases: map[string][]string{}}, func(s script) bool { return s.plugin == plugin })
}

func luaCode(source string, fields ...string) string {
	if len(fields) == 0 {
		return compactLua(source)
	}
	return "local conf = " + luaTable(fields...) + "\n" + compactLua(source)
}

// compactLua leaves out what is there for the reader: every route gets a copy.
func compactLua(source string) string {
	var code strings.Builder
	for line := range strings.Lines(source) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "--") {
			code.WriteString(line + "\n")
		}
	}
	return code.String()
}

// mergeScript returns the plugin that runs a script. It displaces the user's
// own plugin of that name, if there is one, so it runs their functions too.
func (b partBuilder) mergeScript(r *konglet.Route, s script, theirs *konglet.Plugin) (attachment, error) {
	merged := konglet.Plugin{Source: r.Source, Name: s.plugin}
	if theirs != nil {
		merged = *theirs
	}
	config, err := fieldsOf(merged.Config)
	if err != nil {
		return attachment{}, b.blame(merged.Source.ObjectRef, err)
	}
	first := map[string][]string{"access": s.first}
	for _, phase := range scriptPhases {
		if len(first[phase])+len(s.phases[phase]) == 0 {
			continue
		}
		var functions []string
		if raw := config[phase]; raw != nil && json.Unmarshal(raw, &functions) != nil {
			return attachment{}, b.blame(merged.Source.ObjectRef, fmt.Errorf("config.%s is not a list of strings", phase))
		}
		config[phase] = b.marshal(slices.Concat(first[phase], functions, s.phases[phase]))
	}
	merged.Config = b.marshal(config)
	return attachment{plugin: &merged, piece: pluginPiece(&merged, onRoute)}, nil
}

// luaString returns a literal in which only printable ASCII stands for itself.
func luaString(s string) string {
	literal := []byte{'"'}
	for _, c := range []byte(s) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			literal = fmt.Appendf(literal, `\%03d`, c)
		} else {
			literal = append(literal, c)
		}
	}
	return string(append(literal, '"'))
}

func luaTable(fields ...string) string { return "{" + strings.Join(fields, ",") + "}" }

// luaEntries returns the fields of a table that has texts for keys, in a fixed order.
func luaEntries(entries map[string]string) (fields []string) {
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		fields = append(fields, "["+luaString(key)+"]="+luaString(entries[key]))
	}
	return fields
}

// luaHeaders returns the fields remove, set and add.
func luaHeaders(f gatewayv1.HTTPHeaderFilter) []string {
	var remove []string
	for _, name := range f.Remove {
		remove = append(remove, luaString(name))
	}
	pairs := func(headers []gatewayv1.HTTPHeader) string {
		var rows []string
		for _, h := range headers {
			rows = append(rows, luaTable(luaString(string(h.Name)), luaString(h.Value)))
		}
		return luaTable(rows...)
	}
	return []string{"remove=" + luaTable(remove...), "set=" + pairs(f.Set), "add=" + pairs(f.Add)}
}
