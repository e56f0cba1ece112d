package kong

import (
	_ "embed"
	"encoding/json"
	"fmt"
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
)

// The plugins that run snippets, before and after all others.
const (
	preFunction  = "pre-function"
	postFunction = "post-function"
)

// A script is the snippets that one of those plugins must run, by phase.
type script struct {
	plugin string
	phases map[string][]string
}

// snippet has a plugin run a snippet. The fields are those of its conf, in Lua.
func (f *filterPlan) snippet(feature, plugin, phase, source string, fields ...string) error {
	if !f.profile.runsLua(plugin) {
		return fmt.Errorf("%s needs Lua; enable Kong's %s plugin and set untrusted_lua to sandbox", feature, plugin)
	}
	s := findOrAppend(&f.scripts, script{plugin, map[string][]string{}}, func(s script) bool { return s.plugin == plugin })
	s.phases[phase] = append(s.phases[phase], luaCode(source, fields...))
	return nil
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
// own plugin of that name, if there is one, so it runs their functions first.
func (b partBuilder) mergeScript(r *konglet.Route, s script, theirs *konglet.Plugin) (attachment, error) {
	merged := konglet.Plugin{Source: r.Source, Name: s.plugin}
	if theirs != nil {
		merged = *theirs
	}
	config, err := fieldsOf(merged.Config)
	if err != nil {
		return attachment{}, b.blame(merged.Source.ObjectRef, err)
	}
	for _, phase := range []string{"rewrite", "access", "header_filter"} {
		if len(s.phases[phase]) == 0 {
			continue
		}
		var functions []string
		if raw := config[phase]; raw != nil && json.Unmarshal(raw, &functions) != nil {
			return attachment{}, b.blame(merged.Source.ObjectRef, fmt.Errorf("config.%s is not a list of strings", phase))
		}
		config[phase] = b.marshal(append(functions, s.phases[phase]...))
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
