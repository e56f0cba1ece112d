package kong

import (
	"strings"
	"testing"

	"github.com/konglet/konglet"
)

func TestOnlySecretsAreHidden(t *testing.T) {
	written := &konglet.Plugin{Source: sourceOf("KongPlugin", "log"), PlainFields: []string{"api_token", "endpoint", "method", "to"}}
	hosts := &konglet.Plugin{Source: sourceOf("Quota", "log")}
	const plugin = `{"id":"1","name":"http-log-multi","config":{"method":"POST","endpoint":"http://logs.example","queue":{"name":"hunter2"},"api_token":"hunter3"}}`
	for _, test := range []struct {
		name       string
		entity     entity
		says, want string
		dumped     string
	}{
		{
			"what is written in a plugin stays", entity{list: pluginList, plugin: written, json: []byte(plugin)},
			"plugin 'http-log-multi' takes POST by http, not hunter2 or hunter3", "plugin 'http-log-multi' takes POST by http, not *** or ***",
			`"config":{"api_token":"***","endpoint":"http://logs.example","method":"POST","queue":{"name":"***"}}`,
		},
		{
			"any of a host's plugin may be secret, but not its name", entity{list: pluginList, plugin: hosts, json: []byte(plugin)},
			"plugin 'http-log-multi' takes POST", "plugin 'http-log-multi' takes ***", `"method":"***"`,
		},
		{
			"a URL may have a password", entity{list: pluginList, plugin: written, json: []byte(`{"name":"log","config":{"to":"ftp://me:hunter2@host"}}`)},
			"hunter2 is short", "*** is short", `"to":"***"`,
		},
		{"a key", entity{list: keyAuthList, json: []byte(`{"id":"1","consumer":"2","key":"hunter2"}`)}, "hunter2", "***", `{"consumer":"2","id":"1","key":"***"}`},
		{"a group is none", entity{list: aclList, json: []byte(`{"group":"staff"}`)}, "staff", "staff", `"staff"`},
		{"a private key", entity{list: certificateList, json: []byte(`{"cert":"public","key":"hunter2"}`)}, "hunter2", "***", `{"cert":"public","key":"***"}`},
		{"a licence", entity{list: licenseList, json: []byte(`{"payload":"hunter2"}`)}, "hunter2", "***", `{"payload":"***"}`},
		{"a vault's config", entity{list: vaultList, json: []byte(`{"config":{"role":"hunter2"},"prefix":"vault"}`)}, "vault hunter2", "vault ***", `"role":"***"`},
	} {
		if reason := newFault(test.entity, []violation{{Message: test.says}}).reason; !strings.HasSuffix(reason, ": "+test.want) {
			t.Errorf("%s: the reason is %q, want %q", test.name, reason, test.want)
		}
		if dumped := string(dump(&payload{document: &document{entities: []entity{test.entity}}}, false)); !strings.Contains(dumped, test.dumped) || strings.Contains(dumped, "hunter") {
			t.Errorf("%s: the dump is %s, want %s", test.name, dumped, test.dumped)
		}
	}
}
