package konglet

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestAdmissionAnswersInTime(t *testing.T) {
	patches := func(n int, secret string) string {
		return `"plugin": "cors", "configPatches": [` + list(n, `{"path": "/k#", "valueFrom": {"secretKeyRef": {"name": "`+secret+`", "key": "a"}}}`) + `]`
	}
	const configFrom = `"plugin": "cors", "configFrom": {"secretKeyRef": {"name": "s0", "key": "a"}}`
	tests := []struct {
		name, kind, body string
		// value is in each Secret. Each fetch takes fetchTime, and each question to the pipeline a minute.
		value           string
		fetchTime       time.Duration
		fetches         int
		denied, warning string
	}{
		{name: "a fetch hangs", kind: kindKongPlugin, body: configFrom, fetchTime: time.Hour, fetches: 1, warning: "could not check"},
		{name: "the pipeline is busy", kind: kindKongConsumer, body: `"username": "ann"`, warning: "could not check"},
		{name: "too many patches", kind: kindKongPlugin, body: patches(2000, "s0"), denied: "limit of 1024 configPatches"},
		{name: "many patches of one Secret", kind: kindKongPlugin, body: patches(1000, "s0"), value: "1", fetchTime: time.Second, fetches: 1},
		{name: "slow Secrets are fetched together", kind: kindKongPlugin, body: patches(20, "s#"), value: "1", fetchTime: time.Second, fetches: 20},
		{
			name: "aliases", kind: kindKongPlugin, body: configFrom, fetches: 1, denied: "with its aliases written out",
			value: "a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + list(10_000, "*a") + "]",
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := cluster{newScenario(), t}
				c.put(test.kind, "new", "", "%s", test.body)
				secrets := rowNamed(t, kindSecret).newStore(rowNamed(t, kindSecret).Kind, nil)
				for i := range 20 {
					secrets.put(secrets.decode(fmt.Appendf(nil, `{"metadata": {"namespace": "default", "name": "s%d", "resourceVersion": "1"}}`, i), "v1"))
				}
				fetches := make(chan ObjectRef, 100)
				a := &kongAdmission{
					settings: c.Config.settings(), kinds: selectKinds(c.table, &c.Config), stores: map[string]*store{kindSecret: secrets},
					fetch: func(ctx context.Context, ref ObjectRef) (*contents, error) {
						fetches <- ref
						select {
						case <-time.After(test.fetchTime):
							return &contents{data: map[string][]byte{"a": []byte(test.value)}}, nil
						case <-ctx.Done():
							return nil, ctx.Err()
						}
					},
					usersOf: func(context.Context, ObjectRef) ([]ObjectRef, error) {
						time.Sleep(time.Minute)
						return nil, nil
					},
				}
				start := time.Now()
				warnings, err := a.checkInTime(t.Context(), c.objects[0].ref, nil, c.objects[0].object)
				if took := time.Since(start); took >= 4*time.Second || len(fetches) != test.fetches {
					t.Errorf("it took %s and %d fetches", took, len(fetches))
				}
				if (err == nil) != (test.denied == "") || !strings.Contains(fmt.Sprint(err), test.denied) {
					t.Errorf("got the denial %v, want %q", err, test.denied)
				}
				if (warnings == nil) != (test.warning == "") || !strings.Contains(fmt.Sprint(warnings), test.warning) {
					t.Errorf("got the warnings %q, want %q", warnings, test.warning)
				}
				time.Sleep(time.Minute) // The check that was left behind ends.
			})
		})
	}
}
